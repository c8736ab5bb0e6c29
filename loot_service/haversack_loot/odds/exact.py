"""Follows the roller's rules, with probabilities in place of random numbers.

Parts that are independent of each other are worked out apart and combined. walk.py takes the rest.
"""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget
from haversack_loot.odds.figures import ItemOdds, Modified, Odds, TagsOf, no_tags
from haversack_loot.odds.parts import DESTROYED, ROUNDING, Parts
from haversack_loot.odds.unique import without_replacement
from haversack_loot.odds.walk import Walk
from haversack_loot.odds.yields import ANYTHING, Counts, Yield
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.modifiers import name_of
from haversack_loot.tables.references import prizes_within
from haversack_loot.tables.ruleset import Plan, Ruleset

ONE_PICK = (0, 1)


def exact_odds(
    ruleset: Ruleset, plan: Plan, stored: Mapping[str, int] | None, tags_of: TagsOf, budget: Budget
) -> Odds:
    """Returns a draw's odds for a player with these counters, or with None in the long run."""
    calculator = _Calculator(ruleset, plan.context, stored, budget, tags_of)
    parts = [calculator.parts.item(reward.item, reward) for reward in plan.guaranteed_items]
    if plan.table is not None:
        parts.append(calculator.table(plan.table, plan.context.quantity, plan.context.guaranteed))
    total = yields.all_of(parts)
    figures = {
        key: ItemOdds(_tidy(total.chances[key]), mean) for key, mean in total.means.items() if mean > 0
    }
    return Odds.ranked(figures, nothing=1 - _tidy(total.chances[ANYTHING]))


class _Calculator:
    def __init__(
        self,
        ruleset: Ruleset,
        context: Context,
        stored: Mapping[str, int] | None,
        budget: Budget,
        tags_of: TagsOf = no_tags,
        destroyed_with: Sequence[Modified] = (),
    ) -> None:
        self._ruleset, self._context = ruleset, context
        self._stored = stored
        self._budget = budget
        self.table = cache(self._work_out_table)
        self._modifier_names = cache(self._find_modifier_names)
        self.parts = Parts(
            ruleset, context, budget, tags_of, self.table, cache(self._modifiers), destroyed_with
        )

    def _work_out_table(self, name: str, quantity: float = 1, guaranteed: bool = False) -> Yield:
        table, parts = self._ruleset.tables[name], self.parts
        if not table.is_open(self._context.time_ms):
            return Yield()
        if table.max_drops or self._shares_a_counter(name):
            needs = self._ruleset.needs_of_table(name)
            walk = Walk(parts, self._stored if needs.has_counters else {}, self._budget)
            return walk.total(
                partial(walk.table, name=name, quantity=quantity, guaranteed=guaranteed), needs.pity
            )
        entries = self._entries(name, parts.picks(name, quantity, guaranteed))
        materials = yields.repeated(
            parts.material(name), yields.scaled_range(table.material_rolls), self._budget
        )
        others = [self.table(other, quantity, guaranteed) for other in table.also]
        self._budget.spend(sum(len(each.chances) for each in others))
        return yields.all_of([entries, materials, *others])

    def _shares_a_counter(self, name: str) -> bool:
        """Whether the table's entries and its `also` tables are not independent."""
        if not (
            (also := self._ruleset.tables[name].also) and self._ruleset.needs_of_table(name).has_counters
        ):
            return False
        needs = [self._ruleset.needs_of_entries(name), *map(self._ruleset.needs_of_table, also)]
        counters = [counter for each in needs for counter in (*each.pity, *each.limits)]
        self._budget.spend(len(counters))
        return len(set(counters)) < len(counters)

    def _entries(self, name: str, picks: Counts) -> Yield:
        table = self._ruleset.tables[name]
        if (
            self._ruleset.needs_of_table(name).has_counters
            and (needs := self._ruleset.needs_of_entries(name)).has_counters
        ):
            walk = Walk(self.parts, self._stored, self._budget)
            # The number of picks does not depend on pity, so the long run is the same for one pick.
            step = None if needs.limits or table.unique else partial(walk.entries, name=name, picks=ONE_PICK)
            return walk.total(partial(walk.entries, name=name, picks=picks), needs.pity, step)
        # A box with no entries has no counters, and yet an entry that names it is ineligible.
        entries = self._ruleset.entries_left(name, self._context, Counters({})).entries
        if table.unique and entries and len(picks) > 2:  # A lone pick has nothing to differ from.
            weighed = [(self._context.weight_of(e), self.parts.with_chance(e, e.chance)) for e in entries]
            return without_replacement(weighed, picks, self._budget)
        return yields.repeated(self.parts.one_pick(entries, table.pick), picks, self._budget)

    def _modifiers(self, table: str, level: int) -> Yield:
        """Each name's chance is that of it or of the item's end, so that the latter can be taken off."""
        context, names = self._context.for_modifiers(level), self._modifier_names(table)
        return _Calculator(self._ruleset, context, {}, self._budget, destroyed_with=names).table(table)

    def _find_modifier_names(self, table: str) -> list[Modified]:
        prizes = list(prizes_within(self._ruleset.tables, table))
        self._budget.spend(5 * len(prizes))
        return [DESTROYED, *(Modified("", name_of(prize)) for prize in prizes if prize.is_modifier)]


def _tidy(chance: float) -> float:
    """Rounds a chance that is within rounding error of 1 up to exactly 1."""
    return 1.0 if chance > 1 - ROUNDING else chance
