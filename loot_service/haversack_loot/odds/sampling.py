"""Odds as the real roller shows them."""

import contextlib
import random
from collections import Counter
from collections.abc import Iterable, Mapping

from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.figures import ItemOdds, Modified, Odds, Outcome, Tagged, TagsOf, no_tags
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.roller import Draw, Roller
from haversack_loot.tables.ruleset import Plan, Ruleset

# In the budget's steps. A random number stands for the pick, or the part of an item, that uses it.
STEPS_FOR_A_DRAW, STEPS_FOR_A_RANDOM_NUMBER, STEPS_FOR_AN_ITEM, STEPS_FOR_A_LOOK = 20, 10, 10, 3


class Sample:
    """Counts what draws gave."""

    def __init__(self, tags_of: TagsOf = no_tags) -> None:
        self.draws = 0
        self.empty_draws = 0
        self.draws_with: Counter[Outcome] = Counter()
        self.totals: Counter[Outcome] = Counter()
        self._tags_of = tags_of

    def add(self, draw: Draw) -> dict[Outcome, int]:
        """Counts a draw, and returns the outcomes in it with their counts."""
        seen: dict[Outcome, int] = {}
        for rolled in (*draw.items, *draw.materials):
            seen[rolled.item] = seen.get(rolled.item, 0) + rolled.amount
            if (tags := self._tags_of(rolled.item)) or rolled.modifiers:
                others: list[Outcome] = [Modified(rolled.item, name) for name in set(rolled.modifiers)]
                others += map(Tagged, tags)
                seen |= {outcome: seen.get(outcome, 0) + rolled.amount for outcome in others}
        for modifier in draw.modifiers:
            seen[Modified("", modifier.name)] = seen.get(Modified("", modifier.name), 0) + 1
        for outcome, count in seen.items():
            self.draws_with[outcome] += 1
            self.totals[outcome] += count
        self.draws += 1
        self.empty_draws += not seen
        return seen

    def odds(self) -> Odds:
        figures = {
            outcome: ItemOdds(hits / self.draws, self.totals[outcome] / self.draws)
            for outcome, hits in self.draws_with.items()
        }
        return Odds.ranked(figures, self.empty_draws / self.draws, estimated_from=self.draws)


def before_next_draw(roller: Roller, pity: Iterable[str], stored: Mapping[str, int] | None) -> None:
    """Takes the counters back to `stored`. With None only pity goes on, as in the odds of the long run."""
    if roller.counters:
        roller.counters = Counters(
            {name: roller.counters[name] for name in pity} if stored is None else stored
        )


def estimate(
    ruleset: Ruleset, plan: Plan, stored: Mapping[str, int] | None, tags_of: TagsOf, budget: Budget
) -> Odds:
    """Estimates the odds by drawing until the budget is spent. The seed is fixed, so answers repeat."""
    chance, pity = _CountedRandom(), ruleset.needs(plan).pity
    roller, sample = (
        Roller(ruleset, plan, Counters(stored or {}), chance.uniform, chance.uniform),
        Sample(tags_of),
    )
    with contextlib.suppress(TooLarge):
        while True:
            chance.numbers = roller.looks = 0
            outcomes = sample.add(draw := roller.draw())
            parts = (
                draw.total_rolls + len(draw.items) + len(draw.materials) + len(outcomes) // 2 + len(pity) // 4
            )
            budget.spend(
                STEPS_FOR_A_DRAW
                + STEPS_FOR_A_RANDOM_NUMBER * chance.numbers
                + STEPS_FOR_AN_ITEM * parts
                + STEPS_FOR_A_LOOK * roller.looks
            )
            before_next_draw(roller, pity, stored)
    return sample.odds()


class _CountedRandom:
    def __init__(self) -> None:
        self.numbers = 0
        self._random = random.Random(0).random

    def uniform(self) -> float:
        self.numbers += 1
        return self._random()
