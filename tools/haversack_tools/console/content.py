"""What the page needs before it can draw: the visitor's role, and the names in the published content."""

import json

from haversack import Inventory, Loot
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form
from haversack_tools.console.pictures import rarity_of


def role(visitor: Visitor, form: Form) -> Json:
    return {"may_change": visitor.may_change(), "may_give": visitor.may_give()}


def published(visitor: Visitor, form: Form) -> Json:
    with visitor.connect(Inventory) as inventory:
        catalog = inventory.get_catalog()
    return {
        "catalog_version": catalog.version,
        "items": [
            {
                "id": name,
                "name": item["name"] or name,
                "tags": item["tags"],
                "rarity": rarity_of(item["tags"], item["properties"]),
            }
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
    sections = json.loads(latest.tables_json or "{}")
    return {
        "origins": [
            {"kind": kind, "name": name, "title": entry.get("name", "")}
            for kind in ("source", "table", "pool")
            for name, entry in sections.get(f"{kind}s", {}).items()
        ]
    }


def has_container(template: Json, kind: str) -> bool:
    return any(container["kind"] == kind for container in template["containers"].values())
