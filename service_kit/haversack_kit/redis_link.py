"""One Redis connection that concurrent callers share.

Commands that arrive while a round trip is under way leave together in the next one, so batching
costs an idle server nothing and grows with the load.
"""

import asyncio
import contextvars
import logging
import math
from typing import Any, NamedTuple, TypeAlias

import hiredis
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from haversack.errors import Unavailable
from haversack_kit.primary import Primary
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

Argument: TypeAlias = bytes | str | int

_PASSING_STATES = {"OOM", "BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS", "TRYAGAIN", "CLUSTERDOWN"}
_REPLIES_PER_TIMEOUT = 16
# A plain SET fails while Redis is full, and reading and deleting must work then.
_BARRIER_WRITE = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], '', 'EX', 60)"


class CannotWaitForDisk(exceptions.RedisError):
    pass


class Queued(NamedTuple):
    command: bytes
    reply: asyncio.Future[Any]
    must_be_durable: bool


def pack(*command: Argument) -> bytes:
    packed: bytes = hiredis.pack_command(command)  # type: ignore[arg-type]
    return packed


class RedisLink:
    def __init__(self, settings: ServiceSettings) -> None:
        self.timeout_seconds = settings.redis_timeout_seconds
        self.primary = Primary(settings)
        self.connections_made = 0
        """Rises with each reconnection, after which Redis may hold other data."""
        self._settings = settings
        self._barrier = _barrier(settings)
        self._connection: AbstractConnection | None = None
        self._queue: list[Queued] = []
        self._sender: asyncio.Task[None] | None = None
        self._trouble = ""

    def call(self, *command: Argument) -> asyncio.Future[Any]:
        """Queues a command at once, so commands run in the order of these calls.

        The result is the raw reply, held back until what the command wrote or saw is as durable as the
        settings ask. `Unavailable` means that the command may or may not have run.
        """
        return self._enqueue(command, must_be_durable=bool(self._barrier))

    def look(self, *command: Argument) -> asyncio.Future[Any]:
        """Like `call`, for a reply that promises nothing, so it need not wait for replicas."""
        return self._enqueue(command, must_be_durable=False)

    def _enqueue(self, command: tuple[Argument, ...], *, must_be_durable: bool) -> asyncio.Future[Any]:
        reply = asyncio.get_running_loop().create_future()
        self._queue.append(Queued(pack(*command), reply, must_be_durable))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_until_idle(), context=contextvars.Context())
        return reply

    async def close(self) -> None:
        if self._sender:
            await self._sender
        await self._disconnect()

    async def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.disconnect(nowait=True)

    async def _send_until_idle(self) -> None:
        while self._queue:
            batch = [entry for entry in self._queue if not entry.reply.cancelled()]
            self._queue = []
            try:
                await self._round_trip(batch)
            except Exception as failure:
                # Whatever went wrong, replies may be unread, and the next callers would take them as theirs.
                await self._disconnect()
                self._note_trouble("redis is unreachable", f"{type(failure).__name__}: {failure}")
                # What queued up behind the failure fails too, rather than wait out a second timeout.
                batch, self._queue = batch + self._queue, []
                why = str(failure) if isinstance(failure, CannotWaitForDisk) else "Redis is not answering"
                for entry in batch:
                    _settle(entry.reply, Unavailable(why))

    async def _round_trip(self, batch: list[Queued]) -> None:
        if self._connection and not self.primary.is_at_end_of(self._connection):
            await self._disconnect()
        if not self._connection:
            self._connection = await self.primary.connect()
            if self._settings.wait_for_disk:
                async with asyncio.timeout(self.timeout_seconds):
                    await _require_waitaof(self._connection)
            self.connections_made += 1
        connection, loop = self._connection, asyncio.get_running_loop()
        needs_barrier = any(entry.must_be_durable for entry in batch)
        held_back = []
        async with asyncio.timeout(self.timeout_seconds) as timeout:
            commands = [entry.command for entry in batch] + (self._barrier if needs_barrier else [])
            await connection.send_packed_command(b"".join(commands), check_health=False)
            for number, entry in enumerate(batch, 1):
                answer = await _read(connection)
                if entry.must_be_durable:
                    held_back.append((entry.reply, answer))
                else:
                    _settle(entry.reply, answer)
                if number % _REPLIES_PER_TIMEOUT == 0:
                    timeout.reschedule(loop.time() + self.timeout_seconds)
            if needs_barrier:
                timeout.reschedule(loop.time() + self.timeout_seconds)
                shortfall = self._shortfall([await _read(connection) for _ in self._barrier])
                for reply, answer in held_back:
                    _settle(reply, Unavailable(shortfall) if shortfall else answer)
                self._note_trouble("writes are not durable" if shortfall else "", shortfall)
            elif self._trouble == "redis is unreachable":
                self._note_trouble("", "")

    def _shortfall(self, answers: list[Any]) -> str:
        """Why the barrier's replies do not prove durability, or nothing."""
        for answer in answers:
            if isinstance(answer, Exception):
                return f"Redis cannot confirm the write: {answer}"
        on_disk, replicas = answers[-1] if self._settings.wait_for_disk else (1, answers[-1])
        if not on_disk:
            return "Redis has not written to its disk in time"
        wanted = self._settings.wait_replicas
        return f"only {replicas} of {wanted} Redis replicas confirmed the write" if replicas < wanted else ""

    def _note_trouble(self, trouble: str, cause: str) -> None:
        """Logs a change of state, and not every call that meets it."""
        if trouble and trouble != self._trouble:
            log.warning(trouble, extra={"cause": cause})
        elif self._trouble and not trouble:
            log.info("redis is back")
        self._trouble = trouble


