"""Rolls loot: a pure function of the tables, the plan, the player's counters and the seed.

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

from haversack.values import SLOTS_ATTRIBUTE, Value
from haversack_kit.content.new_items import Content
from haversack_loot.tables import modifiers, pity
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.fields import Attribute
from haversack_loot.tables.modifiers import Modifier, Step
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Entry, Prize, Reward, Table
from haversack_loot.tables.weighted import Deck

Uniform = Callable[[], float]

MATERIAL_LEVEL = 1
# A unique table picks again when it lands on a spent entry. After this many in a row, it drops them.
REPEATS_BEFORE_THINNING = 8


class Rolled(NamedTuple):
    item: str
    amount: int
    level: int
    attributes: dict[str, Value]
    contents: Sequence[Content] = ()
    modifiers: Sequence[str] = ()
    """The names of those that its attributes have had."""


@dataclass
class Draw:
    items: list[Rolled] = field(default_factory=list)
    materials: list[Rolled] = field(default_factory=list)
    total_rolls: int = 0
    modifiers: list[Modifier] = field(default_factory=list)
    """Those that are for no item of the draw."""


def new_seed() -> int:
    return secrets.randbits(64)


def derived_seed(seed: int, purpose: str) -> int:
    """A seed for another use, which tells nothing about the first."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{purpose}".encode(), digest_size=8).digest())


def _numbers_for_modifiers(seed: int) -> Iterator[float]:
    """A stream of their own, so that adding modifiers to a table changes nothing else that a seed gives."""
    uniform = random.Random(derived_seed(seed, "modifiers")).random
    while True:
        yield uniform()


