"""How pity changes the shares of a pick, and how counters follow a rename."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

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


def under_new_names(counters: Mapping[str, int], renames: Mapping[str, str]) -> dict[str, int]:
    renamed: Counter[str] = Counter()
    for name, misses in counters.items():
        renamed[renames.get(name, name)] += misses
    return dict(renamed)
