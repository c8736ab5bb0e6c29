"""The rows that measure one load against another. The two take turns, as a machine's speed drifts."""

from collections.abc import Awaitable, Callable
from itertools import pairwise
from statistics import median

from benchmarks import workloads
from benchmarks.load import Sample, Step, flat_out
from benchmarks.results import NOT_ASKED_FOR, Finding
from benchmarks.session import Session
from benchmarks.stack import running_stack
from benchmarks.workloads import Running, Workload

Measure = Callable[[], Awaitable[Sample]]

SERVERS = ("inventory", "loot", "redis", "postgresql")


async def against_baseline(workload: Workload, session: Session) -> Finding:
    async with workload(session) as load:
        await load.warm_up()
        ratios, sample, _ = await _in_turns(session, load.round, session.baseline)
    return Finding(_shown(ratios, "F"), median(ratios), samples={"": sample})


async def against_commit(workload: Workload, theirs: Workload, session: Session) -> Finding:
    if not session.earlier:
        return NOT_ASKED_FOR
    async with workload(session) as load, theirs(session.earlier) as other:
        ratios, sample, before = await _compare(session, load, other)
    return Finding(_shown(ratios, "×"), median(ratios), samples={"": sample, "before": before})


async def http_door(session: Session) -> Finding:
    """`Apply` through the HTTP door, against the same by gRPC."""
    samples: dict[str, Sample] = {}
    rates = {}
    for name, as_json in (("binary", False), ("JSON", True)):
        async with workloads.http(session, as_json=as_json) as by_http, workloads.apply(session) as by_grpc:
            ratios, samples[name], samples["gRPC"] = await _compare(session, by_http, by_grpc)
        rates[name] = median(ratios)
    shown = ", ".join(f"{name} {rate:.2f} ×" for name, rate in rates.items())
    return Finding(shown, rates["binary"], samples=samples)


async def three_shards(session: Session) -> Finding:
    """The servers' CPU for each transaction on three primaries, against one."""
    samples: dict[str, Sample] = {}
    ratios = {}
    async with running_stack(is_cluster=True) as stack:
        sharded = Session(stack, session.sizes)
        for name, workload in (("moves", workloads.batch), ("kills", workloads.loot)):
            async with workload(sharded) as on_three, workload(session) as on_one:
                _, three, one = await _compare(session, on_three, on_one)
            samples |= {f"{name} on three": three, f"{name} on one": one}
            ratios[name] = three.cpu_us(*SERVERS) / max(one.cpu_us(*SERVERS), 1)
    shown = ", ".join(f"{name} {ratio:.2f} ×" for name, ratio in ratios.items())
    return Finding(shown, max(ratios.values()), samples=samples)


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


async def _compare(session: Session, ours: Running, other: Running) -> tuple[list[float], Sample, Sample]:
    """Warms both loads up, and then measures them in turns."""
    await ours.warm_up()
    await other.warm_up()
    return await _in_turns(session, ours.round, other.round)


async def _in_turns(session: Session, ours: Measure, other: Measure) -> tuple[list[float], Sample, Sample]:
    """Returns each round's rate over the mean of the other's on either side of it, and both samples."""
    others, rounds = [await other()], []
    for _ in range(session.sizes.rounds):
        rounds.append(await ours())
        others.append(await other())
    ratios = [
        2 * sample.per_second / (before.per_second + after.per_second)
        for sample, (before, after) in zip(rounds, pairwise(others), strict=True)
    ]
    return ratios, sum(rounds, Sample()), sum(others, Sample())


def _shown(ratios: list[float], unit: str) -> str:
    return f"{median(ratios):.2f} {unit} ({min(ratios):.2f} to {max(ratios):.2f})"