class Roller:
    """Makes one draw after another, and moves `counters` as it goes."""

    def __init__(
        self, ruleset: Ruleset, plan: Plan, counters: Counters, uniform: Uniform, for_modifiers: Uniform
    ) -> None:
        self.counters = counters
        self.looks = 0
        """The entries that it has gone through one by one, which is work that takes no random number."""
        self._ruleset = ruleset
        self._plan = plan
        self._context = plan.context
        self._uniform = uniform
        self._for_modifiers = for_modifiers
        self._decks: dict[str, tuple[Deck, Deck]] = {}
        self._room = math.inf
        """How many more drops the `max_drops` of the tables under way allow."""
        self._drops = 0

    @classmethod
    def seeded(cls, ruleset: Ruleset, plan: Plan, seed: int, stored: Mapping[str, int] | None = None) -> Self:
        counters = Counters(stored or {}, ruleset.needs(plan).pity)
        # Of Python's generator, only random() is promised to stay the same across versions.
        return cls(ruleset, plan, counters, random.Random(seed).random, _numbers_for_modifiers(seed).__next__)

    def draw(self) -> Draw:
        plan, context, draw = self._plan, self._context, Draw()
        for reward in plan.guaranteed_items:
            self._drop(draw.items, reward.item, reward, context.level)
        if plan.table is not None:
            draw.total_rolls = self._roll_table(draw, plan.table, context.quantity, context.guaranteed)
        return draw

    def _roll_table(self, draw: Draw, name: str, quantity: float, guaranteed: bool) -> int:
        """Adds to `draw`, and returns the number of rolls."""
        table, room, drops = self._ruleset.tables[name], self._room, self._drops
        if not (room and table.is_open(self._context.time_ms)):
            return 0
        if table.max_drops:
            self._room = min(room, table.max_drops)
        scaled = self._between(*table.rolls) * quantity
        rolls = math.floor(scaled) + self._passes(scaled % 1)
        picks = rolls if guaranteed else sum(self._passes(table.chance) for _ in range(rolls))
        for entry in self._hits(name, table, picks):
            self._give(draw, entry)
            if not self._room:
                break
        if (materials := self._decks_of(name)[1]).entries:
            for _ in range(self._between(*table.material_rolls)):
                entry = materials.ordinary[materials.index_at(self._uniform(), self._context.luck)]
                if self._room and entry.item is not None and self._passes(entry.chance):
                    self._drop(draw.materials, entry.item, entry, MATERIAL_LEVEL)
        for other in table.also:
            rolls += self._roll_table(draw, other, quantity, guaranteed)
        self._room = room - (self._drops - drops)
        return rolls

    def _decks_of(self, name: str) -> tuple[Deck, Deck]:
        if name not in self._decks:
            ruleset, context = self._ruleset, self._context
            self._decks[name] = ruleset.entries(name, context), ruleset.materials(name, context)
        return self._decks[name]

    def _hits(self, name: str, table: Table, picks: int) -> Iterator[Entry]:
        """Yields the entries that are picked and pass their chance. Each is given before the next pick."""
        if table.pick != "weighted":
            for _ in range(picks):
                yield from islice(self._tries(name), 1 if table.pick == "first" else None)
            return
        picked = self._unique_picks(self._entries_left(name)) if table.unique else self._picks(name)
        for entry in islice(picked, picks):
            if entry.nothing or self._passes(entry.chance):
                yield entry

    def _entries_left(self, name: str) -> Deck:
        if not self._ruleset.may_run_out(name):
            return self._decks_of(name)[0]
        self.looks += len(self._decks_of(name)[0].entries)
        return self._ruleset.entries_left(name, self._context, self.counters)

    def _tries(self, name: str) -> Iterator[Entry]:
        context, counters = self._context, self.counters
        self.looks += len(entries := self._decks_of(name)[0].entries)
        for entry in entries:
            if (entry.limit or entry.table) and not self._ruleset.hits_left(entry, context, counters):
                continue
            chance, rule = context.chance_of(entry), entry.pity
            is_hit = self._passes(pity.share(rule, chance, counters[rule.counter]) if rule else chance)
            if rule:
                pity.count_try(counters, [rule], rule if is_hit else None)
            if is_hit:
                yield entry

    def _picks(self, name: str) -> Iterator[Entry]:
        while (deck := self._entries_left(name)).entries:
            pitied = self._try_pity(deck) if deck.pitied else None
            yield pitied or deck.ordinary[deck.index_at(self._uniform(), self._context.luck)]

    def _try_pity(self, deck: Deck) -> Entry | None:
        rules = [rule for _, rule in deck.pitied]
        self.looks += len(rules)
        thresholds = pity.thresholds(deck, self._context, (self.counters[rule.counter] for rule in rules))
        hit = bisect_right(thresholds, self._uniform())
        entry, rule = deck.pitied[hit] if hit < len(rules) else (None, None)
        pity.count_try(self.counters, rules, rule)
        return entry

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

    def _give(self, draw: Draw, entry: Entry) -> None:
        prize: Prize | None = entry
        if entry.limit and self.counters.hits_left(entry.limit, self._context.time_ms):
            self.counters.count_hit(entry.limit, self._context.time_ms)
        elif entry.limit:
            prize = entry.limit.otherwise
        if prize is None or prize.nothing:
            return
        if prize.item is not None:
            self._drop(draw.items, prize.item, prize, self._context.level)
        elif prize.table is not None:
            self._roll_table(draw, prize.table, quantity=1, guaranteed=False)
        else:
            draw.modifiers.append(self._modifier(prize))
            self._count_drop()

    def _drop(self, dropped: list[Rolled], item: str, reward: Reward, source_level: int) -> None:
        if not (amount := self._between(*reward.count)):
            return
        level = self._ruleset.level_of(item, reward, source_level, self._between(*reward.level_offset))
        attributes = {name: self._value(reward.attributes[name]) for name in sorted(reward.attributes)}
        names: Sequence[str] = ()
        if reward.modifiers:
            plan, uniform = Plan(reward.modifiers, self._context.for_modifiers(level)), self._for_modifiers
            roller = Roller(self._ruleset, plan, self.counters, uniform, uniform)
            drawn = roller.draw().modifiers
            self.looks += roller.looks + len(drawn)
            if any(each.destroy for each in drawn):
                return
            attributes, names = modifiers.applied(attributes, drawn), [each.name for each in drawn]
        dropped.append(Rolled(item, amount, level, attributes, reward.contents or (), names))
        self._count_drop()

    def _count_drop(self) -> None:
        self._drops += 1
        self._room -= 1

    def _modifier(self, prize: Prize) -> Modifier:
        values = {name: self._value(prize.set[name]) for name in sorted(prize.set)}
        steps = [
            Step(name, self._number(*rule.by), rule.at_least, rule.at_most)
            for name, rule in sorted(prize.increment.items())
        ]
        if prize.slots:
            steps.append(Step(SLOTS_ATTRIBUTE, self._between(*prize.slots)))
        return Modifier(modifiers.name_of(prize), prize.unset, values, steps, prize.destroy)

    def _number(self, low: float, high: float) -> float:
        if isinstance(low, int) and isinstance(high, int):
            return self._between(low, high)
        return min(float(high), float(low + self._uniform() * (high - low)))

    def _value(self, rule: Attribute) -> Value:
        if rule.range:
            return self._number(*rule.range)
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
