"""The loot service's settings."""

import math
from typing import Annotated

from pydantic import Field

from haversack import limits
from haversack.aio.inventory import AsyncInventory
from haversack.v1.loot_pb2 import ROLL_KIND_GRANT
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

    def log_ms(self, roll_kind: int) -> int:
        """Returns how long the log keeps a roll of this kind."""
        return in_ms(self.grant_log_seconds if roll_kind == ROLL_KIND_GRANT else self.drop_log_seconds)


def in_ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)
