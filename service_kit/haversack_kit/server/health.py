"""The standard gRPC health service, which here also says why a service is not serving."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from haversack_kit.probe import CAUSE_KEY, STARTING

log = logging.getLogger(__name__)

_Response = health_pb2.HealthCheckResponse
CAUSE_CHARACTERS = 1000


class Health(health_pb2_grpc.HealthServicer):  # type: ignore[misc]
    """gRPC health for the empty name and the service's own. `Check` gives the cause in a trailer."""

    def __init__(self, service_name: str) -> None:
        self._names = {"", service_name}
        self.is_serving = self._is_stopping = False
        self._cause = STARTING
        self._changed = asyncio.Event()

    def report(self, is_serving: bool, cause: str) -> None:
        if self._is_stopping or (is_serving, cause) == (self.is_serving, self._cause):
            return
        if cause:
            log.warning("serving in part" if is_serving else "not serving", extra={"cause": cause})
        else:
            log.info("serving")
        self._set(is_serving, cause)

    def stop(self) -> None:
        """Reports not serving from now on, and ends the health streams, which would hold up the shutdown."""
        self._is_stopping = True
        self._set(False, "the service is stopping")

    async def Check(self, request: Any, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
        if request.service not in self._names:
            await context.abort(grpc.StatusCode.NOT_FOUND)
        if self._cause:
            context.set_trailing_metadata([(CAUSE_KEY, quote(self._cause[:CAUSE_CHARACTERS], " ,;:()=/"))])
        return _Response(status=self._status(request.service))

    async def Watch(self, request: Any, _: object) -> AsyncIterator[Any]:
        sent = None
        while True:
            changed, is_last = self._changed, self._is_stopping
            if (status := self._status(request.service)) != sent:
                yield _Response(status=(sent := status))
            if is_last:
                return
            await changed.wait()

    def _status(self, name: str) -> Any:
        if name not in self._names:
            return _Response.SERVICE_UNKNOWN
        return _Response.SERVING if self.is_serving else _Response.NOT_SERVING

    def _set(self, is_serving: bool, cause: str) -> None:
        self.is_serving, self._cause = is_serving, cause
        self._changed.set()
        self._changed = asyncio.Event()
