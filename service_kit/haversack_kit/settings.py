"""Settings that both services read from HAVERSACK_* variables."""

import sys
from typing import Literal, TypeVar

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from redis.asyncio.connection import parse_url

PREFIX = "HAVERSACK_"


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    host: str = "127.0.0.1"
    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379")
    redis_timeout_seconds: float = Field(default=5, gt=0)
    # No colons or braces, so that one namespace is never a prefix of another's keys.
    namespace: str = Field(default="haversack", pattern=r"^[A-Za-z0-9_.-]{1,64}$")
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("redis_url")
    @classmethod
    def _is_a_redis_url(cls, url: SecretStr) -> SecretStr:
        try:
            parse_url(url.get_secret_value())
        except ValueError:
            # The parser's own message can quote the URL, password included.
            raise ValueError("must look like redis://host:6379, rediss://host:6379 or unix://path") from None
        return url


Settings = TypeVar("Settings", bound=ServiceSettings)


def load_settings(settings_type: type[Settings]) -> Settings:
    """Reads the environment, or exits naming each bad variable."""
    try:
        return settings_type()
    except ValidationError as invalid:
        lines = [f"{PREFIX}{str(error['loc'][0]).upper()}: {error['msg']}" for error in invalid.errors()]
        sys.exit("\n".join(lines))
