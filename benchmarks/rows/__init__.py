"""Every row of the benchmark, with its target."""

from benchmarks.results import Row, Target
from benchmarks.rows import throughput

ROWS = [
    Row("apply", "Apply, one place a call", Target("{} F", at_least=0.55), throughput.apply),
    Row("batch", "BatchApply, 64 places", Target("{} F", at_least=3), throughput.batch_apply),
    Row("sdk", "Concurrent SDK calls, coalesced", Target("{} F", at_least=1.5), throughput.coalesced_apply),
    Row("lone", "A lone Apply, p50", Target("{} × the empty one's", at_most=2.2), throughput.lone_apply),
    Row("loot", "Kill → drop → pickup, batched", Target("{} F", at_least=0.4), throughput.loot_cycle),
]
