"""Queues by name, which exist only while somebody is in them."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

# A queue that everybody joined for as long as it existed would never end under a steady load.
CONTESTED_SECONDS = 0.5


@dataclass
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    members: int = 0
    contested_until: float = 0


class Turns:
    def __init__(self) -> None:
        self._queues: dict[Hashable, _Queue] = {}

    def is_contested(self, name: Hashable) -> bool:
        """Whether somebody has lately joined this queue because of a conflict."""
        return name in self._queues and time.monotonic() < self._queues[name].contested_until

    @asynccontextmanager
    async def at(self, name: Hashable, *, after_conflict: bool = False) -> AsyncIterator[None]:
        queue = self._queues.setdefault(name, _Queue())
        queue.members += 1
        if after_conflict:
            queue.contested_until = time.monotonic() + CONTESTED_SECONDS
        try:
            async with queue.lock:
                yield
        finally:
            queue.members -= 1
            if not queue.members:
                del self._queues[name]
