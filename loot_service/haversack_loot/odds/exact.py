"""Follows the roller's rules step by step, with probabilities in place of random numbers."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.figures import ItemOdds, Odds
from haversack_loot.odds.pity_chain import PityChain
from haversack_loot.odds.unique import without_replacement
from haversack_loot.odds.yields import ANYTHING, Counts, Yield
from haversack_loot.tables.references import rolled_together
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Entry
from haversack_loot.tables.weighted import Deck

ROUNDING = 1e-11
STEPS_FOR_A_TABLE, STEPS_FOR_AN_ENTRY = 100, 5


class Calculator:
    """Computes a draw's exact odds, for the pity counters `misses`, or with None in the long run."""

    def __init__(
        self, ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None, budget: Budget
    ) -> None:
        self._ruleset = ruleset
        self._plan = plan
        self._context = plan.context
        self._misses = misses
        self._budget = budget
        self._table = cache(self._work_out_table)

    def odds(self) -> Odds:
        plan, context = self._plan, self._context
        parts = [Yield.of_item(reward.item, reward) for reward in plan.guaranteed_items]
        if plan.table is not None:
            self._require_separate_counters(plan.table)
            parts.append(self._table(plan.table, context.quantity, context.guaranteed))
        total = yields.all_of(parts)
        items = {
            item: ItemOdds(_tidy(total.chances[item]), mean) for item, mean in total.means.items() if mean > 0
        }
        return Odds.ranked(items, nothing=1 - _tidy(total.chances[ANYTHING]))

    def _require_separate_counters(self, table: str) -> None:
        """Raises `TooLarge` if tables rolled together share a counter, and so are not independent."""
        counters = [
            rule.counter
            for name in rolled_together(self._ruleset.tables, table)
            for _, rule in self._ruleset.entries(name, self._context).pitied
        ]
        if len(set(counters)) < len(counters):
            raise TooLarge

    def _work_out_table(self, name: str, quantity: float, guaranteed: bool) -> Yield:
        table = self._ruleset.tables[name]
        deck = self._ruleset.entries(name, self._context)
        rolls, chance = yields.scaled_range(table.rolls, quantity), 1 if guaranteed else table.chance
        self._budget.spend(STEPS_FOR_A_TABLE + len(rolls) * (len(rolls) // 4 if chance < 1 else 1))
        picks = yields.thinned(rolls, chance)
        if deck.pitied:
            entries = self._with_pity(deck, picks)
        elif table.unique and deck.entries and len(picks) > 2:  # A lone pick has nothing to differ from.
            entries = self._unique(deck, picks)
        else:
            entries = yields.repeated(self._one_pick(deck.entries), picks, self._budget)
        material = self._one_pick(self._ruleset.materials(name, self._context).entries)
        materials = yields.repeated(material, yields.scaled_range(table.material_rolls), self._budget)
        others = [self._table(other, quantity, guaranteed) for other in table.also]
        self._budget.spend(sum(len(each.chances) for each in others))
        return yields.all_of([entries, materials, *others])

    def _with_pity(self, deck: Deck, picks: Counts) -> Yield:
        groups = [*(self._once_picked(entry) for entry, _ in deck.pitied), self._one_pick(deck.ordinary)]
        return PityChain(deck, self._context, self._budget).roll(groups, picks, self._misses)

    def _unique(self, deck: Deck, picks: Counts) -> Yield:
        entries = [(self._context.weight_of(entry), self._once_picked(entry)) for entry in deck.entries]
        return without_replacement(entries, picks, self._budget)

    def _one_pick(self, entries: Sequence[Entry]) -> Yield:
        self._budget.spend(STEPS_FOR_AN_ENTRY * len(entries))
        weights = [self._context.weight_of(entry) for entry in entries]
        total = math.fsum(weights)
        picked = Yield()
        for weight, entry in zip(weights, entries, strict=True):
            if entry.item is None:
                picked.mix_in(weight / total, self._once_picked(entry))
            else:
                picked.mix_in_item(weight / total, entry.item, entry, entry.chance)
        return picked

    def _once_picked(self, entry: Entry) -> Yield:
        if entry.item is not None:
            return Yield.of_item(entry.item, entry, entry.chance)
        if entry.table is not None:
            nested = self._table(entry.table, 1, False)
            self._budget.spend(STEPS_FOR_AN_ENTRY + 2 * len(nested.chances))
            return yields.one_of([(entry.chance, nested)])
        return Yield()


def _tidy(chance: float) -> float:
    """Rounds a chance that is within rounding error of 1 up to exactly 1."""
    return 1.0 if chance > 1 - ROUNDING else chance
