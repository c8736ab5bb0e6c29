"""What a service sees of Redis."""

import asyncio
from typing import Any

from haversack_kit.link.cluster import Cluster
from haversack_kit.link.one_primary import OnePrimary
from haversack_kit.link.pipe import Request
from haversack_kit.link.slots import slot_of
from haversack_kit.link.wire import Argument, pack
from haversack_kit.settings import ServiceSettings

REFRESH_SECONDS = 0.5


class RedisLink:
    def __init__(self, settings: ServiceSettings) -> None:
        self.timeout_seconds = settings.redis_timeout_seconds
        self.is_cluster = bool(settings.redis_cluster_nodes)
        self.topology = Cluster(settings) if self.is_cluster else OnePrimary(settings)
        self.clock = self.topology.clock
        self._new_future = asyncio.get_running_loop().create_future

    def ask_durably(self, *command: Argument) -> asyncio.Future[Any]:
        """Queues a command for the primary that holds its first key.

        The result is the raw reply, held back until what the command wrote or saw is as durable as the
        settings ask. `Unavailable` means that the command may or may not have run.
        """
        return self.topology.send(_first_key(command), Request(pack(*command), self._new_future(), True))

    def ask(self, *command: Argument) -> asyncio.Future[Any]:
        """Like `ask_durably`, for a reply that promises nothing, so it need not wait for replicas."""
        return self.topology.send(_first_key(command), Request(pack(*command), self._new_future(), False))

    def hurry(self, key: Argument) -> None:
        """Sends what is queued for this key's primary, without waiting for more."""
        self.topology.pipe_for(slot_of(key)).hurry()

    def primary_of(self, key: Argument) -> object:
        """An opaque name for the primary that holds this key, for use as the resource of a `turn`."""
        return self.topology.pipe_for(slot_of(key))

    async def now_ms(self) -> int:
        seconds, microseconds = map(int, await self.ask("TIME"))
        return seconds * 1000 + microseconds // 1000

    @property
    def generation(self) -> tuple[int, int]:
        """Changes with each reconnection and each move of a slot, after which Redis may hold other data."""
        return self.topology.changes, sum(pipe.connections_made for pipe in self.topology.pipes())

    async def follow(self) -> None:
        """Keeps asking where the primaries are, for as long as the service runs."""
        while True:
            await self.topology.refresh()
            await asyncio.sleep(REFRESH_SECONDS)

    def close(self) -> None:
        self.topology.close()


def _first_key(command: tuple[Argument, ...]) -> Argument:
    return command[3 if command[0] in ("FCALL", "EVAL") else min(1, len(command) - 1)]
