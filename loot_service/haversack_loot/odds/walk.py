"""Follows the roller through tables whose picks depend on earlier ones, by counters or `max_drops`."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from haversack_loot.odds import yields
from haversack_loot.odds.budget import Budget, TooLarge
from haversack_loot.odds.graph import START, Graph, Path, State
from haversack_loot.odds.markov import stationary
from haversack_loot.odds.parts import Parts
from haversack_loot.odds.yields import ANYTHING, Counts, Yield
from haversack_loot.tables import pity
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.schema import Entry, Pity, Prize
from haversack_loot.tables.weighted import Deck

Paths = list[Path]
Moved = frozenset[tuple[str, int]]
Stage = Callable[[Paths], Paths]
"""A part of a draw, which takes paths further."""

STEPS_FOR_A_STAGE, STEPS_FOR_A_MOVE = 10, 12


class Move(NamedTuple):
    chance: float
    entry: Entry | None
    """None stands for all the entries that are alike to the walk."""
    counters: Moved
    taken: frozenset[int] = frozenset()


class Walk:
    """`stored` are the player's counters. None means a player in the long run, who has reached no limit."""

    def __init__(self, parts: Parts, stored: Mapping[str, int] | None, budget: Budget) -> None:
        self._parts = parts
        self._ruleset, self._context = parts.ruleset, parts.context
        self._budget = budget
        self._is_long_run = stored is None
        self._ceilings = parts.ruleset.pity_ceilings
        self._stored = {name: self._capped(name, count) for name, count in (stored or {}).items()}
        self._graph = Graph(budget)
        self._moves = cache(self._find_moves)
        self._ordinary = cache(self._find_ordinary)
        self._if_given: dict[int, Yield] = {}

    def total(self, draw: Stage, pity_counters: Iterable[str], step: Stage | None = None) -> Yield:
        """Returns the yield of a draw. `step` is a smaller stage with the same long run, if there is one."""
        start = self._long_run(step or draw, set(pity_counters)) if self._is_long_run else {frozenset(): 1.0}
        self._graph = Graph(self._budget)
        return self._graph.total(
            draw([Path(START, chance, None, State(each)) for each, chance in start.items()])
        )

    def table(self, paths: Paths, name: str, quantity: float = 1, guaranteed: bool = False) -> Paths:
        table = self._ruleset.tables[name]
        if not (paths and table.is_open(self._context.time_ms)):
            return paths
        if room := table.max_drops:
            paths = _changed(paths, lambda state: state._replace(rooms=(*state.rooms, room)))
        paths = self.entries(paths, name, self._parts.picks(name, quantity, guaranteed))
        if self._ruleset.materials(name, self._context).entries:
            material = partial(self._receive, gift=self._parts.material(name))
            paths = self._repeat(paths, yields.scaled_range(table.material_rolls), material)
        for other in table.also:
            paths = self.table(paths, other, quantity, guaranteed)
        return (
            _changed(paths, lambda state: state._replace(rooms=state.rooms[:-1]))
            if table.max_drops
            else paths
        )

    def entries(self, paths: Paths, name: str, picks: Counts) -> Paths:
        table = self._ruleset.tables[name]
        pick = partial(self._pick if table.pick == "weighted" else self._try_in_order, name=name)
        if not table.unique:
            return self._repeat(paths, picks, pick)
        paths = _changed(paths, lambda state: state._replace(taken=(*state.taken, self._spent(name, state))))
        return _changed(
            self._repeat(paths, picks, pick), lambda state: state._replace(taken=state.taken[:-1])
        )

    def _repeat(self, paths: Paths, times: Counts, stage: Stage) -> Paths:
        ended: Paths = []
        at_least = [*accumulate(reversed(times))][::-1]
        for exactly, (so_many, more) in zip(times, pairwise([*at_least, 0]), strict=True):
            self._budget.spend(STEPS_FOR_A_STAGE)
            paths = self._graph.join(paths)
            ended += _scaled(paths, exactly / so_many)
            if not more:
                break
            paths = stage(_scaled(paths, more / so_many))
        return ended

    def _pick(self, paths: Paths, name: str) -> Paths:
        is_unique, is_capped = self._ruleset.tables[name].unique, bool(paths and paths[0].state.rooms)
        onward: Paths = []
        picked: dict[int, tuple[Entry | None, Paths]] = {}
        for path in paths:
            node, chance, _, (counters, rooms, taken) = path
            moves = (
                () if 0 in rooms else self._moves(name, counters, taken[-1] if is_unique else None, is_capped)
            )
            self._budget.spend(STEPS_FOR_A_MOVE // 2 * len(moves))
            if not moves:
                onward.append(path)
            for move in moves:
                state = State(move.counters, rooms, (*taken[:-1], move.taken) if is_unique else taken)
                those = picked.setdefault(id(move.entry), (move.entry, []))[1]
                those.append(Path(node, chance * move.chance, None, state))
        for entry, those in picked.values():
            if entry is None:
                onward += self._receive(those, self._parts.alike(name, is_capped)[1])
            else:
                passes = 1 if entry.nothing else entry.chance
                onward += self._give(_scaled(those, passes), entry) + _scaled(those, 1 - passes)
        return onward

    def _find_moves(
        self, name: str, moved: Moved, taken: frozenset[int] | None, is_capped: bool
    ) -> list[Move]:
        if taken is not None:
            return self._unique_moves(name, moved, taken)
        counters = self._counters(moved)
        deck = self._ruleset.entries_left(name, self._context, counters)
        self._budget.spend(len(counters))
        rules = [rule for _, rule in deck.pitied]
        misses = [counters[rule.counter] for rule in rules]
        bounds = [0, *(pity.thresholds(deck, self._context, misses) if rules else ())]
        moves = [
            Move(high - low, entry, self._after_try(moved, rules, rule))
            for (entry, rule), (low, high) in zip(deck.pitied, pairwise(bounds), strict=True)
            if high > low
        ]
        if bounds[-1] < 1:
            missed = self._after_try(moved, rules, None)
            moves += [
                Move((1 - bounds[-1]) * share, e, missed)
                for share, e in self._ordinary(name, deck, is_capped)
            ]
        return moves

    def _find_ordinary(self, name: str, deck: Deck, is_capped: bool) -> list[tuple[float, Entry | None]]:
        """Returns the entries without pity, each with its share among them."""
        self._budget.spend(4 * len(self._ruleset.entries(name, self._context).entries))
        alike = self._parts.alike(name, is_capped)[0]
        weighed = [
            pair for pair in zip(deck.weights(self._context), deck.entries, strict=True) if not pair[1].pity
        ]
        total = math.fsum(weight for weight, _ in weighed)
        shares: list[tuple[float, Entry | None]] = [(w / total, e) for w, e in weighed if id(e) not in alike]
        return (
            [*shares, (math.fsum(w for w, e in weighed if id(e) in alike) / total, None)] if alike else shares
        )

    def _unique_moves(self, name: str, moved: Moved, taken: frozenset[int]) -> list[Move]:
        entries = self._ruleset.entries(name, self._context).entries
        self._budget.spend((STEPS_FOR_A_MOVE + len(taken) // 4) * len(entries))
        weights = {index: self._context.weight_of(e) for index, e in enumerate(entries) if index not in taken}
        total = math.fsum(weights.values())
        return [
            Move(weight / total, entries[index], moved, taken | {index}) for index, weight in weights.items()
        ]

    def _spent(self, name: str, state: State) -> frozenset[int]:
        entries, counters = self._ruleset.entries(name, self._context).entries, self._counters(state.counters)
        self._budget.spend(2 * len(entries))
        return frozenset(
            i for i, e in enumerate(entries) if not self._ruleset.hits_left(e, self._context, counters)
        )

    def _try_in_order(self, paths: Paths, name: str) -> Paths:
        entries: Sequence[Entry] = self._ruleset.entries(name, self._context).entries
        is_each = self._ruleset.tables[name].pick == "each"
        if (
            is_each and paths and not paths[0].state.rooms
        ):  # The order makes no difference to those that are alike.
            alike, together = self._parts.alike(name, False)
            paths, entries = (
                self._receive(paths, together),
                [each for each in entries if id(each) not in alike],
            )
        ended: Paths = []
        for entry in entries:
            self._budget.spend(STEPS_FOR_A_STAGE)
            hits, paths = self._try(self._graph.join(paths), entry)
            (paths if is_each else ended).extend(self._give(hits, entry))
        return ended + paths

    def _try(self, paths: Paths, entry: Entry) -> tuple[Paths, Paths]:
        """Returns the paths on which the entry hits, and the others."""
        hits: Paths = []
        misses: Paths = []
        for path in paths:
            node, chance, _, state = path
            counters, rule = self._counters(state.counters), entry.pity
            if 0 in state.rooms or not self._ruleset.hits_left(entry, self._context, counters):
                misses.append(path)
                continue
            self._budget.spend(len(counters))
            share = self._context.chance_of(entry)
            share = pity.share(rule, share, counters[rule.counter]) if rule else share
            for those, part, hit in ((hits, share, rule), (misses, 1 - share, None)):
                moved = self._after_try(state.counters, [rule], hit) if rule else state.counters
                those += [Path(node, chance * part, None, state._replace(counters=moved))] if part else []
        return hits, misses

    def _give(self, paths: Paths, entry: Entry) -> Paths:
        if not (limit := entry.limit):
            return self._win(paths, entry)
        within: Paths = []
        past: Paths = []
        for path in paths:
            counters = self._counters(path.state.counters)
            if counters.hits_left(limit, self._context.time_ms):
                counters.count_hit(limit, self._context.time_ms)
                within.append(path._replace(state=path.state._replace(counters=self._moved(counters))))
            else:
                past.append(path)
        return self._win(within, entry) + (self._win(past, limit.otherwise) if limit.otherwise else past)

    def _win(self, paths: Paths, prize: Prize) -> Paths:
        if not paths or prize.nothing:
            return paths
        if prize.table is None or self._parts.is_one_step(prize, bool(paths[0].state.rooms)):
            return self._receive(paths, self._parts.prize(prize))
        return self.table(paths, prize.table)

    def _receive(self, paths: Paths, gift: Yield) -> Paths:
        """The paths have no gifts yet. Under `max_drops`, this one is a single drop at most."""
        self._budget.spend(STEPS_FOR_A_MOVE // 2 * len(paths))
        if not (paths and (given := min(gift.chances.get(ANYTHING, 0), 1))):
            return paths
        if not paths[0].state.rooms:
            return [Path(node, chance, gift, state) for node, chance, _, state in paths]
        if id(gift) not in self._if_given:
            self._if_given[id(gift)] = yields.one_of([(1 / given, gift)])
        onward = [path for path in paths if 0 in path.state.rooms]
        with_room = [path for path in paths if 0 not in path.state.rooms]
        for node, chance, _, state in with_room:
            fuller = state._replace(rooms=tuple([room - 1 for room in state.rooms]))
            onward.append(Path(node, chance * given, self._if_given[id(gift)], fuller))
        return onward + _scaled(with_room, 1 - given)

    def _long_run(self, stage: Stage, names: set[str]) -> dict[Moved, float]:
        """Returns the chance of each state of these pity counters, between two runs of the stage."""
        moves: dict[Moved, dict[Moved, float]] = {}
        waiting: list[Moved] = [frozenset()]
        while waiting and names:
            if (moved := waiting.pop()) not in moves:
                self._graph, moves[moved] = Graph(self._budget), defaultdict(float)
                for node, chance, _, state in stage([Path(START, 1, None, State(moved))]):
                    only_pity = frozenset([each for each in state.counters if each[0] in names])
                    moves[moved][only_pity] += self._graph.chances[node] * chance
                waiting += moves[moved]
        # A state with few ways in is cheap to remove.
        ways_in = Counter(target for targets in moves.values() for target in targets)
        order = sorted(moves, key=lambda each: (ways_in[each], -sum(misses for _, misses in each)))
        visits = stationary(moves, order, self._budget) if names else {frozenset(): 1.0}
        if not math.isclose(sum(visits.values()), 1):
            raise TooLarge  # Some states are so much rarer than others that a double overflowed.
        return visits

    def _after_try(self, moved: Moved, tried: Sequence[Pity], hit: Pity | None) -> Moved:
        counters = self._counters(moved)
        pity.count_try(counters, tried, hit)
        return self._moved(counters)

    def _counters(self, moved: Moved) -> Counters:
        self._budget.spend(STEPS_FOR_A_MOVE // 2)
        counters = Counters(self._stored)
        counters.update(moved)
        return counters

    def _moved(self, counters: Counters) -> Moved:
        self._budget.spend(2 * len(counters))
        capped = [(name, self._capped(name, count)) for name, count in counters.items()]
        return frozenset([each for each in capped if each[1] != self._stored.get(each[0], 0)])

    def _capped(self, name: str, count: int) -> int:
        return min(count, self._ceilings.get(name, count))


def _scaled(paths: Paths, factor: float) -> Paths:
    if factor == 1:
        return list(paths)
    return [Path(node, chance * factor, gift, state) for node, chance, gift, state in paths] if factor else []


def _changed(paths: Paths, change: Callable[[State], State]) -> Paths:
    return [Path(node, chance, gift, change(state)) for node, chance, gift, state in paths]
