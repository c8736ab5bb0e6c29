"""Serves a stream in both directions, whose entries are each treated as a call of their own.

Its method in the servicer is a `batches.Together`. A message has `entries`, each with the request as its
first field, and `tag`, `timeout_ms` and `age_ms`. An answer has `results`, each with `tag` and `refusal`.
"""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor

from haversack import calls, errors, limits
from haversack_kit import checks
from haversack_kit.protobuf_bytes import as_field
from haversack_kit.server import logs, metrics
from haversack_kit.server.auth import Gate, caller_name
from haversack_kit.server.batches import Batch, Entry
from haversack_kit.server.current_call import LARGE_BYTES, Call, current_call
from haversack_kit.server.handlers import BYTES_PER_UNIT_OF_LOAD, Capacities, Context, Handler, headers_of
from haversack_kit.server.statuses import abort, public_error

# A stream is not read while this many of its entries, or of its answers' bytes, are waiting.
MOST_UNANSWERED, MOST_UNSENT_BYTES = limits.TRANSACTIONS_IN_BATCH, 256 * 1024
# What waits unread has no date, and could run after its own repeat has been forgotten. So a stream that has
# been held back for this long in all is ended, well within `current_call.MARGIN_SECONDS`.
LONGEST_HELD_BACK_SECONDS = 20


class CallStreamHandler(Handler):
    """An open stream counts among the `streams`, and its entries in the `load`, as calls do."""

    def __init__(
        self,
        method: MethodDescriptor,
        servicers: Sequence[object],
        gate: Gate,
        load: Capacities,
        streams: Capacities,
        stopping: asyncio.Event,
    ) -> None:
        super().__init__(method, servicers, gate, load)
        entry, result = (each.fields[0].message_type for each in (method.input_type, method.output_type))
        assert entry and result
        self.result_type: Any = message_factory.GetMessageClass(result)
        self.request_field = entry.fields[0].name
        self.stopping = stopping
        self._streams = streams.calls

    def for_grpc(self) -> "grpc.RpcMethodHandler[Any, bytes]":
        return grpc.stream_stream_rpc_method_handler(self.handle)

    async def handle(self, sent: Any, context: Context) -> None:
        started, headers, connection = time.monotonic(), headers_of(context), context.peer()
        try:
            self.identify(headers)
            calls.trace_id.set(unquote(headers.get(calls.TRACE_KEY, "")))
            current_call.set(Call(connection, started, False, self.large_bytes))
            self._streams.require_room(connection)
            self._streams.take(connection, 1)
            try:
                await context.send_initial_metadata([(calls.ACCEPTED_KEY, "1")])
                await _Stream(self, context, connection).serve(sent)
            finally:
                self._streams.give_back(connection, 1)
        except errors.HaversackError as error:
            self.report(None, caller_name.get(), error)
            await abort(context, error)
        except grpc.aio.InternalError:
            pass  # A write failed because the caller has gone.


@dataclass(slots=True)
class _Streamed(Entry):
    deadline: float = math.inf


class _Message(Batch):
    """The entries of one message. Each is answered as soon as it ends, or its time is up."""

    _entries: Sequence[_Streamed]
    # A caller sends more only as answers come. Were a message answered whole, the caller, this process and
    # Redis would each wait for the other two.
    groups_at_once = 4

    def __init__(self, stream: "_Stream", request: Any, size: int, arrived_at: float) -> None:
        handler, new = stream.handler, current_call.get()._replace(first_sent_at=arrived_at)
        entries = [
            _Streamed(
                getattr(each, handler.request_field),
                handler.result_type(tag=each.tag),
                new._replace(first_sent_at=arrived_at - each.age_ms / 1000, is_repeat=True)
                if each.age_ms
                else new,
                deadline=arrived_at + (each.timeout_ms / 1000 or math.inf),
            )
            for each in checks.at_most(request.entries, "entries", limits.TRANSACTIONS_IN_BATCH)
        ]
        super().__init__(handler.name, entries, size)
        self.load = len(entries) + min(size, LARGE_BYTES) // BYTES_PER_UNIT_OF_LOAD
        self._stream = stream
        self._arrived_at = arrived_at
        self._alarm: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None
        stream.unanswered += len(entries)
        self._answer_overdue()

    def start(self) -> asyncio.Task[None]:
        self._task = asyncio.create_task(self.run(self._stream.handler.serve))
        self._task.add_done_callback(lambda _: self.drop())
        return self._task

    def refuse(self, error: errors.HaversackError) -> None:
        for entry in self._entries:
            self.end(entry, error)
        self.drop()

    def drop(self) -> None:
        """Stops the clock. What has no answer by now has lost its caller."""
        if self._alarm:
            self._alarm.cancel()
        if left := sum([not entry.is_answered for entry in self._entries]):
            metrics.CALLS.labels(self._method, "CANCELLED").inc(left)
        self._entries, self._task = (), None

    def _answer_overdue(self) -> None:
        now = time.monotonic()
        for entry in self._entries:
            if entry.deadline <= now:
                self.end(entry, errors.Unavailable("the entry had no answer within its timeout"))
        deadlines = [entry.deadline for entry in self._entries if not entry.is_answered]
        if not deadlines and self._task:
            self._task.cancel()
        elif (wait := min(deadlines, default=math.inf) - now) < math.inf:
            self._alarm = asyncio.get_running_loop().call_later(
                min(wait, limits.SECONDS), self._answer_overdue
            )

    def _answer(self, entry: Entry, error: Exception | None) -> None:
        handler, public = self._stream.handler, None
        with logs.about_entry(entry.request) if error or handler.logs_calls() else contextlib.nullcontext():
            if error:
                public = public_error(error, self._method)
                entry.result.refusal.CopyFrom(public.to_refusal())
            handler.report(self._arrived_at, caller_name.get(), public)
        self._stream.send(as_field(1, entry.result.SerializeToString()))

    def _unsent_bytes(self) -> int:
        return self._stream.unsent_bytes


