"""Published content, parsed. It is fetched for each request, so that the services judge every visitor."""

from functools import lru_cache

from haversack import Inventory, Loot
from haversack.v1.loot_pb2 import GetTablesResponse
from haversack_inventory.catalog.schema import Catalog
from haversack_loot.tables.ruleset import Ruleset
from haversack_loot.tables.schema import Tables
from haversack_tools.console.access import Visitor
from haversack_tools.pack import Pack
from haversack_tools.support.replay import ruleset_from


def ruleset_of(published: GetTablesResponse) -> Ruleset:
    return _parsed(published.SerializeToString())


@lru_cache(maxsize=2)
def _parsed(published: bytes) -> Ruleset:
    return ruleset_from(GetTablesResponse.FromString(published))


def pack_at(visitor: Visitor, catalog: int | None, tables: int | None) -> Pack:
    """A version of 0 is the live one, and None is the emptiness before the first."""
    with visitor.connect(Inventory) as inventory, visitor.connect(Loot) as loot:
        return Pack(
            Catalog()
            if catalog is None
            else Catalog.model_validate(inventory.get_catalog(catalog).sections()),
            Tables() if tables is None else ruleset_of(loot.get_tables(tables)).content,
        )
