"""Channels, waiting and background work on threads. aio/runtime.py has the same for asyncio."""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc

sleep = time.sleep
insecure_channel = grpc.insecure_channel
secure_channel = grpc.secure_channel
Lock = threading.Lock


class Worker:
    """Runs a function in the background."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._thread = threading.Thread(target=work, name="haversack", daemon=True)
        self._thread.start()

    def join(self) -> None:
        if self._thread is not threading.current_thread():
            self._thread.join()


class Signal:
    """Lets callers wait for a condition that someone else makes true."""

    def __init__(self) -> None:
        self._changed = threading.Condition()

    def notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def wait_for(self, condition: Callable[[], object], timeout: float | None) -> bool:
        with self._changed:
            return bool(self._changed.wait_for(condition, timeout))


class Promise:
    """One value, for one caller that waits."""

    def __init__(self) -> None:
        self._value: object = None
        self._kept = threading.Event()
        self.is_over = self._kept.is_set
        self.cancel = self._kept.set

    def keep(self, value: object) -> None:
        self._value = value
        self._kept.set()

    def wait(self, timeout: float) -> Any:
        """Returns the value, or None if it does not come in time."""
        self._kept.wait(timeout)
        return self._value


def open_two_way(method: Any, messages: Iterator[bytes], metadata: list[tuple[str, str]]) -> Any:
    """Opens a stream that sends these messages."""
    return method(messages, metadata=metadata)


def header_names(stream: Any) -> list[str]:
    return [name for name, _ in stream.initial_metadata() or ()]


def next_message(stream: Any) -> Any:
    """The stream's next message, or None once it has ended or this process has cancelled it."""
    try:
        return next(stream, None)
    except grpc.RpcError:
        if stream.cancelled():  # Not its code, since a proxy's reset is CANCELLED too.
            return None
        raise
