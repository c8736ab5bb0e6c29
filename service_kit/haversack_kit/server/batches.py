"""Answers the entries of a batch, a group at a time, so that other calls are served between the groups.

A group is first tried *together*, in steps that each serve all of it. That costs far less than a task for
each entry. Whatever those steps cannot finish then goes on alone.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from haversack import errors, limits
from haversack_kit import checks
from haversack_kit.server import logs
from haversack_kit.server.current_call import Call, current_call
from haversack_kit.server.statuses import batch_refusal
from haversack_kit.tasks import for_each

ENTRIES_AT_ONCE = 64
# Checking an entry is work for this process, in proportion to its size.
BYTES_AT_ONCE = 128 * 1024


@dataclass(slots=True)
class Entry:
    request: Any
    result: Any
    """The message to fill in. It has a field `refusal`."""
    call: Call
    is_answered: bool = False


Rest = Callable[[], Awaitable[None]]
"""Finishes one entry."""
Progress = Rest | Exception | None
"""How far an entry has come. None means that its result is filled in."""
Together = Callable[[Sequence[Entry]], Awaitable[Sequence[Progress]]]


class Batch:
    """`size` is that of the entries' message, in bytes."""

    groups_at_once = 1

    def __init__(self, method: str, entries: Sequence[Entry], size: int) -> None:
        self._method = method
        self._entries = entries
        self._at_once = max(1, min(ENTRIES_AT_ONCE, len(entries) * BYTES_AT_ONCE // max(size, 1)))
        self._answer_bytes = 0
        self._alone: list[tuple[Entry, Rest]] = []

    async def run(self, together: Together) -> None:
        size = max(1, self._at_once // self.groups_at_once)
        groups = [self._entries[start : start + size] for start in range(0, len(self._entries), size)]
        if len(groups) == 1:
            await self._try(together, groups[0])
        else:
            await for_each(
                groups, partial(self._try, together), at_once=min(self.groups_at_once, self._at_once)
            )
        if self._alone:
            await for_each(self._alone, self._finish, at_once=min(len(self._alone), self._at_once))

    async def _try(self, together: Together, entries: Sequence[Entry]) -> None:
        group = [entry for entry in entries if self._may_start(entry)]
        try:
            progress = await together(group)
        except Exception as error:
            progress = [error] * len(group)
        for entry, reached in zip(group, progress, strict=True):
            if callable(reached):
                self._alone.append((entry, reached))
            else:
                self.end(entry, reached)

    def end(self, entry: Entry, error: Exception | None) -> None:
        """Takes the entry's result as its answer, or else the error. Only the first call counts."""
        if not entry.is_answered:
            entry.is_answered = True
            self._answer(entry, error)

    def _answer(self, entry: Entry, error: Exception | None) -> None:
        if error:
            with logs.about_entry(entry.request):
                entry.result.refusal.CopyFrom(batch_refusal(error, self._method))
        self._answer_bytes += entry.result.ByteSize()

    def _may_start(self, entry: Entry) -> bool:
        if self._unsent_bytes() > limits.BATCH_ANSWER_BYTES:
            self.end(entry, errors.Overloaded("too many answers wait to be sent; send this entry again"))
        return not entry.is_answered

    def _unsent_bytes(self) -> int:
        return self._answer_bytes

    async def _finish(self, unfinished: tuple[Entry, Rest]) -> None:
        entry, rest = unfinished
        if self._may_start(entry):
            current_call.set(entry.call)
            try:
                with logs.about_entry(entry.request):
                    await rest()
            except Exception as error:
                self.end(entry, error)
            else:
                self.end(entry, None)


async def answer_each(method: str, request: Any, response: Any, together: Together) -> None:
    """Answers the entries in the request's one field, in `response.results`. An error becomes a refusal."""
    field, call, add = request.DESCRIPTOR.fields[0].name, current_call.get(), response.results.add
    asked = checks.at_most(getattr(request, field), field, limits.TRANSACTIONS_IN_BATCH)
    await Batch(method, [Entry(each, add(), call) for each in asked], request.ByteSize()).run(together)
