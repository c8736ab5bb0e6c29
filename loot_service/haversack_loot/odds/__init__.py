"""The odds of a draw: computed from the entries that the roller uses, or sampled if that is too costly."""

from collections.abc import Mapping
from threading import Event

from haversack_loot.odds.budget import QUICK_STEPS, STEPS, Budget, TooLarge
from haversack_loot.odds.exact import exact_odds
from haversack_loot.odds.figures import ItemOdds, Modified, Odds, Outcome, Tagged, TagsOf, no_tags, tagger
from haversack_loot.odds.sampling import Sample, before_next_draw, estimate
from haversack_loot.tables.ruleset import Plan, Ruleset

__all__ = [
    "ItemOdds",
    "Modified",
    "Odds",
    "Outcome",
    "Sample",
    "Tagged",
    "TagsOf",
    "before_next_draw",
    "no_tags",
    "odds_of",
    "quick_odds",
    "tagger",
]


def odds_of(
    ruleset: Ruleset,
    plan: Plan,
    counters: Mapping[str, int] | None = None,
    stop: Event | None = None,
    tags_of: TagsOf = no_tags,
) -> Odds:
    """Returns a draw's odds for a player with these counters.

    Without them, pity is in its long run, no limit has been reached, and every box is full.
    """
    try:
        return exact_odds(ruleset, plan, counters, tags_of, Budget(STEPS, stop))
    except TooLarge:
        return estimate(ruleset, plan, counters, tags_of, Budget(STEPS, stop))


def quick_odds(
    ruleset: Ruleset, plan: Plan, counters: Mapping[str, int] | None, stop: Event, tags_of: TagsOf
) -> Odds | None:
    """Returns the exact odds if they take only a few milliseconds to compute, and otherwise None."""
    try:
        return exact_odds(ruleset, plan, counters, tags_of, Budget(QUICK_STEPS, stop))
    except TooLarge:
        return None
