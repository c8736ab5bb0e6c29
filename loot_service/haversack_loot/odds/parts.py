"""The yields of the parts of a draw that depend on nothing before them: prizes, picks and materials."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.figures import Modified, Outcome, Tagged, TagsOf
from haversack_loot.odds.yields import Counts, Yield
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.modifiers import name_of
from haversack_loot.tables.ruleset import Ruleset
from haversack_loot.tables.schema import Entry, Prize, Reward

DESTROYED = Modified("", "")
"""Any modifier that destroys. No real name is empty."""
STEPS_FOR_A_TABLE, STEPS_FOR_AN_ENTRY = 100, 6
ROUNDING = 1e-11


class Parts:
    """`table` returns the yield of a nested table, and `modifiers` that of an item's at a level.

    A modifier that destroys counts as each of `destroyed_with` too.
    """

    def __init__(
        self,
        ruleset: Ruleset,
        context: Context,
        budget: Budget,
        tags_of: TagsOf,
        table: Callable[[str], Yield],
        modifiers: Callable[[str, int], Yield],
        destroyed_with: Sequence[Modified],
    ) -> None:
        self.ruleset, self.context = ruleset, context
        self.picks = cache(self._picks)
        self.material = cache(lambda name: self.one_pick(ruleset.materials(name, context).entries))
        self.alike = cache(self._alike)
        self._budget = budget
        self._tags_of, self._table, self._modifiers = tags_of, table, modifiers
        self._destroyed_with = destroyed_with
        self._most_drops = cache(self._find_most_drops)
        self._prizes: dict[int, Yield] = {}

    def prize(self, prize: Prize) -> Yield:
        if id(prize) not in self._prizes:
            self._prizes[id(prize)] = self.with_chance(prize, 1)
        return self._prizes[id(prize)]

    def with_chance(self, prize: Prize, chance: float) -> Yield:
        self._budget.spend(2 * STEPS_FOR_AN_ENTRY)
        self._mix_in(alone := Yield(), chance, prize)
        return alone

    def item(self, item: str, reward: Reward) -> Yield:
        self._mix_in_item(alone := Yield(), 1, item, reward)
        return alone

    def one_pick(self, entries: Sequence[Entry], pick: str = "weighted") -> Yield:
        if pick == "each":
            return yields.all_of(
                [self.with_chance(entry, self.context.chance_of(entry)) for entry in entries]
            )
        picked, unpassed = Yield(), 1.0
        total = math.fsum(map(self.context.weight_of, entries))
        for entry in entries:
            if pick == "first":
                self._mix_in(picked, unpassed * self.context.chance_of(entry), entry)
                unpassed *= 1 - self.context.chance_of(entry)
            else:
                self._mix_in(picked, self.context.weight_of(entry) / total * entry.chance, entry)
        return picked

    def is_one_step(self, prize: Prize, is_capped: bool) -> bool:
        """Whether it uses no counter, and under `max_drops` is one drop at most."""
        if self.ruleset.needs_of_prize(prize).has_counters:
            return False
        return not is_capped or prize.table is None or self._most_drops(prize.table) <= 1

    def _alike(self, name: str, is_capped: bool) -> tuple[set[int], Yield]:
        """Returns the `id` of each entry that is one step, and the yield of a pick among those."""
        entries = self.ruleset.entries(name, self.context).entries
        self._budget.spend(2 * len(entries))
        alike = [
            each
            for each in entries
            if not (each.pity or each.limit)
            and self.is_one_step(each, is_capped)
            and self.ruleset.hits_left(each, self.context, Counters({}))  # It may name a box with no entries.
        ]
        return set(map(id, alike)), self.one_pick(alike, self.ruleset.tables[name].pick)

    def _picks(self, name: str, quantity: float, guaranteed: bool) -> Counts:
        table = self.ruleset.tables[name]
        rolls, chance = yields.scaled_range(table.rolls, quantity), 1 if guaranteed else table.chance
        self._budget.spend(STEPS_FOR_A_TABLE + len(rolls) * (len(rolls) // 4 if chance < 1 else 1))
        return yields.thinned(rolls, chance)

    def _find_most_drops(self, name: str) -> float:
        table, entries = self.ruleset.tables[name], self.ruleset.entries(name, self.context).entries
        self._budget.spend(STEPS_FOR_AN_ENTRY + len(entries))
        drops = [not each.nothing if each.table is None else self._most_drops(each.table) for each in entries]
        in_a_pick = sum(drops) if table.pick == "each" else max(drops, default=0)
        materials = table.material_rolls[1] if self.ruleset.materials(name, self.context).entries else 0
        most = in_a_pick * table.rolls[1] + materials + sum(map(self._most_drops, table.also))
        return min(most, table.max_drops or most)

    def _mix_in(self, into: Yield, probability: float, prize: Prize) -> None:
        self._budget.spend(STEPS_FOR_AN_ENTRY)
        if prize.item is not None:
            self._mix_in_item(into, probability, prize.item, prize)
        elif prize.table is not None:
            nested = self._table(prize.table)
            self._budget.spend(2 * len(nested.chances))
            into.mix_in(probability, nested)
        elif not prize.nothing:
            names = {Modified("", name_of(prize)), *(self._destroyed_with if prize.destroy else ())}
            self._budget.spend(STEPS_FOR_AN_ENTRY + len(names))
            into.mix_in_drop(names, probability, probability)

    def _mix_in_item(self, into: Yield, probability: float, item: str, reward: Reward) -> None:
        low, high = reward.count
        chance, mean = probability * (1 if low else high / (high + 1)), probability * (low + high) / 2
        outcomes: list[Outcome] = [item]
        if tags := self._tags_of(item):
            self._budget.spend(2 * len(tags))
            outcomes += map(Tagged, tags)
        if not reward.modifiers:
            into.mix_in_drop(outcomes, chance, mean)
            return
        if self.ruleset.needs_of_table(reward.modifiers).has_counters:
            raise TooLarge
        offsets = range(reward.level_offset[0], reward.level_offset[1] + 1)
        for offset in offsets:
            level = self.ruleset.level_of(item, reward, self.context.level, offset)
            drawn = self._modifiers(reward.modifiers, level).chances
            self._budget.spend(STEPS_FOR_AN_ENTRY + 3 * len(drawn))
            lost = drawn.get(DESTROYED, 0)
            kept = (1 - lost if lost < 1 - ROUNDING else 0) / len(offsets)
            into.mix_in_drop(outcomes, chance * kept, mean * kept)
            for key, with_it_or_lost in drawn.items():
                if isinstance(key, Modified) and (share := with_it_or_lost - lost) > lost * ROUNDING:
                    into.chances[Modified(item, key.modifier)] += chance * share / len(offsets)
                    into.means[Modified(item, key.modifier)] += mean * share / len(offsets)
