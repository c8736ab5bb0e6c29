"""Calls through the generated stubs, repeated unchanged until their outcome is known."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import grpc

from chaos.waiting import Stuck
from haversack.v1 import errors_pb2, inventory_pb2, inventory_pb2_grpc, loot_pb2_grpc

# The services keep receipts for longer than this, so every repeat is covered by one.
GIVE_UP_SECONDS = 55
RECEIPT_SECONDS = 60
FIRST_TIMEOUT_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 0.4
ENTRIES_IN_MESSAGE = 10

UNKNOWN_STATUSES = {
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.UNAVAILABLE,
}
UNKNOWN_REASONS = {errors_pb2.REASON_UNAVAILABLE, errors_pb2.REASON_OVERLOADED}

# The generated stubs have no types.
InventoryStub: Any = inventory_pb2_grpc.InventoryServiceStub
LootStub: Any = loot_pb2_grpc.LootServiceStub


def open_channel(address: str) -> grpc.aio.Channel:
    backoffs = [(f"grpc.{which}_reconnect_backoff_ms", 200) for which in ("initial", "max")]
    return grpc.aio.insecure_channel(address, [*backoffs, ("grpc.max_receive_message_length", -1)])


class Caller:
    def __init__(self) -> None:
        self.unknown = 0
        """Attempts that left an outcome unknown."""

    async def read(self, method: Any, request: Any, timeout: float = FIRST_TIMEOUT_SECONDS) -> Any:
        """For a call that has no reason to be refused."""
        answer = await self.one(method, request, timeout)
        if isinstance(answer, errors_pb2.Refusal):
            raise Stuck(f"{type(request).__name__} was refused: {answer.message}")
        return answer

    async def one(self, method: Any, request: Any, first_timeout: float = FIRST_TIMEOUT_SECONDS) -> Any:
        """The response, or a Refusal."""
        async for timeout in self._attempts(first_timeout):
            if (answer := await _attempt(method, request, timeout)) is not None:
                break
        return answer

    async def batch(self, method: Any, bundle: Any, entries: Sequence[Any]) -> list[Any]:
        """Each entry's response or Refusal. `bundle` makes a request of some entries."""
        answers: list[Any] = [None] * len(entries)
        unknown = list(range(len(entries)))
        async for timeout in self._attempts():
            response = await _attempt(method, bundle([entries[index] for index in unknown]), timeout)
            if isinstance(response, errors_pb2.Refusal):
                raise Stuck(f"a whole batch was refused: {response.message}")
            if response is None:
                continue
            for index, result in zip(unknown, response.results, strict=True):
                if result.refusal.reason not in UNKNOWN_REASONS:
                    answers[index] = getattr(result, result.WhichOneof("result"))
            if not (unknown := [index for index in unknown if answers[index] is None]):
                break
        return answers

    async def stream(self, method: Any, transactions: Sequence[Any]) -> list[Any]:
        """Each transaction's outcome or Refusal. Each attempt sends those still unknown on a new stream."""
        answers: dict[int, Any] = {}
        async for timeout in self._attempts():
            unknown = [
                inventory_pb2.StreamedTransaction(transaction=each, tag=tag, timeout_ms=int(timeout * 900))
                for tag, each in enumerate(transactions)
                if tag not in answers
            ]
            refusal = await _attempt(partial(_send_streamed, method, answers), unknown, timeout)
            if isinstance(refusal, errors_pb2.Refusal):
                raise Stuck(f"a stream was refused: {refusal.message}")
            if len(answers) == len(transactions):
                break
        return [answers[tag] for tag in range(len(transactions))]

    async def _attempts(self, timeout: float = FIRST_TIMEOUT_SECONDS) -> AsyncIterator[float]:
        """Timeouts grow, so that a slow machine is not buried in repeats."""
        deadline = time.monotonic() + GIVE_UP_SECONDS
        pause = 0.05
        while (left := deadline - time.monotonic()) > 0:
            yield min(timeout, left)
            self.unknown += 1
            await asyncio.sleep(pause)
            timeout, pause = timeout + 0.5, min(2 * pause, LONGEST_PAUSE_SECONDS)
        raise Stuck(f"a call had no answer in {GIVE_UP_SECONDS} s")


async def _send_streamed(method: Any, answers: dict[int, Any], entries: list[Any], timeout: float) -> None:
    """Adds each answer as it comes, so that those before a break count."""
    call = method(timeout=timeout)
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):  # The reading will say why.
        for start in range(0, len(entries), ENTRIES_IN_MESSAGE):
            await call.write(
                inventory_pb2.StreamApplyRequest(entries=entries[start : start + ENTRIES_IN_MESSAGE])
            )
        await call.done_writing()
    try:
        async for response in call:
            for result in response.results:
                if result.refusal.reason not in UNKNOWN_REASONS:
                    answers[result.tag] = getattr(result, result.WhichOneof("result"))
    except grpc.aio.AioRpcError as error:
        if error.code() != grpc.StatusCode.INTERNAL or reason_of(error):  # grpcio's word for a failed write.
            raise


async def _attempt(method: Any, request: Any, timeout: float) -> Any:
    """None when the outcome is unknown."""
    try:
        return await method(request, timeout=timeout)
    except grpc.aio.AioRpcError as error:
        if error.code() in UNKNOWN_STATUSES:
            return None
        return errors_pb2.Refusal(reason=reason_of(error), message=error.details() or "")


def reason_of(error: grpc.aio.AioRpcError) -> Any:
    name = dict(tuple(error.trailing_metadata() or ())).get("haversack-reason", "UNSPECIFIED")
    return errors_pb2.Reason.Value(f"REASON_{name!s}")
