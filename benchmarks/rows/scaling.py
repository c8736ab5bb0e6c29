"""The rows that compare large with small. Cost is CPU time, in batches, so that gRPC's does not hide it."""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import cycle
from statistics import median

from benchmarks.content import MATERIALS
from benchmarks.kills import Find
from benchmarks.load import Sample, flat_out, measure, timed
from benchmarks.moves import Bag, Mover
from benchmarks.results import Finding
from benchmarks.session import Session
from haversack import ops
from haversack.v1.operations_pb2 import NewItem
from haversack.v1.state_pb2 import Item

SMALL = 40
BATCH = 20
PICKUPS_IN_ROUND = 1000


async def place(session: Session) -> Finding:
    stack, sizes = session.stack, session.sizes
    (small,), (warehouse,) = await session.create("player", 1), await session.create("warehouse", 1)
    await session.stock(warehouse.owner, sizes.large * [ops.new_item("pebble")])
    large = await stack.inventory.get(warehouse.owner)

    def moving_in(bag: Bag) -> Callable[[], Awaitable[Sample]]:
        step = partial(Mover(stack, [bag]).batch_apply, BATCH)
        return lambda: flat_out(stack, step, callers=1, seconds=sizes.round_seconds / 4)

    return await _compare(session, moving_in(Bag(small)), moving_in(Bag(large)))


async def pickup(session: Session) -> Finding:
    """Each round empties the zones a little, and they are filled again outside the measurement."""
    pickups = min(PICKUPS_IN_ROUND, session.sizes.large // 2)
    players = cycle(each.owner for each in await session.create("player", BATCH))
    hunter = await session.hunter(0)

    async def picking_in(zones: int, drops: int, taken: int) -> Callable[[], Awaitable[Sample]]:
        ground = {zone.owner: list[Item]() for zone in await session.create("zone", zones)}

        async def one_round() -> Sample:
            finds = []
            for zone, lying in ground.items():
                lying += await session.stock(zone, _scattered(drops - len(lying)))
                spread = slice(0, drops // taken * taken, drops // taken)
                finds += [Find(next(players), zone, drop) for drop in lying[spread]]
                del lying[spread]

            async def pick_up_all(sample: Sample) -> None:
                for start in range(0, len(finds), BATCH):
                    await timed(sample, hunter.pick_up(finds[start : start + BATCH]))

            return await measure(session.stack, pick_up_all)

        return one_round

    # A small zone goes from 50 drops to 30, so it holds 40 on average.
    small = await picking_in(zones=pickups // BATCH, drops=SMALL + BATCH // 2, taken=BATCH)
    return await _compare(session, small, await picking_in(1, session.sizes.large, pickups))


def _scattered(count: int) -> list[NewItem]:
    return [ops.new_item(MATERIALS[n % len(MATERIALS)], at=ops.point("ground", n, n)) for n in range(count)]


async def _compare(
    session: Session,
    small_round: Callable[[], Awaitable[Sample]],
    large_round: Callable[[], Awaitable[Sample]],
) -> Finding:
    rounds = [(await small_round(), await large_round()) for _ in range(2 * session.sizes.rounds)]

    def ratio(*processes: str) -> float:
        # CPU clocks tick slowly, so a very short round may show none.
        costs = ((small.cpu_us(*processes), large.cpu_us(*processes)) for small, large in rounds)
        return median(large / small if small else math.inf for small, large in costs)

    small, large = (sum(samples, Sample()) for samples in zip(*rounds, strict=True))
    overall = ratio("inventory", "loot", "redis")
    samples = {f"{SMALL} items": small, f"{session.sizes.large:,} items": large}
    return Finding(f"{overall:.2f} × ({ratio('redis'):.2f} × in Redis)", overall, samples=samples)
