"""When Redis loses commits that the ledger has, their rows are undone, and no others."""

import msgpack
import pytest

from haversack import ops
from haversack.v1 import economy_pb2
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG
from tests.ledger.game import NEVER_TRIM, Game

TRIMMED_OR_NOT = pytest.mark.parametrize(
    "settings", [NEVER_TRIM, {}], ids=["within the pause", "past a trim"]
)


def undone(game):
    return [
        (each.undone.item.definition, each.undone.amount)
        for each in game.inventory.feed()
        if each.HasField("undone")
    ]


def settle(game, settings):
    game.inventory.economy()
    if not settings:
        game.wait_until_trimmed()


@TRIMMED_OR_NOT
def test_lost_commits_are_undone_and_the_feed_says_so(game, settings):
    game.restart(**settings)
    ada, idle = game.new(), game.new()
    ada.add("gold", 10)
    idle.add("ring")
    settle(game, settings)
    roll_back = game.save_redis()
    game.restart(**settings)
    newcomer = game.new()
    ada.add("sword")
    ada.facing(newcomer).exchange(give=ops.of("gold", 4), authority="agreed")
    game.inventory.delete(idle.id)
    game.inventory.publish_catalog(CATALOG | {"recipes": {}})
    settle(game, settings)

    roll_back()
    game.restart()
    ada.add("gem")

    game.assert_the_books_balance()
    game.wait_until_trimmed()
    assert sorted(undone(game)) == [("gold", -4), ("gold", 4), ("ring", -1), ("sword", 1)]
    assert game.story(ada) == [("created", "gold", 10), ("created", "gem", 1)]
    assert (game.story(idle), game.story(newcomer)) == ([("created", "ring", 1)], [])
    publications = [each.publication for each in game.inventory.feed() if each.HasField("publication")]
    assert [(each.version, each.undone) for each in publications] == [(1, False), (2, False), (2, True)]
    assert not [each for each in game.inventory.feed() if each.entry.operation == "balance"]


def test_entries_that_come_back_from_before_their_trim_are_not_written_again(game):
    game.restart(**NEVER_TRIM)
    ada = game.new()
    ada.add("gold", 10)
    roll_back = game.save_redis()
    game.restart()
    ada.add("sword")
    game.wait_until_trimmed()
    roll_back()
    game.restart()
    game.wait_until_trimmed()
    assert (game.story(ada), undone(game)) == ([("created", "gold", 10)], [("sword", 1)])
    game.assert_the_books_balance()


def test_an_id_that_is_used_again_for_other_content_is_told_apart(game):
    game.restart(**NEVER_TRIM)
    ada = game.new()
    roll_back = game.save_redis()
    game.restart(**NEVER_TRIM)
    ada.using(note="first").add("gold", 10)
    game.inventory.economy()
    key = f"{game.deployment.owner_key(ada.id)}:history"
    ((entry_id, fields),) = game.redis.xrevrange(key, count=1)
    roll_back()
    game.redis.xadd(
        key, {"c": fields[b"c"].replace(msgpack.packb("first"), msgpack.packb("other"))}, id=entry_id
    )

    game.restart()

    wait_until(lambda: undone(game))
    records = [each for each in game.inventory.feed(owners=[ada.id]) if each.entry.operation != "balance"]
    assert [(each.entry.note, each.undone.note) for each in records] == [
        ("first", ""),
        ("", "first"),
        ("other", ""),
    ]


def test_a_receipt_whose_give_was_lost_is_reported_as_duplicated(game):
    ada = game.new(owner="ada")
    bo = game.new(owner="bo")
    ada.add("gold", 1000)
    game.wait_until_trimmed()
    game.restart(**NEVER_TRIM)
    roll_back = game.save_redis(of=ada)
    game.restart(**NEVER_TRIM)
    ada.using(counterparty="bo", request_id="gift").exchange(give=ops.of("gold", 1000), authority="agreed")
    game.inventory.economy()
    roll_back()
    game.restart()

    (found,) = wait_until(lambda: list(game.inventory.audit_ledger()))

    assert (found.kind, found.owner, found.counterparty) == (
        economy_pb2.IMBALANCE_KIND_NOT_GIVEN,
        bo.id,
        ada.id,
    )
    assert (found.definition, found.amount, found.request_id) == ("gold", 1000, "gift")
    assert game.inventory.economy("gold").days[-1].supply == 2000


def test_an_erasure_that_redis_loses_is_followed_by_an_opening_balance(game):
    ada = game.new()
    ada.add("gold", 10)
    game.wait_until_trimmed()
    roll_back = game.save_redis()
    game.restart()
    game.inventory.erase_owner(ada.id)
    game.wait_until_trimmed()
    roll_back()
    game.restart()
    wait_until(lambda: game.inventory.holders("gold").holdings)
    game.assert_the_books_balance()
    assert game.gaps(ada.id)


def test_a_rollback_is_noticed_by_a_service_that_stays_up(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as deployment:
        game = Game(deployment, **NEVER_TRIM)
        ada = game.new()
        ada.add("gold", 10)
        game.inventory.economy()
        saved = {key: game.redis.dump(key) for key in deployment.keys_of(ada.id)}
        ada.add("sword")
        game.inventory.economy()
        for key, dump in saved.items():
            game.redis.restore(key, 0, dump, replace=True)
        for primary in deployment.primaries():
            primary.client_kill_filter(_type="normal", skipme=True)

        wait_until(lambda: undone(game) == [("sword", 1)])
        game.assert_the_books_balance()
