"""The Python SDK for Haversack. Each class `X` blocks, and has a twin `AsyncX` for asyncio."""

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
