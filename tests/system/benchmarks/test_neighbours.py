"""Each hostile load runs at full size under a cap on memory, and a bystander is answered meanwhile."""

import asyncio
import sys
from contextlib import contextmanager

import psutil
import pytest

from benchmarks.neighbours import LOADS, beside, crowd
from benchmarks.session import Session, Sizes
from benchmarks.stack import running_stack
from haversack import ops

pytestmark = [
    pytest.mark.server,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process's memory"),
    pytest.mark.timeout(400),
]

MIB = 1024 * 1024
# Unbounded, the reads would take 700 MiB of Redis, and two other loads more than 1,500 of the service.
ROOM_IN_REDIS, ROOM_IN_A_SERVICE = 48 * MIB, 500 * MIB
LEAST_ANSWERS = 10


@pytest.fixture(scope="module")
async def session():
    async with running_stack() as stack:
        yield Session(stack, Sizes())


@contextmanager
def capped(stack):
    """Past its cap a service fails to allocate, and Redis refuses the bystander's writes."""
    services = [stack.processes[name] for name in ("inventory", "loot")]
    stack.redis.config_set("maxmemory", stack.redis.info("memory")["used_memory"] + ROOM_IN_REDIS)
    for process in services:
        process.rlimit(
            psutil.RLIMIT_DATA, (process.memory_info().data + ROOM_IN_A_SERVICE, psutil.RLIM_INFINITY)
        )
    try:
        yield
    finally:
        stack.redis.config_set("maxmemory", 0)
        for process in services:
            process.rlimit(psutil.RLIMIT_DATA, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


@pytest.mark.parametrize("name", LOADS)
async def test_a_bystander_is_answered_while_the_load_runs_under_a_cap(session, name):
    load, server = LOADS[name]
    async with load(session) as work:
        with capped(session.stack):
            calls = await beside(session, server, work)
    assert calls.operations >= LEAST_ANSWERS
    assert "errorstat_OOM" not in session.stack.redis.info("errorstats")


async def test_a_crowd_of_watchers_shares_its_snapshots(session):
    def snapshots_read():
        return session.stack.redis.info("commandstats")["cmdstat_hgetall"]["calls"]

    async with crowd(session) as work:
        before = snapshots_read()
        await work()
    assert snapshots_read() - before <= 50


async def test_an_owner_with_125_000_long_once_keys_is_exported_and_imported_under_a_cap(session):
    stack, (player,) = session.stack, await session.create("player", 1)
    keys = [f"{number:0128}" for number in range(125_000)]
    stack.redis.zadd(f"haversack:owner:{{{player.owner}}}:index", {f"k\0{key}\0never": 0 for key in keys})
    exported = await stack.inventory.export_owner(player.owner)
    await stack.inventory.erase_owner(player.owner)
    with capped(stack):
        calls = await beside(session, "inventory", lambda: stack.inventory.import_owner(exported))
    assert len(exported) > 16 * MIB and calls.operations >= LEAST_ANSWERS
    repeats = (stack.inventory.apply(player.owner, ops.add("pebble"), once_key=key) for key in keys[::25_000])
    assert {each.reason for each in await asyncio.gather(*repeats, return_exceptions=True)} == {
        "ALREADY_APPLIED"
    }
    assert not (await stack.inventory.audit_owner(player.owner)).damage
    assert stack.redis.keys("*:import:*") == []
