"""The rows that are measured against the empty handler. The two take turns, as a machine's speed drifts."""

from itertools import pairwise
from statistics import median

from benchmarks.load import Sample, Step, flat_out
from benchmarks.moves import BATCH
from benchmarks.results import Finding
from benchmarks.session import CALLERS, Session
from haversack import AsyncInventory

BATCHES_AT_ONCE = 4


async def apply(session: Session) -> Finding:
    return await _against_baseline(session, (await session.mover()).apply, CALLERS)


async def batch_apply(session: Session) -> Finding:
    return await _against_baseline(session, (await session.mover()).batch_apply, BATCHES_AT_ONCE)


async def coalesced_apply(session: Session) -> Finding:
    stack, mover = session.stack, await session.mover()
    async with AsyncInventory(
        stack.inventory.address, credentials=stack.credentials, retry=False, coalesce=True
    ) as client:
        return await _against_baseline(session, mover.through(client), BATCHES_AT_ONCE * BATCH)


async def loot_cycle(session: Session) -> Finding:
    hunter = await session.hunter(session.sizes.owners)
    return await _against_baseline(session, hunter.kill_and_loot, BATCHES_AT_ONCE)


async def lone_apply(session: Session) -> Finding:
    stack, sizes, mover = session.stack, session.sizes, await session.mover()

    async def one_at_a_time(step: Step) -> Sample:
        return await flat_out(stack, step, callers=1, seconds=sizes.round_seconds / 4)

    stack.redis.config_set("appendfsync", "everysec")
    await one_at_a_time(mover.apply)
    empty, real = Sample(), Sample()
    for _ in range(2 * sizes.rounds):
        empty += await one_at_a_time(mover.call_the_empty_handler)
        real += await one_at_a_time(mover.apply)
    stack.redis.config_set("appendfsync", "always")
    ratio = real.latency_ms(50) / empty.latency_ms(50)
    return Finding(f"{ratio:.2f} ×", ratio, samples={"empty handler": empty, "Apply": real})


async def _against_baseline(session: Session, step: Step, callers: int) -> Finding:
    """Each round is divided by the mean of the baselines on either side of it."""
    stack, sizes = session.stack, session.sizes
    await flat_out(stack, step, callers=callers, seconds=sizes.warm_up_seconds)
    baselines, rounds = [await session.baseline()], []
    for _ in range(sizes.rounds):
        rounds.append(await flat_out(stack, step, callers=callers, seconds=sizes.round_seconds))
        baselines.append(await session.baseline())
    ratios = [
        2 * sample.per_second / (before.per_second + after.per_second)
        for sample, (before, after) in zip(rounds, pairwise(baselines), strict=True)
    ]
    shown = f"{median(ratios):.2f} F ({min(ratios):.2f} to {max(ratios):.2f})"
    return Finding(shown, median(ratios), samples={"": sum(rounds, Sample())})
