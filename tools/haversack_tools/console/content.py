"""The published content: the names that every page needs, and each item and table in full."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from haversack import Inventory, Loot, errors
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.references import lineage
from haversack_loot.tables.schema import Entry, Table, Tables
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, OneDefinition, Origin
from haversack_tools.console.icons import Icons
from haversack_tools.console.pictures import rarity_of
from haversack_tools.console.published import ruleset_of
from haversack_tools.pack.key_changes import as_text, plain
from haversack_tools.text.figures import percent

_IN_COLUMNS = ("item", "table", "modifier", "nothing", "weight", "chance", "count")


def role(visitor: Visitor, form: Form) -> Json:
    return {"may_change": visitor.may_change(), "may_give": visitor.may_give()}


class Names:
    def __init__(self, icons: Icons) -> None:
        self._icons = icons

    def published(self, visitor: Visitor, form: Form) -> Json:
        with visitor.connect(Inventory) as inventory:
            catalog = inventory.get_catalog()
        icons = self._icons.addresses(catalog.items)
        return {
            "catalog_version": catalog.version,
            "items": [
                {
                    "id": name,
                    "name": item["name"] or name,
                    "rarity": rarity_of(item["tags"], item["properties"]),
                    "icon": icons.get(name),
                    "earlier_ids": item.get("renamed_from", []),
                }
                | {key: item[key] for key in ("tags", "size", "max_stack", "weight", "retired")}
                for name, item in catalog.items.items()
            ],
            "templates": [
                {"id": name, "has_ground": has_container(template, "ground")}
                for name, template in catalog.templates.items()
            ],
        }


def origins(visitor: Visitor, form: Form) -> Json:
    """Lists the tables, sources and pools that can be rolled."""
    with visitor.connect(Loot) as loot:
        latest = loot.get_tables()
    content = ruleset_of(latest).content
    listed: list[Json] = [
        *({"kind": "source", "name": name, "table": each.table} for name, each in content.sources.items()),
        *(
            {
                "kind": "table",
                "name": name,
                "title": each.name,
                "entries": len(each.entries) + len(each.materials),
            }
            for name, each in content.tables.items()
        ),
        *({"kind": "pool", "name": name, "table": each.table} for name, each in content.pools.items()),
    ]
    return {"tables_version": latest.version, "origins": listed}


def item(visitor: Visitor, form: OneDefinition) -> Json:
    """Returns a definition, with where the rest of the content names it."""
    with visitor.connect(Inventory) as inventory, visitor.connect(Loot) as loot:
        catalog, content = inventory.get_catalog(), ruleset_of(loot.get_tables()).content
    if form.item not in catalog.items:
        raise errors.ContentNotFound(f"the catalog has no item {form.item!r}")
    rules = Catalog.model_validate({"items": {form.item: catalog.items[form.item]}}).items[form.item]
    named_by = {
        (f"{path[0]}".removesuffix("s"), path[1]): None
        for path, each in content.rewards()
        if each.item == form.item
    }
    return {
        "keys": _keys_of(rules, but=("name",)),
        "origins": [{"kind": kind, "name": name} for kind, name in named_by],
        "recipes": [
            {"name": name, "inputs": recipe["inputs"], "outputs": recipe["outputs"]}
            for name, recipe in catalog.recipes.items()
            if any(each.get("item") == form.item for each in (*recipe["inputs"], *recipe["outputs"]))
        ],
        "offers": [
            {"vendor": name} | vars(catalog.offer(name, form.item))
            for name, vendor in catalog.vendors.items()
            if form.item in vendor["offers"]
        ],
    }


def table(visitor: Visitor, form: Origin) -> Json:
    """Returns a table with its entries. For a source or a pool, also what that adds."""
    with visitor.connect(Loot) as loot:
        content = ruleset_of(loot.get_tables()).content
    if not (found := getattr(content, f"{form.kind}s").get(form.name)):
        raise errors.ContentNotFound(f"there is no {form.kind} {form.name!r}")
    name = form.name if form.kind == "table" else found.table
    rolled = content.tables.get(name, Table())
    keys = _keys_of(found, but=("name", "entries", "materials"))
    return {
        "title": rolled.name,
        "keys": keys,
        "table": name if form.kind != "table" else None,
        "is_weighted": rolled.pick == "weighted",
        "entries": _entries_json(content, name, "entries"),
        "materials": _entries_json(content, name, "materials"),
        "used_by": list(_users_of(content, form.name)) if form.kind == "table" else [],
    }


def _entries_json(content: Tables, name: str | None, part: str) -> list[Json]:
    listed: list[tuple[str, Entry]] = [
        (owner, entry)
        for owner in (lineage(content.tables, name) if name else ())
        for entry in getattr(content.tables[owner], part)
    ]
    total = sum(entry.weight for _, entry in listed) or 1
    return [
        {
            "definition": entry.item,
            "table": entry.table,
            "modifier": entry.is_modifier and (entry.modifier or "modifier"),
            "weight": entry.weight,
            "share": entry.weight / total,
            "percent": percent(entry.weight / total),
            "chance": percent(entry.chance),
            "count": entry.count,
            "keys": _keys_of(entry, but=_IN_COLUMNS),
            "parent": owner if owner != name else None,
        }
        for owner, entry in listed
    ]


def _users_of(content: Tables, name: str) -> Iterator[Json]:
    for user, each in content.tables.items():
        prizes = [prize for entry in each.entries for prize in entry.prizes]
        if name in (*each.parents, *each.also) or any(name in (one.table, one.modifiers) for one in prizes):
            yield {"kind": "table", "name": user}
    for user, source in content.sources.items():
        if name in (source.table, *(one.modifiers for one in source.guaranteed_items)):
            yield {"kind": "source", "name": user}
    yield from ({"kind": "pool", "name": user} for user, pool in content.pools.items() if pool.table == name)


def _keys_of(model: BaseModel, but: Sequence[str]) -> list[tuple[str, str]]:
    """Returns the keys that are not at their defaults, as a designer would write them."""
    return [(key, as_text(value)) for key, value in plain(model).items() if key not in but]


def has_container(template: Json, kind: str) -> bool:
    return any(container["kind"] == kind for container in template["containers"].values())
