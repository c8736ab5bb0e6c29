"""The published catalog, as a game reads it: names, icons, sockets, recipes and prices."""

import json
from dataclasses import dataclass
from typing import Any, Self

from haversack.v1 import inventory_pb2

_SECTIONS = ("items", "templates", "recipes", "vendors")


@dataclass(frozen=True)
class Offer:
    """A vendor's prices for one of an item. None means that it does not trade in that direction."""

    buy_price: int | None = None
    sell_price: int | None = None
    currency: str = ""
    endless: bool = False


@dataclass(frozen=True)
class Catalog:
    """One version. Each section maps ids to their entries in the pack format, defaults filled in."""

    version: int
    items: dict[str, dict[str, Any]]
    templates: dict[str, dict[str, Any]]
    recipes: dict[str, dict[str, Any]]
    vendors: dict[str, dict[str, Any]]
    origin: str = ""
    """Where its publisher said that it came from."""

    @classmethod
    def from_response(cls, response: inventory_pb2.GetCatalogResponse) -> Self:
        sections = json.loads(response.catalog_json)
        parts = {name: sections.get(name, {}) for name in _SECTIONS}
        return cls(response.version, **parts, origin=response.origin)

    def sections(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The content alone, as `publish_catalog` takes it."""
        return {name: getattr(self, name) for name in _SECTIONS}

    def offer(self, price_list: str, definition: str) -> Offer:
        """What a price list, which is a vendor's `info.vendor`, asks and pays for a definition."""
        vendor = self.vendors.get(price_list, {})
        entry = vendor.get("offers", {}).get(definition)
        if entry is None:
            return Offer()
        currency = entry["currency"] or vendor["currency"]
        return Offer(entry["buy_price"], entry["sell_price"], currency, entry["endless"])
