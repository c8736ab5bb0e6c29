"""Turns a servicer's plain methods into gRPC handlers that check the caller, bound the load, and report.

The RPC `GetInventory` is served by `async def get_inventory(self, request)`, and a stream by an async
generator of serialized messages, of which an empty one is not sent. Each is marked with `auth.needs`, answers
with a message or its bytes, and refuses by raising from `haversack.errors`.
"""

import asyncio
import contextlib
import functools
import logging
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message

from haversack import calls, errors, limits
from haversack_kit.protobuf_bytes import refuse_too_many_values
from haversack_kit.server import logs, metrics
from haversack_kit.server.auth import Gate, caller_name, caller_role, roles_for
from haversack_kit.server.capacity import Capacity
from haversack_kit.server.current_call import LARGE_BYTES, Call, current_call
from haversack_kit.server.statuses import abort, public_error
from haversack_kit.server.turns import KeyedLocks, holding, turn

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, bytes]
Answer = TypeVar("Answer")

# About one small transaction, so that a batch weighs as much as the calls that it replaces.
BYTES_PER_UNIT_OF_LOAD = 128
# Below this size, parsing a request takes little memory whatever it holds.
UNCOUNTED_BYTES = 128 * 1024
LONGEST_AGE_DIGITS = 15

_reads_of_connection = KeyedLocks(holders=4)
# An answer is counted only once it is made, so this many can overshoot the room for large ones.
_reads_of_method = KeyedLocks(holders=8)


class Capacities(NamedTuple):
    """The bounds on calls and on their large bytes. Unary calls have one pair, and streams another."""

    calls: Capacity
    large_bytes: Capacity


def may_answer_at_length(
    method: Callable[[Any, Any], Awaitable[Answer]],
) -> Callable[[Any, Any], Awaitable[Answer]]:
    """Marks a read whose answer can be large. Few are under way for one connection or one method, and none
    starts while there is no room for a large answer.
    """

    @functools.wraps(method)
    async def in_turn(servicer: Any, request: Any) -> Answer:
        call = current_call.get()
        async with (
            _reads_of_connection[call.connection],
            holding([_reads_of_method[method]], needs_room=True),
        ):
            return await method(servicer, request)

    return in_turn


