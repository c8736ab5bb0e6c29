"""Queues by name, which exist only while somebody is in them."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    def __init__(self) -> None:
        self._locks: dict[str, asyncio.Lock] = {}
        self._queued: Counter[str] = Counter()

    def has_queue(self, name: str) -> bool:
        return name in self._locks

    @asynccontextmanager
    async def at(self, name: str) -> AsyncIterator[None]:
        self._queued[name] += 1
        try:
            async with self._locks.setdefault(name, asyncio.Lock()):
                yield
        finally:
            self._queued[name] -= 1
            if not self._queued[name]:
                del self._queued[name], self._locks[name]
