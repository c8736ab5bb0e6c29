"""One version of the tables, compiled. The roller and the odds both read this, and nothing else."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from haversack import limits
from haversack.errors import ContentNotFound
from haversack_kit.content.new_items import Ingredient
from haversack_kit.content.tags import tag_and_above
from haversack_loot.tables import pity
from haversack_loot.tables.context import Context
from haversack_loot.tables.counters import Counters, counted_entries, limits_in, stored_names
from haversack_loot.tables.references import all_materials, may_run_out
from haversack_loot.tables.schema import Entry, GuaranteedItem, Limit, Prize, Reward, Tables
from haversack_loot.tables.weighted import Deck, DeckCache, EntryList

OriginKind = Literal["table", "source", "pool"]

ROLLER_RULES = 2
"""Under rules 1 every item took its source's level, as if none stacked."""


@dataclass(frozen=True)
class Plan:
    """What one draw does, once a source or a pool has been looked up."""

    table: str | None
    context: Context
    guaranteed_items: Sequence[GuaranteedItem] = ()
    cost: Sequence[Ingredient] = ()


class Needs(NamedTuple):
    """What a draw could depend on in any context, apart from its random numbers."""

    pity: frozenset[str] = frozenset()
    limits: frozenset[str] = frozenset()
    """The counters of limits and of boxes' prizes."""
    times: frozenset[int] = frozenset()
    """When windows open or close."""
    has_periods: bool = False
    target: bool = False
    """Whether it gives modifiers that are for no item of its own."""

    @property
    def has_counters(self) -> bool:
        return bool(self.pity or self.limits)

    @property
    def counter_names(self) -> frozenset[str]:
        """All that its counters may be stored under."""
        return self.pity.union(*map(stored_names, self.limits))

    @property
    def is_timed(self) -> bool:
        return self.has_periods or bool(self.times)

    def windows_since(self, time_ms: int) -> int:
        """Returns when a window last opened or closed: 1 if none has yet, and 0 if there is none."""
        return max((each for each in self.times if each <= time_ms), default=min(len(self.times), 1))

    def windows_until(self, time_ms: int) -> int:
        """Returns when a window next opens or closes, or 0."""
        return min((each for each in self.times if each > time_ms), default=0)


NO_NEEDS = Needs()


def joined(needs: Iterable[Needs]) -> Needs:
    some = [each for each in needs if each != NO_NEEDS]
    if len(some) < 2:
        return some[0] if some else NO_NEEDS
    pities, counted, times, periods, targets = zip(*some, strict=True)
    return Needs(
        frozenset().union(*pities),
        frozenset().union(*counted),
        frozenset().union(*times),
        any(periods),
        any(targets),
    )


