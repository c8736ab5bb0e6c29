"""Packs the parts of one catalog version that a Lua call needs, because Lua reads no global key."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from itertools import chain

import msgpack

from haversack import limits
from haversack.errors import LimitExceeded
from haversack.v1.inventory_pb2 import PublishCatalogRequest
from haversack_inventory.catalog import schema
from haversack_inventory.catalog.problems import problems_after, problems_in
from haversack_inventory.encode import content
from haversack_inventory.encode.fields import LuaTable, table, with_contents
from haversack_kit.content.new_items import NewItem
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
        self._renames = self.source.renames()
        self._templates = {
            name: content.template(each, self.source.vendors) for name, each in self.source.templates.items()
        }
        self._recipes = {name: content.recipe(each) for name, each in self.source.recipes.items()}
        self._on_show: defaultdict[tuple[str, str], list[NewItem]] = defaultdict(list)
        for template in self.source.templates.values():
            for start in template.items if template.vendor else ():
                self._on_show[template.vendor or "", start.item].append(start)
        self.bare = self._pack(())
        """The content for a call that creates nothing."""

    def knows(self, definitions: Set[str], recipes: Set[str]) -> bool:
        is_current = definitions <= self._rules.keys()
        return recipes <= self._recipes.keys() and (
            is_current or all(each in self._rules or each in self._renames for each in definitions)
        )

    def for_transaction(
        self, definitions: Set[str], recipes: Set[str], searched: Set[str], prices: WantedPrices | None
    ) -> bytes:
        renames = self._renames and self._renames_of(definitions | searched)
        if not (definitions or recipes or prices or renames):
            return self.bare
        needed = {self._renames.get(each, each) for each in definitions}
        found = {name: self._recipes[name] for name in recipes if name in self._recipes}
        for recipe in found.values():
            needed.update(_definitions_in(recipe["outputs"]))
        vendor = self._price_list(*prices) if prices else None
        for definition, offer in vendor["offers"].items() if vendor else ():
            if offer:
                needed.update((definition, offer["currency"], *_definitions_in(offer.get("contents", ()))))
        return self._pack(needed, **table(recipes=found, vendor=vendor, renames=renames or None))

    def for_creation(self, template: str) -> bytes:
        """Returns the content for making an owner, or for restocking one."""
        found = self._templates.get(template, {})
        made = [*found.get("items", ()), *(each["new"] for each in found.get("restock", ()))]
        return self._pack(_definitions_in(made), template=found or None)

    def for_refit(self, template: str, definitions: Collection[str]) -> bytes:
        renames = self._renames_of(definitions)
        needed = [*definitions, *renames.values()]
        return self._pack(needed, template=self._templates.get(template), new_ids=renames)

    def ids_of(self, definition: str) -> list[str]:
        """Returns every id that an item has had, given any of them."""
        item = self.source.items.get(now := self._renames.get(definition, definition))
        return [now, *(item.renamed_from if item else ())]

    def _renames_of(self, definitions: Iterable[str]) -> dict[str, str]:
        return {each: self._renames[each] for each in definitions if each in self._renames}

    def _price_list(self, name: str, definitions: Set[str]) -> LuaTable:
        vendor = self.source.vendors.get(name)
        offers = {
            definition: content.offer(
                self.source, vendor, definition, self._on_show.get((name, definition), [])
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


def _definitions_in(new_items: Iterable[LuaTable]) -> list[str]:
    return [each["definition"] for each in with_contents(new_items)]


def next_version_text(request: PublishCatalogRequest, latest: Version[Catalog]) -> str:
    """Checks a published catalog, and returns its normal form."""
    catalog = parse_published(schema.Catalog, request.catalog_json)
    live = latest.compiled.source
    refuse_problems(chain(problems_in(catalog), problems_after(catalog, live)))
    alone = catalog.succeeding(live, forget_retired=True).model_dump_json()
    text = alone if request.forget_retired else catalog.succeeding(live).model_dump_json()
    if len(alone.encode()) <= limits.CONTENT_BYTES < len(text.encode()):
        raise LimitExceeded(
            f"with the items of earlier packs, the catalog passes the limit of {limits.CONTENT_BYTES:,} "
            "bytes; publish it with --forget-retired"
        )
    return text
