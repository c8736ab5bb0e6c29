"""Decides which HTTP requests come in, and hands each to its method."""

import ipaddress
import logging
from collections.abc import Mapping
from urllib.parse import urlsplit

from aiohttp import web

from haversack import errors
from haversack_kit.door import calls, streams
from haversack_kit.door.sockets import Sockets
from haversack_kit.door.wire import HttpCall, refusal, turn_away
from haversack_kit.server.handlers import Handler
from haversack_kit.server.health import Health
from haversack_kit.settings import PREFIX, ServiceSettings

log = logging.getLogger(__name__)

HEALTH_PATH = "/health"


class Door:
    """`handlers` are by path, such as /haversack.v1.InventoryService/Apply."""

    def __init__(self, handlers: Mapping[str, Handler], health: Health, settings: ServiceSettings) -> None:
        self._handlers = handlers
        self._health = health
        self._hosts = {"localhost", *settings.http_hosts}
        self.sockets = Sockets(self._answer, settings)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        call = HttpCall(request, self.sockets.of(request))
        try:
            response = await self._route(call)
            if not response.prepared:
                await call.send(response)
            return response
        except ConnectionError:
            raise
        except Exception as error:
            log.error("the HTTP door failed", exc_info=error)
            raise
        finally:
            call.finish()

    async def _route(self, call: HttpCall) -> web.StreamResponse:
        request = call.request
        if cause := self._why_foreign(request):
            return refusal(errors.PermissionDenied(cause))
        if request.path == HEALTH_PATH and request.method in ("GET", "HEAD"):
            is_serving = self._health.is_serving
            return web.json_response({"serving": is_serving}, status=200 if is_serving else 503)
        handler = self._handlers.get(request.path)
        if handler is None:
            example = next(iter(self._handlers))
            return turn_away(404, f"this service has no such method; a path looks like {example}")
        is_stream = handler.method.server_streaming or handler.method.client_streaming
        return await (streams.serve if is_stream else calls.serve)(handler, call)

    def _why_foreign(self, request: web.BaseRequest) -> str:
        """A browser lets any page reach loopback: with its Origin, or under its name by DNS rebinding."""
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin", "").lower()
        # Engines' WebSocket libraries send the address that they call as their Origin, some with no scheme.
        scheme, _, place = origin.partition("://")
        if scheme == "null" or (place and place != host):
            return "web pages may not call this service"
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return (
                f"call this service by its IP address or as localhost, or list its name in {PREFIX}HTTP_HOSTS"
            )
        return ""
