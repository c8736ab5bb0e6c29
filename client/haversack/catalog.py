"""The published catalog, as a game reads it: names, icons, sockets, recipes and prices."""

import json
from dataclasses import dataclass
from typing import Any, Self

from haversack.v1 import inventory_pb2


@dataclass(frozen=True)
class Catalog:
    """One version. Each section maps ids to their entries in the pack format, defaults filled in."""

    version: int
    items: dict[str, dict[str, Any]]
    templates: dict[str, dict[str, Any]]
    recipes: dict[str, dict[str, Any]]
    vendors: dict[str, dict[str, Any]]

    @classmethod
    def from_response(cls, response: inventory_pb2.GetCatalogResponse) -> Self:
        sections = json.loads(response.catalog_json)
        names = ("items", "templates", "recipes", "vendors")
        return cls(response.version, *(sections.get(name, {}) for name in names))
