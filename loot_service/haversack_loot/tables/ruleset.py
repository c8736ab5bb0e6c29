"""One version of the tables, compiled. The roller and the odds both read this, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Literal

from haversack.errors import ContentNotFound
from haversack_kit.content.tags import tag_and_above
from haversack_loot.tables.context import Context
from haversack_loot.tables.references import all_entries, all_materials, rolled_together
from haversack_loot.tables.schema import GuaranteedItem, Tables
from haversack_loot.tables.weighted import Deck, DeckCache, EntryList

OriginKind = Literal["table", "source", "pool"]


@dataclass(frozen=True)
class Plan:
    """What one draw does, once a source or a pool has been looked up."""

    table: str | None
    context: Context
    guaranteed_items: Sequence[GuaranteedItem] = ()


class Ruleset:
    """One version of the tables, which must have passed their checks. Each is compiled at its first use."""

    def __init__(self, content: Tables) -> None:
        self.content = content
        self.tables = content.tables
        self._pools = {tag.lower(): pool.table for tag, pool in content.pools.items()}
        self.counter_renames = content.counter_renames()
        self._decks = DeckCache()
        self._entries = cache(lambda name: EntryList(all_entries(self.tables, name)))
        self._materials = cache(lambda name: EntryList(all_materials(self.tables, name)))
        self._counters = cache(self._find_counters)

    def plan(self, kind: OriginKind, name: str, context: Context) -> Plan:
        if kind == "table" and name in self.tables:
            return Plan(name, context)
        if kind == "source" and (source := self.content.sources.get(name)):
            return Plan(source.active_table, context.at_source(source), source.active_items)
        if kind == "pool":
            for tag in tag_and_above(name.lower()):
                if tag in self._pools:
                    return Plan(self._pools[tag], context)
        raise ContentNotFound(f"there is no {kind} {name!r}")

    def entries(self, table: str, context: Context) -> Deck:
        return self._decks.deck(self._entries(table), context)

    def materials(self, table: str, context: Context) -> Deck:
        return self._decks.deck(self._materials(table), context)

    def counters(self, plan: Plan) -> Sequence[str]:
        """The pity counters that a draw may read or move."""
        return () if plan.table is None else self._counters(plan.table)

    def uses_pity(self, plan: Plan) -> bool:
        """Whether an entry with pity is eligible in the plan's context."""
        tables = rolled_together(self.tables, plan.table) if plan.table and self.counters(plan) else ()
        return any(self.entries(table, plan.context).pitied for table in tables)

    def can_drop(self, plan: Plan) -> bool:
        """Whether a draw has any chance of giving an item."""
        context = plan.context

        @cache
        def can_give(name: str, quantity: float, guaranteed: bool) -> bool:
            table = self.tables[name]
            picks = table.rolls[1] * quantity and (guaranteed or table.chance)
            entries = self.entries(name, context).entries if picks else ()
            materials = self.materials(name, context).entries if table.material_rolls[1] else ()
            return any(
                entry.chance and (entry.item or (entry.table and can_give(entry.table, 1, False)))
                for entry in chain(entries, materials)
            ) or any(can_give(other, quantity, guaranteed) for other in table.also)

        return bool(plan.guaranteed_items) or (
            plan.table is not None and can_give(plan.table, context.quantity, context.guaranteed)
        )

    def _find_counters(self, table: str) -> Sequence[str]:
        lists = map(self._entries, rolled_together(self.tables, table))
        return sorted({entry.pity.counter for each in lists for entry in each.entries if entry.pity})
