"""Packs the parts of one catalog version that a Lua call needs, because Lua reads no global key."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

import msgpack

from haversack import limits
from haversack.errors import LimitExceeded
from haversack.v1.inventory_pb2 import PublishCatalogRequest
from haversack_inventory.catalog import schema
from haversack_inventory.encode import content
from haversack_inventory.encode.fields import LuaTable
from haversack_kit.content.schema import parse_published, refuse_problems
from haversack_kit.content.versions import Version

WantedPrices = tuple[str, Set[str]]
"""A vendor's price list, and the definitions to look up in it."""


class Catalog:
    def __init__(self, version: int, text: str) -> None:
        self.version = version
        self.source = schema.Catalog.model_validate_json(text)
        self._rules = {
            name: msgpack.packb(content.item_rules(name, item)) for name, item in self.source.items.items()
        }
        self._templates = {name: content.template(each) for name, each in self.source.templates.items()}
        self._recipes = {name: content.recipe(each) for name, each in self.source.recipes.items()}
        self._on_show: defaultdict[tuple[str, str], list[schema.NewItem]] = defaultdict(list)
        for template in self.source.templates.values():
            for start in template.items if template.vendor else ():
                self._on_show[template.vendor or "", start.item].append(start)
        self.bare = self._pack(())
        """The content for a call that creates nothing."""

    def knows(self, definitions: Set[str], recipes: Set[str]) -> bool:
        return definitions <= self._rules.keys() and recipes <= self._recipes.keys()

    def for_transaction(self, definitions: Set[str], recipes: Set[str], prices: WantedPrices | None) -> bytes:
        if not (definitions or recipes or prices):
            return self.bare
        needed = set(definitions)
        found = {name: self._recipes[name] for name in recipes if name in self._recipes}
        needed.update(output["definition"] for recipe in found.values() for output in recipe["outputs"])
        vendor = self._price_list(*prices) if prices else None
        for definition, offer in vendor["offers"].items() if vendor else ():
            needed.update((definition, offer["currency"]) if offer else ())
        return self._pack(needed, recipes=found, vendor=vendor)

    def for_creation(self, template: str) -> bytes:
        found = self._templates.get(template)
        return self._pack([start["definition"] for start in found["items"]] if found else (), template=found)

    def for_refit(self, template: str, definitions: Iterable[str]) -> bytes:
        return self._pack(definitions, template=self._templates.get(template))

    def _price_list(self, name: str, definitions: Set[str]) -> LuaTable:
        vendor = self.source.vendors.get(name)
        offers = {
            definition: content.offer(
                vendor, vendor.offers[definition], self._on_show.get((name, definition), [])
            )
            if vendor and definition in vendor.offers
            else False
            for definition in definitions
        }
        return {"id": name, "resells": bool(vendor and vendor.resells), "offers": offers}

    def _pack(self, definitions: Iterable[str], **parts: Mapping[str, object] | None) -> bytes:
        rules = {definition: self._rules.get(definition, False) for definition in definitions}
        # cmsgpack has no binary type, and reads any bytes as a string.
        packed: bytes = msgpack.packb({"version": self.version, "rules": rules, **parts}, use_bin_type=False)
        return packed


def next_version_text(request: PublishCatalogRequest, latest: Version[Catalog]) -> str:
    """Checks a published catalog, and returns its normal form."""
    catalog = parse_published(schema.Catalog, request.catalog_json)
    refuse_problems(catalog.problems())
    alone = catalog.succeeding(schema.Catalog()).model_dump_json()
    text = alone if request.forget_retired else catalog.succeeding(latest.compiled.source).model_dump_json()
    if len(alone.encode()) <= limits.CONTENT_BYTES < len(text.encode()):
        raise LimitExceeded(
            f"with the items of earlier packs, the catalog passes the limit of {limits.CONTENT_BYTES:,} "
            "bytes; publish it with --forget-retired"
        )
    return text