class Handler:
    """One RPC. The messages of a client's stream are joined, and so merged into one request."""

    def __init__(
        self, method: MethodDescriptor, servicers: Sequence[object], gate: Gate, capacities: Capacities
    ) -> None:
        self.method = method
        self.name = method.name
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()
        (self.serve,) = [getattr(servicer, name) for servicer in servicers if hasattr(servicer, name)]
        self._roles = roles_for(self.serve)
        self._request_type = message_factory.GetMessageClass(method.input_type)
        self._is_stream, self._is_upload = method.server_streaming, method.client_streaming
        self._entries = method.input_type.fields[0].name if method.name.startswith("Batch") else None
        self._gate = gate
        self.calls, self.large_bytes = capacities
        self._successes = metrics.CALLS.labels(method.name, "OK")
        is_timed = method.client_streaming or not method.server_streaming
        self._seconds = metrics.CALL_SECONDS.labels(method.name) if is_timed else None
        for alarming in (errors.Internal, errors.Overloaded, errors.Unavailable):  # An alert needs a series.
            metrics.CALLS.labels(method.name, alarming.code.name)
            metrics.REFUSALS.labels(method.name, alarming.reason)

    def for_grpc(self) -> "grpc.RpcMethodHandler[Any, bytes]":
        if self._is_stream:
            return grpc.unary_stream_rpc_method_handler(self.handle)
        if self._is_upload:
            return grpc.stream_unary_rpc_method_handler(self.handle)
        return grpc.unary_unary_rpc_method_handler(self.handle)

    async def handle(self, sent: Any, context: Context) -> bytes | None:
        started, headers, caller, connection, load = (
            time.monotonic(),
            headers_of(context),
            "",
            context.peer(),
            0,
        )
        try:
            caller = self.identify(headers)
            age_seconds = _age_seconds(headers)
            current_call.set(Call(connection, started - age_seconds, age_seconds > 0, self.large_bytes))
            load = self._admit(sent, connection, context)
            payload = await self._receive_upload(sent, connection, context) if self._is_upload else sent
            request = await self.parse(payload)
            trace = unquote(headers.get(calls.TRACE_KEY, ""))
            calls.trace_id.set(logs.request_id_of(getattr(request, "transaction", request), trace))
            response = await self._answer(request, connection, context)
        except errors.HaversackError as error:
            self.report(started, caller, error)
            await abort(context, error)
        except (asyncio.CancelledError, grpc.aio.InternalError) as gone:
            metrics.CALLS.labels(self.name, "CANCELLED").inc()
            if isinstance(gone, asyncio.CancelledError):
                raise
            return None  # A write failed because the caller has gone.
        finally:
            if load:
                self.calls.give_back(connection, load)
        self.report(started, caller, None)
        return response

    def identify(self, headers: dict[str, Any]) -> str:
        """Returns the caller's name, or refuses it."""
        admitted = self._gate.admit(headers.get("authorization", ""), *self._roles)
        caller_name.set(admitted.name)
        caller_role.set(admitted.role)
        return admitted.name

    def _admit(self, sent: Any, connection: str, context: Context) -> int:
        """Takes the call's load, and returns it. A large request also takes its size in large bytes."""
        self.calls.require_room(connection)
        load = 1
        if self._is_upload:
            load += LARGE_BYTES // BYTES_PER_UNIT_OF_LOAD
        elif not self._is_stream:
            if len(sent) > LARGE_BYTES or self.large_bytes.is_far_past_its_share(connection):
                self.large_bytes.require_room(connection)
                self._hold_until_done(len(sent), connection, context)
            load += min(len(sent), LARGE_BYTES) // BYTES_PER_UNIT_OF_LOAD
        self.calls.take(connection, load)
        return load

    async def _receive_upload(
        self, messages: AsyncIterator[bytes], connection: str, context: Context
    ) -> bytes:
        """Joins a client's stream, and counts its bytes as they arrive.

        It is refused once other calls leave no room. Its own bytes do not count against it, so that one
        upload may be larger than the limit.
        """
        joined, held = bytearray(), 0
        try:
            async for message in messages:
                self.large_bytes.give_back(connection, held)
                held = 0
                self.large_bytes.require_room(connection)
                joined += message
                held = len(joined)
                self.large_bytes.take(connection, held)
                if held > limits.EXPORT_BYTES + LARGE_BYTES:  # The rest of the request is small.
                    raise errors.LimitExceeded(
                        f"the upload passes the limit of {limits.EXPORT_BYTES:,} bytes"
                    )
        finally:
            self.large_bytes.give_back(connection, held)
        self._hold_until_done(len(joined), connection, context)
        return bytes(joined)

    def _hold_until_done(self, size: int, connection: str, context: Context) -> None:
        """Counts `size` as large bytes until the answer is sent, which a caller delays by not reading."""
        self.large_bytes.take(connection, size)
        context.add_done_callback(cast(Any, lambda _: self.large_bytes.give_back(connection, size)))

    async def parse(self, payload: bytes) -> Message:
        """Parses a request, if it does not have too many values."""
        if len(payload) <= UNCOUNTED_BYTES:
            return self._parse(payload)
        async with turn("large requests"):
            try:
                await asyncio.to_thread(refuse_too_many_values, payload, self._request_type.DESCRIPTOR)
            except (ValueError, IndexError):
                raise self._not_a_request() from None
            return self._parse(payload)

    def _parse(self, payload: bytes) -> Message:
        try:
            return self._request_type.FromString(payload)
        except DecodeError:
            raise self._not_a_request() from None

    def _not_a_request(self) -> errors.InvalidRequest:
        return errors.InvalidRequest(f"the bytes sent are not a valid {self._request_type.__name__}")

    async def _answer(self, request: Message, connection: str, context: Context) -> bytes | None:
        try:
            if self._is_stream:
                await self._stream(request, connection, context)
                return None
            response: Message | bytes = await self.serve(request)
            if self._entries and self.logs_calls():
                self._report_entries(getattr(request, self._entries), response)
            answer = response if isinstance(response, bytes) else response.SerializeToString()
            if len(answer) > LARGE_BYTES:
                self._hold_until_done(len(answer), connection, context)
            return answer
        except grpc.aio.InternalError:
            raise
        except Exception as error:
            raise public_error(error, self.name) from None

    async def _stream(self, request: Message, connection: str, context: Context) -> None:
        async with contextlib.aclosing(self.serve(request)) as messages:
            async for message in messages:
                if len(message) > LARGE_BYTES:
                    await self._write_large(message, connection, context)
                elif message:
                    await context.write(message)
                del message  # An idle stream would keep its last snapshot.

    async def _write_large(self, message: bytes, connection: str, context: Context) -> None:
        self.large_bytes.take(connection, len(message))
        try:
            await context.write(message)
        finally:
            self.large_bytes.give_back(connection, len(message))

    def _report_entries(self, entries: Iterable[Message], response: Any) -> None:
        """Logs a line for each entry of a batch, since each has its own request id and outcome."""
        for entry, result in zip(entries, response.results, strict=True):
            outcome = errors.from_refusal(result.refusal).reason if result.HasField("refusal") else "OK"
            with logs.about_entry(entry):
                log.debug(
                    "batch entry",
                    extra={"method": self.name, "caller": caller_name.get(), "outcome": outcome},
                )

    def logs_calls(self) -> bool:
        return log.isEnabledFor(logging.DEBUG)

    def report(self, started: float | None, caller: str, error: errors.HaversackError | None) -> None:
        """Counts a call that has ended. With no start, its length says nothing about the service's speed."""
        seconds = time.monotonic() - started if started else 0
        if self._seconds and started:
            self._seconds.observe(seconds)
        if error:
            metrics.CALLS.labels(self.name, error.code.name).inc()
            metrics.REFUSALS.labels(self.name, error.reason).inc()
        else:
            self._successes.inc()
        if self.logs_calls():
            facts = {"method": self.name, "caller": caller, "outcome": error.reason if error else "OK"}
            log.debug("call", extra=facts | {"ms": round(seconds * 1000, 3)})


def headers_of(context: Context) -> dict[str, Any]:
    pairs: Any = context.invocation_metadata() or ()
    return dict(pairs)


def _age_seconds(headers: dict[str, Any]) -> float:
    age_ms = headers.get(calls.AGE_KEY, "0")
    if not (age_ms.isascii() and age_ms.isdigit() and len(age_ms) <= LONGEST_AGE_DIGITS):
        raise errors.InvalidRequest(f"the header {calls.AGE_KEY} must be a whole number of milliseconds")
    return int(age_ms) / 1000
