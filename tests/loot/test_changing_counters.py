"""A player's counters hold while the tables change under them."""

import secrets

import pytest

from haversack import drop_request, errors
from haversack_loot.tables.counters import moves_for
from tests.helpers.deployment import Deployment
from tests.loot.game import CATALOG, HERE, Game, won


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("counters")) as deployment:
        yield Game(deployment)


@pytest.fixture(scope="module")
def items(game):
    """Makes a new item, or a new id for one, and returns the id."""
    known = dict(CATALOG["items"])

    def publish(earlier=None):
        name = f"relic_{secrets.token_hex(4)}"
        known[name] = {"renamed_from": [earlier, *known.pop(earlier)["renamed_from"]] if earlier else []}
        game.inventory.publish_catalog(CATALOG | {"items": known})
        return name

    return publish


def once(item, **limit):
    entry = {"item": item, "limit": {"count": 1, "otherwise": {"item": "bone"}, **limit}}
    return {"tables": {"prize": {"entries": [entry]}}}


def box_of(item):
    return {
        "tables": {
            "prize": {"entries": [{"table": "box"}]},
            "box": {"box": True, "entries": [{"item": item}]},
        }
    }


@pytest.mark.parametrize("is_batched", [False, True])
def test_a_replica_that_is_behind_a_rename_keeps_to_the_limit(game, items, zone, is_batched):
    other = game.replica()[1]
    for _ in range(20):  # Until the replica is caught before it has followed.
        ada, old = game.owner(), items()
        before = game.loot.publish_tables(once(old)).version
        other.get_pity(ada)  # It reads the latest tables.
        game.loot.publish_tables(once(new := items(old)))
        assert won(game.loot.grant(ada, table="prize").roll) == {new: 1}
        if is_batched:
            (roll,) = other.batch_drop([drop_request(zone, HERE, table="prize", player=ada)])[0].rolls
        else:
            roll = other.grant(ada, table="prize").roll
        assert (won(roll), game.loot.get_pity(ada)) == ({"bone": 1}, {f"limit:{new}": 1})
        assert won(game.loot.grant(ada, table="prize").roll) == {"bone": 1}
        odds = game.loot.get_odds(table="prize", player=ada, tables_version=before)
        assert [each.definition for each in odds.items] == ["bone"]
        if roll.tables_version == before:
            return
    pytest.fail("the replica was never behind")


def test_a_counter_moves_to_whichever_of_its_names_the_roll_uses():
    renames = {"first": "third", "second": "third"}
    assert moves_for({"second"}, {"third": 1, "other": 1}, renames) == {"third": "second"}
    assert moves_for({"second"}, {"first": 1}, renames) == {"first": "second"}
    assert moves_for({"third"}, {"first": 1}, renames) == {"first": "third"}
    assert moves_for({"second"}, {"second": 1}, renames) == {}


LAPSED, RUNNING = {"limit:ring": 1, "limit:ring:until": 1}, {"limit:ring": 1, "limit:ring:until": 2**33}


@pytest.mark.parametrize(
    ("stored", "limit", "shown", "prize"),
    [
        pytest.param(LAPSED, {}, {"limit:ring": 1}, "bone", id="removed"),
        pytest.param(RUNNING, {"per_seconds": 1}, RUNNING, "bone", id="shortened"),
        pytest.param({"limit:ring": 1}, {"per_seconds": 60}, {}, "ring", id="added"),
    ],
)
def test_hits_are_shown_as_they_are_rolled_after_a_period_changes(game, ada, stored, limit, shown, prize):
    game.loot.publish_tables({"tables": {"other": {}}})
    game.loot.set_pity(ada, stored)
    game.loot.publish_tables(once("ring", **limit))
    odds = game.loot.get_odds(table="prize", player=ada)
    assert (game.loot.get_pity(ada), odds.pity) == (shown, shown)
    assert [each.definition for each in odds.items] == [prize]
    assert won(game.loot.grant(ada, table="prize").roll) == {prize: 1}


@pytest.mark.parametrize(("tables", "left"), [(once, {"bone": 1}), (box_of, {})])
def test_a_counter_follows_an_item_that_is_renamed_while_its_table_is_away(game, items, ada, tables, left):
    game.loot.publish_tables(tables(old := items()))
    assert won(game.loot.grant(ada, table="prize").roll) == {old: 1}
    game.loot.publish_tables({"tables": {"other": {}}})
    renamed = tables(items(items(old)))
    game.loot.publish_tables(renamed)
    assert won(game.loot.grant(ada, table="prize").roll) == left
    assert not game.loot.publish_tables(renamed).changed


@pytest.mark.parametrize("rule", [{"limit": {"count": 1}}, {"pity": {"counter": "egg", "certain_at": 3}}])
@pytest.mark.parametrize("link", [{"also": ["event"]}, {"entries": [{"item": "bone"}, {"table": "event"}]}])
def test_a_drop_needs_a_player_only_while_the_event_with_the_counter_is_open(game, zone, rule, link):
    def drops(window):
        event = {"entries": [{"item": "ring", **rule}], **window}
        game.loot.publish_tables({"tables": {"boar": {"entries": [{"item": "bone"}]} | link, "event": event}})
        (batched,) = game.loot.batch_drop([drop_request(zone, HERE, table="boar")])
        if isinstance(batched, Exception):
            raise batched
        return won(*batched.rolls, *game.loot.drop(zone, HERE, table="boar").rolls)

    assert drops({"until": "2020-01-01T00:00Z"}) == drops({"from": "2999-01-01T00:00Z"}) == {"bone": 2}
    with pytest.raises(errors.InvalidRequest, match="names its player"):
        drops({"from": "2020-01-01T00:00Z"})
