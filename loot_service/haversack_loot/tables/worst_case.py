"""The most that a roll could do, so that one which might pass a limit is refused before it starts.

It holds at every level and with any tags: what passes `haversack check` passes in every context.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

from haversack import limits
from haversack_kit.content.new_items import walk
from haversack_loot.tables.counters import counted_entries
from haversack_loot.tables.load import Load, Splits, contents_load
from haversack_loot.tables.modifiers import name_of
from haversack_loot.tables.references import (
    all_entries,
    all_materials,
    may_run_out,
    nested_in,
    prizes_within,
    reachable,
)
from haversack_loot.tables.schema import Entry, GuaranteedItem, Prize, Reward, Table

# A pick that has to look at every entry counts once for each so many.
ENTRIES_IN_A_PICK = 4


class _Heaviest:
    """The heaviest outcome of some number of picks, each of which has one of these loads."""

    def __init__(self, loads: Sequence[Load], *, unique: bool = False, entries_read: int = 0) -> None:
        self._unique = unique
        self._work = 1 + entries_read // ENTRIES_IN_A_PICK
        columns = zip(*(load.columns for load in loads), strict=True)
        kept = limits.PICKS_IN_CALL if unique else 1
        sums = (accumulate(sorted(column, reverse=True)[:kept]) for column in columns)
        self._best = [Load(), *(Load(*row) for row in zip(*sums, strict=True))]

    def after(self, picks: int) -> Load:
        outcomes = self._best[min(picks, len(self._best) - 1)] if self._unique else self._best[-1] * picks
        return Load(picks=picks * self._work) + outcomes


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
        self._largest_drop = cache(self._find_largest_drop)
        self._written = cache(self._find_written)
        self.incremented = cache(self._find_incremented)
        self._unscaled: dict[tuple[str, bool], Load] = {}

    def of_roll(
        self, table: str | None, quantity: float = 1, items: Iterable[GuaranteedItem] = (), draws: int = 1
    ) -> Load:
        guaranteed = sum((self._of_item(reward.item, reward) for reward in items), Load()) * draws
        if table is None:
            return guaranteed
        known = self._unscaled if quantity == 1 else {}
        load = self._of_table(table, quantity, known) * draws + guaranteed
        if not load.excess():
            return load
        # An entry with a limit, or a box's prize, comes only so often in all the draws together.
        past_limits = self._of_table(table, quantity, known, is_spent=True) * draws + guaranteed
        return load.at_most(sum(self._within_limits(table), past_limits))

    def splits(self, table: str | None, items: Iterable[GuaranteedItem] = ()) -> Splits:
        splits = Splits() if table is None else self._table_splits(table)
        for reward in items:
            splits = self._with_splits_of(reward.item, reward, splits)
        return splits

    def stack_bytes(self, table: str | None, items: Iterable[GuaranteedItem] = ()) -> int:
        """Returns the size of the roll's bulkiest possible stack, or 0 if all are of the usual size."""
        rolled = 0 if table is None else self._table_stack_bytes(table)
        return max([rolled, *(self._bulk_of(reward.item, reward) for reward in items)])

    def attribute_excess(self, table: str, sizes: Mapping[str, int], quantity: float = 1) -> str | None:
        """Says which limit the modifiers could take an item past. `sizes` are its attributes' bytes."""
        load, written = self.of_roll(table, quantity), self._written(table)
        count = len(sizes) + min(len(written.keys() - sizes.keys()), load.attributes)
        growths = sorted((max(size - sizes.get(name, 0), 0) for name, size in written.items()), reverse=True)
        size = sum(sizes.values()) + min(sum(growths[: load.attributes]), load.attribute_bytes)
        if count > limits.ATTRIBUTES:
            return f"could give it {count:,} attributes; the limit is {limits.ATTRIBUTES}"
        if size > limits.ATTRIBUTE_BYTES:
            return f"could give it {size:,} attribute bytes; the limit is {limits.ATTRIBUTE_BYTES:,}"
        return None

    def _of_table(
        self, name: str, quantity: float, known: dict[tuple[str, bool], Load], is_spent: bool = False
    ) -> Load:
        """With `is_spent`, for a player who has reached every limit."""
        if (name, is_spent) not in known:
            table = self._tables[name]
            entries, materials = self._heaviest(name, is_spent)
            # A table with no rolls still counts one, or `also` could visit any number of them.
            load = entries.after(math.ceil(table.rolls[1] * quantity))
            load += materials.after(table.material_rolls[1]) if materials else Load()
            load += Load(picks=0 if load.picks else 1)
            load = sum((self._of_table(other, quantity, known, is_spent) for other in table.also), load)
            if table.max_drops:
                load = load.at_most(replace(self._largest_drop(name) * table.max_drops, picks=load.picks))
            known[name, is_spent] = load
        return known[name, is_spent]

    def _find_heaviest(self, name: str, is_spent: bool) -> tuple[_Heaviest, _Heaviest | None]:
        table = self._tables[name]
        entries = [entry for entry in counted_entries(self._tables, name) if entry.weight]
        loads = [
            Load.largest(self._of_prize(prize, is_spent) for prize in entry.prizes[is_spent:])
            if entry.limit
            else self._of_prize(entry, is_spent)
            for entry in entries
        ]
        read = self._entries_read(entries, table.pick != "weighted")
        materials = [self._of_prize(each) for each in all_materials(self._tables, name) if each.weight]
        outcomes = [_at_the_busiest_level(entries, loads)] if table.pick == "each" else loads
        return _Heaviest(outcomes, unique=table.unique, entries_read=read), _Heaviest(
            materials
        ) if materials else None

    def _entries_read(self, entries: Sequence[Entry], reads_all: bool) -> int:
        """Returns how many entries one pick looks at, those of the boxes that it names included."""
        finite = [entry for entry in entries if may_run_out(self._tables, entry)]
        boxes = (
            all_entries(self._tables, each.table)
            for each in finite
            if each.table and self._tables[each.table].box
        )
        if reads_all or finite:
            return len(entries) + sum(map(len, boxes))
        return sum(entry.pity is not None for entry in entries)

    def _within_limits(self, table: str) -> Iterator[Load]:
        for name in reachable(self._tables, table):
            for entry in counted_entries(self._tables, name):
                if entry.limit:
                    yield self._of_prize(entry) * entry.limit.count

    def _find_largest_drop(self, name: str) -> Load:
        entries = [*all_entries(self._tables, name), *all_materials(self._tables, name)]
        own = [self._of_prize(prize) for entry in entries for prize in entry.prizes if prize.table is None]
        return Load.largest([*own, *map(self._largest_drop, (*nested_in(entries), *self._tables[name].also))])

    def _find_written(self, table: str) -> dict[str, int]:
        written = (each for prize in prizes_within(self._tables, table) for each in prize.written.items())
        return dict(sorted(written))  # The largest size of each comes last.

    def _find_incremented(self, table: str) -> set[str]:
        """Returns the attributes that the table's modifiers may add to."""
        return {name for prize in prizes_within(self._tables, table) for name in prize.incremented}

    def _find_splits(self, table: str) -> Splits:
        splits = Splits()
        for item, prize in self._items_within(table) if self._weights else ():
            splits = self._with_splits_of(item, prize, splits)
        return splits

    def _find_stack_bytes(self, table: str) -> int:
        items = self._items_within(table) if self._bulky else ()
        return max((self._bulk_of(item, prize) for item, prize in items), default=0)

    def _bulk_of(self, item: str, reward: Reward) -> int:
        names = item, *(each.item for _, each in walk((), reward.contents))
        return max(self._bulky.get(name, 0) for name in names)

    def _items_within(self, table: str) -> Iterator[tuple[str, Prize]]:
        return ((prize.item, prize) for prize in prizes_within(self._tables, table) if prize.item is not None)

    def _with_splits_of(self, item: str, reward: Reward, splits: Splits) -> Splits:
        if reward.count[1] < 2:
            return splits
        return splits.including(self._weights.get(item), self._of_stack(reward).attribute_bytes)

    def _of_prize(self, prize: Prize, is_spent: bool = False) -> Load:
        if prize.item is not None:
            return self._of_item(prize.item, prize)
        if prize.table is not None:
            return self._of_table(prize.table, 1, self._unscaled, is_spent)
        # Its name and what it unsets count too, since the log holds them.
        sizes = [*prize.written.values(), *(len(name.encode()) for name in (name_of(prize), *prize.unset))]
        size = sum(sizes) + len(sizes) * limits.ATTRIBUTE_OVERHEAD
        return Load() if prize.nothing else Load(0, 0, size, len(prize.written))

    def _of_item(self, item: str, reward: Reward) -> Load:
        most = reward.count[1]
        stacks = -(-most // self._max_stacks.get(item, most or 1))
        if item in self._limited:  # An owner's limit may cut one stack in two.
            stacks = min(stacks + 1, most)
        stack = self._of_stack(reward)
        load = Load(stack.picks, stacks, stacks * stack.attribute_bytes)
        if reward.contents:
            load += contents_load([each.as_message() for each in reward.contents], self._max_stacks) * most
        return load

    def _of_stack(self, reward: Reward) -> Load:
        own = Load(0, 0, reward.attribute_bytes + len(reward.attributes) * limits.ATTRIBUTE_OVERHEAD)
        return own + self._of_table(reward.modifiers, 1, self._unscaled) if reward.modifiers else own


def _at_the_busiest_level(entries: Sequence[Entry], loads: Sequence[Load]) -> Load:
    """Returns the most that the entries which are eligible at any one level make together."""
    changes: defaultdict[int, Load] = defaultdict(Load)
    for entry, load in zip(entries, loads, strict=True):
        changes[entry.min_level] += load
        if entry.max_level:
            changes[entry.max_level + 1] += load * -1
    return Load.largest(accumulate(changes[level] for level in sorted(changes)))
