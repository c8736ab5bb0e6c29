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
DRAINS_TO_SPARE = 5

Duration = Annotated[float, Field(gt=0, le=limits.SECONDS)]


class LootSettings(ServiceSettings):
    loot_port: int = Field(default=50052, ge=0, le=65535)
    loot_http_port: int | None = Field(default=None, ge=0, le=65535)
    inventory_address: str = AsyncInventory.default_address
    inventory_timeout_seconds: Duration = 3
    grant_log_seconds: Duration | None = None
    drop_log_seconds: Duration | None = None
    grant_delivery_seconds: Duration = 7 * DAY
    drop_delivery_seconds: Duration = 600
    sweep_seconds: Duration = 5

    def recent_ms(self, roll_kind: int) -> int:
        """Returns how long a roll of this kind is *recent*: exported, and replayed to its once key.

        With no ledger, the log keeps it no longer.
        """
        if roll_kind == ROLL_KIND_GRANT:
            return in_ms(self.grant_log_seconds or 90 * DAY)
        return in_ms(self.drop_log_seconds or HOUR)

    @property
    def stay_ms(self) -> int | None:
        """How long a closed roll stays in Redis if there is a ledger, which has it well before then."""
        archived_seconds = self.ledger_pause_seconds + DRAINS_TO_SPARE * self.ledger_drain_seconds
        return in_ms(max(self.receipt_seconds, archived_seconds)) if self.has_ledger else None


def in_ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)
