"""How a pity entry's chance grows with each try, from the shares that the roller itself uses."""

from collections.abc import Iterator
from typing import NamedTuple

from haversack_loot.tables import pity
from haversack_loot.tables.context import Context
from haversack_loot.tables.references import reachable
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Entry, Pity
from haversack_loot.tables.weighted import Deck

MOST_CURVES = 12
MOST_TRIES = 5000
NEGLIGIBLE = 1e-4


class Try(NamedTuple):
    share: float
    """The chance that this try hits, if all before it missed."""
    by_now: float
    """The chance of a hit on this try or an earlier one."""


class Curve(NamedTuple):
    entry: Entry
    rule: Pity
    tries: list[Try]
    alone: bool
    """False if other pity entries come first in its table. Their counters are then taken to be 0."""


def curves_of(ruleset: Ruleset, plan: Plan) -> Iterator[Curve]:
    for table in reachable(ruleset.tables, plan.table) if plan.table else ():
        deck, is_weighted = ruleset.entries(table, plan.context), ruleset.tables[table].pick == "weighted"
        for place, (entry, rule) in enumerate(deck.pitied):
            tries = list(_tries(deck, plan.context, place, is_weighted))
            yield Curve(entry, rule, tries, alone=place == 0 or not is_weighted)


def _tries(deck: Deck, context: Context, place: int, is_weighted: bool) -> Iterator[Try]:
    entry, rule = deck.pitied[place]
    misses, unlucky = [0] * len(deck.pitied), 1.0
    for missed in range(MOST_TRIES):
        misses[place] = missed
        bounds = [0, *pity.thresholds(deck, context, misses)]
        share = (
            bounds[place + 1] - bounds[place]
            if is_weighted
            else pity.share(rule, context.chance_of(entry), missed)
        )
        unlucky *= 1 - share
        yield Try(share, 1 - unlucky)
        if unlucky < NEGLIGIBLE and missed + 1 >= (rule.certain_at or 0):
            return
