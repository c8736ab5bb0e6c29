"""The connection to one primary, which concurrent callers share.

Commands that arrive while a round trip is under way leave together in the next one, so batching
costs an idle server nothing and grows with the load.
"""

import asyncio
import contextvars
import logging
from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

from haversack.errors import Unavailable
from haversack_kit.link.barrier import Barrier
from haversack_kit.link.clock import RedisClock
from haversack_kit.link.inspection import Findings, Inspector, Unfit
from haversack_kit.link.wire import Argument, ErrorReply, Server, Wire, pack
from haversack_kit.server import metrics
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

# Each trip costs both ends system calls, and Redis a sync of its file. When trips follow each other without
# a break and are still small, waiting a moment for more commands saves more than it costs.
TRIPS_BEFORE_LINGERING = 3
WORTH_A_TRIP = 16
LINGER_SECONDS = 0.002
# Bounds the replies that Redis has to hold for one connection.
MOST_IN_TRIP = 256
# How long an unfit Redis is taken to be so still. Each call would otherwise make a connection of its own.
UNFIT_SECONDS = 0.25

_PASSING_STATES = {"BUSY", "LOADING", "MISCONF", "MASTERDOWN", "NOREPLICAS", "CLUSTERDOWN"}
_REDIRECTIONS = {"MOVED", "ASK", "TRYAGAIN"}
# The primary has moved or the password has changed, and only a new connection can help.
_DEAD_ENDS = {"READONLY", "NOAUTH"}
_ASKING = pack("ASKING")
_UNREACHABLE, _UNFIT, _NOT_DURABLE = (
    "redis is unreachable",
    "redis is unfit for use",
    "writes are not durable",
)


class RedisFull(Unavailable):
    """Redis has reached `maxmemory`, and did not run the command."""


@dataclass(slots=True)
class Request:
    command: bytes
    reply: asyncio.Future[Any]
    must_be_durable: bool
    slot: int = 0
    asking: bool = False
    """Whether it follows an ASK redirection."""
    first_redirected_at: float = 0

    def answer(self, outcome: Any) -> None:
        if self.reply.done():
            return
        if isinstance(outcome, Exception):
            self.reply.set_exception(outcome)
        else:
            self.reply.set_result(outcome)


class Router(Protocol):
    clock: RedisClock

    def barrier_key(self, pipe: "Pipe") -> str:
        """A key that this primary may write."""

    def forget_barrier_key(self, pipe: "Pipe") -> None:
        """Drops this primary's barrier key, whose slot has moved."""

    def redirect(self, request: Request, error: ErrorReply) -> None:
        """Takes over a request that did not run, because its key is elsewhere or on the move."""


