"""The most that a roll could do, so that one which might pass a limit is refused before it starts.

Every entry with a weight counts, whatever its filters: what passes `haversack check` at one level
passes at all of them.
"""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from haversack import limits
from haversack.errors import LimitExceeded
from haversack.v1.operations_pb2 import NewItem
from haversack_kit.content import attributes
from haversack_kit.content.new_items import walk
from haversack_loot.tables.references import all_entries, all_materials, reachable
from haversack_loot.tables.schema import Entry, GuaranteedItem, Reward, Table

# A stack's records apart from its definition, in a container whose id is as long as can be.
_BARE_STACK_BYTES = 256 + 4 * limits.ID_CHARACTERS
_BARE_CONTAINER_BYTES = 2 * limits.ID_CHARACTERS


def stack_bytes(name: str, definition: Mapping[str, Any]) -> int:
    """The most that an owner stores for one stack of this item. JSON is longer than the stored form."""
    parts = [name, name, *(definition[part] for part in ("name", "tags", "shape", "blocks"))]
    containers = definition.get("containers", {})
    parts += [definition["container"], containers] * 2  # In the rules, and as the item's own containers.
    return _BARE_STACK_BYTES + len(containers) * _BARE_CONTAINER_BYTES + len(json.dumps(parts))


@dataclass(frozen=True, slots=True)
class Load:
    picks: int = 0
    stacks: int = 0
    attribute_bytes: int = 0

    def __add__(self, other: "Load") -> "Load":
        return Load(
            self.picks + other.picks, self.stacks + other.stacks, self.attribute_bytes + other.attribute_bytes
        )

    def __mul__(self, times: int) -> "Load":
        return Load(self.picks * times, self.stacks * times, self.attribute_bytes * times)

    def excess(self) -> str | None:
        """Describes the limit that this load exceeds, or returns None."""
        if self.picks > limits.PICKS_IN_ROLL:
            return f"could take {self.picks:,} picks; the limit is {limits.PICKS_IN_ROLL:,}"
        if self.stacks > limits.STACKS_IN_ROLL:
            return f"could make {self.stacks:,} stacks; the limit is {limits.STACKS_IN_ROLL:,}"
        if self.attribute_bytes > limits.CARGO_BYTES:
            return f"could make {self.attribute_bytes:,} attribute bytes; the limit is {limits.CARGO_BYTES:,}"
        return None

    def refuse_excess(self) -> None:
        if excess := self.excess():
            raise LimitExceeded(f"this roll {excess}")


def stack_load(item: NewItem) -> Load:
    """Returns the load of one stack of a new item, without its contents."""
    encoded = attributes.encode(item.attributes, "attributes")
    return Load(0, 1, attributes.size_in_bytes(encoded) + len(encoded) * limits.ATTRIBUTE_OVERHEAD)


