"""Restores, imports and erasures together neither duplicate an item nor make the audit report one."""

import pytest

from haversack import ops
from haversack.v1.history_pb2 import HISTORY_KIND_DESTROYED, HISTORY_KIND_GIVEN
from tests.system.backup.states import imbalances
from tests.tools.support.game import fill, give, made


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.jsonl"


@pytest.fixture
def chest(game, haversack, file):
    """A chest that was exported with Ada's sword and then deleted. The sword has been restored to her."""
    chest, sword = game.owner("chest", "chest"), made(game.ada.add("sword"))
    give(game.ada, chest, sword)
    haversack("export", file)
    game.inventory.delete("chest")
    haversack("restore", "chest", sword.id, "--to", "ada")
    return chest


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_an_owner_whose_loss_was_restored_to_its_giver_is_not_imported(haversack, file, chest, options):
    printed = haversack("import", file, "--owner", "chest", *options, status=1)
    assert "has been restored: 1 sword to 'ada'" in " ".join(printed.split())


def test_creating_the_owner_again_does_not_hide_the_restore(game, haversack, file, chest):
    game.owner("chest", "chest")
    haversack("import", file, "--owner", "chest", "--overwrite", status=1)
    assert (game.count(game.ada, "sword"), game.count(chest, "sword")) == (1, 0)


@pytest.mark.parametrize("giver_goes_back", ["first", "with it"])
def test_the_owner_is_imported_if_the_giver_goes_back_too(game, haversack, file, chest, giver_goes_back):
    if giver_goes_back == "first":
        haversack("import", file, "--owner", "ada", "--overwrite")
        haversack("import", file, "--owner", "chest")
    else:
        haversack("import", file, "--overwrite")
    assert (game.count(game.ada, "sword"), game.count(chest, "sword")) == (0, 1)
    haversack("audit")


def test_a_trade_with_an_erased_owner_is_rolled_back_without_a_finding(game, haversack, file):
    game.ada.add("gold", 50)
    haversack("export", file)
    give(game.ada, game.bob, ops.of("gold", 20))
    haversack("erase", "ada", "--yes")
    haversack("import", file, "--overwrite", "--force")
    assert (game.count(game.ada, "gold"), game.count(game.bob, "gold")) == (50, 0)
    haversack("audit")


@pytest.mark.parametrize("erased", ["ada", "bob"])
def test_an_erasure_takes_the_owners_unmatched_trades_and_no_others(game, haversack, file, erased):
    game.ada.add("gold", 50)
    game.cat.add("gold", 50)
    dan = game.owner("dan")
    haversack("export", file)
    give(game.ada, game.bob, ops.of("gold", 20))
    give(game.cat, dan, ops.of("gold", 5))
    haversack("import", file, "--owner", "ada", "--owner", "cat", "--overwrite", "--force")
    assert len(imbalances(game.inventory)) == 2
    haversack("erase", erased, "--yes")
    assert imbalances(game.inventory) == [("NOT_GIVEN", "dan", "gold", 5)]


def last_entry(game, kind):
    return next(game.inventory.history("ada", kinds=[kind])).id


@pytest.mark.parametrize("vendor_is_full", [True, False])
def test_a_sale_that_an_import_has_undone_is_not_refunded(game, haversack, file, vendor_is_full):
    smith, sword = game.owner("smith", "smith"), made(game.ada.add("sword"))
    if vendor_is_full:
        fill(smith)
    haversack("export", file)
    game.ada.using(counterparty="smith").sell(sword)
    sale = last_entry(game, HISTORY_KIND_GIVEN)
    haversack("import", file, "--owner", "ada", "--overwrite", "--force")
    assert "an import has undone" in haversack("restore", "ada", sale, "--refund", status=1)
    assert game.count(game.ada, "sword") == 1


@pytest.mark.parametrize("taken_by", ["the game", "the import"])
def test_a_stack_that_an_import_has_put_back_in_its_source_is_not_restored(game, haversack, file, taken_by):
    ore = made(game.ada.add("ore", 10))
    haversack("export", file)
    part = made(game.ada.split(ore, 4))
    if taken_by == "the game":
        game.ada.remove(part)
    haversack("import", file, "--owner", "ada", "--overwrite")
    assert "import" in haversack("restore", "ada", part.id, status=1)
    assert game.count(game.ada, "ore") == 10


def test_what_an_import_only_took_away_is_restored(game, haversack, file):
    game.ada.add("ore", 10)
    haversack("export", file)
    sword = made(game.ada.add("sword"))
    haversack("import", file, "--owner", "ada", "--overwrite")
    haversack("restore", "ada", sword.id)
    assert (game.count(game.ada, "ore"), game.count(game.ada, "sword")) == (10, 1)


@pytest.mark.parametrize("went_further_back_first", [False, True])
def test_a_loss_that_the_imported_copy_has_too_is_restored(game, haversack, went_further_back_first):
    ore = made(game.ada.add("ore", 10))
    before = game.inventory.export_owner("ada")
    game.ada.remove(ore, 4)
    loss, after = last_entry(game, HISTORY_KIND_DESTROYED), game.inventory.export_owner("ada")
    for copy in [before, after] if went_further_back_first else [after]:
        game.inventory.import_owner(copy, overwrite=True)
    haversack("restore", "ada", loss)
    assert game.count(game.ada, "ore") == 10


def test_a_copy_of_an_owner_that_had_gone_back_does_not_have_the_loss(game, haversack):
    ore = made(game.ada.add("ore", 10))
    before = game.inventory.export_owner("ada")
    game.ada.remove(ore, 4)
    loss = last_entry(game, HISTORY_KIND_DESTROYED)
    game.inventory.import_owner(before, overwrite=True)
    game.inventory.import_owner(game.inventory.export_owner("ada"), overwrite=True)
    assert "an import has undone" in haversack("restore", "ada", loss, status=1)


def test_an_imported_owner_has_the_life_of_its_copy(game):
    life = game.inventory.get_life("ada").life
    game.inventory.import_owner(game.inventory.export_owner("ada"), overwrite=True)
    assert game.inventory.get_life("ada").life == life