class Pipe:
    def __init__(self, server: Server, router: Router, settings: ServiceSettings) -> None:
        self.server = server
        self.connections_made = 0
        self.failure = ""
        """The cause of the present trouble, if there is any."""
        self.was_full = False
        """Set whenever Redis refuses a command for want of memory. The health monitor clears it."""
        self._router = router
        self._timeout_seconds = settings.redis_timeout_seconds
        self._barrier = Barrier(server, settings)
        self._inspector = Inspector(server, self._barrier, router.clock, settings)
        self._unfit_until = 0.0
        self._loop = asyncio.get_running_loop()
        self._context = contextvars.Context()  # Keeps one caller's trace id out of the log lines here.
        self._wire: Wire | None = None
        self._connecting: asyncio.Task[None] | None = None
        self._is_busy = False
        self._queue: list[Request] = []
        self._in_flight: deque[Request | None] = deque()
        self._held_back: list[tuple[Request, Any]] = []
        self._barrier_replies: list[Any] = []
        self._barrier_length = 0
        self._trips_in_a_row = 0
        self._next_trip: asyncio.Handle | None = None
        self._heard_at = 0.0
        self._watchdog: asyncio.TimerHandle | None = None
        self._trouble = ""

    @property
    def where(self) -> dict[str, str]:
        """The primary's address, for a log line."""
        return {"address": "{}:{}".format(*self.server.address)} if self.server.address else {}

    async def inspect(self) -> Findings:
        """Inspects the primary again. If it has become unfit, this and every other call is `Unavailable`."""
        try:
            return await self._inspector.inspect(self.ask)
        except Unfit as unfit:
            self._give_up(unfit)
            raise Unavailable(str(unfit)) from None

    def confirm(self) -> asyncio.Future[Any]:
        """Pings the primary. If the last write went unconfirmed, it also tries whether one would now."""
        return self.send(Request(pack("PING"), self._loop.create_future(), self._trouble == _NOT_DURABLE))

    def ask(self, *command: Argument) -> asyncio.Future[Any]:
        """Asks this primary in particular, without waiting for its replicas."""
        return self.send(Request(pack(*command), self._loop.create_future(), must_be_durable=False))

    def send(self, request: Request) -> asyncio.Future[Any]:
        self._queue.append(request)
        if not self._is_busy:
            self._is_busy = True
            self._next_trip = self._loop.call_soon(self._start_trip, context=self._context)
        elif len(self._queue) == WORTH_A_TRIP:
            self._loop.call_soon(self._send_early, context=self._context)
        return request.reply

    def hurry(self) -> None:
        """Sends what is queued now if it can, so that Redis works on it while this process prepares more."""
        self._context.run(self._send_early)

    def close(self) -> None:
        self._fail_all("the connection to Redis was closed")

    def _send_early(self) -> None:
        """Sends the queued requests now: as a new round trip, or added to one that has no barrier."""
        if self._next_trip:
            self._next_trip.cancel()
            self._start_trip()
            return
        has_barrier = self._barrier_length or self._barrier.is_wanted  # It must come last.
        wire, may_add = self._wire, 0 < len(self._in_flight) < MOST_IN_TRIP and not has_barrier
        if may_add and wire and wire.address == self.server.address:
            self._drop_abandoned()
            self._write_queued(wire)

    def _drop_abandoned(self) -> None:
        self._queue = [request for request in self._queue if not request.reply.done()]

    def _is_on_a_trip(self) -> bool:
        return bool(self._in_flight or self._barrier_length)

    def _start_trip(self) -> None:
        self._next_trip = None
        if self._wire and self._wire.address != self.server.address:
            self._disconnect()  # Sentinel has promoted another server, though this one may still answer.
        self._drop_abandoned()
        if not self._queue:
            self._is_busy = False
        elif self._wire:
            self._heard_at = self._loop.time()
            self._write_queued(self._wire)
        elif self._loop.time() < self._unfit_until:
            self._fail_all(self.failure)
        else:
            self._connecting = self._loop.create_task(self._connect(), context=self._context)

    async def _connect(self) -> None:
        try:
            self._wire = await self.server.connect()
            async with asyncio.timeout(self._timeout_seconds):
                await self._inspector.inspect_new_connection(self._wire.ask)
        except Exception as failure:
            self._give_up(failure)
        else:
            self._wire.receiver = self
            self.connections_made += 1
            if self._wire.is_open:
                self._start_trip()
            else:
                self._give_up(ConnectionError("Redis closed the connection"))

    def _write_queued(self, wire: Wire) -> None:
        batch, self._queue = self._queue[:MOST_IN_TRIP], self._queue[MOST_IN_TRIP:]
        commands = []
        for request in batch:
            if request.asking:
                commands.append(_ASKING)
                self._in_flight.append(None)
            commands.append(request.command)
            self._in_flight.append(request)
        if self._barrier.is_wanted and any(request.must_be_durable for request in batch):
            barrier = self._barrier.commands(self._router.barrier_key(self))
            self._barrier_length = len(barrier)
            commands += barrier
        if not self._watchdog:
            self._check_progress()
        wire.write(b"".join(commands))

    def on_reply(self, reply: Any) -> None:
        self._heard_at = self._loop.time()
        if self._in_flight:
            if request := self._in_flight[0]:
                self._answer(request, reply)
            self._in_flight.popleft()  # Only now: if `_answer` raises, `_fail_all` must find the request.
        else:
            self._barrier_replies.append(reply)
        if not self._in_flight and len(self._barrier_replies) >= self._barrier_length:
            self._end_trip()

    def _answer(self, request: Request, reply: Any) -> None:
        if isinstance(reply, ErrorReply):
            reply.origin = self
            if reply.code in _DEAD_ENDS:
                raise reply
            if reply.code in _REDIRECTIONS:
                self._router.redirect(request, reply)
            elif reply.code == "OOM":
                request.answer(self._note_full())
            else:
                is_passing = reply.code in _PASSING_STATES
                request.answer(Unavailable(f"Redis answered {reply.code}") if is_passing else reply)
        elif request.must_be_durable and self._barrier_length:
            self._held_back.append((request, reply))
        else:
            request.answer(reply)

    def _note_full(self) -> RedisFull:
        metrics.REDIS_FULL.inc()
        self.was_full = True
        return RedisFull("Redis is full (OOM), and refuses what would store more")

    def _end_trip(self) -> None:
        if len(self._barrier_replies) > self._barrier_length:
            raise ConnectionError(f"Redis sent what nobody asked for: {self._barrier_replies[-1]!r:.100}")
        if self._barrier_length:
            shortfall = self._barrier.shortfall(self._barrier_replies)
            if isinstance(moved := self._barrier_replies[0], ErrorReply) and moved.code in _REDIRECTIONS:
                self._router.forget_barrier_key(self)
            for request, reply in self._held_back:
                request.answer(Unavailable(shortfall) if shortfall else reply)
            self._held_back, self._barrier_replies, self._barrier_length = [], [], 0
            self._note_trouble(_NOT_DURABLE if shortfall else "", shortfall)
        elif self._trouble and not (self._trouble == _NOT_DURABLE and self._barrier.is_wanted):
            self._note_trouble("", "")
        self._trips_in_a_row = self._trips_in_a_row + 1 if self._queue else 0
        if self._trips_in_a_row > TRIPS_BEFORE_LINGERING and len(self._queue) < WORTH_A_TRIP:
            self._next_trip = self._loop.call_later(LINGER_SECONDS, self._start_trip, context=self._context)
        else:
            self._start_trip()

    def _check_progress(self) -> None:
        """Gives the connection up if a reply is overdue. One timer costs less than one for each trip."""
        self._watchdog = None
        if not self._is_on_a_trip():
            return
        overdue_at = self._heard_at + self._timeout_seconds
        if self._loop.time() < overdue_at:
            self._watchdog = self._loop.call_at(overdue_at, self._check_progress, context=self._context)
        else:
            self._give_up(TimeoutError(f"no reply in {self._timeout_seconds:g} s"))

    def on_lost(self, cause: Exception) -> None:
        if self._is_on_a_trip():
            self._give_up(cause)
        else:
            self._disconnect()

    def _give_up(self, failure: Exception) -> None:
        if isinstance(failure, Unfit):
            self._unfit_until = self._loop.time() + UNFIT_SECONDS
            self._note_trouble(_UNFIT, str(failure))
            self._fail_all(str(failure))
        else:
            self._note_trouble(_UNREACHABLE, f"{type(failure).__name__}: {failure}")
            self._fail_all("Redis is not answering")

    def _fail_all(self, why: str) -> None:
        """Disconnects and fails every request. Queued ones too, or they would wait out a second timeout."""
        for pending in (self._next_trip, self._connecting):
            if pending:
                pending.cancel()
        self._next_trip = None
        self._disconnect()
        for request in (*(held for held, _ in self._held_back), *self._in_flight, *self._queue):
            if request:
                request.answer(Unavailable(why))
        self._in_flight.clear()
        self._queue, self._held_back, self._barrier_replies = [], [], []
        self._barrier_length, self._is_busy = 0, False

    def _disconnect(self) -> None:
        wire, self._wire = self._wire, None
        if wire:
            wire.close()

    def _note_trouble(self, trouble: str, cause: str) -> None:
        """Logs a change of state, and not every call that meets it."""
        if trouble != self._trouble:
            if trouble:
                log.warning(trouble, extra=self.where | {"cause": cause})
            else:
                log.info("redis is back", extra=self.where)
        self._trouble, self.failure = trouble, cause
