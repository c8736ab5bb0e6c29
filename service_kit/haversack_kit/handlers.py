"""Turns a servicer's plain methods into gRPC handlers that check the caller, bound the load, and report.

The RPC `GetInventory` is served by `async def get_inventory(self, request)`, and a stream by an async
generator. Each is marked with `auth.needs`, and refuses by raising from `haversack.errors`.
"""

import asyncio
import contextlib
import logging
import re
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from grpc_reflection.v1alpha import reflection

from haversack import calls, errors
from haversack_kit import logs, metrics
from haversack_kit.auth import Gate, Role, caller_name, least_role
from haversack_kit.settings import ServiceSettings
from haversack_kit.statuses import abort, public_error

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[bytes, bytes]

# About one small transaction, so that a batch weighs as much as the calls that it replaces.
BYTES_PER_UNIT_OF_LOAD = 128


class Capacity:
    """Admits work while there is room. The last one in may overshoot, so no legal request is too large."""

    def __init__(self, limit: int, what: str) -> None:
        self.used = 0
        self._limit = limit
        self._what = what

    def take(self, amount: int) -> int:
        """The caller gives back what this returns."""
        if self.used >= self._limit:
            raise errors.Overloaded(f"this replica has too many {self._what}")
        self.used += amount
        return amount


class Handler:
    """One RPC."""

    def __init__(self, method: MethodDescriptor, servicer: object, gate: Gate, capacity: Capacity) -> None:
        self._name = method.name
        self._serve = getattr(servicer, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())
        self._role = least_role(self._serve)
        self._request_type = message_factory.GetMessageClass(method.input_type)
        self._is_stream = method.server_streaming
        self._entries = method.input_type.fields[0].name if method.name.startswith("Batch") else None
        self._gate = gate
        self._capacity = capacity
        self._successes = metrics.CALLS.labels(method.name, "OK")
        self._seconds = None if self._is_stream else metrics.CALL_SECONDS.labels(method.name)

    def for_grpc(self) -> "grpc.RpcMethodHandler[bytes, bytes]":
        if self._is_stream:
            return grpc.unary_stream_rpc_method_handler(self._handle)
        return grpc.unary_unary_rpc_method_handler(self._handle)

    async def _handle(self, payload: bytes, context: Context) -> bytes | None:
        started, headers, caller, taken = time.perf_counter(), _headers(context), "", 0
        try:
            caller = self._gate.admit(headers.get("authorization", ""), self._role).name
            caller_name.set(caller)
            taken = self._capacity.take(1 if self._is_stream else 1 + len(payload) // BYTES_PER_UNIT_OF_LOAD)
            request, trace = self._parse(payload), unquote(headers.get(calls.TRACE_KEY, ""))
            calls.trace_id.set(logs.request_id_of(getattr(request, "transaction", request), trace))
            response = await self._answer(request, context)
        except errors.HaversackError as error:
            self._report(started, caller, error)
            await abort(context, error)
        except (asyncio.CancelledError, grpc.aio.InternalError) as gone:
            metrics.CALLS.labels(self._name, "CANCELLED").inc()
            if isinstance(gone, asyncio.CancelledError):
                raise
            return None  # A write failed because the caller has gone.
        finally:
            self._capacity.used -= taken
        self._report(started, caller, None)
        return response

    def _parse(self, payload: bytes) -> Message:
        try:
            return self._request_type.FromString(payload)
        except DecodeError:
            raise errors.InvalidRequest(
                f"the bytes sent are not a valid {self._request_type.__name__}"
            ) from None

    async def _answer(self, request: Message, context: Context) -> bytes | None:
        try:
            if not self._is_stream:
                response: Message = await self._serve(request)
                if self._entries and log.isEnabledFor(logging.DEBUG):
                    self._report_entries(getattr(request, self._entries), response)
                return response.SerializeToString()
            async with contextlib.aclosing(self._serve(request)) as responses:
                async for response in responses:
                    await context.write(response.SerializeToString())
        except grpc.aio.InternalError:
            raise
        except Exception as error:
            raise public_error(error, self._name) from None
        return None

    def _report_entries(self, entries: Iterable[Message], response: Any) -> None:
        """A batch may serve many callers, so its own line cannot name them."""
        for entry, result in zip(entries, response.results, strict=True):
            outcome = errors.from_refusal(result.refusal).reason if result.HasField("refusal") else "OK"
            with logs.about_entry(entry):
                log.debug(
                    "batch entry",
                    extra={"method": self._name, "caller": caller_name.get(), "outcome": outcome},
                )

    def _report(self, started: float, caller: str, error: errors.HaversackError | None) -> None:
        seconds = time.perf_counter() - started
        if self._seconds:
            self._seconds.observe(seconds)
        if error:
            metrics.CALLS.labels(self._name, error.code.name).inc()
            metrics.REFUSALS.labels(self._name, error.reason).inc()
        else:
            self._successes.inc()
        if log.isEnabledFor(logging.DEBUG):
            facts = {"method": self._name, "caller": caller, "outcome": error.reason if error else "OK"}
            log.debug("call", extra=facts | {"ms": round(seconds * 1000, 3)})


def service_handler(
    service: ServiceDescriptor, servicer: object, gate: Gate, settings: ServiceSettings
) -> grpc.GenericRpcHandler:
    load, streams = (
        Capacity(settings.max_load, "calls in flight"),
        Capacity(settings.max_streams, "open streams"),
    )
    metrics.LOAD.set_function(lambda: load.used)
    metrics.WATCHERS.set_function(lambda: streams.used)
    handlers = {
        method.name: Handler(method, servicer, gate, streams if method.server_streaming else load).for_grpc()
        for method in service.methods
    }
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


class GuardedReflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    def __init__(self, service_names: list[str], gate: Gate) -> None:
        super().__init__(service_names)
        self._gate = gate

    async def ServerReflectionInfo(
        self, requests: AsyncIterator[Any], context: Context
    ) -> AsyncIterator[Any]:
        try:
            self._gate.admit(_headers(context).get("authorization", ""), Role.READER)
        except errors.NotAllowed as error:
            await abort(context, error)
        async for response in super().ServerReflectionInfo(requests, context):
            yield response


def _headers(context: Context) -> dict[str, Any]:
    pairs: Any = context.invocation_metadata() or ()
    return dict(pairs)
