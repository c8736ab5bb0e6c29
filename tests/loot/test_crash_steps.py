"""A replica dies around each of a roll's writes to Redis. test_faults.py has the two around its delivery."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import Loot, errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE
from tests.loot.lives import LONG, forget_receipts


def wish(loot, player, price=100, request_id="wish"):
    return loot.grant(
        player, table="wish", cost=ops.of("gem", price), once_key="offer", request_id=request_id
    )


def crash(game, function, call, *, once=None, nth=1):
    """Kills a new replica as it calls this Lua function: before Redis has it, or when `once()` holds."""
    reached, calls = threading.Event(), itertools.count(1)

    def note_request(chunk):
        if f"_{function}\r\n".encode() in chunk and next(calls) == nth:
            reached.set()
        return b"" if reached.is_set() and not once else chunk

    with RedisProxies(game.deployment) as proxies:
        service, _ = game.replica(**proxies.settings, redis_timeout_seconds=60, inventory_timeout_seconds=60)
        with Loot(service.address, retry=False, timeout=60) as client, ThreadPoolExecutor(1) as pool:
            client.get_pity("anyone")  # Loads the library, so that the function is called only once.
            proxies.edit_request = note_request
            proxies.edit_reply = lambda chunk: b"" if reached.is_set() else chunk
            answer = pool.submit(call, client)
            wait_until(lambda: reached.is_set() and (not once or once()))
            service.process.kill()
            assert isinstance(answer.exception(), errors.Unavailable)


def statuses(game, player):
    return [roll.status for roll in game.loot.list_rolls(player)]


@pytest.mark.parametrize(
    ("function", "has_run", "left"),
    [
        ("record", False, []),
        ("record", True, [pb.ROLL_STATUS_PENDING]),
        ("close", False, [pb.ROLL_STATUS_PENDING]),
        ("close", True, [pb.ROLL_STATUS_DELIVERED]),
    ],
    ids=["admitted", "recorded", "delivered", "closed"],
)
def test_a_retry_after_a_crash_pays_once_and_gets_one_roll(game, ada, function, has_run, left):
    once = (lambda: statuses(game, ada) == left) if has_run else None
    crash(game, function, lambda loot: wish(loot, ada), once=once)
    assert statuses(game, ada) == left

    answer = wish(game.loot, ada)
    assert (answer.replayed, list(game.loot.list_rolls(ada))) == (True, [answer.roll])
    assert (game.holdings(ada), game.loot.get_pity(ada)) == ({"gem": 900, "pebble": 1}, {"ring": 1})


@pytest.mark.parametrize(
    ("function", "first"),
    [
        ("record", pb.ROLL_STATUS_IN_DOUBT),
        ("close", pb.ROLL_STATUS_DELIVERED),
    ],
    ids=["recorded", "delivered"],
)
def test_a_roll_that_a_crash_left_for_an_earlier_life_does_not_use_up_the_next_ones_once_key(
    game, ada, function, first
):
    once = (lambda: statuses(game, ada)) if function == "record" else None
    crash(game, function, lambda loot: wish(loot, ada), once=once)
    game.inventory.delete(ada)
    game.inventory.create(ada, "player")
    game.inventory.apply(ada, ops.add("gem", 1000))

    assert [wish(game.loot, ada, request_id=name).replayed for name in ("reborn", "again")] == [False, True]
    assert statuses(game, ada) == [pb.ROLL_STATUS_DELIVERED, first]
    assert game.holdings(ada) == {"gem": 900, "pebble": 1}


def test_a_crash_before_a_voided_roll_frees_its_once_key_does_not_use_the_key_up(game, ada):
    crash(game, "release", lambda loot: wish(loot, ada, price=5000))
    assert statuses(game, ada) == [pb.ROLL_STATUS_VOIDED]

    assert not wish(game.loot, ada, request_id="affordable").replayed
    assert (game.holdings(ada), game.loot.get_pity(ada)) == ({"gem": 900, "pebble": 1}, {"ring": 1})


def kill(loot, zone, table, request_id):
    party = [f"{zone}-{name}" for name in "abc"]
    return loot.drop(
        zone, HERE, table=table, party=party, personal=True, once_key="boss", request_id=request_id
    )


def create_again(game, zone):
    game.inventory.delete(zone)
    game.inventory.create(zone, "zone")


@pytest.mark.parametrize("recorded", [0, 1, 2])
def test_a_zone_that_is_created_again_gets_its_own_loot_and_none_of_a_broken_off_calls(game, zone, recorded):
    crash(game, "record", lambda loot: kill(loot, zone, "hoard", "old"), nth=recorded + 1)
    assert game.holdings(zone)["gold"] == 250 * recorded
    create_again(game, zone)

    assert not kill(game.loot, zone, "vein", "new").replayed
    assert game.holdings(zone) == {"ore": 6}


def test_a_retry_of_a_half_served_party_does_not_serve_the_rest_in_the_next_life(game, zone):
    crash(game, "record", lambda loot: kill(loot, zone, "hoard", "old"), nth=2)
    create_again(game, zone)

    assert len(kill(game.loot, zone, "hoard", "old").rolls) == 1
    assert not game.holdings(zone)


@pytest.mark.parametrize("lifetime_seconds", [LONG, 0], ids=["dungeon", "lasting zone"])
@pytest.mark.parametrize("is_delivered", [False, True], ids=["recorded", "delivered"])
def test_a_roll_that_stays_pending_past_its_receipt_and_a_repeat_deliver_once(
    game, is_delivered, lifetime_seconds
):
    zone = game.owner("zone", lifetime_seconds)

    def drop(loot, killer):
        return loot.drop(zone, HERE, table="hoard", player=f"{zone}-{killer}", once_key="boss")

    first = f"{zone}-first"
    once = None if is_delivered else lambda: statuses(game, first)
    crash(game, "close" if is_delivered else "record", lambda loot: drop(loot, "first"), once=once)
    forget_receipts(game, zone)

    with pytest.raises(errors.AlreadyApplied) if is_delivered else contextlib.nullcontext():
        drop(game.loot, "second")
    game.loot.get_pity(first)  # Finishes the pending roll, as the sweeper would.

    assert game.holdings(zone) == {"gold": 250}
    assert statuses(game, first) == [pb.ROLL_STATUS_DELIVERED if is_delivered else pb.ROLL_STATUS_VOIDED]
