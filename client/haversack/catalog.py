"""The published catalog, as a game reads it: names, icons, sockets, recipes and prices."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from haversack.v1 import inventory_pb2
from haversack.v1.state_pb2 import Item
from haversack.values import attributes_of

_SECTIONS = ("items", "templates", "recipes", "vendors")


@dataclass(frozen=True)
class Offer:
    """A vendor's prices for one of an item. None means that it does not trade in that direction."""

    buy_price: int | None = None
    sell_price: int | None = None
    currency: str = ""
    endless: bool = False
    price: Sequence[Mapping[str, Any]] = ()
    """Items that a buyer pays too, each with `item` or `tag`, and `count`."""
    contents: Sequence[Mapping[str, Any]] = ()
    """What endless goods are made with inside."""
    scales_with: Mapping[str, Any] | None = None

    @property
    def is_sold(self) -> bool:
        """Whether the vendor sells it, for money or by barter."""
        return self.buy_price is not None or bool(self.price)

    def scaled(self, price: int, item: Item, rounded: Callable[[float], int]) -> int:
        """Returns a price for one of the item, by its attribute. Vendors round in their own favour."""
        value = attributes_of(item).get(self.scales_with["attribute"]) if self.scales_with else None
        if not self.scales_with or isinstance(value, str | bool | None) or value >= self.scales_with["full"]:
            return price
        return rounded(price * max(float(value), 0) / self.scales_with["full"])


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
        """Makes a catalog of a `GetCatalog` answer."""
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
        more = {key: entry[key] for key in ("price", "contents", "scales_with") if key in entry}
        return Offer(entry["buy_price"], entry["sell_price"], currency, entry["endless"], **more)

    def current_id(self, definition: str) -> str:
        """Returns the id that a definition has now, which differs if it has been renamed."""
        renamed = (name for name, item in self.items.items() if definition in item.get("renamed_from", ()))
        return definition if definition in self.items else next(renamed, definition)
