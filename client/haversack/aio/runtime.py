"""Channels, waiting and background work on asyncio. sync/runtime.py has the same for threads."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from typing import Any

import grpc

sleep = asyncio.sleep
insecure_channel = grpc.aio.insecure_channel
secure_channel = grpc.aio.secure_channel


class Worker:
    """Runs a function in the background."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._task = asyncio.create_task(work())

    async def join(self) -> None:
        await self._task


class Signal:
    """Lets callers wait for a condition that someone else makes true."""

    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_for(self, condition: Callable[[], object], timeout: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return bool(condition())


async def next_message(stream: Any) -> Any:
    """The stream's next message, or None once it has ended or been cancelled."""
    try:
        message = await stream.read()
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return None
    return None if message is grpc.aio.EOF else message
