"""What can be wrong between tables that are each valid alone, and what can never drop."""

from collections.abc import Iterator, Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter

from haversack import limits
from haversack.tags import has_tag
from haversack_kit.content.new_items import walk
from haversack_kit.content.schema import KeyPath, Problem, unknown_reference
from haversack_loot.tables.entry_problems import entry_problems, placed_entries
from haversack_loot.tables.references import prizes_within
from haversack_loot.tables.schema import Entry, Prize, Table, Tables
from haversack_loot.tables.worst_case import WorstCases

# For each table, the tables that it leads to, and where the pack says so.
Links = dict[str, dict[str, KeyPath]]

CYCLES_REPORTED = 20


def find_problems(content: Tables, max_stacks: Mapping[str, int]) -> Iterator[Problem]:
    tables = content.tables
    yield from _unknown_references(content, max_stacks)
    yield from _repeated_pools(content)
    yield from rename_problems(content, content.counter_renames())
    tangles = list(_tangles(_parent_links(tables), "inherit from"))
    if not tangles:
        links = _roll_links(tables)
        tangles = list(_tangles(links, "roll"))
        yield from entry_problems(content)
    yield from tangles
    if not tangles:
        yield from _oversized_rolls(content, links, max_stacks)


def find_warnings(content: Tables) -> Iterator[Problem]:
    parents = {parent for table in content.tables.values() for parent in table.parents}
    for name, table in content.tables.items():
        for part in ("entries", "materials"):
            for index, entry in enumerate(getattr(table, part)):
                if cause := _why_never(entry):
                    yield Problem(("tables", name, part, index), f"it can never drop: {cause}")
        if name in parents:
            continue
        if table.entries and table.rolls[1] == 0:
            yield Problem(("tables", name, "rolls"), "the entries can never drop: rolls is 0")
        if table.entries and table.chance == 0:
            yield Problem(("tables", name, "chance"), "the entries drop only when guaranteed: chance is 0")
        if table.materials and table.material_rolls[1] == 0:
            yield Problem(("tables", name, "material_rolls"), "the materials can never drop: it is 0")


def rename_problems(content: Tables, renames: Mapping[str, str]) -> Iterator[Problem]:
    """Yields what in the tables goes against these renames of pity counters, by earlier name."""
    for path, pity in content.pity_rules():
        if pity.counter in renames:
            message = f"this counter has been renamed to {renames[pity.counter]!r}, so its name is not free"
            yield Problem((*path, "counter"), message)
        for earlier in pity.renamed_from:
            if renames[earlier] != pity.counter:
                yield Problem(
                    (*path, "renamed_from"), f"{earlier!r} is renamed to {renames[earlier]!r} already"
                )


def _why_never(entry: Entry) -> str | None:
    if entry.nothing:
        return None
    if entry.weight == 0:
        return "its weight is 0"
    if entry.chance == 0 and not entry.pity:
        return "its chance is 0"
    if entry.count[1] == 0:
        return "its count is 0"
    for tag in entry.forbidden_tags:
        if has_tag(entry.required_tags, tag):
            return f"its required tags include the forbidden {tag}"
    return None


def _unknown_references(content: Tables, max_stacks: Mapping[str, int]) -> Iterator[Problem]:
    def table_at(path: KeyPath, name: str | None) -> Iterator[Problem]:
        if name is not None:
            yield from unknown_reference(path, "table", name, content.tables)

    def item_at(path: KeyPath, name: str | None) -> Iterator[Problem]:
        if name is not None:
            yield from unknown_reference(path, "item", name, max_stacks)

    for name, table in content.tables.items():
        for part in ("parents", "also"):
            for index, other in enumerate(getattr(table, part)):
                yield from table_at(("tables", name, part, index), other)
    for name, source in content.sources.items():
        yield from table_at(("sources", name, "table"), source.table)
    for section, priced in (("tables", content.tables), ("sources", content.sources)):
        for name, each in priced.items():
            for index, price in enumerate(each.cost):
                yield from item_at((section, name, "cost", index, "item"), price.item)
    for path, reward in content.rewards():
        if reward.item not in max_stacks:  # Spares each sound entry its generators.
            yield from item_at((*path, "item"), reward.item)
        if isinstance(reward, Prize) and reward.table is not None:
            yield from table_at((*path, "table"), reward.table)
        if reward.modifiers:
            yield from table_at((*path, "modifiers"), reward.modifiers)
        for place, inner in walk(path, reward.contents) if reward.contents else ():
            yield from item_at((*place, "item"), inner.item)
    for tag, pool in content.pools.items():
        yield from table_at(("pools", tag, "table"), pool.table)