class _Stream:
    def __init__(self, handler: CallStreamHandler, context: Context, connection: str) -> None:
        self.handler = handler
        self.unanswered = 0
        self.unsent_bytes = 0
        self._context = context
        self._connection = connection
        self._results: list[bytes] = []
        self._running: set[asyncio.Task[None]] = set()
        self._to_write, self._written = asyncio.Event(), asyncio.Event()
        self._held_back_seconds = 0.0
        self._is_over = False

    async def serve(self, messages: AsyncIterator[bytes]) -> None:
        """Runs until the caller has no more to send or the reading fails, and all that began is answered."""
        reading = asyncio.create_task(self._read(messages))
        stopping = asyncio.create_task(self.handler.stopping.wait())
        reading.add_done_callback(lambda _: self._to_write.set())
        stopping.add_done_callback(lambda _: reading.cancel())
        try:
            while self._results or self.unanswered or not reading.done():
                if self._results:
                    await self._write()
                else:
                    self._to_write.clear()
                    await self._to_write.wait()
        finally:
            for task in (reading, stopping, *self._running):
                task.cancel()
            self._count_unsent(-self.unsent_bytes)
            self._is_over = True
        if reading.cancelled():
            raise errors.Unavailable("this replica is stopping; send the rest to another")
        reading.result()

    def send(self, result: bytes) -> None:
        if not self._is_over:
            self.unanswered -= 1
            self._results.append(result)
            self._count_unsent(len(result))
            self._to_write.set()

    def _count_unsent(self, change: int) -> None:
        """Unsent answers are large bytes, as far as they pass the size of a small one."""
        before, self.unsent_bytes = self.unsent_bytes, self.unsent_bytes + change
        if excess := max(self.unsent_bytes, LARGE_BYTES) - max(before, LARGE_BYTES):
            large_bytes = self.handler.large_bytes
            if excess > 0:
                large_bytes.take(self._connection, excess)
            else:
                large_bytes.give_back(self._connection, -excess)

    async def _write(self) -> None:
        """Sends the results that are ready. A large one goes alone, so it fits wherever `Apply`'s would."""
        count, size = 0, 0
        for result in self._results:
            if count and size + len(result) > LARGE_BYTES:
                break
            count, size = count + 1, size + len(result)
        message, self._results = b"".join(self._results[:count]), self._results[count:]
        await self._context.write(message)
        self._count_unsent(-size)
        self._written.set()

    async def _read(self, messages: AsyncIterator[bytes]) -> None:
        async for payload in messages:
            await self._take_up(payload)
            del payload  # An idle stream would keep it.
            if self._is_full():
                await self._hold_back(self._wait_until_not_full())

    async def _take_up(self, payload: bytes) -> None:
        """Starts a message's entries. One that is small waits for room, and a large one is refused."""
        handler, connection, arrived_at = self.handler, self._connection, time.monotonic()
        large = len(payload) if len(payload) > LARGE_BYTES else 0
        message = _Message(self, await handler.parse(payload), len(payload), arrived_at)
        if large and not (handler.calls.has_room(connection) and handler.large_bytes.has_room(connection)):
            message.refuse(errors.Overloaded("this replica has no room for a large message"))
            return
        try:
            if not handler.calls.has_room(connection):
                await self._hold_back(handler.calls.wait_for_room(connection))
        except BaseException:  # It has waited too long, or the replica is stopping.
            message.refuse(errors.Overloaded("the stream ended before there was room for this entry"))
            raise

        def end(task: asyncio.Task[None]) -> None:
            self._running.remove(task)
            handler.calls.give_back(connection, message.load)
            handler.large_bytes.give_back(connection, large)

        handler.calls.take(connection, message.load)
        handler.large_bytes.take(connection, large)
        self._running.add(task := message.start())
        task.add_done_callback(end)

    def _is_full(self) -> bool:
        return self.unanswered >= MOST_UNANSWERED or self.unsent_bytes > MOST_UNSENT_BYTES

    async def _wait_until_not_full(self) -> None:
        while self._is_full():
            self._written.clear()
            await self._written.wait()

    async def _hold_back(self, waiting: Awaitable[None]) -> None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(LONGEST_HELD_BACK_SECONDS - self._held_back_seconds):
                await waiting
        except TimeoutError:
            raise errors.Overloaded("the stream has waited too long for room; open another") from None
        self._held_back_seconds += time.monotonic() - started
