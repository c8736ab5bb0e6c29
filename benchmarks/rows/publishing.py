"""The time from a publish's answer until another replica of the service works by the new version."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from benchmarks.load import WrongAnswer
from benchmarks.results import Finding
from benchmarks.session import Session
from haversack import AsyncInventory, AsyncLoot, limits, ops
from haversack_kit.content.versions import POLL_SECONDS
from haversack_tools.local.redis_server import LocalRedis
from haversack_tools.local.service import LocalService, ledger_in

PUBLISHES_IN_ROUND = 4
ASK_EVERY_SECONDS = 0.005
GIVE_UP_SECONDS = 30


async def delay(session: Session) -> Finding:
    """On a Redis of its own, so that the other rows keep their content."""
    async with AsyncExitStack() as cleanup:
        replicas = Replicas(cleanup)
        publishes = PUBLISHES_IN_ROUND * session.sizes.rounds
        delays = {
            "inventory": await _delays(replicas.publish_catalog, replicas.stack_limit, publishes),
            "loot": await _delays(replicas.publish_tables, replicas.rolled_count, publishes),
        }
    details = {f"{name}, worst of {publishes}, ms": 1000 * max(each) for name, each in delays.items()}
    return Finding(f"at most {max(details.values()):,.0f} ms", details=details)


class Replicas:
    """Two of each service. A version changes only a number: an unknown name would make a replica look."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="haversack-bench-")))
        redis = LocalRedis(folder, durable=True)
        cleanup.callback(redis.stop)

        def start(name: Literal["inventory", "loot"], number: int, **settings: str) -> str:
            service = LocalService(
                name,
                folder / f"{name}{number}.log",
                {"redis_url": redis.url, "ledger_url": ledger_in(folder), **settings},
            )
            cleanup.callback(service.stop)
            return service.address

        self._inventories = [AsyncInventory(start("inventory", number)) for number in range(2)]
        self._loots = [
            AsyncLoot(start("loot", number, inventory_address=inventory.address))
            for number, inventory in enumerate(self._inventories)
        ]
        for client in (*self._inventories, *self._loots):
            cleanup.push_async_exit(client)

    async def publish_catalog(self, count: int) -> None:
        player = {"containers": {"bag": {"kind": "list"}}}
        catalog = {"items": {"coin": {"max_stack": count}}, "templates": {"player": player}}
        await self._inventories[0].publish_catalog(catalog)
        if count == 1:  # Only once: creating an owner makes a replica look too.
            await self._inventories[1].create("ada", "player")

    async def stack_limit(self) -> int:
        outcome = await self._inventories[1].apply(
            "ada", ops.add("coin", limits.CREATED_IN_TRANSACTION), dry_run=True
        )
        return max(stack.count for stack in outcome.delta.added)

    async def publish_tables(self, count: int) -> None:
        await self._loots[0].publish_tables(
            {"tables": {"purse": {"entries": [{"item": "coin", "count": count}]}}}
        )

    async def rolled_count(self) -> int:
        return (await self._loots[1].roll(table="purse")).results[0].items[0].count


async def _delays(
    publish: Callable[[int], Awaitable[None]], served: Callable[[], Awaitable[int]], publishes: int
) -> list[float]:
    await publish(1)
    await asyncio.sleep(2 * POLL_SECONDS)
    delays = []
    for count in range(2, 2 + publishes):
        # Each but the first comes just after the replica has looked, which is the worst moment.
        await publish(count)
        answered = time.monotonic()
        while await served() != count:
            if time.monotonic() > answered + GIVE_UP_SECONDS:
                raise WrongAnswer(f"the other replica has not followed in {GIVE_UP_SECONDS} seconds")
            await asyncio.sleep(ASK_EVERY_SECONDS)
        delays.append(time.monotonic() - answered)
    return delays
