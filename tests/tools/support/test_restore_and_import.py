"""Restores, imports and erasures together neither duplicate an item nor make the audit report one."""

import pytest

from haversack import ops
from tests.system.backup.states import imbalances
from tests.tools.support.game import give, made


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
