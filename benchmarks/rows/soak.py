"""Whether the memory of the services and of Redis stays flat under load, with watchers coming and going."""

import asyncio
import random
import time
from statistics import median

from benchmarks.load import paced, together
from benchmarks.moves import BATCH
from benchmarks.results import Finding
from benchmarks.session import Session, Sizes
from benchmarks.stack import running_stack
from benchmarks.watchers import watching

SERVICES = ("inventory", "loot")
# Fixed rates, so that Redis's memory and disk are bounded however fast the machine is.
MOVES_PER_SECOND = 1000
SINGLE_MOVES_PER_SECOND = 100
KILLS_PER_SECOND = 200
VISITS_PER_SECOND = 5
VISIT_SECONDS = 4
OWNERS_IN_VISIT = 20
READINGS = 200
BRIEF = {"receipt_seconds": 60, "drop_log_seconds": 60, "drop_delivery_seconds": 15}


async def growth(outer: Session) -> Finding:
    """Receipts and once keys are brief here, so that they have stopped piling up by the second fifth."""
    if not (seconds := outer.sizes.soak_seconds):
        return Finding("", flaw="not run; add --soak")
    async with running_stack(None, is_cluster=False, **BRIEF) as stack:
        return await _growth(Session(stack, outer.sizes), seconds)


async def _growth(session: Session, seconds: float) -> Finding:
    """The last fifth of the run against the second. In the first, caches and allocators are still filling."""
    stack = session.stack
    mover, hunter = await session.mover(), await session.hunter(session.sizes.owners)
    owners = [bag.owner for bag in await session.bags(session.sizes.watched_owners)]
    mib_of: dict[str, list[float]] = {name: [] for name in (*SERVICES, "redis")}
    end = time.perf_counter() + seconds

    async def visit(_due: float) -> None:
        async with watching(stack.inventory, random.sample(owners, OWNERS_IN_VISIT)):
            await asyncio.sleep(min(VISIT_SECONDS, end - time.perf_counter()))

    async def read_memory(_due: float) -> None:
        for name in SERVICES:
            mib_of[name].append(stack.processes[name].memory_info().rss / 2**20)
        mib_of["redis"].append(stack.redis.info("memory")["used_memory"] / 2**20)

    await together(
        [
            paced(lambda _: mover.batch_apply(), per_second=MOVES_PER_SECOND / BATCH, seconds=seconds),
            paced(lambda _: mover.apply(), per_second=SINGLE_MOVES_PER_SECOND, seconds=seconds),
            paced(lambda _: hunter.kill_and_loot(), per_second=KILLS_PER_SECOND / BATCH, seconds=seconds),
            paced(
                visit,
                per_second=VISITS_PER_SECOND,
                seconds=seconds,
                most_at_once=VISITS_PER_SECOND * VISIT_SECONDS,
            ),
            paced(read_memory, per_second=READINGS / seconds, seconds=seconds),
        ]
    )
    details: dict[str, float] = {}
    fifth, percents = READINGS // 5, {}
    for name, readings in mib_of.items():
        fifths = [median(readings[start : start + fifth]) for start in range(0, READINGS, fifth)]
        details |= {f"{name}, fifth {number}, MiB": mib for number, mib in enumerate(fifths, 1)}
        percents[name] = 100 * (fifths[-1] / fifths[1] - 1)
    shown = ", ".join(f"{name} {percent:+.1f}%" for name, percent in percents.items())
    flaw = f"only {seconds:g} seconds" if seconds < Sizes.FULL_SOAK_SECONDS else ""
    return Finding(shown, max(percents.values()), flaw, details=details)
