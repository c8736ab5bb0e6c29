import json

import grpc
import pytest

from benchmarks.large_game import large_game
from haversack import Loot, calls, drop_request, errors, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.loot_pb2_grpc import LootServiceStub
from haversack_tools.support.replay import roll_again, ruleset_from
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import CATALOG, HERE, Game, won


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    """These tests change the content, so they have a game of their own."""
    with Deployment(redis_url, tmp_path_factory.mktemp("publishing")) as deployment:
        yield Game(deployment)


@pytest.fixture(scope="module")
def second(game):
    return game.replica()[1]


def chest_of(item, **entry):
    return {"tables": {"chest": {"entries": [{"item": item, **entry}]}}}


def test_new_tables_reach_another_replica_and_old_ones_stay_readable(game, second):
    old = game.loot.publish_tables(chest_of("ring")).version
    wait_until(lambda: won(second.roll(table="chest")) == {"ring": 1})
    new = game.loot.publish_tables(chest_of("key"), min_catalog_version=1).version
    wait_until(lambda: won(second.roll(table="chest")) == {"key": 1})

    assert won(second.roll(table="chest", tables_version=old)) == {"ring": 1}
    assert json.loads(second.get_tables(old).tables_json) == chest_of("ring")
    assert (second.get_tables().version, second.get_tables().min_catalog_version) == (new, 1)
    assert game.loot.publish_tables(second.get_tables(old).tables_json).version == new + 1


def test_publishing_the_same_tables_makes_no_version_and_a_stale_one_conflicts(game):
    first = game.loot.publish_tables(chest_of("bone"))
    again = game.loot.publish_tables(chest_of("bone", weight=1, count=1))
    assert (first.changed, again.changed, again.version) == (True, False, first.version)
    with pytest.raises(errors.VersionConflict):
        game.loot.publish_tables(chest_of("gold"), replaces_version=first.version - 1)


@pytest.mark.parametrize(
    ("tables", "options", "refusal", "cause"),
    [
        ("{not json", {}, errors.InvalidContent, "JSON"),
        (chest_of("unicorn"), {}, errors.InvalidContent, "no item 'unicorn'"),
        (chest_of("ring", weight=-1), {}, errors.InvalidContent, "tables.chest.entries.0.weight"),
        (chest_of("ring", count=1001), {}, errors.InvalidContent, "1,001 stacks"),
        (
            {"tables": {"a": {"parents": ["b"]}, "b": {"parents": ["a"]}}},
            {},
            errors.InvalidContent,
            "a → b → a",
        ),
        (chest_of("ring"), {"min_catalog_version": 99}, errors.ContentNotFound, "catalog version 99"),
    ],
)
def test_bad_tables_change_nothing(game, tables, options, refusal, cause):
    before = game.loot.get_tables()
    with pytest.raises(refusal, match=cause):
        game.loot.publish_tables(tables, **options)
    assert game.loot.get_tables() == before


def test_a_retry_gets_the_first_answer_after_its_table_has_gone(game, zone):
    game.loot.publish_tables(chest_of("ring"))
    first = game.loot.drop(zone, HERE, table="chest", request_id="r")
    game.loot.publish_tables({})
    assert game.loot.drop(zone, HERE, table="chest", request_id="r").drops == first.drops
    with pytest.raises(errors.ContentNotFound):
        game.loot.drop(zone, HERE, table="chest")


def test_drops_follow_a_new_stack_limit_without_new_tables(game, zone):
    game.loot.publish_tables(chest_of("gold", count=100))
    assert len(game.loot.drop(zone, HERE, table="chest").drops) == 1
    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | {"gold": {"max_stack": 50}}})
    wait_until(
        lambda: len({d.position.point.x for d in game.loot.drop(zone, HERE, table="chest").drops}) == 2
    )


def test_tables_that_name_a_retired_item_still_deliver_but_cannot_be_published_anew(game, ada):
    game.loot.publish_tables(chest_of("key"))
    game.inventory.publish_catalog(CATALOG | {"items": {"gem": {"max_stack": 10_000}}})
    try:
        game.loot.grant(ada, table="chest")
        assert game.holdings(ada)["key"] == 1
        with pytest.raises(errors.InvalidContent, match="no item 'key'"):
            game.loot.publish_tables(chest_of("key", count=2))
    finally:
        game.inventory.publish_catalog(CATALOG)


def wish(counter, *earlier):
    pity = {"counter": counter, "certain_at": 5, "renamed_from": earlier}
    return {
        "tables": {"wish": {"entries": [{"item": "ring", "weight": 1e-15, "pity": pity}, {"item": "pebble"}]}}
    }


