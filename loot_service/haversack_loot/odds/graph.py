"""The ways that a draw can go, as a graph without cycles whose edges give things independently."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget
from haversack_loot.odds.figures import Outcome
from haversack_loot.odds.yields import Counts, Yield

STEPS_FOR_A_PATH = 14
START = 0


class State(NamedTuple):
    """All that the rest of a draw depends on."""

    counters: frozenset[tuple[str, int]] = frozenset()
    """Those that differ from the stored ones."""
    rooms: tuple[int, ...] = ()
    """For each table under way that has `max_drops`, how many it still allows."""
    taken: tuple[frozenset[int], ...] = ()
    """For each unique table under way, the entries that are out."""


class Path(NamedTuple):
    """A way on from a node, which is taken with this chance, gives this, and leads to this state."""

    node: int
    chance: float
    gift: Yield | None
    state: State


class Graph:
    def __init__(self, budget: Budget) -> None:
        self.chances = [1.0]
        """That of reaching each node."""
        self._budget = budget
        self._edges: list[tuple[int, int, float, int]] = []
        """Source, target, chance, and the gift's id. Every edge into a node comes before any out of it."""
        self._gifts: dict[int, Yield] = {}
        self._mean_times: defaultdict[int, float] = defaultdict(float)
        self._most_times: Counter[int] = Counter()

    def join(self, paths: list[Path]) -> list[Path]:
        """Makes the paths into edges, and returns a path with no gift on from each state that they reach."""
        self._budget.spend(STEPS_FOR_A_PATH * len(paths))
        nodes: dict[State, int] = {}
        gifts: dict[int, Yield] = {}
        chances = self.chances
        for source, chance, gift, state in paths:
            if (target := nodes.get(state)) is None:
                target = nodes[state] = len(chances)
                chances.append(0)
            chances[target] += (reached := chances[source] * chance)
            self._edges.append((source, target, chance, id(gift)))
            if gift:
                gifts[id(gift)] = gift
                self._mean_times[id(gift)] += reached
        self._gifts |= gifts
        self._most_times.update(gifts.keys())
        return [Path(node, 1, None, state) for state, node in nodes.items()]

    def total(self, ends: Iterable[Path]) -> Yield:
        """Returns the yield of the whole graph, given the paths by which the draw ends."""
        self.join([path._replace(state=State()) for path in ends])
        self._budget.spend(3 * sum(len(gift.chances) for gift in self._gifts.values()))
        total = yields.one_of((self._mean_times[key], gift) for key, gift in self._gifts.items())
        givers: defaultdict[Outcome, list[tuple[int, float]]] = defaultdict(list)
        for key, gift in self._gifts.items():
            for outcome, hit in gift.chances.items():
                givers[outcome].append((key, hit))
        # One pass over the edges for each different chance would be dear for a gift with many.
        repeated = {
            key: yields.repeated(gift, self._times_given(key), self._budget)
            for key, gift in self._gifts.items()
            if 1 < self._most_times[key] < len(set(gift.chances.values())) / 4
        }
        at_least_once = cache(self._at_least_once)
        for outcome, hits in givers.items():
            if hits[1:] or (self._most_times[hits[0][0]] > 1 and hits[0][0] not in repeated):
                total.chances[outcome] = at_least_once(tuple(hits))
            elif hits[0][0] in repeated:
                total.chances[outcome] = repeated[hits[0][0]].chances[outcome]
        return total

    def _at_least_once(self, hits: tuple[tuple[int, float], ...]) -> float:
        """`hits` are gifts, each with the chance that it has the outcome."""
        self._budget.spend(len(self._edges))
        hit_of, total = dict(hits), 0.0
        without = [1.0] + [0.0] * (len(self.chances) - 1)
        for source, target, chance, gift in self._edges:
            reached = without[source] * chance
            if gift in hit_of:
                total += reached * hit_of[gift]
                reached *= 1 - hit_of[gift]
            without[target] += reached
        return total

    def _times_given(self, key: int) -> Counts:
        length = self._most_times[key] + 1
        self._budget.spend(len(self._edges) * (2 + length // 2))
        times = [[0.0] * length for _ in self.chances]
        times[START][0] = 1
        for source, target, chance, gift in self._edges:
            arriving = [0, *times[source]] if gift == key else times[source]
            times[target] = [had + chance * more for had, more in zip(times[target], arriving, strict=False)]
        return times[-1]