def _repeated_pools(content: Tables) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for tag in content.pools:
        if first.setdefault(tag.lower(), tag) != tag:
            yield Problem(("pools", tag), f"tags ignore case, so this repeats {first[tag.lower()]!r}")


def _parent_links(tables: Mapping[str, Table]) -> Links:
    return {
        name: {parent: ("tables", name, "parents", index) for index, parent in enumerate(table.parents)}
        for name, table in tables.items()
    }


def _roll_links(tables: Mapping[str, Table]) -> Links:
    links: Links = {}
    for name, table in tables.items():
        links[name] = {other: ("tables", name, "also", index) for index, other in enumerate(table.also)}
        for path, entry in placed_entries(tables, name):
            for place, prize in zip((path, (*path, "limit", "otherwise")), entry.prizes, strict=False):
                if other := prize.table or prize.modifiers:
                    links[name][other] = (*place, "table" if prize.table else "modifiers")
    return links


def _tangles(links: Links, verb: str) -> Iterator[Problem]:
    """Yields a problem for each cycle, with its path, or if there is none, for chains that are too deep."""
    links = {name: dict(targets) for name, targets in links.items()}
    for _ in range(CYCLES_REPORTED):
        try:
            order = list(TopologicalSorter(links).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            # With this link cut, the next pass finds the next cycle.
            place = links[cycle[-2]].pop(cycle[-1])
            yield Problem(place, f"these tables {verb} each other in a cycle: {' → '.join(cycle)}")
        else:
            yield from _too_deep(links, order, verb)
            return


def _too_deep(links: Links, leaves_first: list[str], verb: str) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    for name in leaves_first:
        depths[name] = 1 + max((depths[other] for other in links.get(name, ())), default=0)
        if depths[name] == limits.TABLE_NESTING + 1:
            yield Problem(
                ("tables", name), f"tables {verb} each other more than {limits.TABLE_NESTING} deep from here"
            )


def _oversized_rolls(content: Tables, links: Links, max_stacks: Mapping[str, int]) -> Iterator[Problem]:
    # An unknown table has been reported already, and here counts as an empty one.
    unknown = {other: Table() for targets in links.values() for other in targets}
    unknown |= {each.modifiers: Table() for _, each in content.rewards() if each.modifiers}
    worst = WorstCases(unknown | content.tables, max_stacks)
    yield from _modifier_problems(content, worst)
    excesses = {name: excess for name in content.tables if (excess := worst.of_roll(name).excess())}
    for name, excess in excesses.items():
        if excesses.keys().isdisjoint(links[name]):  # Otherwise the cause lies further down.
            yield Problem(("tables", name), f"a roll {excess}")
    for name, source in content.sources.items():
        table = source.active_table
        if table is None or (table in content.tables and table not in excesses):
            load = worst.of_roll(table, source.quantity, source.active_items)
            if source_excess := load.excess():
                yield Problem(("sources", name), f"a roll {source_excess}")


def _modifier_problems(content: Tables, worst: WorstCases) -> Iterator[Problem]:
    @cache
    def item_in(table: str) -> str | None:
        return next((prize.item for prize in prizes_within(content.tables, table) if prize.item), None)

    for path, reward in content.rewards():
        if reward.modifiers is None or reward.modifiers not in content.tables:
            continue
        if item := item_in(reward.modifiers):
            message = f"table {reward.modifiers!r} gives the item {item!r}, so it is no table of modifiers"
            yield Problem((*path, "modifiers"), message)
        elif excess := worst.attribute_excess(reward.modifiers, reward.attribute_sizes):
            yield Problem((*path, "modifiers"), f"these {excess}")
