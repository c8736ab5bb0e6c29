"""The inventory service's settings."""

from pydantic import Field

from haversack import limits
from haversack_kit.settings import ServiceSettings

HISTORY_SECONDS_WITHOUT_LEDGER = 30 * 24 * 3600


class InventorySettings(ServiceSettings):
    inventory_port: int = Field(default=50051, ge=0, le=65535)
    inventory_http_port: int | None = Field(default=None, ge=0, le=65535)
    heartbeat_seconds: float = Field(default=5, ge=0.01, le=3600)
    delta_log_length: int = Field(default=64, ge=1, le=10_000)
    delta_log_seconds: float = Field(default=60, ge=0.001, le=limits.SECONDS)
    history_seconds: float | None = Field(default=None, ge=0.001, le=limits.SECONDS)
    history_length: int = Field(default=1000, ge=1, le=10**9)
    exchange_seconds: float = Field(default=10, ge=0.001, le=3600)
    exchange_sweep_seconds: float = Field(default=0.5, ge=0.001, le=3600)
    max_watched_owners: int = Field(default=100_000, ge=1)
    watch_queue_bytes: int = Field(default=4 * 1024 * 1024, ge=1024)

    @property
    def remembered_seconds(self) -> float:
        """How long history is kept. The longest duration that there is stands for ever."""
        return self.history_seconds or (limits.SECONDS if self.has_ledger else HISTORY_SECONDS_WITHOUT_LEDGER)
