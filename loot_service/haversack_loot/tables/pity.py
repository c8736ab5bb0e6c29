"""How pity changes the shares of a pick, and how a pick moves the counters."""

import math
from collections.abc import Iterable, Sequence

from haversack_loot.tables.context import Context
from haversack_loot.tables.schema import Pity
from haversack_loot.tables.weighted import Deck


def share(pity: Pity, normal_share: float, misses: int) -> float:
    attempt = misses + 1
    if pity.certain_at and attempt >= pity.certain_at:
        return 1
    if pity.starts_at and attempt >= pity.starts_at:
        return min(1, normal_share + pity.step * (attempt - pity.starts_at + 1))
    return normal_share


def thresholds(deck: Deck, context: Context, misses: Iterable[int]) -> list[float]:
    """The running sum of the pitied entries' shares. What is left above the last is for the others."""
    weights = [context.weight_of(entry) for entry, _ in deck.pitied]
    total = deck.ordinary_weight(context.luck) + math.fsum(weights)
    taken, sums = 0.0, []
    for (_, pity), weight, missed in zip(deck.pitied, weights, misses, strict=True):
        taken = min(1, taken + share(pity, weight / total if total else 0, missed))
        sums.append(taken)
    if not deck.ordinary:
        sums[-1] = 1  # Rounding must not leave a share for nobody.
    return sums


def count_try(counters: dict[str, int], tried: Sequence[Pity], hit: Pity | None) -> None:
    for rule in tried:
        counters[rule.counter] += 1
    for name in (hit.counter, *hit.resets) if hit else ():
        counters[name] = 0


def ceiling(rule: Pity) -> int:
    """Returns a number of misses at which the entry is certain, so that more make no difference."""
    ceilings = [rule.certain_at - 1] if rule.certain_at else []
    if rule.starts_at:
        ceilings.append(rule.starts_at + math.ceil(min(1 / rule.step, 2**62)))
    return min(ceilings)
