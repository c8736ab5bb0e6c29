"""Bounded waits, so that a run always ends by itself."""

import asyncio
import time
from collections.abc import Callable

PATIENCE_SECONDS = 90
POLL_SECONDS = 0.02


class Stuck(Exception):
    """The run cannot go on. This is no verdict on the promises."""


def block_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        _check(deadline, what)
        time.sleep(POLL_SECONDS)


async def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        _check(deadline, what)
        await asyncio.sleep(POLL_SECONDS)


def _check(deadline: float, what: str) -> None:
    if time.monotonic() > deadline:
        raise Stuck(f"waited {PATIENCE_SECONDS} s for {what}")
