"""What every call shares, without the I/O: request ids, retry timing and reading a failure."""

import json
import math
import os
import random
import secrets
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import grpc

from haversack import errors

DEFAULT_TIMEOUT_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.025
LONGEST_PAUSE_SECONDS = 1.0

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # gRPC's own back-off grows to two minutes, which would outlast any restart.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # It would look for a service's new address only every 30 seconds.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # A connection that dies without closing would otherwise swallow every later call and stream.
    ("grpc.keepalive_time_ms", 6000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    # Without this, channels to one address share a connection, and its back-off.
    ("grpc.use_local_subchannel_pool", 1),
]
_SERVING_REPLICAS = {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}

AGE_KEY = "haversack-age-ms"
ACCEPTED_KEY = "haversack-accepted"
"""The header with which the service accepts a stream of calls."""
TRACE_KEY = "x-request-id"
trace_id: ContextVar[str] = ContextVar("trace_id", default="")
"""When set, calls carry it, and the services log it in place of the call's own request id."""


@dataclass(frozen=True)
class OwnRefusal:
    """A refusal that this process received for one owner. Mirrors listen for these."""

    owner: str
    error: errors.HaversackError


def new_request_id() -> str:
    return secrets.token_hex(12)


def channel_options(*, balanced: bool = False) -> list[tuple[str, Any]]:
    """Returns gRPC's channel options. With `balanced`, calls take turns among the serving replicas."""
    # https_proxy is for the internet, and is often set without a no_proxy for the hosts next door.
    options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(bool(os.environ.get("grpc_proxy"))))]  # noqa: SIM112
    return [*options, ("grpc.service_config", json.dumps(_SERVING_REPLICAS))] if balanced else options


def metadata(token: str, age_seconds: float = 0) -> list[tuple[str, str]]:
    """A call's headers. `age_seconds` is how long ago a repeated request was first sent."""
    pairs = [("authorization", f"Bearer {token}")] if token else []
    if trace := trace_id.get():
        pairs.append((TRACE_KEY, quote(trace)))
    if age_seconds:
        pairs.append((AGE_KEY, str(math.ceil(age_seconds * 1000))))
    return pairs


def pauses() -> Iterator[float]:
    """Seconds to wait before each retry: doubling, with jitter so that callers spread out."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


def found_no_serving_replica(failure: grpc.RpcError) -> bool:
    """Whether a balanced channel kept the call back: no replica is healthy, or a proxy hides that."""
    causes = ("backend unhealthy", "health check call failed")
    return failure.code() == grpc.StatusCode.UNAVAILABLE and any(
        each in (failure.details() or "") for each in causes
    )


def from_rpc_error(failure: grpc.RpcError, address: str) -> errors.HaversackError:
    """Returns the SDK's exception for a failed call.

    Only a status with the service's reason is a refusal. Any other may hide a commit, whatever it says.
    """
    pairs: Any = failure.trailing_metadata() or ()
    trailers = {key: value for key, value in pairs}  # noqa: C416 (asyncio's metadata is no dict)
    details = failure.details() or ""
    if errors.REASON_KEY in trailers:
        operation = trailers.get(errors.OPERATION_KEY)
        return errors.error_class(trailers[errors.REASON_KEY])(
            details,
            operation=None if operation is None else int(operation),
            revision=int(trailers.get(errors.REVISION_KEY, 0)),
        )
    if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return errors.Overloaded(f"{address} is overloaded: {details}")
    return errors.Unavailable(f"no answer from {address}: {details} ({failure.code().name})")
