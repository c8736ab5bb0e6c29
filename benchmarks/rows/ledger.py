"""Whether the ledger's archivers keep up."""

import asyncio
import time

from benchmarks.load import Sample, WrongAnswer, flat_out
from benchmarks.results import Finding
from benchmarks.session import Session
from benchmarks.workloads import BATCHES_AT_ONCE
from haversack.v1.history_pb2 import HISTORY_KIND_RECEIVED

ROUNDS_IN_LOAD = 15
LAG_READINGS = 30


async def feed_delay(session: Session) -> Finding:
    """Kills and pickups flat out, which write the most, with a reader of every pickup on the feed."""
    stack, seconds = session.stack, ROUNDS_IN_LOAD * session.sizes.round_seconds
    hunter = await session.hunter(session.sizes.owners)
    await stack.level_ledgers()
    position = (await stack.inventory.get_ledger()).position
    feed = stack.inventory.feed(after_position=position, follow=True, kinds=[HISTORY_KIND_RECEIVED])
    delays, lags = Sample(), {"inventory": 0.0, "loot": 0.0}

    async def read() -> None:
        async for batch in feed.batches():
            delays.latencies += [time.time() - record.entry.time_ms / 1000 for record in batch]

    async def watch_lags() -> None:
        for _ in range(LAG_READINGS):
            for name, client in (("inventory", stack.inventory), ("loot", stack.loot)):
                lags[name] = max(lags[name], (await client.get_ledger()).lag_seconds)
            await asyncio.sleep(seconds / LAG_READINGS)

    reading, watching = asyncio.create_task(read()), asyncio.create_task(watch_lags())
    try:
        load = await flat_out(stack, hunter.kill_and_loot, callers=BATCHES_AT_ONCE, seconds=seconds)
        await watching
        await stack.level_ledgers()
    finally:
        watching.cancel()
        feed.cancel()
    await reading
    async for record in stack.inventory.feed(resume_token=feed.resume_token, kinds=[HISTORY_KIND_RECEIVED]):
        delays.latencies.append(time.time() - record.entry.time_ms / 1000)
    if len(delays.latencies) != load.operations:
        raise WrongAnswer(f"the feed had {len(delays.latencies)} of {load.operations} pickups")
    p99 = delays.latency_ms(99) / 1000
    details = {f"the {name} archiver's longest lag, s": lag for name, lag in lags.items()}
    return Finding(
        f"{p99:.1f} s at {load.per_second:,.0f} kills a second", p99, samples={"": load}, details=details
    )
