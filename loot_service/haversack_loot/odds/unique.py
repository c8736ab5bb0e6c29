"""Picks without replacement.

Give each entry a clock that rings after an exponential time, at the rate of its weight: the clocks
ring in just the order that a unique table picks. At any one moment they are independent, so a sum over
every order of picks becomes one integral over time. It is taken to about twelve digits.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget
from haversack_loot.odds.yields import Counts, Yield

NEGLIGIBLE = 1e-16
FIRST_NODE = -3.6
LAST_NODE = 200
FEWEST_NODES = 40


class Kind(NamedTuple):
    """Entries that are alike, as far as one item is concerned."""

    weight: float
    hit: float
    """The chance that the entry gives the item once picked."""


def without_replacement(entries: Sequence[tuple[float, Yield]], picks: Counts, budget: Budget) -> Yield:
    """Returns a unique table's yield. Each of `entries` is a weight, and that entry's yield once picked."""
    if not any(picks[: len(entries)]):
        return yields.all_of(gift for _, gift in entries)
    # For each k, the chance that there is a pick after the first k.
    more_than = list(accumulate(reversed(picks[1:])))[::-1][: len(entries)]
    all_kinds = Counter(Kind(weight, 0) for weight, _ in entries)
    picked = _picked_before_a_hit(all_kinds, more_than, budget)

    @cache
    def chance_from(givers: tuple[Kind, ...]) -> float:
        kinds = all_kinds - Counter(Kind(giver.weight, 0) for giver in givers) + Counter(givers)
        first = _picked_before_a_hit(kinds, more_than, budget)
        return sum(first[giver] * giver.hit for giver in givers)

    # Adding up what each entry gives is right for the means, and for an item that only one entry gives.
    result = yields.one_of((picked[Kind(weight, 0)], gift) for weight, gift in entries)
    givers_of = defaultdict(list)
    for weight, gift in entries:
        for item, hit in gift.chances.items():
            givers_of[item].append(Kind(weight, hit))
    for item, givers in givers_of.items():
        if len(givers) > 1:
            result.chances[item] = chance_from(tuple(sorted(givers)))
    return result


def _picked_before_a_hit(
    kinds: Counter[Kind], more_than: Sequence[float], budget: Budget
) -> dict[Kind, float]:
    """For one entry of each kind, the chance that it is picked, and no earlier pick gave the item."""
    most_picks = len(more_than)
    cost = sum(8 + most_picks * min(size, most_picks) // 2 for size in kinds.values())
    budget.require(cost * FEWEST_NODES)
    total_weight = sum(kind.weight * size for kind, size in kinds.items())
    chances = dict.fromkeys(kinds, 0.0)
    for time, span in _nodes(total_weight, most_picks):
        budget.spend(cost)
        done = time * total_weight > 1
        for kind, still_open in zip(kinds, _still_open(kinds, time, more_than), strict=True):
            part = kind.weight * span * math.exp(-kind.weight * time) * still_open
            chances[kind] += part
            done = done and part <= NEGLIGIBLE * chances[kind]
        if done:
            break
    return chances


def _nodes(total_weight: float, most_picks: int) -> Iterator[tuple[float, float]]:
    """Times, and the span that each stands for: the trapezoid rule on a scale where it converges fast."""
    step = 1 / (4 + 1.3 * math.sqrt(most_picks))  # More picks make the integrand steeper.
    for index in range(int((LAST_NODE - FIRST_NODE) / step)):
        x = FIRST_NODE + index * step
        time = math.exp(x - math.exp(-x)) / total_weight
        yield time, time * (1 + math.exp(-x)) * step


def _still_open(kinds: Counter[Kind], time: float, more_than: Sequence[float]) -> Iterator[float]:
    """For one entry of each kind, the chance that the others have neither hit nor used up the picks."""
    length = len(more_than)
    rung = [_rung_in_vain(kind, size, time, length) for kind, size in kinds.items()]
    # after[i][k]: the chance that the kinds beyond i leave it open, when k other clocks have rung.
    after = [list(more_than)]
    for counts in reversed(rung[1:]):
        after.append([sum(map(mul, counts, after[-1][k : k + len(counts)])) for k in range(length)])
    before = [1.0]
    for (kind, size), counts in zip(kinds.items(), rung, strict=True):
        others = before if size == 1 else _added(before, _rung_in_vain(kind, size - 1, time, length), length)
        yield sum(map(mul, others, after.pop()))
        before = _added(before, counts, length)


def _rung_in_vain(kind: Kind, size: int, time: float, length: int) -> list[float]:
    """The chance that exactly 0, 1, 2 … of these clocks have rung, all without a hit."""
    log_silent, in_vain = -kind.weight * time, -math.expm1(-kind.weight * time) * (1 - kind.hit)
    if in_vain <= 0:
        return [math.exp(size * log_silent)]
    return [
        math.exp(math.log(math.comb(size, k)) + k * math.log(in_vain) + (size - k) * log_silent)
        for k in range(min(size + 1, length))
    ]


def _added(first: Counts, second: Counts, length: int) -> list[float]:
    """The sum of two independent counts, as far as `length`."""
    total = [0.0] * min(length, len(first) + len(second) - 1)
    for shift, chance in enumerate(second):
        for k, other in enumerate(first[: length - shift], start=shift):
            total[k] += chance * other
    return total
