"""The Python SDK for Haversack. Each class `X` blocks, and has a twin `AsyncX` for asyncio."""

from haversack import errors, limits, ops
from haversack.aio.inventory import AsyncInventory
from haversack.aio.owner import AsyncOwner
from haversack.catalog import Catalog
from haversack.sync.inventory import Inventory
from haversack.sync.owner import Owner
from haversack.transactions import transaction
from haversack.values import attributes_of

__all__ = [
    "AsyncInventory",
    "AsyncOwner",
    "Catalog",
    "Inventory",
    "Owner",
    "attributes_of",
    "errors",
    "limits",
    "ops",
    "transaction",
]
