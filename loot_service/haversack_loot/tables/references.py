"""How tables refer to each other: inheritance, nesting and `also`."""

from collections.abc import Iterable, Iterator, Mapping

from haversack_loot.tables.schema import Entry, Prize, Table


def lineage(tables: Mapping[str, Table], name: str) -> list[str]:
    """The table and then its ancestors, depth first, each once. Unknown names are passed over."""
    found: dict[str, None] = {}
    waiting = [name]
    while waiting:
        current = waiting.pop()
        if current in tables and current not in found:
            found[current] = None
            waiting += reversed(tables[current].parents)
    return list(found)


def all_entries(tables: Mapping[str, Table], name: str) -> list[Entry]:
    return [entry for ancestor in lineage(tables, name) for entry in tables[ancestor].entries]


def all_materials(tables: Mapping[str, Table], name: str) -> list[Entry]:
    return [entry for ancestor in lineage(tables, name) for entry in tables[ancestor].materials]


def nested_in(entries: Iterable[Entry]) -> Iterator[str]:
    """The tables that these entries draw when they are picked. An item's modifiers are not among them."""
    return (prize.table for entry in entries for prize in entry.prizes if prize.table is not None)


def reachable(tables: Mapping[str, Table], name: str) -> list[str]:
    """The table and all that a roll of it could go on to roll, each once, but for its items' modifiers."""
    found = {name: None}
    waiting = [name]
    while waiting:
        current = waiting.pop()
        for other in (*nested_in(all_entries(tables, current)), *tables[current].also):
            if other not in found and other in tables:
                found[other] = None
                waiting.append(other)
    return list(found)


def prizes_within(tables: Mapping[str, Table], name: str) -> Iterator[Prize]:
    """All that the entries and materials of the `reachable` tables could give."""
    for each in reachable(tables, name):
        for entry in (*all_entries(tables, each), *all_materials(tables, each)):
            yield from entry.prizes if entry.weight else ()


def may_run_out(tables: Mapping[str, Table], entry: Entry) -> bool:
    """Whether a player's hits can make the entry ineligible."""
    is_box = entry.table is not None and entry.table in tables and tables[entry.table].box
    return is_box or bool(entry.limit and entry.limit.otherwise is None)
