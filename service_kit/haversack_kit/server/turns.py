"""Queues in which heavy work takes turns, so that light work, and other callers' heavy work, pass between."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from haversack_kit.server.current_call import current_call

# gRPC takes up new calls one at a time, and could not keep up if large answers were sent without a break.
PAUSE_BEFORE_READING_SECONDS = 0.002


class KeyedLocks:
    """A first-come, first-served lock for each name, which exists only while somebody wants it."""

    def __init__(self, holders: int = 1) -> None:
        self._holders = holders
        self._locks: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def __getitem__(self, name: Hashable) -> asyncio.Semaphore:
        if (lock := self._locks.get(name)) is None:
            lock = self._locks[name] = asyncio.Semaphore(self._holders)
        return lock


_locks = KeyedLocks()


@asynccontextmanager
async def turn(resource: Hashable, subject: str = "", *, reads: bool = False) -> AsyncIterator[None]:
    """Waits to have a resource, such as a Redis primary, for one piece of heavy work.

    A connection and a subject, such as an owner, each have one place in the resource's queue, however
    many calls they have waiting. Work that `reads` a large answer also waits until there is room for one.
    """
    call = current_call.get()
    async with AsyncExitStack() as held:
        await held.enter_async_context(_locks[resource, call.connection, reads and call.large_bytes])
        if reads:
            await call.large_bytes.wait_for_room(call.connection)
        if subject:
            await held.enter_async_context(_locks[resource, subject])
        await held.enter_async_context(_locks[resource])
        # Work that never waits would otherwise find each lock free, and run in a row.
        await asyncio.sleep(PAUSE_BEFORE_READING_SECONDS if reads else 0)
        yield
