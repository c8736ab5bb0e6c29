"""Rolls loot: a pure function of the tables, the plan, the pity counters and the seed.

Logged rolls are replayed with this code, so the order in which it uses random numbers is part of
the stored format. tests/loot/test_roller.py pins it.
"""

import hashlib
import math
import random
import secrets
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import NamedTuple, Self, cast

from haversack import limits
from haversack.values import Value
from haversack_kit.content.new_items import Content
from haversack_loot.tables import pity
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Attribute, Entry, Reward
from haversack_loot.tables.weighted import Deck

MATERIAL_LEVEL = 1
# A unique table picks again when it lands on a spent entry. After this many in a row, it drops them.
REPEATS_BEFORE_THINNING = 8


class Rolled(NamedTuple):
    item: str
    amount: int
    level: int
    attributes: dict[str, Value]
    contents: Sequence[Content] = ()


@dataclass
class Draw:
    items: list[Rolled] = field(default_factory=list)
    materials: list[Rolled] = field(default_factory=list)
    total_rolls: int = 0


def new_seed() -> int:
    return secrets.randbits(64)


def derived_seed(seed: int, purpose: str) -> int:
    """A seed for another use, which tells nothing about the first."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{purpose}".encode(), digest_size=8).digest())


class Roller:
    """Makes one draw after another. `misses` holds the pity counters as they stand."""

    def __init__(
        self, ruleset: Ruleset, plan: Plan, uniform: Callable[[], float], misses: Mapping[str, int]
    ) -> None:
        self.misses = {counter: misses.get(counter, 0) for counter in ruleset.counters(plan)}
        self._ruleset = ruleset
        self._plan = plan
        self._context = plan.context
        self._uniform = uniform
        self._decks: dict[str, tuple[Deck, Deck]] = {}

    @classmethod
    def seeded(cls, ruleset: Ruleset, plan: Plan, seed: int, misses: Mapping[str, int] | None = None) -> Self:
        # Of Python's generator, only random() is promised to stay the same across versions.
        return cls(ruleset, plan, random.Random(seed).random, misses or {})

    def draw(self) -> Draw:
        plan, context = self._plan, self._context
        draw = Draw([self._make(reward.item, reward, context.level) for reward in plan.guaranteed_items])
        if plan.table is not None:
            draw.total_rolls = self._roll_table(draw, plan.table, context.quantity, context.guaranteed)
        return draw

    def _roll_table(self, draw: Draw, name: str, quantity: float, guaranteed: bool) -> int:
        """Adds to `draw`, and returns the number of rolls."""
        table = self._ruleset.tables[name]
        entries, materials = self._decks_of(name)
        scaled = self._between(*table.rolls) * quantity
        rolls = math.floor(scaled) + self._passes(scaled % 1)
        picks = rolls if guaranteed else sum(self._passes(table.chance) for _ in range(rolls))
        for entry in islice(self._unique_picks(entries) if table.unique else self._picks(entries), picks):
            if entry.nothing or not self._passes(entry.chance):
                continue
            if entry.item is not None:
                draw.items.append(self._make(entry.item, entry, self._context.level))
            elif entry.table is not None:
                self._roll_table(draw, entry.table, quantity=1, guaranteed=False)
        if materials.entries:
            for entry in islice(self._picks(materials), self._between(*table.material_rolls)):
                if entry.item is not None and self._passes(entry.chance):
                    draw.materials.append(self._make(entry.item, entry, MATERIAL_LEVEL))
        return rolls + sum(self._roll_table(draw, other, quantity, guaranteed) for other in table.also)

    def _decks_of(self, name: str) -> tuple[Deck, Deck]:
        if name not in self._decks:
            ruleset, context = self._ruleset, self._context
            self._decks[name] = ruleset.entries(name, context), ruleset.materials(name, context)
        return self._decks[name]

    def _picks(self, deck: Deck) -> Iterator[Entry]:
        while deck.entries:
            pitied = self._try_pity(deck) if deck.pitied else None
            yield pitied or deck.ordinary[deck.index_at(self._uniform(), self._context.luck)]

    def _try_pity(self, deck: Deck) -> Entry | None:
        counters = [rule.counter for _, rule in deck.pitied]
        thresholds = pity.thresholds(deck, self._context, (self.misses[counter] for counter in counters))
        hit = bisect_right(thresholds, self._uniform())
        for index, counter in enumerate(counters):
            self.misses[counter] = 0 if index == hit else self.misses[counter] + 1
        return deck.pitied[hit][0] if hit < len(counters) else None

    def _unique_picks(self, deck: Deck) -> Iterator[Entry]:
        while deck.entries:
            spent: set[int] = set()
            repeats = 0
            while repeats < REPEATS_BEFORE_THINNING:
                index = deck.index_at(self._uniform(), self._context.luck)
                if index in spent:
                    repeats += 1
                else:
                    spent.add(index)
                    repeats = 0
                    yield deck.ordinary[index]
            deck = Deck([entry for index, entry in enumerate(deck.ordinary) if index not in spent])

    def _make(self, item: str, reward: Reward, source_level: int) -> Rolled:
        amount = self._between(*reward.count)
        level = reward.level or source_level + self._between(*reward.level_offset)
        attributes = {name: self._value(reward.attributes[name]) for name in sorted(reward.attributes)}
        return Rolled(item, amount, min(max(1, level), limits.LEVEL), attributes, reward.contents or ())

    def _value(self, rule: Attribute) -> Value:
        if rule.range:
            low, high = rule.range
            if isinstance(low, int) and isinstance(high, int):
                return self._between(low, high)
            return min(float(high), float(low + self._uniform() * (high - low)))
        if choices := [choice for choice in rule.one_of if choice.weight]:
            sums = list(accumulate(choice.weight for choice in choices))
            return cast(
                Value, choices[bisect_right(sums, self._uniform() * sums[-1], hi=len(sums) - 1)].value
            )
        return cast(Value, rule.value)

    def _passes(self, chance: float) -> bool:
        return chance >= 1 or (chance > 0 and self._uniform() < chance)

    def _between(self, low: int, high: int) -> int:
        return low if low == high else min(high, low + int(self._uniform() * (high - low + 1)))
