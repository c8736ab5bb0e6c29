"""Settings that both services read from HAVERSACK_* variables."""

import ipaddress
import re
import sys
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from redis import RedisError
from redis.asyncio import ConnectionPool

from haversack import limits
from haversack.credentials import BadCredentials, check_tls_files
from haversack_kit.server.tokens import Tokens

PREFIX = "HAVERSACK_"
LEDGER_CHOICES = (
    "postgresql://user:password@host/database; sqlite:///PATH, on one host; "
    "or none, which keeps only recent history"
)

Address = tuple[str, int]


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    host: str = "127.0.0.1"
    redis_url: SecretStr = SecretStr("redis://127.0.0.1:6379")
    redis_timeout_seconds: float = Field(default=5, gt=0)
    redis_sentinels: Annotated[tuple[Address, ...], NoDecode] = ()
    redis_primary_name: str = "haversack"
    redis_sentinel_user: str = ""
    redis_sentinel_password: SecretStr | None = None
    redis_cluster_nodes: Annotated[tuple[Address, ...], NoDecode] = ()
    wait_replicas: int | None = Field(default=None, ge=0, le=64)
    wait_for_disk: bool = False
    redis_is_durable: bool = False
    allow_data_loss: bool = False
    receipt_seconds: float = Field(default=300, ge=0.001, le=limits.SECONDS)
    ledger_url: SecretStr = SecretStr("")
    ledger_drain_seconds: float = Field(default=1, ge=0.01, le=10)
    ledger_pause_seconds: float = Field(default=30, ge=0, le=limits.SECONDS)
    # No colons or braces, so that one namespace is never a prefix of another's keys.
    namespace: str = Field(default="haversack", pattern=r"^[A-Za-z0-9_.-]{1,64}$")
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    reader_tokens: Tokens = ()
    support_tokens: Tokens = ()
    game_tokens: Tokens = ()
    admin_tokens: Tokens = ()
    allow_unauthenticated_network_access: bool = False
    tls_cert_file: FilePath | None = None
    tls_key_file: FilePath | None = None
    tls_client_ca_file: FilePath | None = None

    workers: int = Field(default=1, ge=1, le=256)
    metrics_port: int | None = Field(default=None, ge=0, le=65535)
    max_load: int = Field(default=4096, ge=1)
    max_streams: int = Field(default=1000, ge=1)
    max_large_bytes: int = Field(default=128 * 1024 * 1024, ge=1)

    http_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    http_max_sockets: int = Field(default=2000, ge=1)
    http_patience_seconds: float = Field(default=10, ge=0.01, le=3600)

    @property
    def _tokens(self) -> Tokens:
        return (*self.reader_tokens, *self.support_tokens, *self.game_tokens, *self.admin_tokens)

    @property
    def has_tokens(self) -> bool:
        return bool(self._tokens)

    @property
    def has_ledger(self) -> bool:
        return self.ledger_url.get_secret_value() not in ("", "none")

    @model_validator(mode="after")
    def _is_not_open_by_accident(self) -> Self:
        if not (self.has_tokens or _is_loopback(self.host) or self.allow_unauthenticated_network_access):
            raise ValueError(
                f"refusing to listen on {self.host} with no tokens. Set {PREFIX}GAME_TOKENS and "
                f"{PREFIX}ADMIN_TOKENS, or let anyone who can connect do anything with "
                f"{PREFIX}ALLOW_UNAUTHENTICATED_NETWORK_ACCESS=true"
            )
        secrets = [token.digest for token in self._tokens]
        if len(set(secrets)) < len(secrets):
            raise ValueError("one token is listed twice, so its role or its name would be ambiguous")
        return self

    @model_validator(mode="after")
    def _has_one_topology(self) -> Self:
        if self.redis_sentinels and self.redis_cluster_nodes:
            raise ValueError(f"set {PREFIX}REDIS_SENTINELS or {PREFIX}REDIS_CLUSTER_NODES, not both")
        if self.redis_sentinel_user and not self.redis_sentinel_password:
            raise ValueError(f"{PREFIX}REDIS_SENTINEL_USER needs {PREFIX}REDIS_SENTINEL_PASSWORD")
        return self

    @model_validator(mode="after")
    def _has_usable_tls_files(self) -> Self:
        if not (self.tls_cert_file or self.tls_key_file or self.tls_client_ca_file):
            return self
        if not (self.tls_cert_file and self.tls_key_file):
            raise ValueError(f"TLS needs both {PREFIX}TLS_CERT_FILE and {PREFIX}TLS_KEY_FILE")
        try:
            check_tls_files(self.tls_client_ca_file, self.tls_cert_file, self.tls_key_file)
        except BadCredentials as error:
            raise ValueError(f"{PREFIX}TLS_*: {error}") from None
        return self

    @field_validator("redis_sentinels", "redis_cluster_nodes", mode="before")
    @classmethod
    def _lists_addresses(cls, listed: object) -> object:
        if not isinstance(listed, str):
            return listed
        addresses = [address.strip().rpartition(":") for address in listed.split(",")]
        if not all(host and port.isdecimal() and int(port) < 65536 for host, _, port in addresses):
            raise ValueError("must look like host:port,host:port")
        return [(host.strip("[]"), int(port)) for host, _, port in addresses]

    @field_validator("http_hosts", mode="before")
    @classmethod
    def _lists_names(cls, listed: object) -> object:
        names = listed.lower().replace(",", " ").split() if isinstance(listed, str) else listed
        if isinstance(names, list) and not all(re.fullmatch(r"[\w.-]+", name) for name in names):
            raise ValueError("must look like name,name, with no scheme or port")
        return names

    @field_validator("redis_url")
    @classmethod
    def _is_a_redis_url(cls, url: SecretStr) -> SecretStr:
        try:
            _refuse_ignored_parts(url.get_secret_value())
            ConnectionPool.from_url(url.get_secret_value()).make_connection()
        except (ValueError, TypeError, RedisError):
            # The parser's own message can quote the URL, password included.
            raise ValueError(
                "must look like redis://user:password@host:6379/0, rediss://… or unix://path; "
                "in a password, write / ? # and % as %2F %3F %23 and %25"
            ) from None
        return url

    @field_validator("ledger_url")
    @classmethod
    def _is_a_ledger_url(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value()
        is_postgresql = text.startswith(("postgresql://", "postgres://")) and _is_a_postgresql_url(text)
        if not (is_postgresql or re.fullmatch(r"|none|sqlite:///(?!:memory:).+", text)):
            raise ValueError(f"must be {LEDGER_CHOICES}. In a password, write @ / and % as %40 %2F and %25")
        return url


def _is_a_postgresql_url(url: str) -> bool:
    from psycopg import Error, conninfo  # Only now: it takes a tenth of a second to load.

    try:
        parts = conninfo.conninfo_to_dict(url)
    except Error:
        return False
    # An unescaped password spills into these, and an error about them would then show it.
    return "@" not in f"{parts.get('host')}{parts.get('dbname')}" and bool(
        re.fullmatch(r"[0-9,]*", str(parts.get("port", "")))
    )


def _refuse_ignored_parts(url: str) -> None:
    """Raises ValueError for a URL that redis-py would read only in part.

    A slash in a password, for example, would silently pick another server.
    """
    parts = urlsplit(url)
    parse_qs(parts.query, strict_parsing=bool(parts.query))
    if "#" in url or not (parts.scheme == "unix" or (parts.hostname and re.fullmatch(r"/?\d*", parts.path))):
        raise ValueError


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


Settings = TypeVar("Settings", bound=ServiceSettings)


def load_settings(settings_type: type[Settings]) -> Settings:
    """Reads the environment, or exits naming each bad variable. It never quotes a value."""
    try:
        return settings_type()
    except ValidationError as invalid:
        lines = [
            "".join(f"{PREFIX}{name}: ".upper() for name in error["loc"][:1])
            + error["msg"].removeprefix("Value error, ")
            for error in invalid.errors()
        ]
        sys.exit("\n".join(lines))
