"""Keeps other web sites from using the console through a visitor's browser."""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

# Trusted Types make the browser itself refuse to turn a string into markup.
_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-cache",
}


class SameOrigin:
    def __init__(self, app: ASGIApp, host_names: Iterable[str]) -> None:
        self._app = app
        self._names = {_bare(name) for name in (*LOOPBACK_NAMES, *host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        app = self._app
        if objection := self._objection(Headers(scope=scope), scope["path"]):
            refusal = JSONResponse({"reason": "FOREIGN_REQUEST", "message": objection}, 403)
            app = WebSocketClose() if scope["type"] == "websocket" else refusal
        await app(scope, receive, send_with_headers)

    def _objection(self, headers: Headers, path: str) -> str:
        host = headers.get("host", "").lower()
        # A site can point a name of its own at this address, and would then count as the same origin.
        if _bare(host) not in self._names:
            return f"the console does not answer to the name {_bare(host)!r}; start it with --allow-host"
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "the request comes from another site"
        # A link from elsewhere may open the page, which changes nothing.
        if path.startswith("/api/") and headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return "the request comes from another site"
        return ""


def _bare(host: str) -> str:
    """Returns a host without its port, or the brackets of an IPv6 address."""
    match = re.fullmatch(r"\[(.+)\](?::[0-9]+)?|([^:]+)(?::[0-9]+)?", host)
    return ((match[1] or match[2]) if match else host).lower()
