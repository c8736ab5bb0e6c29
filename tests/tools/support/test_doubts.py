"""Rolls in doubt."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.helpers.waiting import wait_until
from tests.tools.support.game import HERE, TABLES

BLADE = {"item": "sword", "level": 9, "attributes": {"edge": 41}}
PRICE = ops.of("gold", 30)


@pytest.fixture
def game(game):
    game.loot.publish_tables({"tables": TABLES["tables"] | {"forge": {"entries": [BLADE], "also": ["wish"]}}})
    return game


def reborn(game, owner, template="player"):
    game.inventory.delete(owner)
    return game.owner(owner, template)


@pytest.fixture
def doubted(game):
    """A paid grant whose receiver was made again before it could be delivered."""
    game.ada.add("gold", 30)
    game.leave_pending(lambda loot: loot.grant("ada", table="forge", cost=PRICE, once_key="offer"))
    reborn(game, "ada").add("gold", 100)
    assert game.loot.get_pity("ada") == {"ring": 1}
    (roll,) = game.loot.audit_rolls()
    return roll.id


def holdings(game, owner):
    return {item.definition: item.count for item in game.items(owner)}


def test_the_log_shows_a_rolls_level_attributes_and_price(game, haversack, doubted):
    assert "1 × sword (level 9, edge=41), 1 × arrow; price: 30 × gold" in haversack("rolls", "ada")
    assert "it did not arrive" in haversack("settle", "ada", doubted, status=1)


def test_it_is_delivered_whole_once_and_at_its_price_however_many_ask(game, haversack, doubted):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: game.loot.settle_roll("ada", doubted, "deliver", note="ticket 7"), range(4)))
    assert "delivered" in haversack("settle", "ada", doubted, "--deliver")

    assert holdings(game, game.ada) == {"gold": 70, "sword": 1, "arrow": 1}
    (sword,) = (item for item in game.items(game.ada) if item.definition == "sword")
    assert (sword.level, sword.attributes["edge"].integer, game.loot.get_pity("ada")) == (9, 41, {"ring": 1})
    fed = [record.roll.status for record in game.loot.feed(owners=["ada"])]
    assert fed == [pb.ROLL_STATUS_IN_DOUBT, pb.ROLL_STATUS_DELIVERED]
    assert [roll.status for roll in game.loot.list_rolls("ada")] == [pb.ROLL_STATUS_DELIVERED]
    haversack("audit")
    haversack("replay", "ada")


def test_it_stays_in_doubt_while_the_player_cannot_pay(game, haversack, doubted):
    game.ada.remove(ops.of("gold", 90))
    assert "NOT_ENOUGH" in haversack("settle", "ada", doubted, "--deliver", status=1)
    assert (holdings(game, game.ada), len(game.loot.audit_rolls())) == ({"gold": 10}, 1)


def test_a_dismissed_roll_gives_nothing_then_or_later(game, haversack, doubted):
    assert "dismissed" in haversack("settle", "ada", doubted, "--dismiss", "--note", "refunded")
    assert "nothing was delivered" in haversack("settle", "ada", doubted, "--deliver", status=1)
    assert holdings(game, game.ada) == {"gold": 100}
    assert game.loot.get_roll("ada", doubted).settlement.note == "refunded"
    game.loot.import_player(list(game.loot.export_player("ada")), overwrite=True)
    haversack("audit")


def test_one_whose_arrival_the_history_shows_is_settled_unasked(game, doubted):
    game.inventory.apply("ada", ops.add("sword"), roll_id=doubted)
    game.deployment.start("loot", inventory_address=game.inventory_service.address, sweep_seconds=0.02)
    wait_until(lambda: not game.loot.audit_rolls())
    roll = game.loot.get_roll("ada", doubted)
    assert (roll.status, roll.settlement.by_history) == (pb.ROLL_STATUS_DELIVERED, True)
    assert holdings(game, game.ada) == {"gold": 100, "sword": 1}


def test_an_erased_history_cannot_rule_an_arrival_out(game, haversack, doubted):
    game.inventory.erase_owner("ada")
    game.owner("ada")
    assert "it may have arrived" in haversack("settle", "ada", doubted, status=1)


def test_one_that_only_the_ledger_still_has_can_be_delivered(game, doubted):
    list(game.loot.feed())
    game.redis.delete(game.key(f":roll:{doubted}"))
    assert game.loot.settle_roll("ada", doubted, "deliver").roll.status == pb.ROLL_STATUS_DELIVERED
    assert holdings(game, game.ada)["sword"] == 1


def test_a_drop_goes_to_its_player_and_one_with_no_player_can_only_be_dismissed(game):
    game.leave_pending(lambda loot: loot.drop("cave", HERE, table="forge", player="bob"))
    game.leave_pending(lambda loot: loot.spawn("cave", HERE, "gem"))
    reborn(game, "cave", "zone")
    game.deployment.start("loot", inventory_address=game.inventory_service.address, sweep_seconds=0.05)
    wait_until(lambda: not game.count_pending())
    dropped, spawned = game.loot.audit_rolls()

    game.loot.settle_roll("bob", dropped.id, "deliver")
    with pytest.raises(errors.InvalidRequest, match="no player"):
        game.loot.settle_roll("cave", spawned.id, "deliver")
    assert (holdings(game, game.bob), game.items(game.cave)) == ({"sword": 1, "arrow": 1}, [])