@pytest.mark.parametrize("is_batched", [False, True])
def test_misses_follow_a_counter_through_its_renames(game, ada, zone, is_batched):
    first, second, third = (f"{ada}-{number}" for number in range(3))

    def roll():
        if is_batched:
            (answer,) = game.loot.batch_drop([drop_request(zone, HERE, table="wish", player=ada)])
            return won(*answer.rolls)
        return won(game.loot.grant(ada, table="wish").roll)

    game.loot.publish_tables(wish(first))
    game.loot.set_pity(ada, {first: 3})
    game.loot.publish_tables(wish(second, first))
    game.loot.publish_tables(wish(third, second))
    assert game.loot.get_pity(ada) == {third: 3}
    assert [roll(), game.loot.get_pity(ada), roll()] == [{"pebble": 1}, {third: 4}, {"ring": 1}]
    assert game.loot.set_pity(ada, {first: 2}) == {third: 2}
    with pytest.raises(errors.InvalidContent, match="has been renamed"):
        game.loot.publish_tables(wish(first))


def test_a_rename_does_not_make_a_repeat_too_late_that_its_once_key_allows(game, ada):
    old, new = f"{ada}-old", f"{ada}-new"
    game.loot.publish_tables(wish(old))
    game.loot.set_pity(ada, {old: 3})
    game.loot.publish_tables(wish(new, old))
    request = pb.GrantRequest(owner=ada, origin={"table": "wish"}, request_id="late", once_key="order-1")
    with grpc.insecure_channel(game.loot_service.address) as channel:
        roll = LootServiceStub(channel).Grant(request, metadata=calls.metadata("", age_seconds=3600)).roll
    assert (roll.pity_before, game.loot.get_pity(ada)) == ({new: 3}, {new: 4})


def test_tables_deliver_an_item_that_has_been_renamed_since(game, ada, zone):
    def publish(**items):
        game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | items})

    publish(old_coin={"max_stack": 2})
    game.loot.publish_tables(chest_of("old_coin", count=3))
    publish(new_coin={"max_stack": 2, "renamed_from": ["old_coin"]})
    fresh = game.replica()[1]
    dropped = fresh.drop(zone, HERE, table="chest")
    assert ([each.definition for each in dropped.drops], won(*dropped.rolls)) == (
        2 * ["new_coin"],
        {"old_coin": 3},
    )
    assert len({each.position.point.x for each in dropped.drops}) == 2


def test_loot_past_an_owners_limit_waits_in_overflow(game, ada):
    game.inventory.publish_catalog(
        CATALOG | {"items": CATALOG["items"] | {"seal": {"max_stack": 9, "max_owned": 2}}}
    )
    game.loot.publish_tables(chest_of("seal", count=5))
    game.loot.grant(ada, table="chest")
    assert [game.holdings(ada, name)["seal"] for name in ("bag", "overflow")] == [2, 3]


def test_a_frozen_player_pays_nothing_and_rolls_nothing(game, ada):
    game.loot.publish_tables(wish("cold"))
    game.inventory.apply(ada, ops.freeze("a dispute"))
    with pytest.raises(errors.OwnerFrozen):
        game.loot.grant(ada, table="wish", cost=ops.of("gem", 5))
    assert (game.holdings(ada), game.loot.get_pity(ada)) == ({"gem": 1000}, {})


def test_contents_count_towards_what_a_roll_may_make(game, zone):
    with pytest.raises(errors.InvalidContent, match="could make 1,100 stacks"):
        game.loot.publish_tables(chest_of("case", count=100, contents=[{"item": "ring", "count": 10}]))
    with pytest.raises(errors.ContentNotFound, match="unicorn"):
        game.loot.spawn(zone, HERE, ops.new_item("case", contents=[ops.new_item("unicorn")]))


def test_a_potion_from_monsters_of_twelve_levels_is_one_stack_and_earlier_rolls_still_replay(deployment):
    game = Game(deployment)
    loot, tables = (
        game.loot,
        {"tables": {"t": {"pick": "each", "entries": [{"item": "bone"}, {"item": "sword"}]}}},
    )

    def levels_after_twelve_kills():
        ada = game.owner()
        rolls = [loot.grant(ada, table="t", level=level).roll for level in range(1, 13)]
        held = game.inventory.get(ada).items
        return rolls, [[item.level for item in held if item.definition == name] for name in ("bone", "sword")]

    loot.publish_tables(tables, rules=pb.RollerRules(number=1))
    old_rolls, levels = levels_after_twelve_kills()
    assert levels == [[*range(1, 13)]] * 2

    assert loot.publish_tables(tables).changed
    rolls, levels = levels_after_twelve_kills()
    assert levels == [[1], [*range(1, 13)]]

    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | {"bone": {}}})
    for roll in (*old_rolls, *rolls):
        assert roll_again(roll, ruleset_from(loot.get_tables(roll.tables_version))).matches


def test_a_game_of_6000_tables_and_50000_rows_publishes_and_rolls(deployment):
    game = Game(deployment)
    items, tables = large_game(6000)
    assert sum(len(each["entries"]) for each in tables.values()) >= 50_000
    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | items})
    with Loot(game.loot_service.address, timeout=120) as loot:
        loot.publish_tables({"tables": tables})
        assert loot.drop(game.owner("zone"), HERE, table="monster5899").drops
        assert not loot.get_odds(table="monster5899").estimated_from
