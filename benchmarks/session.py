"""What the rows of one run share: the stack, the owners, the sizes, and the baseline."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from benchmarks.kills import Hunter
from benchmarks.load import Sample, flat_out, for_each
from benchmarks.moves import Bag, Mover
from benchmarks.stack import Stack
from haversack import errors, limits, ops
from haversack.v1.operations_pb2 import NewItem
from haversack.v1.state_pb2 import Item, Snapshot

CALLERS = 64
ADDED_AT_ONCE = 500
PLAYERS_IN_ZONE = 10


@dataclass(frozen=True)
class Sizes:
    """The defaults are those of the targets."""

    FULL_SOAK_SECONDS: ClassVar[float] = 600
    FULL_EVENTS: ClassVar[int] = 1_000_000

    owners: int = 1000
    watched_owners: int = 5000
    streams: int = 100
    large: int = limits.ITEMS_IN_OWNER
    """Items in a large owner, and entries in a large table."""
    tables: int = 6000
    """In a large game."""
    rounds: int = 3
    round_seconds: float = 2
    soak_seconds: float = 0
    events: int = 0
    """In the smaller of the two ledgers whose queries are compared. The larger has ten times as many."""
    counts_instructions: bool = True

    @property
    def warm_up_seconds(self) -> float:
        return self.round_seconds / 4


class Session:
    """`earlier` is a session on another commit's services."""

    def __init__(self, stack: Stack, sizes: Sizes, earlier: "Session | None" = None) -> None:
        self.earlier = earlier
        self.stack = stack
        self.sizes = sizes
        self.baselines: list[Sample] = []
        self._bags: list[Bag] = []
        self._started, self._others_at_start = time.monotonic(), self._cpu_seconds_of_others()

    def _cpu_seconds_of_others(self) -> float:
        theirs = self.earlier.stack.cpu_seconds() if self.earlier else {}
        return self.stack.cpu_seconds_of_others() - sum(theirs.values()) + theirs.get("generator", 0)

    def cores_taken_by_others(self) -> float:
        """On average, since the start. Much above 0, the run's figures are not worth keeping."""
        taken = self._cpu_seconds_of_others() - self._others_at_start
        return max(0, taken / (time.monotonic() - self._started))

    async def create(self, template: str, count: int) -> list[Snapshot]:
        names = [f"{template}-{secrets.token_hex(6)}" for _ in range(count)]
        return await for_each(names, lambda name: self.stack.inventory.create(name, template))

    async def stock(self, owner: str, items: Sequence[NewItem]) -> list[Item]:
        """Adds items, in as many transactions as their limits ask for."""
        added: list[Item] = []
        start, at_once = 0, ADDED_AT_ONCE
        while some := items[start : start + at_once]:
            try:
                added += (await self.stack.inventory.apply(owner, ops.add_items(some))).delta.added
                start += at_once
            except errors.LimitExceeded as refusal:
                at_once //= 2
                if not at_once or owner in refusal.message:  # The owner itself is full.
                    raise
        return added

    async def bags(self, count: int) -> list[Bag]:
        """Owners of 40 items, which only moves may change."""
        self._bags += map(Bag, await self.create("player", count - len(self._bags)))
        return self._bags[:count]

    async def mover(self) -> Mover:
        return Mover(self.stack, await self.bags(self.sizes.owners))

    async def fresh_mover(self, owners: int) -> Mover:
        return Mover(self.stack, map(Bag, await self.create("player", owners)))

    async def zones_for(self, players: int) -> list[str]:
        """Creates enough zones for so many players, and returns their ids."""
        return [each.owner for each in await self.create("zone", max(1, players // PLAYERS_IN_ZONE))]

    async def hunter(self, players: int) -> Hunter:
        owners = await self.create("player", players)
        zones = await self.zones_for(players)
        return Hunter(partial(self.stack.method, "loot"), [each.owner for each in owners], zones)

    async def baseline(self) -> Sample:
        """Measures F once more."""
        step = (await self.mover()).call_the_empty_handler
        if not self.baselines:
            await flat_out(self.stack, step, callers=CALLERS, seconds=self.sizes.warm_up_seconds)
        sample = await flat_out(self.stack, step, callers=CALLERS, seconds=self.sizes.round_seconds)
        self.baselines.append(sample)
        return sample
