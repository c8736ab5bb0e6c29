"""Picks that depend on each other, as in a unique table or one with pity.

The entries are sorted into groups. A tally says how many picks fell on each group, and once it is
known the groups are independent again.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce

from haversack_loot.odds.budget import Budget
from haversack_loot.odds.yields import Counts, Yield, either, one_of

Tally = tuple[int, ...]
Tallies = dict[Tally, float]
# For one item: each group that can give it, with the chances of the members that can.
Sightings = tuple[tuple[int, tuple[float, ...]], ...]


def one_more(tally: Tally, group: int) -> Tally:
    return (*tally[:group], tally[group] + 1, *tally[group + 1 :])


def unique_tallies(weights: Sequence[float], sizes: Sequence[int], picks: Counts, budget: Budget) -> Tallies:
    """Picks without replacement, from groups of `sizes` entries that each have the group's weight."""
    entries = sum(sizes)
    tallies: Tallies = {tuple(sizes): sum(picks[entries:])} if any(picks[entries:]) else {}
    last = max((count for count, chance in enumerate(picks[:entries]) if chance), default=0)
    layer: Tallies = {(0,) * len(sizes): 1}
    for count in range(last + 1):
        if picks[count]:
            tallies |= {tally: chance * picks[count] for tally, chance in layer.items()}
        if count < last:
            budget.spend(len(layer) * len(sizes) * (3 + len(sizes) // 16))
            layer = _pick_again(layer, weights, sizes)
    return tallies


def _pick_again(layer: Tallies, weights: Sequence[float], sizes: Sequence[int]) -> Tallies:
    following: Tallies = defaultdict(float)
    for tally, chance in layer.items():
        left = [weight * (size - taken) for weight, size, taken in zip(weights, sizes, tally, strict=True)]
        total = sum(left)
        for group, weight in enumerate(left):
            if weight:
                following[one_more(tally, group)] += chance * weight / total
    return following


def yield_of(groups: Sequence[Sequence[Yield]], tallies: Tallies, budget: Budget, *, unique: bool) -> Yield:
    """The members of a group are equally likely. Unless picks are `unique`, a group has one member."""

    @cache
    def among(some: tuple[int, ...]) -> Tallies:
        budget.spend(len(tallies) * (2 + len(some) // 8))
        narrowed: Tallies = defaultdict(float)
        for tally, chance in tallies.items():
            narrowed[tuple([tally[group] for group in some])] += chance
        return narrowed

    @cache
    def at_least_one(sightings: Sightings) -> float:
        narrowed = among(tuple(group for group, _ in sightings))
        by_picks = []
        for column, (group, chances) in enumerate(sightings):
            most = max(tally[column] for tally in narrowed)
            budget.spend(len(narrowed) + most * len(chances))
            by_picks.append(
                _hit_without_replacement(chances, len(groups[group]), most)
                if unique
                else _hit_with_replacement(chances[0], most)
            )
        return sum(
            chance * reduce(either, map(list.__getitem__, by_picks, tally))
            for tally, chance in narrowed.items()
        )

    result = one_of(
        (mean_picks / len(members), member)
        for group, members in enumerate(groups)
        for mean_picks in [sum(picks * chance for (picks,), chance in among((group,)).items())]
        for member in members
    )
    result.chances.update({item: at_least_one(each) for item, each in _sightings(groups).items()})
    return result


def _sightings(groups: Sequence[Sequence[Yield]]) -> dict[str, Sightings]:
    found: defaultdict[str, defaultdict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for group, members in enumerate(groups):
        for member in members:
            for item, chance in member.chances.items():
                found[item][group].append(chance)
    return {
        item: tuple((group, tuple(chances)) for group, chances in by_group.items())
        for item, by_group in found.items()
    }


def _hit_with_replacement(chance: float, most_picks: int) -> list[float]:
    """The chance of a hit in 0, 1, 2 … picks."""
    hits = [0.0]
    for _ in range(most_picks):
        hits.append(either(hits[-1], chance))
    return hits


def _hit_without_replacement(chances: Sequence[float], members: int, most_picks: int) -> list[float]:
    """The same for different members of a group, of which only those with `chances` can hit."""
    hits = [0.0] * (most_picks + 1)
    # Starts from the members that cannot hit and adds the others, each either among the picks or not.
    for size, chance in enumerate(chances, start=members - len(chances) + 1):
        for picks in range(min(size, most_picks), 0, -1):
            included = picks / size
            hits[picks] = included * either(chance, hits[picks - 1]) + (1 - included) * hits[picks]
    return hits
