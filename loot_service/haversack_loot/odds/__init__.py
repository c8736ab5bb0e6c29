"""The odds of a draw: computed from the roller's own decks, and sampled only when that is too costly."""

from collections.abc import Mapping

from haversack_loot.odds.budget import TooLarge
from haversack_loot.odds.exact import Calculator
from haversack_loot.odds.figures import ItemOdds, Odds
from haversack_loot.odds.sampling import Sample, estimate
from haversack_loot.ruleset import Plan, Ruleset

__all__ = ["ItemOdds", "Odds", "Sample", "odds_of"]


def odds_of(ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None = None) -> Odds:
    """For a player with these pity counters; or without them, the rates in the long run."""
    try:
        return Calculator(ruleset, plan, misses).odds()
    except TooLarge:
        return estimate(ruleset, plan, misses)
