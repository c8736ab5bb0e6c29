"""How long a change takes to reach its watcher, under a steady load."""

import asyncio
import contextlib
import time
from statistics import median

from benchmarks.load import Sample, WrongAnswer, measure, paced
from benchmarks.moves import BATCH, Mover
from benchmarks.results import Finding
from benchmarks.session import Session
from benchmarks.watchers import watching
from haversack.v1.state_pb2 import Delta

SHARE_OF_F = 0.5
BATCHES_AT_ONCE = 8
STRAGGLER_SECONDS = 10


async def latency(session: Session) -> Finding:
    """It is counted from when a call was due, so a load that is not carried cannot pass."""
    stack, sizes = session.stack, session.sizes
    bags = await session.bags(sizes.watched_owners)
    mover = Mover(stack, bags)
    await stack.level_ledgers()
    baseline = median([(await session.baseline()).per_second for _ in range(sizes.rounds)])
    due_times: dict[tuple[str, str], float] = {}
    latencies: list[float] = []
    caught_up = asyncio.Event()

    def on_delta(delta: Delta) -> None:
        due = due_times.pop((delta.owner, delta.request_id), None)
        if due is None:
            raise WrongAnswer(f"nobody asked for this delta: {delta}")
        latencies.append(time.perf_counter() - due)
        if not due_times:
            caught_up.set()

    async def send_batch(due: float) -> None:
        moves = [mover.next_move() for _ in range(BATCH)]
        due_times.update({(move.bag.owner, move.request_id): due for move in moves})
        caught_up.clear()
        await mover.make(moves)

    async def drive(sample: Sample) -> None:
        # By default this spans two heartbeats, at which every watched owner is checked against Redis.
        seconds = 2 * sizes.rounds * sizes.round_seconds
        rate = SHARE_OF_F * baseline / BATCH
        await paced(send_batch, per_second=rate, seconds=seconds, most_at_once=BATCHES_AT_ONCE)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(caught_up.wait(), STRAGGLER_SECONDS)
        sample.operations, sample.latencies = len(latencies), latencies

    async with contextlib.AsyncExitStack() as streams:
        shares = ([bag.owner for bag in bags[first :: sizes.streams]] for first in range(sizes.streams))
        watchers = [
            await streams.enter_async_context(watching(stack.inventory, owners, on_delta))
            for owners in shares
        ]
        before = stack.redis.info("persistence")
        sample = await measure(stack, drive)
    # A rewrite takes one of the cores, which shows in the tail.
    rewrites = stack.redis.info("persistence")["aof_rewrites"] - before["aof_rewrites"]
    rewriting = ", while Redis rewrote its file" if rewrites or before["aof_rewrite_in_progress"] else ""
    resyncs = sum(watcher.resyncs for watcher in watchers)
    if due_times and not resyncs:
        raise WrongAnswer(f"{len(due_times):,} deltas never came")
    p99 = sample.latency_ms(99)
    shown = f"{p99:.0f} ms at {sample.per_second / baseline:.2f} F, {resyncs:,} resyncs{rewriting}"
    return Finding(shown, p99, flaw="resyncs" if resyncs else "", samples={"": sample})
