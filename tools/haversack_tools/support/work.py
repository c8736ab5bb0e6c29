"""Going through many owners: a few calls at a time, with progress."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

T = TypeVar("T")
Result = TypeVar("Result")

# Enough to hide the round trips, and too few to crowd out a game's own calls.
CALLS_AT_ONCE = 8


class Progress(Protocol):
    def __call__(self, steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
        """Passes the steps through, and may show how far they have come."""


def unseen(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return steps


def in_parallel(job: Callable[[T], Result], inputs: Iterable[T]) -> Iterator[Result]:
    """Like `map`. Unlike an executor's, it reads only a few inputs ahead."""
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        running: deque[Future[Result]] = deque()
        for each in inputs:
            running.append(pool.submit(job, each))
            if len(running) == CALLS_AT_ONCE:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
