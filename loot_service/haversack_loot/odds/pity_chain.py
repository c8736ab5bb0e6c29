"""A table's pity counters as a Markov chain that moves once for each pick."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.markov import stationary
from haversack_loot.odds.yields import Counts, Yield, one_of
from haversack_loot.tables import pity
from haversack_loot.tables.context import Context
from haversack_loot.tables.schema import Pity
from haversack_loot.tables.weighted import Deck

Misses = tuple[int, ...]
Tally = tuple[int, ...]
"""How many of a roll's picks fell on each group."""

STEPS_TO_EXPLORE_A_STATE = 30
LOG_OF_NEVER = -1000  # Minus infinity would not survive being multiplied by no picks.


class Move(NamedTuple):
    group: int
    """The pitied entry that is picked; one past the last stands for all the ordinary ones."""
    chance: float
    misses: Misses


class PityChain:
    def __init__(self, deck: Deck, context: Context, budget: Budget) -> None:
        self._deck = deck
        self._context = context
        self._budget = budget
        self._rules = [rule for _, rule in deck.pitied]
        self._ceilings = [_ceiling(rule) for rule in self._rules]
        self._moves = cache(self._find_moves)

    def roll(self, groups: Sequence[Yield], picks: Counts, misses: Mapping[str, int] | None) -> Yield:
        """Returns one roll's yield, from these counters or else in the long run.

        `groups` are the yields of one pick of each pitied entry, and then of the ordinary entries.
        """
        tallies = self._tallies(picks, misses)

        @cache
        def at_least_one(*hits: float) -> float:
            self._budget.spend(len(tallies))
            # Once the tally is known, the picks are independent again.
            log_misses = [math.log1p(-hit) if hit < 1 else LOG_OF_NEVER for hit in hits]
            return sum(
                chance * -math.expm1(sum(map(mul, tally, log_misses))) for tally, chance in tallies.items()
            )

        mean_picks = [
            sum(tally[group] * chance for tally, chance in tallies.items()) for group in range(len(groups))
        ]
        result = one_of(zip(mean_picks, groups, strict=True))
        for item in result.chances:
            result.chances[item] = at_least_one(*(group.chances.get(item, 0) for group in groups))
        return result

    def _tallies(self, picks: Counts, misses: Mapping[str, int] | None) -> dict[Tally, float]:
        if misses is None:
            start = self._long_run()
        else:
            start = {self._capped([misses.get(rule.counter, 0) for rule in self._rules]): 1}
        no_picks = (0,) * (len(self._rules) + 1)
        layer = {(state, no_picks): chance for state, chance in start.items()}
        tallies: dict[Tally, float] = defaultdict(float)
        for count, chance_of_count in enumerate(picks):
            if count:
                layer = self._pick_again(layer)
            for (_, tally), chance in layer.items() if chance_of_count else ():
                tallies[tally] += chance * chance_of_count
        return tallies

    def _pick_again(self, layer: Mapping[tuple[Misses, Tally], float]) -> dict[tuple[Misses, Tally], float]:
        self._budget.spend(3 * len(layer) * (len(self._rules) + 1))
        following: dict[tuple[Misses, Tally], float] = defaultdict(float)
        for (state, tally), chance in layer.items():
            for move in self._moves(state):
                following[move.misses, _one_more(tally, move.group)] += chance * move.chance
        return following

    def _long_run(self) -> dict[Misses, float]:
        """Returns the long-run chance of each state of the counters.

        The number of picks in a roll does not depend on the counters, so it holds between rolls too.
        """
        moves: dict[Misses, dict[Misses, float]] = {}
        waiting = [(0,) * len(self._rules)]
        while waiting:
            if (state := waiting.pop()) not in moves:
                moves[state] = defaultdict(float)
                for move in self._moves(state):
                    moves[state][move.misses] += move.chance
                waiting += moves[state]
        # A state in which no counter has just been reset has one way in, so it is cheap to remove.
        order = sorted(moves, key=lambda state: (0 in state, -sum(state)))
        visits = stationary(moves, order, self._budget)
        if not math.isclose(sum(visits.values()), 1):
            raise TooLarge  # Some states are so much rarer than others that a double overflowed.
        return visits

    def _find_moves(self, state: Misses) -> list[Move]:
        self._budget.spend(STEPS_TO_EXPLORE_A_STATE * len(state))
        thresholds = [0, *pity.thresholds(self._deck, self._context, state), 1]
        missed = [count + 1 for count in state]
        return [
            Move(group, high - low, self._capped([0 if i == group else n for i, n in enumerate(missed)]))
            for group, (low, high) in enumerate(pairwise(thresholds))
            if high > low
        ]

    def _capped(self, misses: list[int]) -> Misses:
        return tuple(map(min, misses, self._ceilings))


def _one_more(tally: Tally, group: int) -> Tally:
    return (*tally[:group], tally[group] + 1, *tally[group + 1 :])


def _ceiling(rule: Pity) -> int:
    """A number of misses at which the entry is certain, so that more make no difference."""
    ceilings = [rule.certain_at - 1] if rule.certain_at else []
    if rule.starts_at:
        ceilings.append(rule.starts_at + math.ceil(min(1 / rule.step, 2**62)))
    return min(ceilings)
