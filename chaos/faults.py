"""What the harness does to a running game. Each fault lasts until it has an effect, and is then undone."""

import asyncio
import random
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from redis.exceptions import OutOfMemoryError

from chaos.checker.records import Records
from chaos.content import ZONES
from chaos.fleet import Fleet, Service
from chaos.plan import Strike
from chaos.proxy import Mischief
from chaos.redis_node import Node
from chaos.topologies import SERVICES, Cluster, Replicated, Single
from chaos.waiting import Stuck, until
from haversack_tools.local.processes import Process

Fault = Callable[[], Awaitable[None]]

UNKNOWN_OUTCOMES = 8
VICTIMS_AT_EACH_PROXY = 8
TRANSACTIONS_AFFECTED = 600
SLOTS_MOVED = 8
BALLAST_BYTES, MOST_BALLAST = 1 << 20, 256


class Faults:
    def __init__(self, redis: Single, fleet: Fleet, records: Records, seed: int) -> None:
        self._redis = redis
        self._fleet = fleet
        self._records = records
        self._chance = random.Random(f"{seed} faults")
        self.brief: dict[str, Fault] = {
            "kill-inventory": partial(self._kill_service, "inventory"),
            "kill-loot": partial(self._kill_service, "loot"),
            "drop-replies": partial(self._make_mischief, Mischief.DROP_REPLIES),
            "repeat-requests": partial(self._make_mischief, Mischief.REPEAT_REQUESTS),
            "lose-messages": self._lose_messages,
            "fill-memory": self._fill_memory,
            "publish-content": self._publish_content,
        }
        self.kinds: dict[str, Fault] = self.brief | {
            "pause-inventory": partial(self._pause_service, "inventory"),
            "pause-loot": partial(self._pause_service, "loot"),
            "restart-primary": self._restart_primary,
        }
        if isinstance(redis, Replicated):
            self.kinds |= {
                "restart-replica": self._restart_replica,
                "kill-primary": partial(self._kill_primary, redis),
                "pause-primary": partial(self._pause_primary, redis),
                "cut-off-primary": partial(self._cut_off_primary, redis),
            }
        if isinstance(redis, Cluster):
            self.brief["move-slots"] = partial(self._move_slots, redis)
            self.kinds |= self.brief | {"hold-slot": partial(self._hold_slot, redis)}

    async def strike(self, kinds: Strike) -> None:
        await asyncio.gather(*(self.kinds[kind]() for kind in kinds))
        await asyncio.to_thread(self._redis.wait_until_whole)

    async def _let_callers_notice(self) -> None:
        caller = self._fleet.caller
        enough = caller.unknown + UNKNOWN_OUTCOMES
        await until(lambda: caller.unknown >= enough, "callers to notice a fault")

    async def let_bots_play(self) -> None:
        enough = self._records.transactions + TRANSACTIONS_AFFECTED
        await until(lambda: self._records.transactions >= enough, "the bots to play on")

    async def _kill_service(self, name: Service) -> None:
        replica = self._chance.choice(self._fleet.replicas[name])
        await asyncio.to_thread(replica.process.kill)
        await self._let_callers_notice()
        await asyncio.to_thread(replica.start)

    async def _pause_service(self, name: Service) -> None:
        """It wakes up with requests in hand that their callers have since sent elsewhere."""
        with paused(self._chance.choice(self._fleet.replicas[name]).process):
            await self._let_callers_notice()

    async def _make_mischief(self, mischief: Mischief) -> None:
        proxies = self._fleet.proxies.values()
        for proxy in proxies:
            proxy.mischief, proxy.victims = mischief, 0
        await until(
            lambda: all(proxy.victims >= VICTIMS_AT_EACH_PROXY for proxy in proxies), "calls to spoil"
        )
        for proxy in proxies:
            proxy.mischief = None
        for proxy in proxies:
            await proxy.finish_repeats()

    async def _lose_messages(self) -> None:
        """Commits go unannounced, as when pub/sub drops them."""
        primary = self._redis.primary()
        await asyncio.to_thread(primary.ask, "ACL", "SETUSER", SERVICES, "-spublish")
        await self.let_bots_play()
        await asyncio.to_thread(primary.ask, "ACL", "SETUSER", SERVICES, "+spublish")

    async def _fill_memory(self) -> None:
        primary = self._redis.primary()
        ballast = self._redis.key_on(primary, "ballast")
        await asyncio.to_thread(_fill, primary, ballast)
        # Expiry could make room again before anyone noticed.
        await asyncio.to_thread(primary.ask, "CONFIG", "SET", "maxmemory", BALLAST_BYTES)
        await self._let_callers_notice()
        await asyncio.to_thread(primary.ask, "CONFIG", "SET", "maxmemory", 0)
        await asyncio.to_thread(primary.ask, "DEL", ballast)

    async def _publish_content(self) -> None:
        await self._fleet.publish_next_edition()
        await self.let_bots_play()

    async def _restart_primary(self) -> None:
        """It is back before any failover, with what its disk has."""
        await self._restart(self._redis.primary())

    async def _restart_replica(self) -> None:
        await self._restart(self._chance.choice(self._redis.replicas()))

    async def _restart(self, server: Node) -> None:
        await asyncio.to_thread(server.process.kill)
        await asyncio.to_thread(server.start)

    async def _kill_primary(self, redis: Replicated) -> None:
        primary = redis.primary()
        await asyncio.to_thread(primary.process.kill)
        await asyncio.to_thread(redis.wait_for_failover, primary)
        await asyncio.to_thread(primary.start)

    async def _pause_primary(self, redis: Replicated) -> None:
        """It wakes up deposed, with commands in hand."""
        primary = redis.primary()
        with paused(primary.process):
            await asyncio.to_thread(redis.wait_for_failover, primary)

    async def _cut_off_primary(self, redis: Replicated) -> None:
        """It goes on taking writes that no replica gets."""
        primary = redis.primary()
        await asyncio.to_thread(redis.cut_off, primary)
        await asyncio.to_thread(redis.wait_for_failover, primary)
        await asyncio.to_thread(redis.reconnect, primary)

    async def _move_slots(self, redis: Cluster) -> None:
        for _ in range(SLOTS_MOVED):
            move = await asyncio.to_thread(redis.begin_move, redis.busy_slot())
            await asyncio.to_thread(move.complete)

    async def _hold_slot(self, redis: Cluster) -> None:
        """A zone's keys lie on two primaries until callers give up on it."""
        move = await asyncio.to_thread(redis.begin_move, redis.slot_of(self._chance.choice(ZONES)))
        await asyncio.to_thread(move.carry, 1)
        await self._let_callers_notice()
        await asyncio.to_thread(move.complete)


@contextmanager
def paused(process: Process) -> Iterator[None]:
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def _fill(server: Node, key: str) -> None:
    server.ask("CONFIG", "SET", "maxmemory", server.info("memory")["used_memory"] + BALLAST_BYTES)
    for _ in range(MOST_BALLAST):
        try:
            server.ask("RPUSH", key, "x" * BALLAST_BYTES)
        except OutOfMemoryError:
            return
    raise Stuck("Redis did not fill up")
