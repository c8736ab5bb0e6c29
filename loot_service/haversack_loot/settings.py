"""The loot service's settings."""

from typing import Annotated

from pydantic import Field

from haversack import limits
from haversack.aio.inventory import AsyncInventory
from haversack_kit.settings import ServiceSettings

HOUR = 3600
DAY = 24 * HOUR

Duration = Annotated[float, Field(gt=0, le=limits.SECONDS)]


class LootSettings(ServiceSettings):
    loot_port: int = Field(default=50052, ge=0, le=65535)
    inventory_address: str = AsyncInventory.default_address
    inventory_timeout_seconds: Duration = 3
    grant_log_seconds: Duration = 90 * DAY
    drop_log_seconds: Duration = HOUR
    grant_delivery_seconds: Duration = 7 * DAY
    drop_delivery_seconds: Duration = 600
    sweep_seconds: Duration = 5
