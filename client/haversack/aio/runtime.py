"""Channels, waiting and background work on asyncio. sync/runtime.py has the same for threads."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

import grpc

sleep = asyncio.sleep
insecure_channel = grpc.aio.insecure_channel
secure_channel = grpc.aio.secure_channel
Lock = contextlib.nullcontext
"""Guards code that does not wait, which on one event loop needs no guard."""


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

    async def wait_for(self, condition: Callable[[], object], timeout: float | None) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return bool(condition())


class Promise:
    """One value, for one caller that waits."""

    def __init__(self) -> None:
        self._future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.is_over = self._future.done
        self.cancel = self._future.cancel

    def keep(self, value: object) -> None:
        if not self._future.done():
            self._future.set_result(value)

    async def wait(self, timeout: float) -> Any:
        """Returns the value, or None if it does not come in time."""
        alarm = self._future.get_loop().call_later(timeout, self.keep, None)
        try:
            return await self._future
        finally:
            alarm.cancel()


def open_two_way(method: Any, messages: AsyncGenerator[bytes, None], metadata: list[tuple[str, str]]) -> Any:
    """Opens a stream, and starts a task that writes these messages to it.

    If gRPC were given the messages to write, it would log each stream that breaks.
    """
    stream = method(metadata=metadata)

    async def send() -> None:
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):  # The reader learns why.
            async with contextlib.aclosing(messages):
                async for message in messages:
                    await stream.write(message)
            await stream.done_writing()

    stream.sender = Worker(send)
    return stream


async def header_names(stream: Any) -> list[str]:
    return [name for name, _ in await stream.initial_metadata() or ()]


async def next_message(stream: Any) -> Any:
    """The stream's next message, or None once it has ended or this process has cancelled it."""
    try:
        message = await stream.read()
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        return None
    return None if message is grpc.aio.EOF else message
