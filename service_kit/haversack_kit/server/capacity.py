"""A bound on what a process holds for its callers, of which no one caller may take all."""

import asyncio
import math
from collections import Counter

from haversack import errors

# What one connection may hold of a process's load, and of its large requests and answers.
SHARE_OF_LOAD, SHARE_OF_LARGE_BYTES = 3 / 4, 1 / 4


class Capacity:
    """Admits work while there is room. The last one in may overshoot, so no legal request is too large.

    `share` is the part of the limit that one caller may hold.
    """

    def __init__(self, limit: int, what: str, *, share: float = 1) -> None:
        self.used = 0
        self._limit = limit
        self._limit_for_one = limit * share
        self._what = what
        self._held: Counter[str] = Counter()
        self._freed: asyncio.Event | None = None

    def has_room(self, caller: str) -> bool:
        return self.used < self._limit and self._held.get(caller, 0) < self._limit_for_one

    def room_for(self, caller: str) -> int:
        """Returns how many more units of one would be admitted."""
        return math.ceil(min(self._limit - self.used, self._limit_for_one - self._held.get(caller, 0)))

    def is_far_past_its_share(self, caller: str) -> bool:
        """Whether the caller holds twice its share, which only work that does not wait for room leads to."""
        return self._held.get(caller, 0) >= 2 * self._limit_for_one

    def require_room(self, caller: str) -> None:
        if not self.has_room(caller):
            whose = "" if self.used >= self._limit else " from this connection"
            raise errors.Overloaded(f"this replica has too many {self._what}{whose}")

    async def wait_for_room(self, caller: str) -> None:
        while not self.has_room(caller):
            self._freed = self._freed or asyncio.Event()
            await self._freed.wait()

    def take(self, caller: str, amount: int) -> None:
        self.used += amount
        self._held[caller] = self._held.get(caller, 0) + amount

    def give_back(self, caller: str, amount: int) -> None:
        self.used -= amount
        if left := self._held.pop(caller, 0) - amount:
            self._held[caller] = left
        if self._freed:
            self._freed.set()
            self._freed = None
