"""Finds the mixes of deals that use up nothing and leave something over, by linear programming.

Following paths would not do: a recipe has several inputs and outputs, and only the right amounts make a loop.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

MOST_LOOPS = 200
# Of a good's turnover. It lies below one unit in the largest price, and above a float's error.
_NOISE = 1e-11

Effects = Sequence[Mapping[str, int]]
"""For each deal, what it gives of each good. What it takes is negative."""
Times = dict[int, float]
"""By the index of a deal, how often it is done."""


def find_loops(effects: Effects) -> list[Times]:
    """Returns loops in which every deal is needed. Any other loop shares a deal with one of them.

    A pass takes one deal out of each loop that it finds: the first, the last, or one between. So it sees
    both two sellers of one cheap good, and two buyers of one dear good.
    """
    usable = _usable(effects, range(len(effects)))
    found: dict[frozenset[int], Times] = {}
    for where in (0, 1, 0.5) if usable else ():
        for times in _pass(effects, usable, where):
            found.setdefault(frozenset(times), times)
            if len(found) == MOST_LOOPS:
                return list(found.values())
        if not found:
            break
    return list(found.values())


def gains_of(effects: Effects, times: Times) -> dict[str, float] | None:
    """Returns what is left over, or None if something is used up."""
    amounts = defaultdict(list)
    for index, often in times.items():
        for good, amount in effects[index].items():
            amounts[good].append(amount * often)
    left = {
        good: sum(each) for good, each in amounts.items() if abs(sum(each)) > _NOISE * sum(map(abs, each))
    }
    return left if all(amount > 0 for amount in left.values()) else None


def _pass(effects: Effects, usable: Sequence[int], where: float) -> Iterator[Times]:
    program = _Program(effects, usable)
    while rough := program.best():
        # A large program's answer has slivers of rounding, which solving it again by itself removes.
        times = _Program(effects, sorted(rough)).best()
        if gains_of(effects, times):
            yield (times := _smallest(effects, times))
            program.forbid(sorted(times)[int(where * (len(times) - 1))])
        else:  # Only the solver's tolerance made it a gain.
            program.forbid(min(rough, key=rough.__getitem__))


def _smallest(effects: Effects, times: Times) -> Times:
    """Returns a loop without its passengers: free money also buys things, and those are not the fault."""
    for index in list(times):
        if index in times and (rest := _usable(effects, times.keys() - {index})):
            smaller = _Program(effects, rest).best()
            times = smaller if gains_of(effects, smaller) else times
    return times


def _usable(effects: Effects, indexes: Collection[int]) -> list[int]:
    """Returns the deals that take only what others of them give."""
    givers = Counter(good for index in indexes for good, amount in effects[index].items() if amount > 0)
    takers = defaultdict(list)
    for index in indexes:
        for good in (good for good, amount in effects[index].items() if amount < 0):
            takers[good].append(index)
    left, lacking = set(indexes), [good for good in takers if not givers[good]]
    for good in lacking:
        for index in left.intersection(takers[good]):
            left.remove(index)
            for given in (given for given, amount in effects[index].items() if amount > 0):
                givers[given] -= 1
                lacking += [] if givers[given] else [given]
    return sorted(left)


class _Program:
    """The most that can be gained from one deal in all, shared out among those that are allowed."""

    def __init__(self, effects: Effects, indexes: Sequence[int]) -> None:
        import highspy  # It is slow to import, and many commands never come here.

        library: Any = highspy
        self._solver = solver = library.Highs()
        self._columns = {index: column for column, index in enumerate(indexes)}
        solver.silent()
        solver.setMaximize()
        solver.addRow(0, 1, 0, [], [])
        rows: dict[str, int] = {}
        for effect in (effects[index] for index in indexes):
            for good in effect:
                if good not in rows:
                    rows[good] = len(rows) + 1
                    solver.addRow(0, highspy.kHighsInf, 0, [], [])
            where, amounts = [0, *map(rows.__getitem__, effect)], [1, *effect.values()]
            solver.addCol(sum(effect.values()), 0, highspy.kHighsInf, len(where), where, amounts)

    def forbid(self, index: int) -> None:
        self._solver.changeColBounds(self._columns[index], 0, 0)

    def best(self) -> Times:
        """Returns nothing if nothing can be gained."""
        self._solver.run()
        if self._solver.getObjectiveValue() <= _NOISE:
            return {}
        shares = self._solver.getSolution().col_value
        return {index: share for index, share in zip(self._columns, shares, strict=True) if share > 1e-12}