class Ruleset:
    """One version of the tables, which must have passed their checks. Each is compiled at its first use.

    `stackable` are the items that stacked when it was published.
    """

    def __init__(self, content: Tables, stackable: Collection[str] = ()) -> None:
        self.content = content
        self.tables = content.tables
        self.counter_renames = content.counter_renames()
        self.needs_of_table = cache(self._find_needs)
        self._stackable = frozenset(stackable)
        self._pools = {tag.lower(): pool.table for tag, pool in content.pools.items()}
        self._decks = DeckCache()
        self._entries = cache(self._compile)
        self._materials = cache(lambda name: EntryList(all_materials(self.tables, name)))
        self.may_run_out = cache(
            lambda name: any(may_run_out(self.tables, entry) for entry in self._entries(name).entries)
        )

    @cached_property
    def limits(self) -> dict[str, Limit]:
        """Those of entries and of boxes' prizes, by counter."""
        return {f"{limit.counter}": limit for limit in limits_in(self.tables)}

    @cached_property
    def pity_ceilings(self) -> dict[str, int]:
        """By counter, the misses past which more make no difference."""
        rising = sorted((pity.ceiling(rule), rule.counter) for _, rule in self.content.pity_rules())
        return {counter: ceiling for ceiling, counter in rising}

    def plan(self, kind: OriginKind, name: str, context: Context) -> Plan:
        if kind == "table" and name in self.tables:
            return Plan(name, context, cost=self.tables[name].cost)
        if kind == "source" and (source := self.content.sources.get(name)):
            table = source.active_table
            cost = source.cost or (self.tables[table].cost if table else ())
            return Plan(table, context.at_source(source), source.active_items, cost)
        if kind == "pool":
            for tag in tag_and_above(name.lower()):
                if tag in self._pools:
                    return self.plan("table", self._pools[tag], context)
        raise ContentNotFound(f"there is no {kind} {name!r}")

    def at_time(self, plan: Plan, time_ms: int) -> Plan:
        """Returns the plan at this time, unless it has one or no time makes a difference to it."""
        if plan.context.time_ms or not self.needs(plan).is_timed:
            return plan
        return replace(plan, context=replace(plan.context, time_ms=time_ms))

    def entries(self, table: str, context: Context) -> Deck:
        return self._decks.deck(self._entries(table), context)

    def materials(self, table: str, context: Context) -> Deck:
        return self._decks.deck(self._materials(table), context)

    def entries_left(self, table: str, context: Context, counters: Counters) -> Deck:
        """Returns the eligible entries without those that this player has spent."""
        deck = self.entries(table, context)
        if not self.may_run_out(table):
            return deck
        left = {
            index: n for index, e in enumerate(deck.entries) if (n := self.hits_left(e, context, counters))
        }
        in_box = [int(count) for count in left.values()] if self.tables[table].box else ()
        return Deck([deck.entries[index] for index in left], in_box)

    def hits_left(self, entry: Entry, context: Context, counters: Counters) -> float:
        """Returns how often the entry can still be picked, at most."""
        left = math.inf
        if entry.limit and not entry.limit.otherwise:
            left = counters.hits_left(entry.limit, context.time_ms)
        if entry.table is not None and self.tables[entry.table].box:
            left = min(left, self.picks_left(entry.table, context, counters))
        return left

    def picks_left(self, table: str, context: Context, counters: Counters) -> float:
        """Returns how many more picks a weighted table can give this player, at most."""
        by_counter = sorted(
            (self.hits_left(entry, context, counters), f"{entry.limit.counter if entry.limit else index}")
            for index, entry in enumerate(self.entries(table, context).entries)
        )
        return sum({counter: left for left, counter in by_counter}.values())

    def level_of(self, item: str, reward: Reward, source_level: int, offset: int) -> int:
        asks = reward.source_level or reward.level_offset != (0, 0)
        level = reward.level or (1 if item in self._stackable and not asks else source_level + offset)
        return min(max(1, level), limits.LEVEL)

    def needs(self, plan: Plan) -> Needs:
        rolled = NO_NEEDS if plan.table is None else self.needs_of_table(plan.table)
        return (
            joined([rolled, *map(self._needs_of_item, plan.guaranteed_items)])
            if plan.guaranteed_items
            else rolled
        )

    def needs_of_entries(self, table: str) -> Needs:
        return joined(map(self.needs_of_entry, self._entries(table).entries))

    def needs_of_entry(self, entry: Entry) -> Needs:
        if not (entry.pity or entry.limit):
            return self.needs_of_prize(entry)
        own = Needs(
            frozenset([entry.pity.counter, *entry.pity.resets] if entry.pity else ()),
            frozenset([f"{entry.limit.counter}"] if entry.limit else ()),
            has_periods=bool(entry.limit and entry.limit.per_seconds),
        )
        return joined([own, *map(self.needs_of_prize, entry.prizes)])

    def needs_of_prize(self, prize: Prize) -> Needs:
        if prize.item is not None:
            return self._needs_of_item(prize)
        return Needs(target=prize.is_modifier) if prize.table is None else self.needs_of_table(prize.table)

    def uses_counters(self, plan: Plan) -> bool:
        """Whether an entry with pity or a limit, or a box, is eligible in the plan's context."""

        @cache
        def in_table(name: str) -> bool:
            if not (
                self.needs_of_table(name).has_counters and self.tables[name].is_open(plan.context.time_ms)
            ):
                return False
            entries = self.entries(name, plan.context).entries
            return any(map(in_entry, entries)) or any(map(in_table, self.tables[name].also))

        def in_entry(entry: Entry) -> bool:
            if entry.pity or entry.limit or self._needs_of_item(entry).has_counters:
                return True
            return entry.table is not None and in_table(entry.table)

        guaranteed = any(self._needs_of_item(each).has_counters for each in plan.guaranteed_items)
        return guaranteed or (plan.table is not None and in_table(plan.table))

    def _compile(self, name: str) -> EntryList:
        return EntryList([self._within_its_table(entry) for entry in counted_entries(self.tables, name)])

    def _within_its_table(self, entry: Entry) -> Entry:
        """An entry that names a table is eligible only while that is."""
        table = None if entry.table is None else self.tables[entry.table]
        if not (table and (table.since or table.until)):
            return entry
        since = max(filter(None, (entry.since, table.since)), default=None)
        until = min(filter(None, (entry.until, table.until)), default=None)
        return entry.model_copy(update={"since": since, "until": until})

    def _find_needs(self, name: str) -> Needs:
        table = self.tables[name]
        times = [table.since, table.until, *self._entries(name).times, *self._materials(name).times]
        own = Needs(times=frozenset(filter(None, times)))
        return joined([own, self.needs_of_entries(name), *map(self.needs_of_table, table.also)])

    def _needs_of_item(self, reward: Reward) -> Needs:
        return self.needs_of_table(reward.modifiers)._replace(target=False) if reward.modifiers else NO_NEEDS
