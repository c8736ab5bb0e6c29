"""What time does. A time is Unix milliseconds, 0 for never, or a `FromNow`."""

import math
import time as clock
from typing import NamedTuple


class FromNow(NamedTuple):
    """A time that the running transaction sets. Only the service knows when that runs."""

    ms: int


def after(seconds):
    return FromNow(math.ceil(seconds * 1000)) if seconds else 0


def roughly(time):
    """Returns a time in Unix milliseconds, for comparisons in which a few seconds do not matter."""
    return clock.time() * 1000 + time.ms if isinstance(time, FromNow) else time


def has_come(time, now_ms):
    return 0 < time <= now_ms


class Terms(NamedTuple):
    reserved_for: frozenset = frozenset()
    reserved_until: int | FromNow = 0
    despawns: int | FromNow = 0

    @classmethod
    def of(cls, drop):
        until = after(drop.reserved_seconds) if drop.reserved_for else 0
        return cls(frozenset(drop.reserved_for), until, after(drop.lifetime_seconds))

    def or_despawning(self, time):
        return self._replace(despawns=self.despawns or time)

    def reservation(self, now_ms):
        """For whom and until when, or None for a drop that is free for all."""
        has_lapsed = not isinstance(self.reserved_until, FromNow) and has_come(self.reserved_until, now_ms)
        return (self.reserved_for, self.reserved_until) if self.reserved_for and not has_lapsed else None

    def exclude(self, owner_id, now_ms):
        return bool(self.reservation(now_ms)) and owner_id not in self.reserved_for


NO_TERMS = Terms()


def due(owner):
    """The items whose time has come, each with that time."""
    return {
        item: min(times)
        for item in owner.items()
        if (times := [each for each in (item.expires, item.terms.despawns) if has_come(each, owner.now_ms)])
    }


def expire(owner):
    """Removes what is due. Returns all that ended, and what bags left in overflow."""
    ended = set(due(owner))
    for item in list(ended):
        outermost = next((each.bag for each in reversed(item.home.outwards()) if each.bag), item)
        if outermost.home.kind == "ground" or outermost.is_stranded:
            ended.update(item.contents())
    spilled = [item for item in owner.items() if item.home.bag in ended and item not in ended]
    for item in (*ended, *spilled):
        item.lift()
    overflow = owner.containers["overflow"]
    for item in spilled:
        item.home, item.spot, item.lifted = overflow, None, False
        overflow.held.append(item)
    owner.empty_idle_hands()
    return ended, spilled
