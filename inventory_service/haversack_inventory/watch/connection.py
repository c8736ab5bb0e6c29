"""The pub/sub connection to one primary. It reconnects by itself, and never waits on a gRPC client."""

import asyncio
import logging
from collections.abc import Set
from typing import Any, Protocol

from haversack_kit.link.wire import CONNECTION_FAILURES, ErrorReply, Server, Wire, pack

log = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.1
TEND_SECONDS = 0.1


class Listener(Protocol):
    def on_subscribed(self, channel: bytes) -> None:
        """Messages flow from now on. Any number may have been missed before."""

    def on_refused(self, channels: Set[bytes]) -> None:
        """Redis is too full to subscribe to these. They have no messages until a later try succeeds."""

    def on_message(self, channel: bytes, message: bytes) -> None: ...

    def on_unreachable(self, channels: Set[bytes]) -> None: ...


class Connection:
    def __init__(self, server: Server, listener: Listener, timeout_seconds: float) -> None:
        self.channels: set[bytes] = set()
        self._server = server
        self._listener = listener
        self._timeout_seconds = timeout_seconds
        self._wire: Wire | None = None
        self._running: asyncio.Task[None] | None = None
        self._unconfirmed: set[bytes] = set()
        self._was_turned_away = False
        self._replies_heard = 0
        self._last_cause = ""

    def subscribe(self, channel: bytes) -> None:
        self.channels.add(channel)
        self._unconfirmed.add(channel)
        self._send(b"SSUBSCRIBE", {channel})
        if not self._running or self._running.done():
            self._running = asyncio.create_task(self._run())

    def unsubscribe(self, channel: bytes) -> None:
        self.channels.discard(channel)
        self._unconfirmed.discard(channel)
        self._send(b"SUNSUBSCRIBE", {channel})

    def close(self) -> None:
        if self._running:
            self._running.cancel()

    def _send(self, command: bytes, channels: Set[bytes]) -> None:
        """One channel to a command, because a cluster refuses a command that spans slots."""
        if self._wire and self._wire.is_open and channels:
            self._wire.write(b"".join(pack(command, channel) for channel in channels))

    async def _run(self) -> None:
        while self.channels:
            self._replies_heard = 0
            try:
                self._wire = await self._server.connect()
                await self._tend(self._wire)
            except CONNECTION_FAILURES as failure:
                self.on_lost(failure)
            finally:
                if self._wire:
                    self._wire.close()
            # Streams outlive a connection that breaks, but not one that cannot be made again.
            if not self._replies_heard:
                self._listener.on_unreachable(self.channels)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _tend(self, wire: Wire) -> None:
        """Returns when the connection is of no more use. Pings find one that has died without closing."""
        loop, wire.receiver = asyncio.get_running_loop(), self
        self._unconfirmed = set(self.channels)
        self._send(b"SSUBSCRIBE", self._unconfirmed)
        heard_before, ping_at = -1, loop.time()
        while wire.is_open and wire.address == self._server.address:
            if loop.time() >= ping_at:
                if self._replies_heard == heard_before or not self.channels:
                    return
                heard_before, ping_at = self._replies_heard, loop.time() + self._timeout_seconds
                wire.write(pack("PING"))
            if self._was_turned_away:
                self._was_turned_away = False
                self._send(b"SSUBSCRIBE", self._unconfirmed)
            await asyncio.sleep(TEND_SECONDS)

    def on_reply(self, reply: Any) -> None:
        match reply:
            case [b"smessage", channel, message]:
                self._listener.on_message(channel, message)
            case [b"ssubscribe", channel, _]:
                self._unconfirmed.discard(channel)
                self._listener.on_subscribed(channel)
            case [b"sunsubscribe", channel, _] if channel in self.channels:  # Its slot has left.
                self._unconfirmed.add(channel)
                self._was_turned_away = True
            case ErrorReply(code="MOVED" | "ASK" | "TRYAGAIN" | "CLUSTERDOWN"):
                self._was_turned_away = True
            case ErrorReply(code="OOM"):
                if not self._was_turned_away:
                    self._listener.on_refused(self._unconfirmed)
                self._was_turned_away = True
            case ErrorReply():
                raise reply
        self._replies_heard += 1

    def on_lost(self, cause: Exception) -> None:
        """`_tend` sees that the wire has closed. Each new cause is logged once."""
        if (described := f"{type(cause).__name__}: {cause}") != self._last_cause:
            log.warning("a subscription to redis failed", extra={"cause": described})
        self._last_cause = described
