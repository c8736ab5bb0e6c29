"""Gives each of a service's methods its handler, and guards reflection."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from grpc_reflection.v1alpha import reflection

from haversack import errors
from haversack_kit.server import metrics
from haversack_kit.server.auth import Gate, Role
from haversack_kit.server.call_streams import CallStreamHandler
from haversack_kit.server.capacity import SHARE_OF_LARGE_BYTES, SHARE_OF_LOAD, Capacity
from haversack_kit.server.handlers import Capacities, Context, Handler, headers_of
from haversack_kit.server.statuses import abort
from haversack_kit.settings import ServiceSettings


def handlers_of(
    service: ServiceDescriptor,
    servicers: Sequence[object],
    gate: Gate,
    settings: ServiceSettings,
    stopping: asyncio.Event,
) -> dict[str, Handler]:
    """Returns the handlers by their methods' names."""

    def large_bytes() -> Capacity:
        return Capacity(settings.max_large_bytes, "large requests and answers", share=SHARE_OF_LARGE_BYTES)

    load = Capacities(Capacity(settings.max_load, "calls in flight", share=SHARE_OF_LOAD), large_bytes())
    streams = Capacities(Capacity(settings.max_streams, "open streams"), large_bytes())
    metrics.LOAD.set_function(lambda: load.calls.used)
    metrics.WATCHERS.set_function(lambda: streams.calls.used)
    metrics.LARGE_BYTES.set_function(lambda: load.large_bytes.used + streams.large_bytes.used)

    def handler(method: MethodDescriptor) -> Handler:
        if method.server_streaming and method.client_streaming:
            return CallStreamHandler(method, servicers, gate, load, streams, stopping)
        return Handler(method, servicers, gate, streams if method.server_streaming else load)

    return {method.name: handler(method) for method in service.methods}


class GuardedReflection(reflection.aio.ReflectionServicer):  # type: ignore[misc]
    def __init__(self, service_names: list[str], gate: Gate) -> None:
        super().__init__(service_names)
        self._gate = gate

    async def ServerReflectionInfo(
        self, requests: AsyncIterator[Any], context: Context
    ) -> AsyncIterator[Any]:
        try:
            self._gate.admit(headers_of(context).get("authorization", ""), Role.READER)
        except errors.NotAllowed as error:
            await abort(context, error)
        async for response in super().ServerReflectionInfo(requests, context):
            yield response
