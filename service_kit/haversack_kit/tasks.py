"""Work that runs beside, or outlives, the call that starts it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

# The event loop holds its tasks only weakly.
_detached: set[asyncio.Task[Any]] = set()


def detach(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Starts work that goes on if nobody waits for it. Its error is for whoever does, and is not logged."""
    task = asyncio.create_task(work)
    _detached.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _detached.remove(task)
    if not task.cancelled():
        task.exception()


async def for_each(entries: Iterable[T], work: Callable[[T], Awaitable[None]], *, at_once: int) -> None:
    """Works through the entries, a few at a time. If the caller is cancelled, no further one is started."""
    remaining = iter(entries)

    async def keep_working() -> None:
        for entry in remaining:
            await work(entry)

    await asyncio.gather(*[keep_working() for _ in range(at_once)])
