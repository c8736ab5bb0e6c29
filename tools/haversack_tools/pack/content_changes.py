"""What would change if one version of the content followed another, by name."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from haversack.values import MAIN_CONTAINER
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.counters import limits_in
from haversack_loot.tables.schema import Tables
from haversack_tools.pack.key_changes import key_changes
from haversack_tools.text.terminal import counted

NAMES_SHOWN = 8
# Without one of these, calls fail, what players own is moved, or their counters start again.
_BREAKING = {
    "item",
    "template",
    "container",
    "slot",
    "table",
    "source",
    "pool",
    "pity counter",
    "limit counter",
}

Entries = dict[str, Mapping[str, object]]
"""By kind, what each name stands for."""


class Change(NamedTuple):
    verb: Literal["adds", "changes", "renames", "retires", "removes"]
    kind: str
    names: list[str]
    versions: Mapping[str, tuple[object, object]] = {}
    """By name, the old and the new definition of what it adds or changes."""

    @property
    def is_breaking(self) -> bool:
        return self.verb == "removes" and self.kind in _BREAKING

    def __str__(self) -> str:
        """Whoever is asked to allow a removal sees all of it."""
        shown = self.names if self.is_breaking else self.names[:NAMES_SHOWN]
        more = f", and {len(self.names) - len(shown):,} more" if len(shown) < len(self.names) else ""
        return f"{self.verb} {counted(len(self.names), self.kind)}: {', '.join(shown)}{more}"


def catalog_changes(live: Catalog, new: Catalog) -> Iterator[Change]:
    renames = {earlier: now for earlier, now in new.renames().items() if earlier in live.items}
    yield from _renames("item", renames)
    live = live.model_copy(
        update={"items": {renames.get(name, name): each for name, each in live.items.items()}}
    )
    for change in _changes(_catalog_entries(live), _catalog_entries(new)):
        if change[:2] != ("removes", "item"):
            yield change
            continue
        if retired := [name for name in change.names if name in new.items]:
            yield Change("retires", "item", retired)
        if dropped := [name for name in change.names if name not in new.items]:
            yield Change("removes", "item", dropped)
    if forgotten := [name for name, item in live.items.items() if item.retired and name not in new.items]:
        yield Change("removes", "retired item", forgotten)
    yield from _changes(_parts(live, within=new), _parts(new, within=live), only_removals=True)


def tables_changes(live: Tables, new: Tables, new_ids: Mapping[str, str]) -> Iterator[Change]:
    """`new_ids` are those of renamed items, which their limits follow."""
    before = _tables_entries(live, new_ids)
    renames = {
        earlier: now for earlier, now in new.counter_renames().items() if earlier in before["pity counter"]
    }
    yield from _renames("pity counter", renames)
    before["pity counter"] = dict.fromkeys(renames.get(name, name) for name in before["pity counter"])
    yield from _changes(before, _tables_entries(new, {}))


def _renames(kind: str, renames: Mapping[str, str]) -> Iterator[Change]:
    if renames:
        yield Change("renames", kind, [f"{earlier} to {now}" for earlier, now in renames.items()])


def _changes(old: Entries, new: Entries, *, only_removals: bool = False) -> Iterator[Change]:
    for kind, before in old.items():
        after = new[kind]
        found = [
            Change("adds", kind, [name for name in after if name not in before]),
            Change(
                "changes",
                kind,
                [name for name in after if name in before and _differ(before[name], after[name])],
            ),
            Change("removes", kind, [name for name in before if name not in after]),
        ]
        for change in found[2 if only_removals else 0 :]:
            if change.names:
                yield change._replace(
                    versions={name: (before.get(name), after.get(name)) for name in change.names}
                )


def _differ(old: object, new: object) -> bool:
    return any(key_changes(old, new))


def _catalog_entries(catalog: Catalog) -> Entries:
    items = {name: item for name, item in catalog.items.items() if not item.retired}
    return {
        "item": items,
        "template": catalog.templates,
        "recipe": catalog.recipes,
        "vendor": catalog.vendors,
    }


def _parts(catalog: Catalog, within: Catalog) -> Entries:
    """The containers and slots of the templates and bags that both catalogs have."""
    containers = {
        f"{template}.{name}": container
        for template, each in catalog.templates.items()
        if template in within.templates
        for name, container in each.containers.items()
    }
    containers |= {
        f"inside {name}" if part == MAIN_CONTAINER else f"inside {name}.{part}": container
        for name, item in catalog.items.items()
        if name in within.items
        for part, container in item.all_containers().items()
    }
    slots = {f"{name}.{slot}": None for name, container in containers.items() for slot in container.slots}
    return {"container": containers, "slot": slots}


def _tables_entries(tables: Tables, new_ids: Mapping[str, str]) -> Entries:
    return {
        "table": tables.tables,
        "source": tables.sources,
        "pool": {tag.lower(): pool for tag, pool in tables.pools.items()},
        "pity counter": dict.fromkeys(pity.counter for _, pity in tables.pity_rules()),
        "limit counter": dict.fromkeys(f"{limit.counter}" for limit in limits_in(tables.tables, new_ids)),
    }
