"""A pack's tables, compiled as the service compiles them."""

import contextlib
import time
from collections.abc import Sequence
from typing import NamedTuple

from haversack.errors import ContentNotFound
from haversack.tags import has_tag
from haversack_loot.odds import TagsOf, tagger
from haversack_loot.tables.context import Context
from haversack_loot.tables.references import all_entries, all_materials, prizes_within, reachable
from haversack_loot.tables.ruleset import OriginKind, Plan, Ruleset
from haversack_loot.tables.schema import Entry, GuaranteedItem, Prize
from haversack_loot.tables.worst_case import WorstCases
from haversack_tools.pack import Pack
from haversack_tools.text.terminal import err
from haversack_tools.text.unknown_names import unknown


class Origin(NamedTuple):
    kind: OriginKind
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Workbench:
    def __init__(self, pack: Pack) -> None:
        self.stackable = {name for name, item in pack.catalog.items.items() if item.max_stack > 1}
        self.tags_by_item = {name: item.tags for name, item in pack.catalog.items.items()}
        self.ruleset = Ruleset(pack.tables, self.stackable)
        self.now_ms = time.time_ns() // 10**6
        self.origins = [
            *(Origin("table", name) for name in pack.tables.tables),
            *(Origin("source", name) for name in pack.tables.sources),
            *(Origin("pool", tag) for tag in pack.tables.pools),
        ]
        self._items = pack.catalog.items
        self._worst = WorstCases(
            pack.tables.tables, {name: item.max_stack for name, item in self._items.items()}
        )

    def origin(self, name: str, *, as_source: bool) -> Origin:
        kinds: list[OriginKind] = ["source"] if as_source else ["table", "source", "pool"]
        for kind in kinds:
            with contextlib.suppress(ContentNotFound):
                self.ruleset.plan(kind, name, Context())
                if kind == "table" and name in self.ruleset.content.sources:
                    err.print(f"This is the table {name!r}. Add --source for the source of that name.")
                return Origin(kind, name)
        known = [origin.name for origin in self.origins if origin.kind in kinds]
        raise unknown("source" if as_source else "table, source or pool", name, known)

    def plan(self, origin: Origin, context: Context) -> Plan:
        """Returns the plan of a draw, or raises the refusal that the service would give."""
        plan = self.ruleset.at_time(self.ruleset.plan(*origin, context), self.now_ms)
        if context.quantity > 1:  # Checking the pack has covered the rest.
            self._worst.of_roll(plan.table, plan.context.quantity, plan.guaranteed_items).refuse_excess()
        return plan

    def tagger(self, tags: Sequence[str] | None) -> TagsOf:
        return taggers_of([self], tags)[0]

    def require_item(self, item: str) -> None:
        if item not in self._items:
            raise unknown("item", item, self._items)

    def display_name(self, item: str) -> str:
        return self._items[item].name or item

    def tables_of(self, origin: Origin) -> list[str]:
        """Every table that could come into a roll, those of its items' modifiers included."""
        plan, tables = self.ruleset.plan(*origin, Context()), self.ruleset.tables
        rewards = [*plan.guaranteed_items, *(prizes_within(tables, plan.table) if plan.table else ())]
        starts = dict.fromkeys(filter(None, [plan.table, *(reward.modifiers for reward in rewards)]))
        return list(dict.fromkeys(name for start in starts for name in reachable(tables, start)))

    def entries_of(self, origin: Origin) -> list[Entry]:
        """Every entry and material that could come into a roll, in any context."""
        tables = self.ruleset.tables
        return [
            entry
            for name in self.tables_of(origin)
            for entry in (*all_entries(tables, name), *all_materials(tables, name))
        ]

    def rewards_of(self, origin: Origin) -> list[GuaranteedItem | Prize]:
        """Everything that a roll could give, in any context."""
        guaranteed = self.ruleset.plan(*origin, Context()).guaranteed_items
        return [*guaranteed, *(prize for entry in self.entries_of(origin) for prize in entry.prizes)]

    def can_name(self, origin: Origin, item: str) -> bool:
        return any(reward.item == item for reward in self.rewards_of(origin))


def taggers_of(benches: Sequence[Workbench], tags: Sequence[str] | None) -> list[TagsOf]:
    """Returns each pack's tagger. A tag is refused only if no item of any pack has it."""
    held = {tag for bench in benches for item_tags in bench.tags_by_item.values() for tag in item_tags}
    for tag in tags or ():
        if not has_tag(held, tag):
            raise unknown("item with the tag", tag, held)
    return [tagger(tags or (), bench.tags_by_item) for bench in benches]
