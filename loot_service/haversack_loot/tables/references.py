"""How tables refer to each other: inheritance, nesting and `also`."""

from collections.abc import Iterator, Mapping

from haversack_loot.tables.schema import Entry, Table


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


def rolled_together(tables: Mapping[str, Table], name: str) -> Iterator[str]:
    """The table and all that `also` brings in, in the order that they are rolled."""
    yield name
    for other in tables[name].also:
        yield from rolled_together(tables, other)


def reachable(tables: Mapping[str, Table], name: str) -> list[str]:
    """The table and all that a roll of it could go on to roll, each once."""
    found = {name: None}
    waiting = [name]
    while waiting:
        current = waiting.pop()
        nested = (entry.table for entry in all_entries(tables, current) if entry.table is not None)
        for other in (*nested, *tables[current].also):
            if other not in found:
                found[other] = None
                waiting.append(other)
    return list(found)
