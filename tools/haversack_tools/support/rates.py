"""Judges whether observed drop rates stray from the odds."""

import math

from haversack.v1.loot_pb2 import GetDropRatesResponse

FALSE_ALARMS = 0.01
"""Of tables that keep their odds, at most this share has any item marked."""


def strays(rates: GetDropRatesResponse) -> set[str]:
    """Returns the items whose counts luck does not explain.

    Standard deviations would not do: one lucky drop of a very rare item is dozens of them. This is the
    Chernoff bound, which holds for any odds, with the allowance shared among the items and both directions.
    """
    least = math.log(2 * len(rates.items) / FALSE_ALARMS) if rates.items else 0
    return {
        each.definition
        for each in rates.items
        if _surprise(each.draws, each.expected_draws)
        + _surprise(rates.draws - each.draws, rates.draws - each.expected_draws)
        > least
    }


def _surprise(seen: int, expected: float) -> float:
    return seen * math.log(seen / max(expected, 1e-300)) if seen else 0
