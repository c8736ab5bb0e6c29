"""Every row of the benchmark, with its target."""

from benchmarks.results import Row, Target
from benchmarks.rows import (
    footprint,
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

ROWS = [
    Row("apply", "Apply, one place a call", Target("{} F", at_least=0.55), throughput.apply),
    Row("batch", "BatchApply, 64 places", Target("{} F", at_least=3), throughput.batch_apply),
    Row("sdk", "Concurrent SDK calls, coalesced", Target("{} F", at_least=1.5), throughput.coalesced_apply),
    Row("lone", "A lone Apply, p50", Target("{} × the empty one's", at_most=2.2), throughput.lone_apply),
    Row("loot", "Kill → drop → pickup, batched", Target("{} F", at_least=0.4), throughput.loot_cycle),
    Row("big-owner", "place among 10,000 items", Target("{} × the cost at 40", at_most=1.5), scaling.place),
    Row("big-zone", "Pickup among 10,000 drops", Target("{} × the cost at 40", at_most=1.5), scaling.pickup),
    Row("big-table", "A roll on 10,000 entries", Target("{} × the cost at 10", at_most=2), tables.roll),
    Row("odds", "Computing odds", None, tables.odds),
    Row("publish", "A publish reaching another replica", None, publishing.delay),
    Row("watch", "5,000 watched owners at 0.5 F", Target("p99 {} ms, no resync", at_most=50), watch.latency),
    Row(
        "ledger",
        "The ledger's cost in Redis",
        Target("{}% more instructions", at_most=5),
        ledger.instructions,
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
