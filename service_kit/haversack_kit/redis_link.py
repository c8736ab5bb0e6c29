"""One Redis connection that concurrent callers share.

Commands that arrive while a round trip is under way leave together in the next one, so batching
costs an idle server nothing and grows with the load.
"""

import asyncio
import contextvars
import logging
import math
from typing import Any, TypeAlias

import hiredis
from redis import exceptions
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from haversack.errors import Unavailable
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

Argument: TypeAlias = bytes | str | int
Queued: TypeAlias = tuple[bytes, asyncio.Future[Any]]

CONNECTION_FAILURES = (exceptions.RedisError, OSError, TimeoutError)
_PASSING_STATES = {"OOM", "BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS", "TRYAGAIN", "CLUSTERDOWN"}
_REPLIES_PER_TIMEOUT = 16


class RedisLink:
    def __init__(self, settings: ServiceSettings) -> None:
        self.timeout_seconds = settings.redis_timeout_seconds
        self.connections_made = 0
        """Rises with each reconnection, after which Redis may hold other data."""
        self._pool = ConnectionPool.from_url(
            settings.redis_url.get_secret_value(),
            protocol=2,
            socket_timeout=self.timeout_seconds,
            socket_connect_timeout=self.timeout_seconds,
            # Whether a command may be sent twice is for the caller to judge.
            retry=Retry(NoBackoff(), 0),
        )
        self._connection = self.new_connection()
        self._queue: list[Queued] = []
        self._sender: asyncio.Task[None] | None = None
        self._reachable = True

    def new_connection(self) -> AbstractConnection:
        """An unopened connection to the same Redis, for a subscriber."""
        connection: AbstractConnection = self._pool.make_connection()
        return connection

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Queues a command at once, so commands run in the order of these calls.

        The result is the raw reply. `Unavailable` means that the command may or may not have run.
        """
        reply = asyncio.get_running_loop().create_future()
        self._queue.append((hiredis.pack_command(command), reply))  # type: ignore[arg-type]
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_until_idle(), context=contextvars.Context())
        return reply

    async def close(self) -> None:
        if self._sender:
            await self._sender
        await self._connection.disconnect(nowait=True)

    async def _send_until_idle(self) -> None:
        while self._queue:
            batch = [entry for entry in self._queue if not entry[1].cancelled()]
            self._queue = []
            try:
                await self._round_trip(batch)
            except CONNECTION_FAILURES as failure:
                await self._connection.disconnect(nowait=True)
                if self._reachable:
                    log.warning(
                        "redis is unreachable", extra={"cause": f"{type(failure).__name__}: {failure}"}
                    )
                self._reachable = False
                # What queued up behind the failure fails too, rather than wait out a second timeout.
                batch, self._queue = batch + self._queue, []
                for _, reply in batch:
                    if not reply.done():
                        reply.set_exception(Unavailable("Redis is not answering"))

    async def _round_trip(self, batch: list[Queued]) -> None:
        connection = self._connection
        if not connection.is_connected:
            await connection.connect()
            self.connections_made += 1
        async with asyncio.timeout(self.timeout_seconds) as timeout:
            await connection.send_packed_command(
                b"".join(command for command, _ in batch), check_health=False
            )
            for number, (_, reply) in enumerate(batch, 1):
                await self._read_into(reply)
                if number % _REPLIES_PER_TIMEOUT == 0:
                    timeout.reschedule(asyncio.get_running_loop().time() + self.timeout_seconds)
        if not self._reachable:
            self._reachable = True
            log.info("redis is back")

    async def _read_into(self, reply: asyncio.Future[Any]) -> None:
        try:
            value = await self._connection.read_response(timeout=math.inf)
        except exceptions.ReadOnlyError:
            raise  # The primary has moved, and only a new connection can find it.
        except exceptions.ResponseError as error:
            if not reply.done():
                passing = error.status_code in _PASSING_STATES
                reply.set_exception(Unavailable(f"Redis answered {error.status_code}") if passing else error)
        else:
            if not reply.done():
                reply.set_result(value)
