"""What can be wrong between tables that are each valid alone, and what can never drop."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from haversack import limits
from haversack.tags import has_tag
from haversack_kit.content.new_items import walk
from haversack_kit.content.schema import KeyPath, Problem, unknown_reference
from haversack_loot.tables.references import lineage
from haversack_loot.tables.schema import Entry, Table, Tables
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
        yield from _pity_problems(tables)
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
    if entry.chance == 0:
        return "its chance is 0"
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
        for part in ("entries", "materials"):
            for index, entry in enumerate(getattr(table, part)):
                if entry.item not in max_stacks:  # Spares each sound entry its generators.
                    yield from item_at(("tables", name, part, index, "item"), entry.item)
                if entry.table is not None:
                    yield from table_at(("tables", name, part, index, "table"), entry.table)
    for name, source in content.sources.items():
        yield from table_at(("sources", name, "table"), source.table)
        for index, guaranteed in enumerate(source.guaranteed_items):
            yield from item_at(("sources", name, "guaranteed_items", index, "item"), guaranteed.item)
    for path, reward in content.rewards():
        for place, inner in walk(path, reward.contents) if reward.contents else ():
            yield from item_at((*place, "item"), inner.item)
    for tag, pool in content.pools.items():
        yield from table_at(("pools", tag, "table"), pool.table)


def _repeated_pools(content: Tables) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for tag in content.pools:
        if first.setdefault(tag.lower(), tag) != tag:
            yield Problem(("pools", tag), f"tags ignore case, so this repeats {first[tag.lower()]!r}")


def _placed_entries(tables: Mapping[str, Table], name: str) -> Iterator[tuple[KeyPath, Entry]]:
    """A table's entries, inherited ones included, each with the place where it is written."""
    for ancestor in lineage(tables, name):
        for index, entry in enumerate(tables[ancestor].entries):
            yield ("tables", ancestor, "entries", index), entry


def _parent_links(tables: Mapping[str, Table]) -> Links:
    return {
        name: {parent: ("tables", name, "parents", index) for index, parent in enumerate(table.parents)}
        for name, table in tables.items()
    }


def _roll_links(tables: Mapping[str, Table]) -> Links:
    links: Links = {}
    for name, table in tables.items():
        links[name] = {other: ("tables", name, "also", index) for index, other in enumerate(table.also)}
        for path, entry in _placed_entries(tables, name):
            if entry.table is not None:
                links[name][entry.table] = (*path, "table")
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


def _pity_problems(tables: Mapping[str, Table]) -> Iterator[Problem]:
    nested = _nested_tables(tables)
    for name, table in tables.items():
        counters: set[str] = set()
        for path, entry in _placed_entries(tables, name):
            if entry.pity is None:
                continue
            place = (*path, "pity")
            if table.unique:
                yield Problem(place, f"table {name!r} is unique, so its entries cannot have pity")
            if name in nested:
                yield Problem(
                    place,
                    f"table {name!r} is nested in {nested[name]!r}, so its entries cannot have pity; "
                    "put the pity on the outer entry",
                )
            if entry.pity.counter in counters:
                yield Problem(
                    (*place, "counter"),
                    f"table {name!r} uses the counter {entry.pity.counter!r} twice; "
                    "put both items in a table of their own, and the pity on the entry that names it",
                )
            counters.add(entry.pity.counter)


def _nested_tables(tables: Mapping[str, Table]) -> dict[str, str]:
    """Each table that a pick can lead to, with a table that it is nested in."""
    nested = {entry.table: name for name, table in tables.items() for entry in table.entries if entry.table}
    waiting = list(nested)
    while waiting:
        name = waiting.pop()
        for other in tables[name].also if name in tables else ():
            if other not in nested:
                nested[other] = nested[name]
                waiting.append(other)
    return nested


def _oversized_rolls(content: Tables, links: Links, max_stacks: Mapping[str, int]) -> Iterator[Problem]:
    # An unknown table has been reported already, and here counts as an empty one.
    unknown = {other: Table() for targets in links.values() for other in targets}
    worst = WorstCases(unknown | content.tables, max_stacks)
    excesses = {name: excess for name in content.tables if (excess := worst.of_table(name).excess())}
    for name, excess in excesses.items():
        if excesses.keys().isdisjoint(links[name]):  # Otherwise the cause lies further down.
            yield Problem(("tables", name), f"a roll {excess}")
    for name, source in content.sources.items():
        table = source.active_table
        if table is None or (table in content.tables and table not in excesses):
            load = worst.of_roll(table, source.quantity, source.active_items)
            if source_excess := load.excess():
                yield Problem(("sources", name), f"a roll {source_excess}")
