"""The Python SDK for Haversack. Each class `X` blocks, and has a twin `AsyncX` for asyncio."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from haversack import errors, events, limits, ops
    from haversack.aio.cursor import AsyncCursor
    from haversack.aio.inventory import AsyncInventory
    from haversack.aio.loot import AsyncLoot
    from haversack.aio.mirror import AsyncMirror
    from haversack.aio.owner import AsyncOwner
    from haversack.catalog import Catalog, Offer
    from haversack.credentials import Credentials
    from haversack.loot_requests import drop_request, pickup_request, scatter
    from haversack.sync.cursor import Cursor
    from haversack.sync.inventory import Inventory
    from haversack.sync.loot import Loot
    from haversack.sync.mirror import Mirror
    from haversack.sync.owner import Owner
    from haversack.transactions import transaction
    from haversack.values import attributes_of
    from haversack.view import InventoryView

__all__ = [
    "AsyncCursor",
    "AsyncInventory",
    "AsyncLoot",
    "AsyncMirror",
    "AsyncOwner",
    "Catalog",
    "Credentials",
    "Cursor",
    "Inventory",
    "InventoryView",
    "Loot",
    "Mirror",
    "Offer",
    "Owner",
    "attributes_of",
    "drop_request",
    "errors",
    "events",
    "limits",
    "ops",
    "pickup_request",
    "scatter",
    "transaction",
]

_HOMES = {
    "AsyncCursor": "aio.cursor",
    "AsyncInventory": "aio.inventory",
    "AsyncLoot": "aio.loot",
    "AsyncMirror": "aio.mirror",
    "AsyncOwner": "aio.owner",
    "Catalog": "catalog",
    "Offer": "catalog",
    "Credentials": "credentials",
    "drop_request": "loot_requests",
    "pickup_request": "loot_requests",
    "scatter": "loot_requests",
    "Cursor": "sync.cursor",
    "Inventory": "sync.inventory",
    "Loot": "sync.loot",
    "Mirror": "sync.mirror",
    "Owner": "sync.owner",
    "transaction": "transactions",
    "attributes_of": "values",
    "InventoryView": "view",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # A type checker would accept every misspelt name.

    def __getattr__(name: str) -> object:
        """Imports on first use, so that a program that needs only the limits does not wait for grpcio."""
        if name in _HOMES:
            globals()[name] = getattr(import_module(f"haversack.{_HOMES[name]}"), name)
            return globals()[name]
        if name.isidentifier() and find_spec(f"haversack.{name}"):
            return import_module(f"haversack.{name}")
        raise AttributeError(f"module 'haversack' has no attribute {name!r}")
