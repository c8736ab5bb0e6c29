"""Sends concurrent `Apply` calls over `StreamApply`, where those that wait share a message.

It stands in for one attempt only. Each caller keeps its own deadline and makes its own retries.
"""

import copy
import itertools
import math
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass
from typing import Any

import grpc

from haversack import calls, errors
from haversack.aio import runtime
from haversack.v1 import inventory_pb2 as pb

# A stream stays with one replica. Opening a new one this often spreads the calls, and finds new replicas.
STREAM_SECONDS = 2
# Far below the limits: more would save little, and keep client, service and Redis from overlapping.
TRANSACTIONS_IN_MESSAGE = 64
BYTES_IN_MESSAGE = 60 * 1024

_NOT_SENT = object()

Opener = Callable[[AsyncGenerator[bytes, None]], Any]
"""Opens a stream that sends these messages."""


@dataclass(slots=True)
class _Entry:
    tag: int
    request: bytes
    deadline: float
    first_sent_at: float | None
    """None unless it is a repeat."""
    answer: runtime.Promise
    is_sent: bool = False


class Coalescer:
    def __init__(self, open_stream: Opener, address: str) -> None:
        self._open_stream = open_stream
        self._address = address
        self._tags = itertools.count(1)
        self._lock = runtime.Lock()
        self._stream: _Stream | None = None

    async def apply(self, request: bytes, deadline: float, first_sent_at: float | None) -> pb.Outcome | None:
        """Returns the outcome of a serialized `ApplyRequest`, or None if it has to go as a plain call.

        A large one has to. So has one whose stream ended before it was sent: the plain call will learn why.
        """
        if len(request) > BYTES_IN_MESSAGE:
            return None
        now = time.monotonic()
        entry = _Entry(next(self._tags), request, deadline, first_sent_at, runtime.Promise())
        with self._lock:
            if not (self._stream and self._stream.takes_more(now)):
                self._stream = _Stream(self._open_stream, self._address, self._lock)
            stream = self._stream
            stream.add(entry)
        answer = None
        try:
            answer = await entry.answer.wait(deadline - now)
        finally:
            if answer is None:
                stream.leave(entry)
        if isinstance(answer, pb.Outcome):
            return answer
        if answer is _NOT_SENT:
            return None
        raise answer or errors.Unavailable(f"no answer from {self._address}: Deadline Exceeded")


class _Stream:
    """One `StreamApply`. It takes entries for a while or until any trouble, and ends once all are done."""

    def __init__(self, open_stream: Opener, address: str, lock: Any) -> None:
        self._address = address
        self._lock = lock
        self._takes_more_until = time.monotonic() + STREAM_SECONDS
        self._is_accepted = self._has_ended = self._was_left = False
        self._waiting: deque[_Entry] = deque()
        self._unanswered: dict[int, _Entry] = {}
        self._changed = runtime.Signal()
        self._call = open_stream(self._messages())
        self._reader = runtime.Worker(self._read)

    def takes_more(self, now: float) -> bool:
        return now < self._takes_more_until

    def add(self, entry: _Entry) -> None:
        """Queues an entry to be sent. The caller holds the lock."""
        self._unanswered[entry.tag] = entry
        self._waiting.append(entry)
        if len(self._waiting) == 1:
            self._changed.notify()

    def leave(self, entry: _Entry) -> None:
        """Forgets an entry whose caller has gone. Cancels the stream once nobody waits on it."""
        with self._lock:
            self._unanswered.pop(entry.tag, None)
            self._takes_more_until, self._was_left = 0, True
        self._changed.notify()
        self._cancel_if_deserted()

    def _cancel_if_deserted(self) -> None:
        if self._was_left and not self._unanswered:
            self._call.cancel()

    async def _messages(self) -> AsyncGenerator[bytes, None]:
        """Yields what is waiting whenever gRPC is ready for more, which is how back-pressure gets here."""
        await self._changed.wait_for(lambda: self._is_accepted or self._has_ended, None)
        while not self._has_ended:
            with self._lock:
                message, seconds_left = self._next_message(), self._takes_more_until - time.monotonic()
            if message:
                yield message
            elif seconds_left <= 0:
                return
            else:
                await self._changed.wait_for(
                    lambda: self._waiting or not self._takes_more_until, seconds_left
                )

    def _next_message(self) -> bytes:
        message, size, now = pb.StreamApplyRequest(), 0, time.monotonic()
        entries, waiting = message.entries, self._waiting
        while waiting and len(entries) < TRANSACTIONS_IN_MESSAGE:
            if (size := size + len(waiting[0].request)) > BYTES_IN_MESSAGE and entries:
                break
            entry = waiting.popleft()
            if entry.tag in self._unanswered and not entry.answer.is_over():
                entry.is_sent, sent = True, entries.add()
                sent.MergeFromString(entry.request)  # Both messages have the transaction as field 1.
                sent.tag, sent.timeout_ms = entry.tag, max(1, math.ceil((entry.deadline - now) * 1000))
                if entry.first_sent_at is not None:
                    sent.age_ms = math.ceil((now - entry.first_sent_at) * 1000)
        return message.SerializeToString()

    async def _read(self) -> None:
        failure: errors.HaversackError | None = None
        try:
            self._is_accepted = calls.ACCEPTED_KEY in await runtime.header_names(self._call)
            self._changed.notify()
            while (message := await runtime.next_message(self._call)) is not None:
                self._hand_out(pb.StreamApplyResponse.FromString(message))
            if not self._call.cancelled():
                failure = errors.Unavailable(f"no answer from {self._address}: it ended the stream")
        except grpc.RpcError as error:
            failure = calls.from_rpc_error(error, self._address)
        finally:
            self._end(failure)

    def _hand_out(self, response: pb.StreamApplyResponse) -> None:
        for result in response.results:
            answer = _answer(result)
            if isinstance(answer, errors.Unavailable):
                self._takes_more_until = 0  # Another replica may do better.
                self._changed.notify()
            if entry := self._unanswered.pop(result.tag, None):
                entry.answer.keep(answer)
        self._cancel_if_deserted()

    def _end(self, failure: errors.HaversackError | None) -> None:
        with self._lock:
            self._takes_more_until, self._has_ended = 0, True
            unanswered, self._unanswered = self._unanswered, {}
        self._changed.notify()
        for entry in unanswered.values():
            if not failure:  # It was cancelled, as closing the client does to plain calls too.
                entry.answer.cancel()
            elif not entry.is_sent:
                entry.answer.keep(_NOT_SENT)
            else:  # Each caller writes its own request id on the error.
                entry.answer.keep(copy.copy(failure))


def _answer(result: pb.StreamedResult) -> pb.Outcome | errors.HaversackError:
    if result.HasField("refusal"):
        return errors.from_refusal(result.refusal)
    outcome = pb.Outcome()
    outcome.CopyFrom(result.outcome)  # A part of a message keeps the whole message in memory.
    return outcome
