"""Sends concurrent `Apply` calls as `BatchApply`. It has no twin in sync/.

It stands in for one attempt only. Each caller keeps its own deadline and makes its own retries.
"""

import asyncio
import copy
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from haversack import calls, errors
from haversack.v1 import inventory_pb2 as pb

# With more under way than this, the service is busy, and a call loses little by waiting for company.
CALLS_AT_ONCE = 2
# But it does not wait for long, so calls that are stuck hold up no others.
LONGEST_WAIT_SECONDS = 0.005
# Far below the limits: larger batches would save little, and keep client, service and Redis from overlapping.
TRANSACTIONS_IN_BATCH = 64
BYTES_IN_BATCH = 64 * 1024


@dataclass(slots=True)
class _Entry:
    request: bytes
    deadline: float
    age: float
    """How long ago a repeat was first sent, or 0."""
    trace_id: str
    outcome: asyncio.Future[pb.Outcome]
    on_leaving: Callable[[], None] | None = None

    def finish(self, answer: pb.Outcome | Exception) -> None:
        if self.outcome.done():
            return
        if isinstance(answer, Exception):
            self.outcome.set_exception(answer)
        else:
            self.outcome.set_result(answer)


class Coalescer:
    """Joins concurrent transactions into batches.

    `send` makes one call, from a method's name, a request, a deadline and an age.
    """

    def __init__(self, send: Callable[[str, bytes, float, float], Awaitable[bytes]], address: str) -> None:
        self._send = send
        self._address = address
        self._waiting: list[_Entry] = []
        self._under_way: set[asyncio.Task[None]] = set()
        self._departure: asyncio.Handle | None = None

    async def apply(self, request: bytes, deadline: float, age: float) -> pb.Outcome:
        """Queues a serialized `ApplyRequest` for the next call, and returns its outcome."""
        loop = asyncio.get_running_loop()
        entry = _Entry(request, deadline, age, calls.trace_id.get(), loop.create_future())
        self._waiting.append(entry)
        if self._departure is None:
            if len(self._under_way) < CALLS_AT_ONCE:
                self._departure = loop.call_soon(self._depart)
            else:
                self._departure = loop.call_later(LONGEST_WAIT_SECONDS, self._depart)
        alarm = loop.call_later(deadline - time.monotonic(), self._give_up, entry)
        try:
            return await entry.outcome
        except asyncio.CancelledError:
            if entry.on_leaving:
                entry.on_leaving()
            raise
        finally:
            alarm.cancel()
            entry.on_leaving = None  # It refers back to the entry.

    def _give_up(self, entry: _Entry) -> None:
        entry.finish(errors.Unavailable(f"no answer from {self._address}: Deadline Exceeded"))

    def _depart(self) -> None:
        if self._departure:
            self._departure.cancel()
        waiting, self._waiting, self._departure = self._waiting, [], None
        for batch in _in_batches([entry for entry in waiting if not entry.outcome.done()]):
            call = asyncio.create_task(self._carry(batch))
            self._under_way.add(call)
            call.add_done_callback(partial(self._on_return, batch))
            on_leaving = partial(_cancel_if_deserted, call, batch)
            for entry in batch:
                entry.on_leaving = on_leaving

    def _on_return(self, batch: list[_Entry], call: asyncio.Task[None]) -> None:
        self._under_way.discard(call)
        if call.cancelled():  # As closing the channel does, to plain calls too.
            for entry in batch:
                entry.outcome.cancel()
        elif isinstance(failure := call.exception(), Exception):
            for entry in batch:
                entry.finish(copy.copy(failure))  # Each caller writes its own request id on it.
        if self._waiting and len(self._under_way) < CALLS_AT_ONCE:
            self._depart()

    async def _carry(self, batch: list[_Entry]) -> None:
        trace_ids = {entry.trace_id for entry in batch}
        calls.trace_id.set(trace_ids.pop() if len(trace_ids) == 1 else "")
        # Both requests have transactions as their only field, number 1. So many of one make the other.
        request = b"".join([entry.request for entry in batch])
        deadline = max([entry.deadline for entry in batch])
        method, age = "Apply" if len(batch) == 1 else "BatchApply", batch[-1].age
        reply = await self._send(method, request, deadline, age)
        if len(batch) == 1:
            batch[0].finish(pb.ApplyResponse.FromString(reply).outcome)
            return
        response = pb.BatchApplyResponse.FromString(reply)
        for entry, result in zip(batch, response.results, strict=True):
            entry.finish(_answer(result))


def _in_batches(entries: list[_Entry]) -> Iterator[list[_Entry]]:
    """Groups entries into batches by size and age.

    A large transaction goes alone, so one that is too large is refused alone. A batch has the age of its last
    entry, so old repeats go apart from young ones, which must not be refused as late.
    """
    batch: list[_Entry] = []
    size = 0
    for entry in sorted(entries, key=lambda entry: entry.age):
        is_full = len(batch) == TRANSACTIONS_IN_BATCH or size + len(entry.request) > BYTES_IN_BATCH
        if batch and (is_full or math.ceil(entry.age) > math.ceil(batch[0].age)):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += len(entry.request)
    if batch:
        yield batch


def _cancel_if_deserted(call: asyncio.Task[None], batch: list[_Entry]) -> None:
    if all(entry.outcome.done() for entry in batch):
        call.cancel()


def _answer(result: pb.BatchApplyResult) -> pb.Outcome | errors.HaversackError:
    if result.HasField("refusal"):
        return errors.from_refusal(result.refusal)
    outcome = pb.Outcome()
    outcome.CopyFrom(result.outcome)  # A part of a message keeps the whole message in memory.
    return outcome
