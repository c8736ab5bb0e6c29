"""What every call shares, without the I/O: request ids, retry timing and reading a failure."""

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

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # gRPC's own back-off grows to two minutes, which would outlast any restart.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # A connection that dies without closing would otherwise swallow every later call and stream.
    ("grpc.keepalive_time_ms", 6000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    # Without this, channels to one address share a connection, and its back-off.
    ("grpc.use_local_subchannel_pool", 1),
]

_OUTCOME_UNKNOWN = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED}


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


def metadata(token: str) -> tuple[tuple[str, str], ...]:
    pairs = (("authorization", f"Bearer {token}"),) if token else ()
    trace = trace_id.get()
    return (*pairs, (TRACE_KEY, quote(trace))) if trace else pairs


def pauses() -> Iterator[float]:
    """Seconds to wait before each retry: doubling, with jitter so that callers spread out."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


def from_rpc_error(failure: grpc.RpcError, address: str) -> errors.HaversackError:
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
    if failure.code() in _OUTCOME_UNKNOWN:
        return errors.Unavailable(f"no answer from {address}: {details}")
    if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return errors.LimitExceeded(f"the request is too large: {details}")
    if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return errors.Overloaded(f"{address} is overloaded: {details}")
    return errors.HaversackError(f"{address} answered {failure.code().name}: {details}")
