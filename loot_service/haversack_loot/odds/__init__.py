"""The odds of a draw: computed from the entries that the roller uses, or sampled if that is too costly."""

from collections.abc import Mapping
from threading import Event

from haversack_loot.odds.budget import QUICK_STEPS, STEPS, Budget, TooLarge
from haversack_loot.odds.exact import Calculator
from haversack_loot.odds.figures import ItemOdds, Odds
from haversack_loot.odds.sampling import Sample, estimate
from haversack_loot.tables.ruleset import Plan, Ruleset

__all__ = ["ItemOdds", "Odds", "Sample", "odds_of", "quick_odds"]


def odds_of(
    ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None = None, stop: Event | None = None
) -> Odds:
    """Returns a draw's odds for a player with these pity counters, or without them in the long run."""
    try:
        return Calculator(ruleset, plan, misses, Budget(STEPS, stop)).odds()
    except TooLarge:
        return estimate(ruleset, plan, misses, Budget(STEPS, stop))


def quick_odds(ruleset: Ruleset, plan: Plan, misses: Mapping[str, int] | None, stop: Event) -> Odds | None:
    """Returns the exact odds if they take only a few milliseconds to compute, and otherwise None."""
    try:
        return Calculator(ruleset, plan, misses, Budget(QUICK_STEPS, stop)).odds()
    except TooLarge:
        return None
