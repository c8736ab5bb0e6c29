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
REDIS_UP = Gauge("haversack_redis_up", "1 while Redis answers.")
