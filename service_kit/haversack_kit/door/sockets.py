"""The door's connections. Their number is bounded, and each has a deadline whenever it is waited for."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import web

from haversack_kit.server import metrics
from haversack_kit.settings import ServiceSettings

BACKLOG = 1024
SLOWEST_BYTES_PER_SECOND = 64 * 1024
IDLE_PATIENCES = 12
RETRY_ACCEPT_SECONDS = 0.1

# aiohttp would log each malformed request with its headers, and so with its token.
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class Socket:
    def __init__(self, patience_seconds: float) -> None:
        self.patience_seconds = patience_seconds
        self.is_known = False
        """A call on it has had a valid token."""
        self.deadline = asyncio.timeout(patience_seconds)
        self.closed = asyncio.Event()

    def allow(self, seconds: float | None) -> None:
        """Cuts it off after this time, unless it is allowed more. None means that the service is at work."""
        with suppress(RuntimeError):  # It has been cut off already.
            self.deadline.reschedule(None if seconds is None else asyncio.get_running_loop().time() + seconds)

    def allow_for(self, size: int, since_seconds: float = 0) -> None:
        """Allows the time in which a slow client sends or reads this many bytes."""
        self.allow(self.patience_seconds + size / SLOWEST_BYTES_PER_SECOND - since_seconds)

    def allow_idling(self) -> None:
        self.allow(self.patience_seconds * (IDLE_PATIENCES if self.is_known else 1))


class Sockets(web.Server):
    def __init__(
        self, answer: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], settings: ServiceSettings
    ) -> None:
        super().__init__(
            answer, handler_cancellation=True, auto_decompress=False, access_log=None, logger=_SILENT
        )
        self._settings = settings
        self._tls = _tls_context(settings)
        self._open: dict[object, Socket] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._accepting: asyncio.Task[None] | None = None
        metrics.HTTP_SOCKETS.set_function(lambda: len(self._open))

    def listen(self, port: int, *, is_shared: bool) -> int:
        """Starts to take connections, and returns the port."""
        family = socket.AF_INET6 if ":" in self._settings.host else socket.AF_INET
        listener = socket.create_server(
            (self._settings.host, port), family=family, backlog=BACKLOG, reuse_port=is_shared
        )
        listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept(listener))
        return int(listener.getsockname()[1])

    async def stop(self, grace_seconds: float) -> None:
        if self._accepting:
            self._accepting.cancel()
        self.pre_shutdown()
        await self.shutdown(
            grace_seconds / 2
        )  # It waits that long for a call, and again once it is cancelled.

    def of(self, request: web.BaseRequest) -> Socket:
        return self._open.get(request.protocol) or Socket(0)

    def connection_lost(self, handler: Any, exc: BaseException | None = None) -> None:
        super().connection_lost(handler, exc)
        if held := self._open.get(handler):
            held.closed.set()

    async def _accept(self, listener: socket.socket) -> None:
        with listener:
            while True:
                try:
                    accepted, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # The caller has gone already, or the process is out of files.
                    await asyncio.sleep(RETRY_ACCEPT_SECONDS)
                    continue
                if self._make_room():
                    self._tasks.add(task := asyncio.create_task(self._hold(accepted)))
                    task.add_done_callback(self._tasks.discard)
                else:
                    accepted.close()
                await asyncio.sleep(0)  # Lets that task count its socket.

    def _make_room(self) -> bool:
        """At the limit, the oldest stranger makes way, so that callers with no token cannot shut the door."""
        if len(self._open) < self._settings.http_max_sockets:
            return True
        stranger = next((key for key, each in self._open.items() if not each.is_known), None)
        if stranger:
            self._open.pop(stranger).allow(0)
        return stranger is not None

    async def _hold(self, accepted: socket.socket) -> None:
        protocol, transport = self(), None
        held = self._open[protocol] = Socket(self._settings.http_patience_seconds)
        try:
            async with held.deadline:
                loop = asyncio.get_running_loop()
                transport, _ = await loop.connect_accepted_socket(lambda: protocol, accepted, ssl=self._tls)
                await held.closed.wait()
        except OSError:
            pass  # Its time is up, or its TLS handshake has failed.
        finally:
            self._open.pop(protocol, None)
            transport.abort() if transport else accepted.close()


def _tls_context(settings: ServiceSettings) -> ssl.SSLContext | None:
    if not settings.tls_cert_file:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file)
    if settings.tls_client_ca_file:
        context.load_verify_locations(settings.tls_client_ca_file)
        context.verify_mode = ssl.CERT_REQUIRED
    return context