def _barrier(settings: ServiceSettings) -> list[bytes]:
    """The commands that end a round trip when durability is asked for; one wait serves all its calls.

    WAIT covers only this connection's own writes, so a replay, which merely reads, would pass it while
    the first attempt was still unreplicated. Writing first makes it cover all that came before.
    """
    if not (settings.wait_replicas or settings.wait_for_disk):
        return []
    patience_ms = math.ceil(settings.redis_timeout_seconds * 1000 / 2)
    write = pack("EVAL", _BARRIER_WRITE, 1, f"{settings.namespace}:barrier")
    if not settings.wait_for_disk:
        return [write, pack("WAIT", settings.wait_replicas, patience_ms)]
    # A replica that is asked along with the write answers before it has synced its disk, and then not
    # for up to a second. After WAIT, it is asked again when it has.
    return [
        write,
        pack("WAIT", settings.wait_replicas, math.ceil(patience_ms / 4)),
        pack("WAITAOF", 1, settings.wait_replicas, patience_ms),
    ]


async def _require_waitaof(connection: AbstractConnection) -> None:
    """Comes before any write, which would otherwise be made and never acknowledged."""
    await connection.send_command("WAITAOF", 1, 0, 1)
    try:
        await connection.read_response()
    except exceptions.ResponseError as error:
        needs = "HAVERSACK_WAIT_FOR_DISK needs a primary on Redis 7.2 or later, with appendonly yes"
        raise CannotWaitForDisk(f"{needs}: {error}") from None


async def _read(connection: AbstractConnection) -> Any:
    """The next reply, or the exception that its caller should get."""
    try:
        return await connection.read_response(timeout=math.inf)
    except exceptions.ReadOnlyError:
        raise  # The primary has moved, and only a new connection can find it.
    except exceptions.ResponseError as error:
        if error.status_code in _PASSING_STATES:
            return Unavailable(f"Redis answered {error.status_code}")
        return error


def _settle(reply: asyncio.Future[Any], answer: Any) -> None:
    if reply.done():
        return
    if isinstance(answer, Exception):
        reply.set_exception(answer)
    else:
        reply.set_result(answer)
