"""What is wrong with entries in the kind of table that has or inherits them, and with their counters."""

from collections.abc import Iterator, Mapping

from haversack import limits
from haversack_kit.content.schema import KeyPath, Problem, unknown_reference
from haversack_loot.tables.counters import counted_entries, names_of
from haversack_loot.tables.references import lineage
from haversack_loot.tables.schema import Entry, Table, Tables


def placed_entries(tables: Mapping[str, Table], name: str) -> Iterator[tuple[KeyPath, Entry]]:
    """A table's entries, inherited ones included, each with the place where it is written."""
    for ancestor in lineage(tables, name):
        for index, entry in enumerate(tables[ancestor].entries):
            yield ("tables", ancestor, "entries", index), entry


def entry_problems(content: Tables) -> Iterator[Problem]:
    tables, pity_counters = content.tables, {pity.counter for _, pity in content.pity_rules()}
    for name, table in tables.items():
        yield from _parent_problems(tables, name)
        counters: set[str] = set()
        for path, entry in placed_entries(tables, name):
            if misfit := _misfit(table, entry):
                yield Problem((*path, misfit[0]), f"table {name!r} {misfit[1]}")
            if entry.pity and entry.pity.counter in counters:
                yield Problem(
                    (*path, "pity", "counter"),
                    f"table {name!r} uses the counter {entry.pity.counter!r} twice; "
                    "put both items in a table of their own, and the pity on the entry that names it",
                )
            if entry.pity:
                counters.add(entry.pity.counter)
    for path, pity in content.pity_rules():
        for index, other in enumerate(pity.resets):
            yield from unknown_reference((*path, "resets", index), "pity counter", other, pity_counters)
    yield from _limit_problems(tables, pity_counters)


def _parent_problems(tables: Mapping[str, Table], name: str) -> Iterator[Problem]:
    for index, parent in enumerate(tables[name].parents):
        if parent in tables and (tables[parent].since or tables[parent].until):
            yield Problem(
                ("tables", name, "parents", index),
                f"the window of {parent!r} would not be inherited; "
                "give from and until to its entries, or draw it through also",
            )


def _misfit(table: Table, entry: Entry) -> tuple[str, str] | None:
    """Returns the entry's key that does not suit the table, and why."""
    if table.pick != "weighted":
        is_weighted = entry.weight not in (0, 1)
        return (
            ("weight", f"picks {table.pick}, so its entries have a chance and no weight")
            if is_weighted
            else None
        )
    if table.box:
        if entry.weight % 1:
            return "weight", "is a box, so a weight is a whole number of prizes"
        given = {
            "pity": entry.pity,
            "limit": entry.limit,
            "luck_factor": entry.luck_factor,
            "chance": entry.chance != 1,
        }
        return next(
            ((key, f"is a box, so its entries cannot have {key}") for key in given if given[key]), None
        )
    if entry.pity and table.unique:
        return "pity", "is unique, so its entries cannot have pity"
    if entry.pity and entry.chance != 1:
        return "chance", "picks by weight, so an entry with pity must have chance 1"
    return None


def _limit_problems(tables: Mapping[str, Table], pity_counters: set[str]) -> Iterator[Problem]:
    periods: dict[str, int] = {}
    for name in tables:
        for (path, _), entry in zip(placed_entries(tables, name), counted_entries(tables, name), strict=True):
            for counter in names_of(entry.limit) if entry.limit else ():
                assert entry.limit
                period = periods.setdefault(counter, entry.limit.per_seconds)
                if len(counter) > limits.ID_CHARACTERS:
                    yield Problem(path, f"its counter {counter!r} passes {limits.ID_CHARACTERS} characters")
                elif counter in pity_counters:
                    yield Problem(path, f"its counter {counter!r} is a pity counter too")
                elif period != entry.limit.per_seconds:
                    message = (
                        f"another entry counts {counter!r} with per_seconds {period}; name another counter"
                    )
                    yield Problem((*path, "limit"), message)
    if periods and (count := len(periods) + len(pity_counters)) > limits.PITY_COUNTERS:
        yield Problem(("tables",), f"these need {count:,} counters; the limit is {limits.PITY_COUNTERS:,}")
