"""A primary, two replicas and three Sentinels with a password. The primary goes, and the game goes on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from chaos.redis_node import HOST, Node, program_with_waitaof
from chaos.topologies.sentinel import PRIMARY_NAME
from haversack import Mirror, ops
from haversack_kit.link.sentinel import SentinelPrimary
from haversack_kit.settings import ServiceSettings
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, tally
from tests.system.failover.replicated_game import assert_unconfirmed

pytestmark = pytest.mark.server


def test_calls_mirrors_receipts_and_pity_survive_the_death_of_the_primary(game, redis, ada):
    zone, old = game.owner("zone"), redis.primary()

    def wish(request_id):
        return game.loot.grant(ada, table="wish", cost=ops.of("gem", 100), request_id=request_id)

    with Mirror(game.inventory, [ada, zone]) as mirror, ThreadPoolExecutor() as pool:
        game.inventory.apply(ada, ops.add("key"), request_id="key")
        first_wish, (pile, *_) = wish("first"), game.loot.drop(zone, HERE, table="hoard").drops

        old.process.kill()
        calls = [
            pool.submit(game.inventory.apply, ada, ops.add("sword")),
            pool.submit(game.loot.pickup, ada, zone, pile),
            pool.submit(wish, "second"),
        ]
        redis.wait_for_failover(old)
        *_, second_wish = (call.result() for call in calls)

        assert game.inventory.apply(ada, ops.add("key"), request_id="key").replayed
        assert (wish("first").roll, second_wish.roll.pity_after) == (first_wish.roll, {"ring": 2})
        assert game.holdings(ada) == {"gem": 800, "pebble": 2, "key": 1, "sword": 1, "gold": 100}
        for owner in (ada, zone):
            snapshot = game.inventory.get(owner)
            mirror.wait_for_revision(owner, snapshot.revision)
            assert tally(mirror[owner].items()) == tally(snapshot.items)


def test_a_primary_that_is_cut_off_is_left_and_takes_only_unconfirmed_writes_with_it(game, redis, ada):
    old, hasty = redis.primary(), game.hasty(game.inventory)
    with Mirror(game.unwaiting, [ada]) as mirror:
        redis.cut_off(old)
        assert_unconfirmed(lambda: hasty.apply(ada, ops.add("key"), request_id="key"))
        mirror.wait_for(game.unwaiting.apply(ada, ops.add("ring")))
        assert tally(mirror[ada].items()) == {"gem": 1000, "key": 1, "ring": 1}

        redis.order_failover()
        assert not game.inventory.apply(ada, ops.add("key"), request_id="key").replayed
        game.inventory.apply(ada, ops.add("sword"))

        # The ring was acknowledged without waiting, and is lost. Its revision now means the sword.
        survivors = {"gem": 1000, "key": 1, "sword": 1}
        wait_until(lambda: tally(mirror[ada].items()) == survivors)
        assert game.holdings(ada) == survivors
    assert old.info("replication")["role"] == "master"
    assert not old.ask("PUBSUB", "SHARDCHANNELS")


async def test_a_sentinel_that_missed_a_failover_is_not_believed_even_when_it_alone_answers(redis, tmp_path):
    if not has_failed_over(redis):
        redis.order_failover()
    password = redis.settings()["redis_sentinel_password"]
    # It has no password for the server that it names, so it hears nothing from the others.
    config = [
        f"requirepass {password}",
        f"sentinel monitor {PRIMARY_NAME} {HOST} {redis.replicas()[0].port} 2",
    ]
    truth = HOST, redis.primary().port
    with (
        closing(
            Node(program_with_waitaof(), tmp_path / "stale", config, user=None, password=password)
        ) as stale,
        Proxy(redis.sentinels[0].address) as first,
        Proxy(redis.sentinels[1].address) as second,
    ):
        listed = f"{stale.address},{first.address},{second.address}"
        primary = SentinelPrimary(ServiceSettings(**redis.settings() | {"redis_sentinels": listed}))
        assert truth in [await primary.ask_sentinels() for _ in range(5)]
        first.edit_reply = second.edit_reply = lambda _: None
        assert await primary.ask_sentinels() == truth


def has_failed_over(redis):
    facts = redis.sentinels[0].ask("SENTINEL", "MASTER", PRIMARY_NAME)
    return facts[facts.index("config-epoch") + 1] != "0"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"redis_sentinel_password": None}, "NOAUTH"),
        ({"redis_sentinel_password": "wrong"}, "WRONGPASS"),
        ({"redis_primary_name": "other"}, "No such master"),
    ],
)
async def test_a_wrong_sentinel_password_or_name_is_given_as_the_cause(game, mistake, cause):
    primary, failures = SentinelPrimary(ServiceSettings(**game.redis.settings() | mistake)), []
    for _ in range(5):  # On a busy machine a Sentinel may be too slow to refuse.
        with pytest.raises(ConnectionError) as failure:
            await primary.connect()
        failures.append(str(failure.value))
    assert any(cause in text for text in failures), failures
