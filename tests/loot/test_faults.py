"""Lost messages, crashes and outages. A recorded roll arrives once, and is never rolled again."""

import contextlib
import json

import msgpack
import pytest

from haversack import Loot, drop_request, errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game, won
from tests.loot.lives import forget_receipts
from tests.loot.unlucky import BEFORE_CLOSE, BEFORE_DELIVERY, Unlucky, crash

PRICE = ops.of("gem", 100)
STEPS = pytest.mark.parametrize("step", [BEFORE_DELIVERY, BEFORE_CLOSE], ids=["undelivered", "unclosed"])


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    """Its inventory service forgets receipts at once, so that only once keys can stop a second delivery."""
    with Deployment(redis_url, tmp_path_factory.mktemp("faults")) as deployment:
        yield Game(deployment, receipt_seconds=0.001)


def paid_wish(player):
    return lambda loot, **ids: loot.grant(player, table="wish", cost=PRICE, once_key="offer", **ids)


@STEPS
def test_the_sweeper_finishes_what_a_crash_left(game, zone, step):
    crash(game, step, lambda loot, **ids: loot.drop(zone, HERE, table="skeleton", **ids))
    (pending,) = game.loot.list_rolls(zone)
    assert (pending.status, list(pending.results), pending.HasField("seed")) == (
        pb.ROLL_STATUS_PENDING,
        [],
        False,
    )
    assert bool(game.holdings(zone)) == (step == BEFORE_CLOSE)

    sweeper, _ = game.replica(sweep_seconds=0.05)
    wait_until(lambda: game.loot.get_roll(zone, pending.id).status == pb.ROLL_STATUS_DELIVERED)
    sweeper.stop()

    assert game.holdings(zone) == won(game.loot.get_roll(zone, pending.id))
    assert not game.keys_with(":pending")


@STEPS
def test_a_retry_on_another_replica_delivers_the_recorded_roll(game, ada, step):
    ids = crash(game, step, paid_wish(ada))
    (pending,) = game.loot.list_rolls(ada)
    answer = paid_wish(ada)(game.loot, **ids)
    assert (answer.roll.id, answer.replayed) == (pending.id, True)
    assert (game.holdings(ada), game.loot.get_pity(ada)) == ({"gem": 900, "pebble": 1}, {"ring": 1})


def test_a_players_next_roll_delivers_the_pending_one_first(game, ada):
    game.loot.set_pity(ada, {"ring": 3})
    crash(game, BEFORE_DELIVERY, paid_wish(ada))
    assert won(game.loot.grant(ada, table="wish").roll) == {"ring": 1}
    assert game.holdings(ada) == {"gem": 900, "pebble": 1, "ring": 1}


def test_a_once_key_whose_first_grant_came_to_nothing_serves_the_next(game, ada):
    crash(game, BEFORE_DELIVERY, paid_wish(ada))
    game.inventory.apply(ada, ops.remove(ops.of("gem", 950)))
    answer = game.loot.grant(ada, table="wish", cost=ops.of("gem", 50), once_key="offer")
    assert (answer.replayed, answer.roll.pity_before, game.holdings(ada)) == (
        False,
        {"ring": 0},
        {"pebble": 1},
    )


def test_a_retry_serves_the_rest_of_a_party(game, zone):
    def kill(loot, **ids):
        return loot.drop(
            zone, HERE, table="skeleton", party=[f"{zone}-{n}" for n in "abc"], personal=True, **ids
        )

    answer = kill(game.loot, **crash(game, BEFORE_CLOSE, kill))
    assert (len(answer.rolls), game.holdings(zone)) == (3, won(*answer.rolls))


def test_a_roll_is_not_delivered_to_an_owner_that_was_created_again(game, ada):
    crash(game, BEFORE_CLOSE, paid_wish(ada))
    game.inventory.delete(ada)
    game.inventory.create(ada, "player")
    game.inventory.apply(ada, ops.add("gem", 100))

    assert game.loot.get_pity(ada) == {"ring": 1}
    (roll,) = game.loot.list_rolls(ada)
    # The history shows that the earlier life got it.
    assert (roll.status, won(roll), game.holdings(ada)) == (
        pb.ROLL_STATUS_DELIVERED,
        {"pebble": 1},
        {"gem": 100},
    )


def test_a_roll_past_its_deadline_is_in_doubt(game, ada):
    ids = crash(game, BEFORE_DELIVERY, paid_wish(ada), grant_delivery_seconds=0.001)
    with pytest.raises(errors.TooLate):
        paid_wish(ada)(game.loot, **ids)
    assert (next(game.loot.list_rolls(ada)).status, game.holdings(ada)) == (
        pb.ROLL_STATUS_IN_DOUBT,
        {"gem": 1000},
    )


def test_a_pending_roll_whose_record_is_lost_does_not_block_its_player(game, ada):
    crash(game, BEFORE_DELIVERY, paid_wish(ada))
    game.deployment.redis.delete(*game.keys_with(f"{{{ada}}}:roll:"))
    assert won(game.loot.grant(ada, table="wish").roll) == {"pebble": 1}


