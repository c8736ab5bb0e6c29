"""A replica dies around each of a roll's writes to Redis. test_faults.py has the two around its delivery."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import Loot, errors, ops
from haversack.v1 import loot_pb2 as pb
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until


def wish(loot, player, price=100, request_id="wish"):
    return loot.grant(
        player, table="wish", cost=ops.of("gem", price), once_key="offer", request_id=request_id
    )


def crash(game, function, call, *, once=None):
    """Kills a new replica as it calls this Lua function: before Redis has it, or when `once()` holds."""
    reached = threading.Event()

    def note_request(chunk):
        if f"_{function}\r\n".encode() in chunk:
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
        ("mark", False, [pb.ROLL_STATUS_PENDING]),
        ("mark", True, [pb.ROLL_STATUS_DELIVERED]),
    ],
    ids=["admitted", "recorded", "once key spent", "marked"],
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
        ("spend", pb.ROLL_STATUS_DELIVERED),
        ("mark", pb.ROLL_STATUS_DELIVERED),
    ],
    ids=["recorded", "delivered", "once key spent"],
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
