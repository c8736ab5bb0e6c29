"""What a support token may do, through the commands and with transactions of its own."""

import pytest

from haversack import Credentials, Inventory, errors, ops
from haversack.v1.history_pb2 import HISTORY_KIND_CREATED
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec
from haversack_kit.restore_keys import restore_key
from tests.tools.support.game import give, made

ADMIN, SUPPORT = "admin-secret-0123456789", "support-secret-0123456789"
LIST = ContainerSpec(kind=CONTAINER_KIND_LIST)


@pytest.fixture
def game_settings():
    tokens = {"admin_tokens": ADMIN, "support_tokens": f"sam:{SUPPORT}", "token": ADMIN}
    return tokens | {"credentials": Credentials(ADMIN)}


@pytest.fixture
def support(game, monkeypatch):
    monkeypatch.setenv("HAVERSACK_TOKEN", SUPPORT)
    with Inventory(game.inventory_service.address) as client:
        yield client


def test_support_reads_gives_restores_and_sets_pity(game, haversack, support):
    pouch = made(game.ada.add("pouch"))
    game.ada.apply(ops.resize(pouch.contents, width=4), ops.add("gem", 3, to=pouch.contents))
    game.ada.remove(pouch, with_contents=True)

    haversack("give", "ada", "gold", 5)
    haversack("restore", "ada", pouch.id, "--to", "bob")
    haversack("pity", "ada", "ring=4")

    assert "add by sam" in haversack("history", "ada")
    assert (game.count(game.ada, "gold"), game.count(game.bob, "gem")) == (5, 3)
    assert game.loot.get_pity("ada") == {"ring": 4}
    assert "needs the admin role" in haversack("erase", "ada", "--yes", status=1)


def test_support_freezes_and_unfreezes_under_its_own_name(game, haversack, support):
    haversack("freeze", "ada", "--reason", "a dispute")
    assert game.inventory.get("ada").info.frozen.caller == "sam"
    haversack("unfreeze", "ada")
    assert not game.inventory.get("ada").info.HasField("frozen")


def test_support_takes_nothing_away_by_a_transaction(game, support):
    game.ada.add("gold", 5)
    before = game.inventory.get("ada")
    for operations in [
        [ops.set_lifetime(0.001)],
        [ops.add("gold"), ops.remove(ops.everything_in("bag"))],
        [ops.remove(ops.of("gold"), 1)],
        [ops.update(ops.made_by(0), lifetime_seconds=0.001)],
        [ops.exchange(give=ops.everything_in("bag"), authority="server")],
        [ops.exchange(take=ops.everything_in("bag"), authority="server")],
        [ops.exchange(give=ops.everything_in("bag")), ops.add_container("bag", LIST)],
        [ops.add_container("extra", LIST)],
        [ops.remove_container("bag")],
        [ops.resize("bag", width=1, on_no_room="overflow")],
        [ops.set_access("bag", withdraw=ops.access("open"))],
        [ops.sell(ops.of("gold", 1))],
        [ops.craft("arrows")],
        [ops.claim()],
    ]:
        with pytest.raises(errors.PermissionDenied, match="needs the game role"):
            support.apply("ada", *operations, counterparty="bob")
    assert game.inventory.get("ada") == before


@pytest.mark.parametrize("field", ["roll_id", "on_behalf_of"])
def test_support_speaks_only_for_itself(support, field):
    with pytest.raises(errors.PermissionDenied, match=field):
        support.apply("ada", ops.add("gold"), **{field: "another"})


def test_a_restore_key_lets_support_take_back_only_what_that_sale_paid(game, support):
    game.owner("smith", "smith")
    game.ada.add("gold", 100)
    give(game.ada, game.bob, ops.of("gold"), 1)
    game.ada.using(counterparty="smith").sell(made(game.ada.add("sword")))
    paid, _, gift = (each.id for each in game.inventory.history("ada", kinds=[HISTORY_KIND_CREATED]))
    sale = {"once_key": restore_key("ada", paid)}

    for operations, options in [
        ([ops.remove(ops.of("gold"), 21)], sale),
        ([ops.remove(ops.of("gold"))], sale),
        ([ops.remove(ops.of("gold"), 20), ops.remove(ops.of("gold"), 1)], sale),
        ([ops.remove(ops.of("gold"), 20)], sale | {"once_key_seconds": 1}),
        ([ops.remove(ops.of("gold"), 20)], {"once_key": restore_key("bob", paid)}),
        ([ops.remove(ops.of("gold"), 20)], {"once_key": restore_key("ada", gift)}),
        ([ops.exchange(take=game.items(game.bob), authority="server")], sale | {"counterparty": "bob"}),
    ]:
        with pytest.raises(errors.PermissionDenied):
            support.apply("ada", *operations, **options)
    support.apply("ada", ops.remove(ops.of("gold"), 20), **sale)
    assert game.count(game.ada, "gold") == 99


def test_support_undoes_a_sale(game, haversack, support):
    game.owner("smith", "smith")
    sword = made(game.ada.add("sword"))
    game.ada.using(counterparty="smith").sell(sword)
    haversack("restore", "ada", sword.id, "--undo-sale")
    assert [item.id for item in game.items(game.ada)] == [sword.id]
