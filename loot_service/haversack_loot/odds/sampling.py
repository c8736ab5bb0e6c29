"""Odds as the real roller shows them."""

import random
from collections import Counter
from collections.abc import Mapping

from haversack_loot.odds.figures import ItemOdds, Odds
from haversack_loot.roller import Draw, Roller
from haversack_loot.ruleset import Plan, Ruleset

ESTIMATE_WORK = 60_000  # Draws, rolls and items together: about half a second.
LEAST_DRAWS = 1000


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


def estimate(ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None) -> Odds:
    """The seed is fixed, so that one question always gets one answer."""
    roller = Roller(ruleset, plan, random.Random(0).random, {})
    sample, work = Sample(), 0
    while work < ESTIMATE_WORK or sample.draws < LEAST_DRAWS:
        if misses is not None:
            roller.misses = {counter: misses.get(counter, 0) for counter in roller.misses}
        draw = roller.draw()
        work += 1 + draw.total_rolls + len(sample.add(draw))
    return sample.odds()
