"""Redis, PostgreSQL, both services and the empty server as real processes on loopback, with clients."""

import asyncio
import re
import secrets
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import grpc
import psutil
import redis

from benchmarks import content, empty_server
from benchmarks.commits import ServiceFrom, has_ledger
from chaos.postgresql import LocalPostgresql
from chaos.topologies import PrimariesOnly
from haversack import AsyncInventory, AsyncLoot, Credentials, calls
from haversack.v1.ledger_pb2 import LEDGER_STATE_READY
from haversack_tools.local.processes import Process
from haversack_tools.local.redis_server import LocalRedis
from haversack_tools.local.service import forget_deployment_settings

CALL_SECONDS = 300
LEVELLING_SECONDS = 600
POSTGRESQL_OPTIONS = ("shared_buffers=1GB", "max_wal_size=4GB")

Server = Literal["inventory", "loot", "empty"]
_SERVICES = {"inventory": AsyncInventory.service, "loot": AsyncLoot.service, "empty": empty_server.SERVICE}


class Stack:
    """Every write reaches the disk before it is answered. The ledger, tokens and metrics are on.

    `sources` are another commit's. With `is_cluster`, Redis is three primaries, and `redis` is the first.
    """

    def __init__(
        self, cleanup: AsyncExitStack, changes: Mapping[str, object], sources: Path | None, is_cluster: bool
    ) -> None:
        forget_deployment_settings()
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="haversack-bench-")))
        self.credentials = Credentials(secrets.token_hex(16))
        self.sources = sources

        settings: dict[str, object]
        if is_cluster:
            shards = cleanup.enter_context(PrimariesOnly(folder))
            settings, redis_pids = shards.settings(), [each.process.pid for each in shards.servers]
        else:
            server = LocalRedis(folder, durable=True)
            cleanup.callback(server.stop)
            settings, redis_pids = {"redis_url": server.url}, [server.process.pid]
        self.redis: Any = cleanup.enter_context(redis.Redis.from_url(str(settings["redis_url"])))
        token = self.credentials.token
        settings |= {"admin_tokens": f"bench:{token}", "metrics_port": 0, "inventory_http_port": 0}
        settings["allow_data_loss"] = True  # One row turns Redis's syncing off for a while.
        self.postgresql = LocalPostgresql(*POSTGRESQL_OPTIONS)
        cleanup.callback(self.postgresql.close)
        settings |= {"ledger_url": self.postgresql.url(), **changes}
        inventory = ServiceFrom(sources, "inventory", folder / "inventory.log", settings)
        cleanup.callback(inventory.stop)
        to_inventory = {"inventory_address": inventory.address, "token": token}
        loot = ServiceFrom(sources, "loot", folder / "loot.log", settings | to_inventory)
        cleanup.callback(loot.stop)
        empty = Process("The empty server", [sys.executable, empty_server.__file__], folder / "empty.log")
        cleanup.callback(empty.stop)
        listening = empty.wait_until(lambda: re.search(r"listening on (\S+)\n", empty.output()))

        self.processes = {
            "generator": psutil.Process(),
            "empty": psutil.Process(empty.pid),
            "inventory": psutil.Process(inventory.process.pid),
            "loot": psutil.Process(loot.process.pid),
        }
        self._shards = list(map(psutil.Process, redis_pids))
        self._postmaster = psutil.Process(self.postgresql.process.pid)
        self.inventory = AsyncInventory(inventory.address, credentials=self.credentials, timeout=CALL_SECONDS)
        self.loot = AsyncLoot(loot.address, credentials=self.credentials, timeout=CALL_SECONDS)
        self.http_address = inventory.http_address
        self.addresses: dict[Server, str] = {
            "inventory": inventory.address,
            "loot": loot.address,
            "empty": listening[1],
        }
        self._channels = {server: self.open_channel(server) for server in self.addresses}
        for channel in self._channels.values():
            cleanup.push_async_callback(channel.close)
        cleanup.push_async_exit(self.inventory)
        cleanup.push_async_exit(self.loot)

    def open_channel(self, server: Server, options: Sequence[tuple[str, int]] = ()) -> grpc.aio.Channel:
        """A connection of its own, which the caller closes."""
        return grpc.aio.insecure_channel(self.addresses[server], [*calls.channel_options(), *options])

    def method(
        self, server: Server, name: str, channel: grpc.aio.Channel | None = None
    ) -> Callable[[bytes], Awaitable[bytes]]:
        """A bare call with a token and a deadline. Without the SDK, no retry can hide a failure."""
        call: Any = (channel or self._channels[server]).unary_unary(f"/{_SERVICES[server]}/{name}")
        metadata = calls.metadata(self.credentials.token)
        return lambda payload: call(payload, timeout=CALL_SECONDS, metadata=metadata)

    def open_stream(self, server: Server, name: str) -> Any:
        """A bare stream in both directions, which the caller ends."""
        method: Any = self._channels[server].stream_stream(f"/{_SERVICES[server]}/{name}")
        return method(metadata=calls.metadata(self.credentials.token))

    async def level_ledgers(self) -> None:
        """Waits until both ledgers have all that was committed."""
        deadline = time.monotonic() + LEVELLING_SECONDS
        for client in (self.inventory, self.loot) if has_ledger(self.sources) else ():
            while (status := await client.get_ledger()).lag_seconds or status.state != LEDGER_STATE_READY:
                if time.monotonic() > deadline:
                    raise TimeoutError(
                        f"waited {LEVELLING_SECONDS} s for {client.service}'s ledger: {status}"
                    )
                await asyncio.sleep(0.05)

    def cpu_seconds(self) -> dict[str, float]:
        """So far. A child that rewrites Redis's file is left out: all its time would land in one round."""
        spent = {name: sum(process.cpu_times()[:2]) for name, process in self.processes.items()}
        in_redis = sum(sum(shard.cpu_times()[:2]) for shard in self._shards)
        return spent | {"redis": in_redis, "postgresql": self._postgresql_seconds()}

    def _postgresql_seconds(self) -> float:
        """Of all its processes, those that have ended too."""
        spent = 0.0
        for process in (self._postmaster, *self._postmaster.children()):
            with suppress(psutil.NoSuchProcess):
                spent += sum(process.cpu_times()[:4])
        return spent

    def cpu_seconds_of_others(self) -> float:
        """What the rest of the machine has used. Only the difference between two readings means anything."""
        machine = psutil.cpu_times()
        ours = sum(sum(process.cpu_times()[:4]) for process in (*self.processes.values(), *self._shards))
        return machine.user + machine.nice + machine.system - ours - self._postgresql_seconds()


@asynccontextmanager
async def running_stack(
    sources: Path | None = None, /, *, is_cluster: bool = False, **changed_settings: object
) -> AsyncIterator[Stack]:
    async with AsyncExitStack() as cleanup:
        stack = Stack(cleanup, changed_settings, sources, is_cluster)
        await stack.inventory.publish_catalog(content.CATALOG)
        await stack.loot.publish_tables(content.TABLES)
        await stack.level_ledgers()
        yield stack
