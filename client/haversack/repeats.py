"""Tracks when a request was first sent, so that the service can refuse a repeat that outlives its receipt."""

import copy
import math
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from haversack import errors

UNKNOWN_OUTCOMES_KEPT = 100_000

relayed_since: ContextVar[float | None] = ContextVar("relayed_since", default=None)
"""For a program that passes on another's repeat: when that was first sent, by `time.monotonic`."""


class FirstSends:
    """When each request whose outcome stayed unknown was first sent. The caller may yet repeat it."""

    def __init__(self) -> None:
        self._times: OrderedDict[tuple[str, ...], float] = OrderedDict()

    def of(self, request: Any) -> float | None:
        """When the request was first sent, by `time.monotonic`. None if it is new."""
        own = self._times.get(_identity(request)) if self._times else None
        return min((each for each in (own, relayed_since.get()) if each is not None), default=None)

    def note(self, request: Any, first_sent_at: float, outcome: object) -> None:
        """`outcome` is the answer or the error; None if the call was broken off."""
        if outcome is None or isinstance(outcome, errors.Unavailable | errors.Internal):
            if getattr(request, "request_id", ""):
                self._times.setdefault(_identity(request), first_sent_at)
            if len(self._times) > UNKNOWN_OUTCOMES_KEPT:
                self._times.popitem(last=False)
        elif self._times and not isinstance(outcome, errors.NotAllowed):
            self._times.pop(_identity(request), None)


@dataclass(slots=True)
class BatchEntry:
    """One request of a batch, across the attempts to send it."""

    request: Any
    first_sent_at: float | None
    outcome: Any = None
    """The answer or the error of its last attempt; None while that is under way."""
    answer: Any = None
    """The last result that the service gave for it."""
    is_turned_away: bool = False
    """Whether the service refused the whole call that carried it."""

    @property
    def result(self) -> Any:
        """What its caller is told: the service's last result for it, or else its call's error."""
        if self.answer is not None or self.outcome is None:
            return self.answer
        error = copy.copy(self.outcome)  # The entries of one call share it.
        error.request_id = self.request.request_id
        return error

    @property
    def is_worth_repeating(self) -> bool:
        return not self.is_turned_away and is_worth_repeating(self.outcome)

    def fail(self, error: errors.HaversackError, *, is_repeat: bool) -> None:
        """Takes the error of the whole call as this entry's outcome."""
        self.is_turned_away = not is_worth_repeating(error)
        self.outcome = after_an_unknown_outcome(error) if is_repeat else error


def grouped_by_age(entries: Sequence[BatchEntry]) -> list[list[BatchEntry]]:
    """The entries in order of age: the new ones, and then the repeats of each second.

    A call has one age, its oldest entry's. Beside an old repeat, a young entry would be refused as late.
    """
    now = time.monotonic()

    def age(entry: BatchEntry) -> float:
        return 0 if entry.first_sent_at is None else max(now - entry.first_sent_at, 1e-9)

    return [list(group) for _, group in groupby(sorted(entries, key=age), lambda each: math.ceil(age(each)))]


def age_since(first_sent_at: float | None) -> float:
    return 0 if first_sent_at is None else time.monotonic() - first_sent_at


def is_worth_repeating(answer: object) -> bool:
    return isinstance(answer, errors.Unavailable) and not isinstance(answer, errors.RepeatTooLate)


def after_an_unknown_outcome(error: errors.HaversackError) -> errors.HaversackError:
    """The error of a repeat. Being turned away says nothing about the attempts before it."""
    if isinstance(error, errors.NotAllowed):
        return errors.Unavailable(f"the call had no answer, and its repeat was turned away: {error.message}")
    return error


def _identity(request: Any) -> tuple[str, ...]:
    """A request id, with what it is scoped to."""
    return tuple(getattr(request, name, "") for name in ("owner", "zone", "player", "request_id"))
