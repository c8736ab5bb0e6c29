"""With HAVERSACK_WAIT_REPLICAS, nothing is acknowledged or built upon until a replica has it."""

import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from chaos.faults import paused
from haversack import ops
from haversack.v1 import loot_pb2 as pb
from haversack_loot.storage.keys import Keys
from tests.helpers.proxy import Proxy
from tests.system.failover.replicated_game import assert_unconfirmed

pytestmark = pytest.mark.server

NOTE = "the wish"
UNPAID, PAID = {"gem": 1000}, {"gem": 900, "pebble": 1}


def test_a_write_that_no_replica_has_is_not_acknowledged_nor_is_its_replay(game, redis, ada):
    hasty = game.hasty(game.inventory)
    with ExitStack() as faults:
        # Frozen and not cut off: they still count for WAIT, as far as they had got.
        for replica in redis.replicas():
            faults.enter_context(paused(replica.process))
        # The first attempt comes through another connection, so that the replay has no write of its own.
        game.unwaiting.apply(ada, ops.add("key"), request_id="key")
        assert_unconfirmed(lambda: hasty.apply(ada, ops.add("key"), request_id="key"))
        assert_unconfirmed(lambda: hasty.apply(ada, ops.add("ring"), request_id="ring"))

    assert game.inventory.apply(ada, ops.add("ring"), request_id="ring").replayed
    assert game.holdings(ada) == {"gem": 1000, "key": 1, "ring": 1}


@pytest.fixture(scope="module")
def tapped(game):
    """A loot replica, and the proxies that its calls to Redis and to the inventory service pass through."""
    to_redis = game.enter_context(Proxy(game.redis.primary().address))
    to_inventory = game.enter_context(Proxy(game.inventory.address))
    url = game.redis.settings()["redis_url"]
    url = url.replace(urlsplit(url).netloc.rpartition("@")[2], to_redis.address)
    loot = game.start("loot", redis_url=url, redis_sentinels="", inventory_address=to_inventory.address)
    return loot, (to_redis, to_inventory)


@pytest.mark.parametrize(
    ("step", "is_pending", "holdings"),
    [
        (b"_admit", False, UNPAID),
        (b"_record", True, UNPAID),
        (NOTE.encode(), True, PAID),
        (b"_close", False, PAID),
    ],
    ids=["admit", "record", "deliver", "close"],
)
def test_a_roll_stops_at_the_step_that_no_replica_has(game, redis, ada, tapped, step, is_pending, holdings):
    loot, (to_redis, to_inventory) = tapped
    hasty, primary, is_cut = game.hasty(loot), redis.primary(), threading.Event()
    proxy = to_inventory if step == NOTE.encode() else to_redis

    def cut_off_at_the_step(chunk):
        if step in chunk and not is_cut.is_set():
            redis.cut_off(primary)
            is_cut.set()
        return chunk

    def wish(client):
        return client.grant(ada, table="wish", cost=ops.of("gem", 100), request_id="wish", note=NOTE)

    proxy.edit_request = cut_off_at_the_step
    assert_unconfirmed(lambda: wish(hasty))
    assert is_cut.is_set()
    assert bool(primary.ask("EXISTS", Keys("haversack").pending_roll(ada))) == is_pending
    assert game.holdings(ada) == holdings

    redis.reconnect(primary)
    assert wish(loot).roll.status == pb.ROLL_STATUS_DELIVERED
    assert (game.holdings(ada), loot.get_pity(ada), len(list(loot.list_rolls(ada)))) == (PAID, {"ring": 1}, 1)