def test_when_a_reply_from_inventory_is_lost_the_retry_gets_the_first_answer(deployment):
    game = Game(deployment)
    unlucky, zone, ada = Unlucky(game), game.owner("zone"), game.owner()

    cut = unlucky.proxy.cut_next_reply_with(b"first note")
    drops = unlucky.loot.drop(zone, HERE, table="hoard", note="first note").drops
    assert cut.is_set()
    assert list(drops) == list(game.inventory.get(zone).items)

    cut = unlucky.proxy.cut_next_reply_with(b"second note")
    answer = unlucky.loot.pickup(ada, zone, drops[0], count=10, note="second note")
    assert (cut.is_set(), answer.picked_up, answer.outcome.replayed) == (True, 10, True)
    assert (game.holdings(ada), game.holdings(zone)) == ({"gold": 10}, {"gold": 240})


def test_calls_are_unavailable_without_redis_and_work_again_when_it_returns_without_the_library(
    own_redis, tmp_path
):
    with Deployment(own_redis.url, tmp_path) as deployment:
        game = Game(deployment)
        service, patient = game.replica(inventory_timeout_seconds=0.2)
        zone, ada = game.owner("zone"), game.owner()
        (drop, *_) = patient.drop(zone, HERE, table="hoard").drops
        patient.grant(ada, table="wish")
        for server in deployment.primaries():
            server.function_flush()
        own_redis.process.kill()

        with Loot(service.address, retry=False) as hasty:
            for call in (
                lambda: hasty.drop(zone, HERE, table="hoard"),
                lambda: hasty.grant(ada, table="wish"),
                lambda: hasty.pickup(ada, zone, drop),
                lambda: hasty.get_pity(ada),
                hasty.get_tables,
            ):
                with pytest.raises(errors.Unavailable):
                    call()
            assert isinstance(
                *hasty.batch_drop([drop_request(zone, HERE, table="hoard")]), errors.Unavailable
            )

        def restart_before_the_retry(*timing):
            if not own_redis.process.running:
                own_redis.start()
            return pause(*timing)

        pause, patient._pause = patient._pause, restart_before_the_retry
        (answer,) = patient.batch_drop([drop_request(zone, HERE, table="hoard")])
        assert (len(answer.drops), game.holdings(zone)) == (3, {"gold": 500})
        assert patient.grant(ada, table="wish").roll.pity_after == {"ring": 2}
        assert patient.pickup(ada, zone, drop).picked_up == 100


@pytest.mark.parametrize(("ahead_ms", "status"), [(4000, "DELIVERED"), (600_000, "IN_DOUBT")])
def test_a_new_owner_on_a_shard_whose_clock_is_a_little_ahead_gets_its_loot(game, ahead_ms, status):
    chest, redis = game.owner(), game.deployment.redis
    key = game.deployment.owner_key(chest)
    header = msgpack.unpackb(redis.hget(key, "owner"))
    redis.hset(key, "owner", msgpack.packb(header | {"created_at_ms": header["created_at_ms"] + ahead_ms}))
    with contextlib.suppress(errors.OwnerRecreated):
        game.loot.grant(chest, table="hoard")
    assert [pb.RollStatus.Name(roll.status) for roll in game.loot.list_rolls(chest)] == [
        f"ROLL_STATUS_{status}"
    ]


def test_a_roll_in_doubt_uses_up_its_once_key(game, ada):
    crash(game, BEFORE_DELIVERY, paid_wish(ada), grant_delivery_seconds=0.001)
    game.loot.get_pity(ada)
    forget_receipts(game, ada)
    with pytest.raises(errors.AlreadyApplied):
        paid_wish(ada)(game.loot)
    assert game.holdings(ada) == {"gem": 1000}


def test_erasing_the_killer_does_not_let_a_repeat_drop_again(game, zone, ada):
    game.loot.drop(zone, HERE, table="hoard", player=ada, once_key="boss")
    (receipt,) = game.keys_with(f"{{{zone}}}:once:")
    keys = json.loads(game.inventory.export_owner(zone))["once_keys"]
    (rolls_key_ends_ms,) = (expiry for key, expiry in keys.items() if key.startswith("roll:"))
    assert rolls_key_ends_ms >= game.deployment.redis.pexpiretime(receipt)

    game.loot.erase_player(ada)
    game.loot.drop(zone, HERE, table="hoard", player=ada, once_key="boss")
    assert game.holdings(zone) == {"gold": 250}


def test_a_refusal_that_a_crash_left_under_a_once_key_is_not_given_once_the_key_is_free(game, zone):
    def kill(loot, **ids):
        return loot.drop(zone, HERE, table="hoard", player=f"{zone}-killer", once_key="boss", **ids)

    unused = game.inventory.export_owner(zone)
    kill(game.loot)
    forget_receipts(game, zone)
    crash(game, BEFORE_DELIVERY, kill)
    game.loot.get_pity(f"{zone}-killer")
    assert next(game.loot.list_rolls(f"{zone}-killer")).status == pb.ROLL_STATUS_VOIDED
    game.inventory.import_owner(unused, overwrite=True)  # The key is free, as when its time is up.
    assert kill(game.loot).drops
