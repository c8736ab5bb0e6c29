import json

import pytest

from haversack import errors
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
