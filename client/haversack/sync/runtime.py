"""Channels, waiting and background work on threads. aio/runtime.py has the same for asyncio."""

import threading
import time
from collections.abc import Callable
from typing import Any

import grpc

sleep = time.sleep
insecure_channel = grpc.insecure_channel
secure_channel = grpc.secure_channel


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

    def wait_for(self, condition: Callable[[], object], timeout: float) -> bool:
        with self._changed:
            return bool(self._changed.wait_for(condition, timeout))


def next_message(stream: Any) -> Any:
    """The stream's next message, or None once it has ended or been cancelled."""
    try:
        return next(stream, None)
    except grpc.RpcError:
        if stream.cancelled() or stream.code() == grpc.StatusCode.CANCELLED:
            return None
        raise
