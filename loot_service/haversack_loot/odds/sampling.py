"""Odds as the real roller shows them."""

import contextlib
import random
from collections import Counter
from collections.abc import Mapping

from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.figures import ItemOdds, Odds
from haversack_loot.tables.roller import Draw, Roller
from haversack_loot.tables.ruleset import Plan, Ruleset

# In the budget's steps. A random number stands for the pick, or the part of an item, that uses it.
STEPS_FOR_A_DRAW, STEPS_FOR_A_RANDOM_NUMBER, STEPS_FOR_AN_ITEM = 20, 10, 10


class Sample:
    """Counts what draws gave."""

    def __init__(self) -> None:
        self.draws = 0
        self.empty_draws = 0
        self.draws_with: Counter[str] = Counter()
        self.totals: Counter[str] = Counter()

    def add(self, draw: Draw) -> set[str]:
        """Counts a draw, and returns the items in it."""
        seen = set()
        for rolled in (*draw.items, *draw.materials):
            self.totals[rolled.item] += rolled.amount
            if rolled.item not in seen:
                seen.add(rolled.item)
                self.draws_with[rolled.item] += 1
        self.draws += 1
        self.empty_draws += not seen
        return seen

    def odds(self) -> Odds:
        items = {
            item: ItemOdds(hits / self.draws, self.totals[item] / self.draws)
            for item, hits in self.draws_with.items()
        }
        return Odds.ranked(items, self.empty_draws / self.draws, estimated_from=self.draws)


def estimate(ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None, budget: Budget) -> Odds:
    """Estimates the odds by drawing until the budget is spent. The seed is fixed, so answers repeat."""
    chance = _CountedRandom()
    roller, sample = Roller(ruleset, plan, chance.uniform, {}), Sample()
    with contextlib.suppress(TooLarge):
        while True:
            if misses is not None:
                roller.misses = {counter: misses.get(counter, 0) for counter in roller.misses}
            chance.numbers = 0
            sample.add(draw := roller.draw())
            parts = draw.total_rolls + len(draw.items) + len(draw.materials)
            budget.spend(
                STEPS_FOR_A_DRAW + STEPS_FOR_A_RANDOM_NUMBER * chance.numbers + STEPS_FOR_AN_ITEM * parts
            )
    return sample.odds()


class _CountedRandom:
    def __init__(self) -> None:
        self.numbers = 0
        self._random = random.Random(0).random

    def uniform(self) -> float:
        self.numbers += 1
        return self._random()
