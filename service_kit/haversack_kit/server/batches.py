"""Answers the entries of a batch call a few at a time, so that other calls are served between them."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from haversack import errors, limits
from haversack_kit import checks
from haversack_kit.server import logs
from haversack_kit.server.statuses import batch_refusal
from haversack_kit.tasks import for_each

ENTRIES_AT_ONCE = 64
# Checking an entry is work for this process, in proportion to its size.
BYTES_AT_ONCE = 128 * 1024


async def answer_each(
    method: str, request: Any, response: Any, answer: Callable[[Any, Any], Awaitable[None]]
) -> None:
    """Calls `answer` with each entry and its place in `response.results`. An error becomes its refusal."""
    field = request.DESCRIPTOR.fields[0].name
    entries: Sequence[Any] = checks.at_most(getattr(request, field), field, limits.TRANSACTIONS_IN_BATCH)
    room = limits.BATCH_ANSWER_BYTES

    async def answer_one(entry: Any) -> None:
        nonlocal room
        result = response.results.add()  # Entries start in order, so their results are in order.
        try:
            if room < 0:
                raise errors.Overloaded("the answer to the batch is full; send this entry again")
            await answer(entry, result)
            room -= result.ByteSize()
        except Exception as error:
            with logs.about_entry(entry):
                result.refusal.CopyFrom(batch_refusal(error, method))

    within_bytes = len(entries) * BYTES_AT_ONCE // max(request.ByteSize(), 1)
    await for_each(entries, answer_one, at_once=min(len(entries), ENTRIES_AT_ONCE, max(within_bytes, 1)))
