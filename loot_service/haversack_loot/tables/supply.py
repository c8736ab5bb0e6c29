"""How many more draws can give a player anything, judged without a random number.

Every figure is an upper bound, so a draw past it is sure to be empty. A bound holds whatever else moves the
counters meanwhile, since within a call hits are only ever used up. Infinity means that no bound is known.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Entry, Prize

ENDLESS = math.inf


class Stock(NamedTuple):
    """The most picks that an entry can take, or several entries that use up the same thing."""

    giving: float
    """Before it has nothing more to give."""
    eligible: float
    """Before it is out of the table."""


class Supply:
    """What is left for one player. A `room` is the fewest drops that `max_drops` may leave for a table."""

    def __init__(self, ruleset: Ruleset, plan: Plan, counters: Counters) -> None:
        self._ruleset, self._plan, self._counters = ruleset, plan, counters
        self._context: Context = plan.context
        self._draws = cache(self._find_draws)

    def draws_left(self) -> float:
        """Returns the number of draws after which no other can give an item or a modifier."""
        plan, context = self._plan, self._context
        if any(each.count[1] for each in plan.guaranteed_items):
            return ENDLESS
        return 0 if plan.table is None else self._draws(plan.table, context.quantity, context.guaranteed)

    def sure_picks(self, name: str, quantity: float, guaranteed: bool, room: float = ENDLESS) -> int:
        """Returns the fewest picks that a draw of the table asks for."""
        table = self._ruleset.tables[name]
        picks = math.floor(table.rolls[0] * quantity) if guaranteed or table.chance >= 1 else 0
        if (room := min(room, table.max_drops or ENDLESS)) == ENDLESS:
            return picks
        prizes = (prize for each in self._entries(name) for prize in each.prizes)
        is_one_drop_each = table.pick != "each" and all(prize.table is None for prize in prizes)
        return min(picks, int(room) if is_one_drop_each else 1)

    def _find_draws(self, name: str, quantity: float, guaranteed: bool, room: float = ENDLESS) -> float:
        table = self._ruleset.tables[name]
        if not table.is_open(self._context.time_ms):
            return 0
        materials = self._ruleset.materials(name, self._context).entries if table.material_rolls[1] else ()
        if any(each.chance and each.count[1] for each in materials):
            return ENDLESS
        is_capped = min(room, table.max_drops or ENDLESS) < ENDLESS
        inner_room = 1 if is_capped else ENDLESS
        parts = [self._draws(other, quantity, guaranteed, inner_room) for other in table.also]
        if table.rolls[1] * quantity and (guaranteed or table.chance):
            picks = self.sure_picks(name, quantity, guaranteed, room)
            parts.append(self._draws_of_entries(name, picks, inner_room))
        # Under a cap, a part may have to wait until those before it are spent.
        return sum(parts) if is_capped else max(parts, default=0)

    def _draws_of_entries(self, name: str, picks: int, room: float) -> float:
        """Returns the draws that the table's entries last for, if each makes at least this many picks."""
        table, context = self._ruleset.tables[name], self._context
        stocks: list[tuple[Entry, Stock]] = []
        for entry in self._entries(name):
            chance = entry.chance if table.pick == "weighted" else context.chance_of(entry)
            chance = 1 if entry.nothing and table.pick == "weighted" else chance
            if not (hits := self._ruleset.hits_left(entry, context, self._counters)):
                continue
            giving = self._hits_that_give(entry, room) if chance or entry.pity else 0
            if giving == ENDLESS or (giving and chance < 1):
                return ENDLESS
            # In a weighted table, an entry that fails its chance has still taken the pick.
            may_waste_picks = table.pick == "weighted" and chance < 1
            stocks.append(
                (entry, Stock(giving, ENDLESS if may_waste_picks else self._hits_until_out(entry, room)))
            )
            if table.pick == "first" and chance >= 1 and hits == ENDLESS:
                break  # It hides all that follow.
        giving_each = [stock.giving for _, stock in stocks]
        if not any(giving_each):
            return 0
        if table.pick == "each":
            return _in_draws(max(giving_each) if room == ENDLESS else sum(giving_each), picks)
        if table.pick == "first":
            return _in_draws(_picks_in_order([stock for _, stock in stocks]), picks)
        by_weight = _picks_by_weight(self._pooled(stocks, room))
        if table.unique and picks:
            return min(by_weight, _unique_draws([stock for _, stock in stocks], picks))
        return _in_draws(by_weight, picks)

    def _pooled(self, stocks: Sequence[tuple[Entry, Stock]], room: float) -> list[Stock]:
        """Returns one stock for each set of entries that share a counter, or that only name one table."""
        pools: dict[Hashable, list[tuple[Entry, Stock]]] = defaultdict(list)
        for index, (entry, stock) in enumerate(stocks):
            pools[(entry.limit.counter,) if entry.limit else entry.table or index].append((entry, stock))
        pooled = []
        for pool in pools.values():
            giving, eligible = max(each.giving for _, each in pool), max(each.eligible for _, each in pool)
            limits = [entry.limit for entry, _ in pool if entry.limit]
            if len(limits) > 1:  # They use up the counter together, but each has prizes of its own.
                hits = max(self._counters.hits_left(limit, self._context.time_ms) for limit in limits)
                giving = giving and hits + sum(self._wins(limit.otherwise, room) for limit in limits)
                eligible = ENDLESS if eligible == ENDLESS else hits
            is_sure = all(entry.nothing or entry.chance >= 1 for entry, _ in pool)
            pooled.append(Stock(giving if is_sure or not giving else ENDLESS, eligible))
        return pooled

    def _hits_that_give(self, entry: Entry, room: float) -> float:
        if not entry.limit:
            return self._wins(entry, room)
        hits = self._counters.hits_left(entry.limit, self._context.time_ms)
        afterwards = self._wins(entry.limit.otherwise, room)
        return hits + afterwards if afterwards else min(hits, self._wins(entry, room))

    def _hits_until_out(self, entry: Entry, room: float) -> float:
        if entry.limit and entry.limit.otherwise:
            return ENDLESS
        hits = self._counters.hits_left(entry.limit, self._context.time_ms) if entry.limit else ENDLESS
        if entry.table is None or not self._ruleset.tables[entry.table].box:
            return hits
        prizes = self._ruleset.picks_left(entry.table, self._context, self._counters)
        return min(hits, _in_draws(prizes, self.sure_picks(entry.table, 1, False, room)))

    def _wins(self, prize: Prize | None, room: float) -> float:
        """Returns how often a prize can be won before it has nothing more to give."""
        if prize is None or prize.nothing:
            return 0
        if prize.table is not None:
            return self._draws(prize.table, 1, False, room)
        return ENDLESS if prize.count[1] else 0

    def _entries(self, name: str) -> Sequence[Entry]:
        return self._ruleset.entries(name, self._context).entries


