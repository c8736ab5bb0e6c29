"""Every row of the benchmark, with its target."""

from functools import partial

from benchmarks import workloads
from benchmarks.results import Row, Target
from benchmarks.rows import (
    big_game,
    footprint,
    instructions,
    ledger,
    ledger_size,
    neighbour,
    publishing,
    scaling,
    slowest,
    soak,
    tables,
    throughput,
    watch,
)
from benchmarks.workloads import Workload


def _in_f(name: str, work: str, workload: Workload) -> Row:
    return Row(name, work, None, partial(throughput.against_baseline, workload))


def _gain(name: str, work: str, least: float, workload: Workload, theirs: Workload | None = None) -> Row:
    """Makes a row that divides a load's rate by its rate, or that of `theirs`, at the commit of --against.

    `least` is the target when that commit is release 0.1.0.
    """
    run = partial(throughput.against_commit, workload, theirs or workload)
    return Row(name, work, Target("{} × the other commit's", at_least=least), run)


ROWS = [
    _in_f("apply", "Apply, one place a call", workloads.apply),
    _in_f("batch", "BatchApply, 64 places", workloads.batch),
    _in_f("stream", "StreamApply, 64 places in flight", workloads.stream),
    _in_f("sdk", "Concurrent SDK calls, coalesced", workloads.sdk),
    _in_f("loot", "Kill → drop → pickup, batched", workloads.loot),
    _in_f("mixed", "A mixed game, watched", workloads.mixed),
    Row("lone", "A lone Apply, p50", None, throughput.lone_apply),
    Row("http", "Apply by HTTP, against gRPC", None, throughput.http_door),
    _gain("apply-gain", "Apply", 1, workloads.apply),
    _gain("batch-gain", "Batched moves", 1.4, workloads.batch),
    _gain("stream-gain", "StreamApply, against Apply", 5, workloads.stream, workloads.apply),
    _gain("loot-gain", "Batched kills with pickups", 1.5, workloads.loot),
    _gain("mixed-gain", "The mixed game", 1.3, workloads.mixed),
    Row("instructions", "Redis's instructions", Target("{} × their budgets", at_most=1), instructions.counts),
    Row("shards", "CPU on three shards, against one", None, throughput.three_shards),
    Row("big-owner", "place among 10,000 items", Target("{} × the cost at 40", at_most=1.5), scaling.place),
    Row("big-zone", "Pickup among 10,000 drops", Target("{} × the cost at 40", at_most=1.5), scaling.pickup),
    Row("big-table", "A roll on 10,000 entries", Target("{} × the cost at 10", at_most=2), tables.roll),
    Row(
        "big-game", "A drop among 6,000 tables", Target("{} × the cost among 20", at_most=1.5), big_game.drop
    ),
    Row("odds", "Computing odds", None, tables.odds),
    Row("publish", "A publish reaching another replica", None, publishing.delay),
    Row("watch", "5,000 watched owners at 0.5 F", Target("p99 {} ms, no resync", at_most=50), watch.latency),
    Row(
        "ledger",
        "The ledger's cost in Redis",
        Target("{}% more instructions", at_most=5),
        instructions.ledger_cost,
    ),
    Row("feed", "Commit to feed, under kills flat out", Target("p99 {} s", at_most=3), ledger.feed_delay),
    Row(
        "queries",
        "Queries at 10 million events",
        Target("{} × the cost at 1 million", at_most=1.5),
        ledger_size.queries,
    ),
    Row("memory", "Redis memory of an idle owner", Target("{} KiB", at_most=12), footprint.memory),
    Row("slowest", "The slowest legal transaction", Target("{} ms, or refused", at_most=50), slowest.slowest),
    Row("neighbour", "A bystander beside a hostile load", None, neighbour.bystander),
    Row("soak", "Memory over 10 minutes", Target("flat: grows {}%", at_most=5), soak.growth),
]
