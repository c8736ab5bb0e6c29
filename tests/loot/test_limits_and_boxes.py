"""Limits and boxes are a player's counters, and move as pity does."""

import json

import pytest

from haversack import drop_request, errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.loot.game import CATALOG, CENTURY, HERE, TABLES, Game, won
from tests.loot.racing import at_once

WHOLE_BOX = {"ring": 1, "gold": 109}


def test_concurrent_draws_through_two_replicas_take_each_prize_once(game, replicas, ada):
    answers = at_once(20, lambda n: replicas[n % 2].grant(ada, table="prizes"))
    assert sum(isinstance(each, errors.LimitReached) for each in answers) == 8
    assert game.holdings(ada) == WHOLE_BOX | {"gem": 1000 - 12 * 10}
    assert game.loot.get_pity(ada) == {"box:prizes:ring": 1, "box:prizes:gold": 2, "box:prizes:gold#2": 9}


def test_concurrent_grants_drops_and_batches_never_pass_a_limit(game, replicas, ada):
    zones = [game.owner("zone") for _ in range(3)]

    def draw(n):
        loot, what = replicas[n % 2], {"table": "hero", "player": ada}
        if n % 3 == 0:
            return [loot.grant(ada, **what).roll]
        if n % 3 == 1:
            return loot.drop(zones[0], HERE, **what).rolls
        return [each.rolls[0] for each in loot.batch_drop(drop_request(zone, HERE, **what) for zone in zones)]

    rolls = [roll for some in at_once(12, draw) for roll in some]
    assert won(*rolls) == {"key": 2, "bone": 18 * 10}


def test_more_draws_than_a_box_holds_are_refused_first_and_are_free(game, loot, ada):
    loot.grant(ada, table="prizes", draws=5)
    before = game.holdings(ada), loot.get_pity(ada)
    with pytest.raises(errors.LimitReached, match="has 7 left for this player, and the call asks for 8"):
        loot.grant(ada, table="prizes", draws=8, request_id="eight")
    assert (game.holdings(ada), loot.get_pity(ada)) == before

    loot.set_pity(ada, {"box:prizes": 0})
    with pytest.raises(errors.LimitReached):  # A repeat gets the first answer.
        loot.grant(ada, table="prizes", draws=8, request_id="eight")
    assert won(loot.grant(ada, table="prizes", draws=12).roll) == WHOLE_BOX


def test_a_party_member_whose_box_is_empty_does_not_hold_up_the_others(game, loot, zone, ada):
    bo = game.owner()
    loot.grant(ada, table="prizes", draws=12)
    rolls = loot.drop(zone, HERE, table="prizes", party=[ada, bo], personal=True).rolls
    assert [roll.status for roll in rolls] == [pb.ROLL_STATUS_VOIDED, pb.ROLL_STATUS_DELIVERED]
    (refusal,) = loot.batch_drop([drop_request(zone, HERE, table="prizes", player=ada)])
    assert isinstance(refusal, errors.LimitReached)


def test_an_order_that_emptied_the_box_is_never_called_refused_later(game, loot, ada):
    loot.grant(ada, table="prizes", draws=12, once_key="order")
    game.deployment.redis.delete(*[key for key in game.keys_with(ada) if ":once:" in key])
    with pytest.raises(errors.AlreadyApplied):
        loot.grant(ada, table="prizes", draws=12, once_key="order")


def test_a_refused_draw_takes_nothing_from_the_box_and_does_not_show_what_it_picked(game, loot):
    poor = game.owner(gem=9)
    with pytest.raises(errors.NotEnough):
        loot.grant(poor, table="prizes")
    (logged,) = loot.list_rolls(poor)
    assert (loot.get_pity(poor), dict(logged.pity_before)) == ({}, {})


def test_a_price_is_not_taken_for_draws_that_a_limit_would_leave_empty(game, loot, ada):
    paid = {"table": "rationed", "cost": ops.of("gem", 1)}
    with pytest.raises(errors.LimitReached):
        loot.grant(ada, draws=4, **paid)
    assert won(loot.grant(ada, table="rationed", draws=4).roll) == {"ring": 3}
    with pytest.raises(errors.LimitReached):
        loot.grant(ada, **paid)
    assert game.holdings(ada) == {"gem": 1000, "ring": 3}


def test_support_reads_and_sets_a_limit_with_its_period(loot, ada):
    assert loot.set_pity(ada, {"limit:ring": 2}) == {"limit:ring": 2, "limit:ring:until": CENTURY}
    assert won(loot.grant(ada, table="rationed", draws=3).roll) == {"ring": 1}
    assert loot.set_pity(ada, {"limit:ring:until": 1}) == loot.get_pity(ada) == {}
    assert won(loot.grant(ada, table="rationed", draws=2).roll) == {"ring": 2}
    assert loot.set_pity(ada, {"limit:ring": 0}) == {}


@pytest.mark.parametrize("table", ["prizes", "hero"])
def test_a_drop_needs_a_player(loot, zone, table):
    with pytest.raises(errors.InvalidRequest, match="names its player"):
        loot.drop(zone, HERE, table=table)


def test_the_odds_of_the_next_draw_go_by_what_is_left(loot, ada):
    loot.set_pity(ada, {"box:prizes:gold#2": 8, "limit:key": 2})
    odds = loot.get_odds(table="prizes", player=ada)
    assert [(each.definition, each.chance) for each in odds.items] == [("gold", 0.75), ("ring", 0.25)]
    assert ([entry.weight for entry in odds.entries], odds.pity) == ([1, 2, 1], {"box:prizes:gold#2": 8})
    assert [each.definition for each in loot.get_odds(table="hero", player=ada).items] == ["bone"]
    assert [each.definition for each in loot.get_odds(table="hero").items] == ["key"]


def test_they_survive_an_export_and_follow_a_renamed_item(deployment):
    game = Game(deployment)
    loot, ada = game.loot, game.owner(gem=1000)
    loot.grant(ada, table="prizes", draws=12)
    loot.grant(ada, table="rationed", draws=3)
    parts = list(loot.export_player(ada))
    loot.erase_player(ada)
    loot.import_player(parts)

    items = {name: item for name, item in CATALOG["items"].items() if name != "ring"}
    game.inventory.publish_catalog(CATALOG | {"items": items | {"band": {"renamed_from": ["ring"]}}})
    loot.publish_tables(json.dumps(TABLES).replace('"item": "ring"', '"item": "band"'))
    assert not won(loot.grant(ada, table="rationed").roll)
    with pytest.raises(errors.LimitReached):
        loot.grant(ada, table="prizes")
