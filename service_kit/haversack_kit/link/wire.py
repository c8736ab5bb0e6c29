"""One connection to Redis. It feeds hiredis directly, which costs a fraction of a redis-py call."""

import asyncio
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, cast

import hiredis
from redis.asyncio import ConnectionPool, SSLConnection

from haversack_kit.settings import Address, ServiceSettings

Argument: TypeAlias = bytes | str | int
Replicas: TypeAlias = dict[str, bool]
"""The replicas that Sentinel or a cluster lists for a primary: each `host:port`, and whether it is up."""


class ErrorReply(Exception):
    """Redis answered with an error."""

    origin: Any = None
    """The pipe that it came down."""

    @property
    def code(self) -> str:
        return str(self).partition(" ")[0]


CONNECTION_FAILURES = (ErrorReply, OSError)


def pack(*command: Argument) -> bytes:
    packed: bytes = hiredis.pack_command(command)  # type: ignore[arg-type]
    return packed


class Receiver(Protocol):
    def on_reply(self, reply: Any) -> None: ...

    def on_lost(self, cause: Exception) -> None: ...


class Wire(asyncio.Protocol):
    """One connection to Redis. It serves one `ask` at a time, until a `receiver` takes over its replies."""

    _transport: asyncio.Transport

    def __init__(self, address: Address | None) -> None:
        self.address = address
        self.receiver: Receiver = self
        self.is_open = True
        self._reader = hiredis.Reader(replyError=ErrorReply)
        self._asked: asyncio.Future[Any] | None = None

    def write(self, commands: bytes) -> None:
        self._transport.write(commands)

    def close(self) -> None:
        """Drops the connection without telling its receiver."""
        self.is_open = False
        self._transport.abort()

    async def ask(self, *command: Argument) -> Any:
        if not self.is_open:
            raise ConnectionError("the connection is closed")
        self._asked = asyncio.get_running_loop().create_future()
        self.write(pack(*command))
        try:
            reply = await self._asked
        except asyncio.CancelledError:
            self.close()  # The next question would get this one's reply.
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def on_reply(self, reply: Any) -> None:
        if self._asked and not self._asked.done():
            self._asked.set_result(reply)

    def on_lost(self, cause: Exception) -> None:
        self.on_reply(cause)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            self._reader.feed(data)
            while self.is_open and (reply := self._reader.gets()) is not False:
                self.receiver.on_reply(reply)
        except Exception as failure:
            # Whatever went wrong, replies may be unread, and the next callers would take them as theirs.
            self.connection_lost(ConnectionError(f"{type(failure).__name__}: {failure}"))

    def connection_lost(self, exc: Exception | None) -> None:
        if self.is_open:
            self.close()
            self.receiver.on_lost(exc or ConnectionError("Redis closed the connection"))


class Dialler:
    """Opens wires with the user, password, database and TLS that HAVERSACK_REDIS_URL gives."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._timeout_seconds = settings.redis_timeout_seconds
        # Never opened: redis-py reads the URL and makes the TLS context.
        url: Any = ConnectionPool.from_url(settings.redis_url.get_secret_value()).make_connection()
        self._url = url
        self._greetings: list[Any] = []
        if url.username or url.password:
            self._greetings.append(("AUTH", *([url.username] if url.username else []), url.password or ""))
        if url.db:
            self._greetings.append(("SELECT", url.db))

    async def open(self, address: Address | None, greetings: list[Any] | None = None) -> Wire:
        """Connects to this address, or else the URL's. `greetings` replace the commands that log in."""
        async with asyncio.timeout(self._timeout_seconds):
            wire = await self._connect(address)
            try:
                for greeting in self._greetings if greetings is None else greetings:
                    await wire.ask(*greeting)
            except BaseException:
                wire.close()
                raise
        return wire

    async def _connect(self, address: Address | None) -> Wire:
        loop, url, wire = asyncio.get_running_loop(), self._url, Wire(address)
        if address is None and hasattr(url, "path"):
            await loop.create_unix_connection(lambda: wire, url.path)
        else:
            host, port = address or (url.host, url.port)
            tls = url.ssl_context.get() if isinstance(url, SSLConnection) else None
            await loop.create_connection(lambda: wire, host, port, ssl=tls)
        return wire


class Server:
    """A Redis that stays where it is. No address means the URL's."""

    def __init__(self, dialler: Dialler, address: Address | None = None) -> None:
        self.address = address
        self.replicas: Replicas = {}
        self._dialler = dialler

    async def connect(self) -> Wire:
        return await self._dialler.open(self.address)

    def adopt_replicas(self, accounts: Iterable[Replicas]) -> None:
        """Merges what several nodes say. A replica that any of them takes to be up could be promoted."""
        merged: Replicas = {}
        for account in accounts:
            merged |= {name: is_up or merged.get(name, False) for name, is_up in account.items()}
        self.replicas = merged
