"""The one load generator, for the baseline and for the product alike."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from benchmarks.stack import Stack

T = TypeVar("T")

Step = Callable[[], Awaitable[int]]
"""Builds a call, makes it and checks the answer. Returns how many operations that was."""

SET_UP_AT_ONCE = 32


class WrongAnswer(Exception):
    """A figure is worthless if the work behind it was not done, so this ends the run."""


@dataclass
class Sample:
    """Some work, and what it took. Samples of the same work add up."""

    operations: int = 0
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    cpu_seconds: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            self.operations + other.operations,
            self.seconds + other.seconds,
            self.latencies + other.latencies,
            {name: self.cpu_seconds.get(name, 0) + spent for name, spent in other.cpu_seconds.items()},
        )

    @property
    def per_second(self) -> float:
        return self.operations / self.seconds

    def latency_ms(self, percentile: int) -> float:
        return sorted(self.latencies)[len(self.latencies) * percentile // 100] * 1000

    def cpu_us(self, *processes: str) -> float:
        """For one operation."""
        return sum(self.cpu_seconds[name] for name in processes) / self.operations * 1e6


async def measure(stack: Stack, work: Callable[[Sample], Awaitable[object]]) -> Sample:
    """Times `work`, which counts its operations and latencies in the sample that it is given."""
    sample = Sample()
    cpu_before, started = stack.cpu_seconds(), time.perf_counter()
    await work(sample)
    sample.seconds = time.perf_counter() - started
    sample.cpu_seconds = {name: spent - cpu_before[name] for name, spent in stack.cpu_seconds().items()}
    return sample


async def timed(sample: Sample, step: Awaitable[int]) -> float:
    """Counts one step in the sample, and returns when it ended."""
    started = time.perf_counter()
    operations = await step
    ended = time.perf_counter()
    sample.operations += operations
    sample.latencies.append(ended - started)
    return ended


async def flat_out(stack: Stack, step: Step, *, callers: int, seconds: float) -> Sample:
    """Each caller takes its next step as soon as the last is answered."""

    async def keep_calling(sample: Sample) -> None:
        end = time.perf_counter() + seconds
        while await timed(sample, step()) < end:
            pass

    return await measure(stack, lambda sample: together(keep_calling(sample) for _ in range(callers)))


async def paced(
    step: Callable[[float], Awaitable[object]], *, per_second: float, seconds: float, most_at_once: int = 4
) -> None:
    """Steps on a timetable. Each is told when it was due, so that falling behind shows as latency."""
    started = time.perf_counter()
    timetable = (started + n / per_second for n in range(max(1, round(per_second * seconds))))

    async def keep_calling() -> None:
        for due in timetable:
            await asyncio.sleep(due - time.perf_counter())
            await step(min(due, time.perf_counter()))  # A timer may fire a little early.

    await together(keep_calling() for _ in range(most_at_once))


async def together(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first failure stops the others."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def for_each(names: Sequence[str], make: Callable[[str], Coroutine[Any, Any, T]]) -> list[T]:
    made = []
    for start in range(0, len(names), SET_UP_AT_ONCE):
        made += await together(map(make, names[start : start + SET_UP_AT_ONCE]))
    return made
