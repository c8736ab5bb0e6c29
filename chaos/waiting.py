"""Bounded waits, so that a run always ends by itself."""

import asyncio
import time
from collections.abc import Callable

PATIENCE_SECONDS = 90
POLL_SECONDS = 0.02


class Stuck(Exception):
    """The run cannot go on. This is no verdict on the promises."""


def block_until(condition: Callable[[], object], what: str) -> None:
    began = time.monotonic()
    while not condition():
        _check(began, PATIENCE_SECONDS, what)
        time.sleep(POLL_SECONDS)


async def until(
    condition: Callable[[], object], what: str, patience: float = PATIENCE_SECONDS, poll: float = POLL_SECONDS
) -> None:
    began = time.monotonic()
    while not condition():
        _check(began, patience, what)
        await asyncio.sleep(poll)


def _check(began: float, patience: float, what: str) -> None:
    if time.monotonic() > began + patience:
        raise Stuck(f"waited {patience} s for {what}")
