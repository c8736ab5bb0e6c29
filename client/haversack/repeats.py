"""Tracks when a request was first sent, so that the service can refuse a repeat that outlives its receipt."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from haversack import errors

UNKNOWN_OUTCOMES_KEPT = 100_000

relayed_since: ContextVar[float | None] = ContextVar("relayed_since", default=None)
"""For a program that passes on another's repeat: when that was first sent, by `time.monotonic`."""


class FirstSends:
    """When each request whose outcome stayed unknown was first sent. The caller may yet repeat it."""

    def __init__(self) -> None:
        self._times: OrderedDict[tuple[str, ...], float] = OrderedDict()

    def earliest(self, requests: Sequence[Any]) -> float | None:
        """By `time.monotonic`. None if all of them are new."""
        times = [self._times.get(_identity(request)) for request in requests] if self._times else []
        return min((each for each in (*times, relayed_since.get()) if each is not None), default=None)

    def note(self, request: Any, first_sent_at: float, outcome: object) -> None:
        """`outcome` is the answer or the error; None if the call was broken off."""
        if outcome is None or isinstance(outcome, errors.Unavailable | errors.Internal):
            if getattr(request, "request_id", ""):
                self._times.setdefault(_identity(request), first_sent_at)
            if len(self._times) > UNKNOWN_OUTCOMES_KEPT:
                self._times.popitem(last=False)
        elif self._times and not isinstance(outcome, errors.NotAllowed):
            self._times.pop(_identity(request), None)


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
