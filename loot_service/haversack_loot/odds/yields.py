"""What a random step gives, and the ways in which steps combine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from haversack_loot.odds.budget import Budget
from haversack_loot.odds.figures import Outcome

ANYTHING = ""
"""Stands for every item and modifier at once. No real id is empty."""

Counts = Sequence[float]
"""A random count, as the chance of 0, of 1, of 2 and so on."""


@dataclass
class Yield:
    """For each outcome, the chance of at least one and the mean count."""

    chances: defaultdict[Outcome, float] = field(default_factory=lambda: defaultdict(float))
    means: defaultdict[Outcome, float] = field(default_factory=lambda: defaultdict(float))

    def mix_in(self, probability: float, other: "Yield") -> None:
        """Adds an alternative, which never happens together with another."""
        for item, chance in other.chances.items():
            self.chances[item] += probability * chance
        for item, mean in other.means.items():
            self.means[item] += probability * mean

    def mix_in_drop(self, outcomes: Iterable[Outcome], chance: float, mean: float) -> None:
        """Adds one drop as an alternative, as `mix_in` would, without making a `Yield` for each entry."""
        self.chances[ANYTHING] += chance
        for outcome in outcomes:
            self.chances[outcome] += chance
            self.means[outcome] += mean


def _either(first: float, second: float) -> float:
    """The chance of at least one of two independent events, in a form that keeps tiny ones precise."""
    return first + second * (1 - first)


def one_of(alternatives: Iterable[tuple[float, Yield]]) -> Yield:
    """Returns the yield of alternatives that each have a probability, and never happen together."""
    mixed = Yield()
    for probability, each in alternatives:
        mixed.mix_in(probability, each)
    return mixed


def all_of(independent: Iterable[Yield]) -> Yield:
    first, *others = [*independent] or [Yield()]
    joint = Yield(first.chances.copy(), first.means.copy())
    for each in others:
        for item, chance in each.chances.items():
            joint.chances[item] = _either(joint.chances[item], chance)
        for item, mean in each.means.items():
            joint.means[item] += mean
    return joint


def repeated(step: Yield, times: Counts, budget: Budget) -> Yield:
    budget.spend(2 * len(step.chances))
    # For each k from the highest down, the chance that there are more than k steps.
    chances_of_more = list(accumulate(reversed(times[1:])))

    @cache
    def at_least_once(chance: float) -> float:
        # Sums, over k, the chance that step k + 1 takes place and is the first hit.
        budget.spend(len(times) // 4)
        total, miss = 0.0, 1 - chance
        for more in chances_of_more:
            total = more + total * miss
        return total * chance

    mean_times = sum(chances_of_more)
    return Yield(
        defaultdict(float, {item: at_least_once(chance) for item, chance in step.chances.items()}),
        defaultdict(float, {item: mean * mean_times for item, mean in step.means.items()}),
    )


def scaled_range(ends: tuple[int, int], multiplier: float = 1) -> Counts:
    """Returns the chances of a uniform count times a multiplier. A fraction is the chance of one more."""
    low, high = ends
    counts = [0.0] * (int(high * multiplier) + 2)
    for count in range(low, high + 1):
        whole, fraction = divmod(count * multiplier, 1)
        counts[int(whole)] += (1 - fraction) / (high - low + 1)
        counts[int(whole) + 1] += fraction / (high - low + 1)
    return counts if counts[-1] else counts[:-1]


def thinned(counts: Counts, chance: float) -> Counts:
    """Returns the chances of how many are left of a count, when each survives with this chance."""
    if chance == 1:
        return counts
    left = [counts[-1]]
    for probability in reversed(counts[:-1]):
        left = [
            lost * (1 - chance) + kept * chance for lost, kept in zip([*left, 0], [0, *left], strict=True)
        ]
        left[0] += probability
    return left