def _in_draws(picks: float, picks_in_a_draw: int) -> float:
    return math.ceil(picks / picks_in_a_draw) if picks_in_a_draw and picks < ENDLESS else ENDLESS


def _picks_in_order(stocks: Sequence[Stock]) -> float:
    """Each entry may have to wait until all before it are out."""
    most = waited = 0.0
    for stock in stocks:
        most = max(most, waited + stock.giving) if stock.giving else most
        waited += stock.eligible
    return most


def _picks_by_weight(stocks: Sequence[Stock]) -> float:
    """The last entry that gives may have to wait until all the others are out."""
    lasting = [stock for stock in stocks if stock.eligible == ENDLESS]
    passing = [stock for stock in stocks if stock.eligible < ENDLESS]
    if not lasting:
        return sum(stock.eligible for stock in passing)
    if len(lasting) > 1 or any(stock.giving for stock in passing):
        return ENDLESS
    return sum(stock.eligible for stock in passing) + lasting[0].giving


def _unique_draws(stocks: Sequence[Stock], picks: int) -> float:
    """A draw that does not pick an entry picks this many others."""
    if picks >= len(stocks):
        return max(stock.giving for stock in stocks)
    if (total := sum(stock.eligible for stock in stocks)) == ENDLESS:
        return ENDLESS
    return max(stock.giving + (total - stock.eligible) // picks for stock in stocks if stock.giving)
