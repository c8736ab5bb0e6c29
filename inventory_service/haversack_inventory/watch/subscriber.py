"""The process's one pub/sub connection. It reconnects by itself, and never waits on a gRPC client."""

import asyncio
import math
from typing import Protocol

from redis.asyncio.connection import AbstractConnection

from haversack_kit.primary import CONNECTION_FAILURES, SENTINEL_SECONDS
from haversack_kit.redis_link import RedisLink, pack

RECONNECT_SECONDS = 0.1


class Listener(Protocol):
    def on_subscribed(self, channel: bytes) -> None:
        """Messages flow from now on. Any number may have been missed before."""

    def on_message(self, channel: bytes, message: bytes) -> None: ...

    def on_unreachable(self) -> None: ...


class Subscriber:
    def __init__(self, link: RedisLink, listener: Listener) -> None:
        self._link = link
        self._listener = listener
        self._channels: set[bytes] = set()
        self._unsent: list[tuple[bytes, ...]] = []
        self._wake = asyncio.Event()
        self._replies_heard = 0

    def subscribe(self, channel: bytes) -> None:
        self._channels.add(channel)
        self._send(b"SSUBSCRIBE", channel)

    def unsubscribe(self, channel: bytes) -> None:
        self._channels.discard(channel)
        self._send(b"SUNSUBSCRIBE", channel)

    def _send(self, *command: bytes) -> None:
        self._unsent.append(command)
        self._wake.set()

    async def run(self) -> None:
        while True:
            while not self._channels:
                self._unsent.clear()
                self._wake.clear()
                await self._wake.wait()
            self._replies_heard = 0
            try:
                await self._listen(await self._link.primary.connect())
            except* CONNECTION_FAILURES:
                # Streams outlive a connection that breaks, but not one that cannot be made again.
                if not self._replies_heard:
                    self._listener.on_unreachable()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _listen(self, connection: AbstractConnection) -> None:
        self._unsent = [(b"SSUBSCRIBE", channel) for channel in self._channels]
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in (
                    self._write(connection),
                    self._read(connection),
                    self._ping(),
                    self._stay_on_primary(connection),
                ):
                    tasks.create_task(job)
        finally:
            await connection.disconnect(nowait=True)

    async def _stay_on_primary(self, connection: AbstractConnection) -> None:
        while True:
            await asyncio.sleep(SENTINEL_SECONDS)
            if not self._link.primary.is_at_end_of(connection):
                raise ConnectionError("Redis has a new primary")

    async def _write(self, connection: AbstractConnection) -> None:
        while True:
            self._wake.clear()
            commands, self._unsent = self._unsent, []
            if commands:
                packed = b"".join(pack(*command) for command in commands)
                await connection.send_packed_command(packed, check_health=False)
            await self._wake.wait()

    async def _ping(self) -> None:
        """Notices a connection that has died without closing."""
        while True:
            heard_before = self._replies_heard
            self._send(b"PING")
            await asyncio.sleep(self._link.timeout_seconds)
            if self._replies_heard == heard_before:
                raise TimeoutError("Redis did not answer a ping")

    async def _read(self, connection: AbstractConnection) -> None:
        while True:
            reply = await connection.read_response(timeout=math.inf)
            self._replies_heard += 1
            match reply:
                case [b"smessage", channel, message]:
                    self._listener.on_message(channel, message)
                case [b"ssubscribe", channel, _]:
                    self._listener.on_subscribed(channel)