def contents_load(contents: Iterable[NewItem], max_stacks: Mapping[str, int]) -> Load:
    """Returns the load of one item's contents. A limit of its container may cut each of them in two."""
    load = Load()
    for each in contents:
        count = each.count or 1
        stacks = min(-(-count // max_stacks.get(each.definition, count)) + 1, count)
        load += stack_load(each) * stacks + contents_load(each.contents, max_stacks) * count
    return load


class Splits(NamedTuple):
    """How a container's weight limit could add to a roll's stacks, by taking part of one.

    It then has less room than one of that item weighs, so it splits at most one stack of each weight.
    """

    weights: frozenset[float] = frozenset()
    attribute_bytes: int = 0
    """The most on one such stack."""

    def including(self, weight: float | None, attribute_bytes: int) -> "Splits":
        if not weight:
            return self
        # No roll has more stacks to split, and the bound keeps a huge table cheap.
        is_counted = weight in self.weights or len(self.weights) >= limits.STACKS_IN_ROLL
        weights = self.weights if is_counted else self.weights | {weight}
        return Splits(weights, max(self.attribute_bytes, attribute_bytes))


class _Heaviest:
    """The heaviest outcome of some number of picks from a list of entries."""

    def __init__(self, loads: Sequence[Load], *, unique: bool) -> None:
        self._unique = unique
        columns = zip(*((load.picks, load.stacks, load.attribute_bytes) for load in loads), strict=True)
        kept = limits.PICKS_IN_ROLL if unique else 1
        sums = (accumulate(sorted(column, reverse=True)[:kept]) for column in columns)
        self._best = [Load(), *(Load(*row) for row in zip(*sums, strict=True))]

    def after(self, picks: int) -> Load:
        outcomes = self._best[min(picks, len(self._best) - 1)] if self._unique else self._best[-1] * picks
        return Load(picks=picks) + outcomes


class WorstCases:
    """Computes the largest load that a roll could have.

    The tables' references must be sound. The other arguments are by item id.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        max_stacks: Mapping[str, int],
        weights: Mapping[str, float] | None = None,
        bulky: Mapping[str, int] | None = None,
        limited: Collection[str] = (),
    ) -> None:
        self._limited = limited
        self._bulky = bulky or {}
        self._table_stack_bytes = cache(self._find_stack_bytes)
        self._weights = weights or {}
        self._table_splits = cache(self._find_splits)
        self._tables = tables
        self._max_stacks = max_stacks
        self._heaviest = cache(self._find_heaviest)
        self._unscaled: dict[str, Load] = {}

    def of_roll(self, table: str | None, quantity: float, items: Iterable[GuaranteedItem] = ()) -> Load:
        rolled = Load() if table is None else self.of_table(table, quantity)
        return sum((self._of_item(reward.item, reward) for reward in items), rolled)

    def splits(self, table: str | None, items: Iterable[GuaranteedItem] = ()) -> Splits:
        splits = Splits() if table is None else self._table_splits(table)
        for reward in items:
            splits = self._with_splits_of(reward.item, reward, splits)
        return splits

    def stack_bytes(self, table: str | None, items: Iterable[GuaranteedItem] = ()) -> int:
        """Returns the size of the roll's bulkiest possible stack, or 0 if all are of the usual size."""
        rolled = 0 if table is None else self._table_stack_bytes(table)
        return max([rolled, *(self._bulk_of(reward.item, reward) for reward in items)])

    def of_table(self, name: str, quantity: float = 1) -> Load:
        return self._of_table(name, quantity, self._unscaled if quantity == 1 else {})

    def _of_table(self, name: str, quantity: float, known: dict[str, Load]) -> Load:
        if name not in known:
            table = self._tables[name]
            entries, materials = self._heaviest(name)
            # A table with no rolls still counts one, or `also` could visit any number of them.
            load = entries.after(math.ceil(table.rolls[1] * quantity))
            load += materials.after(table.material_rolls[1]) if materials else Load()
            load += Load(picks=0 if load.picks else 1)
            known[name] = sum((self._of_table(other, quantity, known) for other in table.also), load)
        return known[name]

    def _find_heaviest(self, name: str) -> tuple[_Heaviest, _Heaviest | None]:
        entries = self._loads(all_entries(self._tables, name))
        materials = self._loads(all_materials(self._tables, name))
        return (
            _Heaviest(entries, unique=self._tables[name].unique),
            _Heaviest(materials, unique=False) if materials else None,
        )

    def _find_splits(self, table: str) -> Splits:
        splits = Splits()
        for item, entry in self._items_within(table) if self._weights else ():
            splits = self._with_splits_of(item, entry, splits)
        return splits

    def _find_stack_bytes(self, table: str) -> int:
        items = self._items_within(table) if self._bulky else ()
        return max((self._bulk_of(item, entry) for item, entry in items), default=0)

    def _bulk_of(self, item: str, reward: Reward) -> int:
        names = item, *(each.item for _, each in walk((), reward.contents))
        return max(self._bulky.get(name, 0) for name in names)

    def _items_within(self, table: str) -> Iterator[tuple[str, Entry]]:
        for name in reachable(self._tables, table):
            for entry in (*all_entries(self._tables, name), *all_materials(self._tables, name)):
                if entry.item is not None and entry.weight:
                    yield entry.item, entry

    def _with_splits_of(self, item: str, reward: Reward, splits: Splits) -> Splits:
        return (
            splits.including(self._weights.get(item), _attribute_bytes(reward))
            if reward.count[1] > 1
            else splits
        )

    def _loads(self, entries: Iterable[Entry]) -> list[Load]:
        return [self._of_entry(entry) for entry in entries if entry.weight]

    def _of_entry(self, entry: Entry) -> Load:
        if entry.item is not None:
            return self._of_item(entry.item, entry)
        return Load() if entry.table is None else self.of_table(entry.table)

    def _of_item(self, item: str, reward: Reward) -> Load:
        most = reward.count[1]
        stacks = -(-most // self._max_stacks.get(item, most))
        if item in self._limited:  # An owner's limit may cut one stack in two.
            stacks = min(stacks + 1, most)
        load = Load(0, stacks, stacks * _attribute_bytes(reward))
        if reward.contents:
            load += contents_load([each.as_message() for each in reward.contents], self._max_stacks) * most
        return load


def _attribute_bytes(reward: Reward) -> int:
    return reward.attribute_bytes + len(reward.attributes) * limits.ATTRIBUTE_OVERHEAD
