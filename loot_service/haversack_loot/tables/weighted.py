"""Weighted picks in logarithmic time, from entries that are filtered once for many contexts."""

from array import array
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate

from haversack_loot.tables.context import Context
from haversack_loot.tables.schema import Entry


class Deck:
    """The entries of a table that are eligible in one context, with running sums for picking by weight.

    Picking removes nothing. A weight is linear in luck, so two running sums serve every amount of it.
    """

    def __init__(self, entries: Sequence[Entry], left_in_box: Sequence[int] = ()) -> None:
        self.entries = entries
        self._left_in_box = left_in_box
        self.pitied = [(entry, entry.pity) for entry in entries if entry.pity]
        self.ordinary = [entry for entry in entries if not entry.pity]
        self._weights = array("d", accumulate(left_in_box or (entry.weight for entry in self.ordinary)))
        self._per_luck = array("d", accumulate(entry.weight * entry.luck_factor for entry in self.ordinary))

    def weights(self, context: Context) -> Sequence[float]:
        """Returns the weight of each of `entries`."""
        return self._left_in_box or [context.weight_of(entry) for entry in self.entries]

    def ordinary_weight(self, luck: float) -> float:
        return max(0, self._weights[-1] + luck * self._per_luck[-1]) if self.ordinary else 0

    def index_at(self, fraction: float, luck: float) -> int:
        """The ordinary entry that lies this fraction of the way through their weights."""
        weights, per_luck = self._weights, self._per_luck
        target, last = fraction * self.ordinary_weight(luck), len(weights) - 1
        if not luck:
            return bisect_right(weights, target, hi=last)
        return bisect_right(range(last), target, key=lambda index: weights[index] + luck * per_luck[index])


class EntryList:
    """A table's entries or its materials, inherited ones included."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._levels = sorted({level for e in entries for level in (e.min_level, e.max_level + 1)})
        self._tags = {tag.lower() for e in entries for tag in (*e.required_tags, *e.forbidden_tags)}
        self.times = sorted({time for e in entries for time in (e.since, e.until) if time})
        self._rising_factors = sorted({entry.luck_factor for entry in entries})
        self._falling_factors = self._rising_factors[::-1]

    def situation(self, context: Context) -> Hashable:
        """Returns a cache key that is equal for contexts that admit the same entries."""
        unlucky = context.luck < 0
        factors = self._falling_factors if unlucky else self._rising_factors
        return (
            bisect_right(self._levels, context.level),
            context.satisfied_tags & self._tags,
            bisect_right(self.times, context.time_ms) if context.time_ms or not self.times else -1,
            unlucky,
            bisect_right(factors, 0.0, key=context.luck_scale),  # How many factors luck has ruled out.
        )


class DeckCache:
    """Keeps each `Deck` for reuse. The entries held are bounded, since callers choose the contexts."""

    CAPACITY = 1_000_000
    COST_OF_A_DECK = 20

    def __init__(self) -> None:
        self._decks: dict[Hashable, Deck] = {}
        self._held = 0

    def deck(self, entries: EntryList, context: Context) -> Deck:
        key = (entries, entries.situation(context))
        if (deck := self._decks.get(key)) is None:
            if self._held > self.CAPACITY:
                self._decks, self._held = {}, 0
            deck = self._decks[key] = Deck([entry for entry in entries.entries if context.admits(entry)])
            self._held += len(deck.entries) + self.COST_OF_A_DECK
        return deck
