"""The Python SDK for Haversack. Each class `X` blocks, and has a twin `AsyncX` for asyncio."""

from haversack import errors, limits, ops
from haversack.aio.inventory import AsyncInventory
from haversack.aio.loot import AsyncLoot
from haversack.aio.owner import AsyncOwner
from haversack.catalog import Catalog
from haversack.loot_requests import drop_request, pickup_request, scatter
from haversack.sync.inventory import Inventory
from haversack.sync.loot import Loot
from haversack.sync.owner import Owner
from haversack.transactions import transaction
from haversack.values import attributes_of

__all__ = [
    "AsyncInventory",
    "AsyncLoot",
    "AsyncOwner",
    "Catalog",
    "Inventory",
    "Loot",
    "Owner",
    "attributes_of",
    "drop_request",
    "errors",
    "limits",
    "ops",
    "pickup_request",
    "scatter",
    "transaction",
]
