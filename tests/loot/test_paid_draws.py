"""A paid draw is the draw that was shown, or else it is refused and free."""

import pytest

from haversack import errors, ops
from haversack.v1 import loot_pb2 as pb
from haversack_loot.orders import grant_order
from haversack_loot.tables.fields import time_as_text
from haversack_tools.support.replay import roll_again, ruleset_from
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, TABLES, Game, won

PRICE = ops.of("gem", 100)


def test_the_tables_price_is_taken_for_each_draw_unless_the_caller_says_otherwise(game, loot, ada):
    assert list(loot.get_odds(table="prizes").cost) == [ops.of("gem", 10)]
    for price, left in (({}, 980), ({"cost": ops.of("gem", 1)}, 979), ({"free": True}, 979)):
        loot.grant(ada, table="prizes", draws=2, **price)
        assert game.holdings(ada)["gem"] == left


def test_guards_and_prices_run_first_and_a_failure_names_its_operation(game, loot, ada):
    ticket = [ops.expect_no(ops.of("sword")), ops.remove(ops.of("gem", 7)), ops.expect(ops.of("key"))]
    with pytest.raises(errors.ExpectationFailed) as refused:
        loot.grant(ada, table="wish", operations=ticket, cost=PRICE)
    assert (refused.value.operation, game.holdings(ada), loot.get_pity(ada)) == (2, {"gem": 1000}, {})

    game.inventory.apply(ada, ops.add("key"))
    loot.grant(ada, table="wish", operations=ticket, cost=PRICE)
    assert game.holdings(ada) == {"gem": 893, "key": 1, "pebble": 1}


@pytest.mark.parametrize(
    ("table", "cause"), [("past", "closed at 2020-01-01T00:00Z"), ("future", "opens at 2999")]
)
def test_a_grant_outside_its_window_is_refused_and_a_drop_gives_nothing(game, loot, zone, ada, table, cause):
    with pytest.raises(errors.NothingToDrop, match=cause):
        loot.grant(ada, table=table, cost=PRICE)
    assert (game.holdings(ada), list(loot.drop(zone, HERE, table=table).drops)) == ({"gem": 1000}, [])


def test_a_caller_may_ask_about_another_time_but_not_draw_in_it(loot, ada):
    now, then = loot.get_odds(table="seasons"), loot.get_odds(table="seasons", time_ms=1)
    assert ([len(each.items) for each in (now, then)], time_as_text(now.until_ms)) == (
        [1, 2],
        "2999-01-01T00:00Z",
    )
    assert loot.roll(table="past", time_ms=1).results[0].items
    request = pb.GrantRequest(owner=ada, request_id="r", origin={"table": "past"}, context={"time_ms": 1})
    with pytest.raises(errors.InvalidRequest, match="happens now"):
        grant_order(request)


def test_new_tables_refuse_it_at_once_on_every_replica_and_do_not_undo_an_earlier_answer(deployment):
    game = Game(deployment)
    other, ada = game.replica()[1], game.owner(gem=1000)
    shown = {
        "table": "wish",
        "cost": PRICE,
        "expected_tables_version": other.get_odds(table="wish").tables_version,
    }
    first = other.grant(ada, request_id="first", **shown)

    version = game.loot.publish_tables(TABLES | {"pools": {}}).version
    with pytest.raises(errors.VersionConflict, match=f"at version {version}"):
        other.grant(ada, **shown)
    assert other.grant(ada, request_id="first", **shown).roll == first.roll
    assert other.grant(ada, **shown | {"expected_tables_version": version}).roll.tables_version == version
    assert game.holdings(ada)["gem"] == 800


def test_an_entry_whose_window_has_closed_since_the_odds_were_shown_refuses_it_and_the_log_replays(
    deployment,
):
    game = Game(deployment)
    loot, ada, ends_ms = game.loot, game.owner(gem=1000), deployment.now_ms() + 500
    featured = {"item": "ring", "weight": 10**9, "until": time_as_text(ends_ms)}
    loot.publish_tables({"tables": {"banner": {"entries": [featured, {"item": "pebble", "weight": 1e-9}]}}})
    shown = loot.get_odds(table="banner", time_ms=ends_ms - 1)
    early = loot.grant(ada, table="banner").roll
    wait_until(lambda: loot.get_odds(table="banner").time_ms >= ends_ms + 50)

    with pytest.raises(errors.VersionConflict, match="a window opened or closed"):
        loot.grant(ada, table="banner", cost=PRICE, shown_at_ms=shown.time_ms)
    late = loot.grant(ada, table="banner", cost=PRICE, shown_at_ms=loot.get_odds(table="banner").time_ms).roll
    assert (shown.until_ms, won(late), game.holdings(ada)["gem"]) == (ends_ms, {"pebble": 1}, 900)
    assert won(early) == {"ring" if early.context.time_ms < ends_ms else "pebble": 1}
    assert all(roll_again(roll, ruleset_from(loot.get_tables())).matches for roll in (early, late))
    rates = loot.drop_rates(table="banner")
    assert (
        all(each.draws == pytest.approx(each.expected_draws, abs=1e-6) for each in rates.items)
        and rates.draws == 2
    )
