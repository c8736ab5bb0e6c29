"""Queues in which heavy work takes turns, so that light work, and other callers' heavy work, pass between."""

import asyncio
from collections.abc import AsyncIterator, Hashable, Sequence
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
    shared = [_locks[resource, subject], _locks[resource]] if subject else [_locks[resource]]
    async with (
        _locks[resource, call.connection, reads and call.large_bytes],
        holding(shared, needs_room=reads),
    ):
        # Work that never waits would otherwise find each lock free, and run in a row.
        await asyncio.sleep(PAUSE_BEFORE_READING_SECONDS if reads else 0)
        yield


@asynccontextmanager
async def holding(locks: Sequence[asyncio.Semaphore], *, needs_room: bool) -> AsyncIterator[None]:
    """Takes the locks in order. With `needs_room`, it enters only when there is room for a large answer.

    Those ahead in the queue may use the room up. It then lets the locks go while it waits for more.
    """
    call = current_call.get()
    while True:
        if needs_room:
            await call.large_bytes.wait_for_room(call.connection)
        async with AsyncExitStack() as held:
            for lock in locks:
                await held.enter_async_context(lock)
            if not needs_room or call.large_bytes.has_room(call.connection):
                yield
                return
