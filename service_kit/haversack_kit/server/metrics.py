"""The Prometheus metrics that both services have. No label holds a caller's text."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

CALLS = Counter("haversack_calls", "Calls that have ended, by gRPC status.", ["method", "code"])
CALL_SECONDS = Histogram(
    "haversack_call_seconds", "The time to answer a call.", ["method"], buckets=_LATENCY_BUCKETS
)
REFUSALS = Counter(
    "haversack_refusals", "Calls and batch entries that did not succeed.", ["method", "reason"]
)
LOAD = Gauge("haversack_load", "The calls in flight, weighed by size as HAVERSACK_MAX_LOAD counts them.")
WATCHERS = Gauge("haversack_watchers", "Open streams.")
LARGE_BYTES = Gauge("haversack_large_bytes", "The large requests in flight, and large answers not yet sent.")
REDIS_UP = Gauge(
    "haversack_redis_up", "1 while every Redis primary answers, is fit for use and has its replicas."
)
REDIS_MEMORY = Gauge("haversack_redis_memory_ratio", "The share of maxmemory that the fullest primary uses.")
REDIS_FULL = Counter("haversack_redis_full", "Commands that Redis refused because it was full.")
LEDGER_LAG = Gauge(
    "haversack_ledger_lag_seconds", "The age of the oldest entry that waits in Redis for the ledger."
)
LEDGER_ARCHIVER = Gauge(
    "haversack_ledger_archiver", "1 while this process is the one that writes the ledger."
)
LEDGER_ENTRIES = Counter(
    "haversack_ledger_entries", "Outbox entries that this process has written to the ledger."
)
LEDGER_UNDONE = Counter("haversack_ledger_undone", "Rows that were taken back because Redis had lost them.")
HTTP_SOCKETS = Gauge("haversack_http_sockets", "Open connections of the HTTP door.")
