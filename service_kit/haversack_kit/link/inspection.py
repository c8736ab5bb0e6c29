"""Decides whether a primary can run Haversack, and whether it will keep what it acknowledges."""

import re
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from haversack_kit.link.barrier import Barrier
from haversack_kit.link.clock import RedisClock
from haversack_kit.link.wire import ErrorReply, Server
from haversack_kit.settings import ServiceSettings

Ask = Callable[..., Awaitable[Any]]

IS_A_CLUSTER = "this Redis is a node of a cluster; list its nodes in HAVERSACK_REDIS_CLUSTER_NODES"
_OR_ACCEPT_IT = "or accept the risk with HAVERSACK_ALLOW_DATA_LOSS=true"
_OR_VOUCH = "; if its provider makes each write durable, set HAVERSACK_REDIS_IS_DURABLE=true"
_FORBIDDEN = re.compile(
    r"NOPERM|ERR.*(unknown|unsupported|not allowed|not supported|disabled)", re.IGNORECASE
)
# A replica reports to its primary once a second.
_LONGEST_SILENCE_SECONDS = 2


class Unfit(ConnectionError):
    """This Redis must not be used. The text says why, and what to do."""


class Findings(NamedTuple):
    """What an inspection saw in a Redis that is fit for use."""

    memory_share: float = 0
    """How much of `maxmemory` is used. 0 if there is no limit."""
    missing_replicas: str = ""
    """Why no write can be confirmed just now, or nothing."""


class Inspector:
    """Inspects one primary: before a new connection carries any call, and then at each health check."""

    def __init__(
        self, server: Server, barrier: Barrier, clock: RedisClock, settings: ServiceSettings
    ) -> None:
        self._server = server
        self._barrier = barrier
        self._clock = clock
        self._settings = settings
        self._may_read_config = True

    async def inspect_new_connection(self, ask: Ask) -> None:
        """Runs `inspect`, and the checks that are needed only once for a connection. Raises `Unfit`."""
        self._may_read_config, self._barrier.for_disk = True, self._settings.wait_for_disk
        await self.inspect(ask)
        namespace, is_cluster = self._settings.namespace, self._settings.redis_cluster_nodes
        keys = [] if is_cluster else [f"{namespace}:{{a}}", f"{namespace}:{{b}}"]
        # Neither can succeed, so they change nothing. The way that they fail tells what is allowed.
        for probe in (("FCALL", "haversack_probe", len(keys), *keys), ("FUNCTION", "LOAD", "")):
            error = await _error_from(ask, *probe)
            if "CROSSSLOT" in error:
                raise Unfit(
                    "this Redis spreads its keys over shards behind one address; use one shard, or its "
                    "cluster mode with HAVERSACK_REDIS_CLUSTER_NODES"
                )
            if _FORBIDDEN.match(error):
                raise Unfit(f"Haversack needs Redis 7+ or Valkey, with Functions allowed: {error}")

    async def inspect(self, ask: Ask) -> Findings:
        """Checks the primary's role, durability, memory and replicas. Raises `Unfit` if it is unsafe."""
        asked_at = time.monotonic()
        self._clock.note(await ask("TIME"), asked_at)
        info = await self._info(ask)
        if info.get("cluster_enabled") == "1" and not self._settings.redis_cluster_nodes:
            raise Unfit(IS_A_CLUSTER)
        if info.get("role") == "slave":
            raise Unfit("this Redis is a replica, and Haversack needs its primary")
        connected = _connected_replicas(info)
        self._barrier.connected_replicas = len(connected)
        if not self._settings.allow_data_loss:
            await self._require_safety(ask, info)
        await self._require_waiting(ask)
        limit = int(info.get("maxmemory", 0))
        used = int(info.get("used_memory", 0)) - int(info.get("mem_not_counted_for_evict", 0))
        return Findings(used / limit if limit else 0, self._missing(connected) if info else "")

    async def _info(self, ask: Ask) -> dict[str, str]:
        """INFO's fields. Empty if Redis refuses it and the settings let that pass."""
        try:
            lines = (await ask("INFO")).decode(errors="replace").splitlines()
        except ErrorReply as error:
            if not _FORBIDDEN.match(str(error)):
                raise
            if self._settings.allow_data_loss or self._settings.redis_is_durable:
                return {}
            raise Unfit(
                f"Redis refuses INFO, which shows whether it keeps its data; allow it, {_OR_ACCEPT_IT}"
            ) from None
        return dict(line.split(":", 1) for line in lines if ":" in line)

    async def _require_safety(self, ask: Ask, info: dict[str, str]) -> None:
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise Unfit(
                f"Redis may evict keys (maxmemory-policy {policy}), which loses and duplicates items; "
                f"set noeviction, {_OR_ACCEPT_IT}"
            )
        if self._settings.redis_is_durable or self._barrier.is_wanted:
            return
        if lapse := await self._lapse_in_syncing(ask, info):
            raise Unfit(
                f"Redis {lapse}, and no replica is waited for, so a crash loses acknowledged writes; "
                f"set appendonly yes and appendfsync always, or HAVERSACK_WAIT_REPLICAS, "
                f"{_OR_ACCEPT_IT}{_OR_VOUCH}"
            )

    async def _lapse_in_syncing(self, ask: Ask, info: dict[str, str]) -> str:
        """How Redis falls short of syncing each write before it answers, or nothing."""
        if info.get("aof_enabled") != "1":
            return "has no append-only file"
        wanted = {b"appendfsync": b"always", b"no-appendfsync-on-rewrite": b"no"}
        config = await self._config(ask, *wanted)
        if b"appendfsync" in config:
            lapses = [name + b" " + value for name, value in config.items() if value != wanted[name]]
            return f"does not sync each write ({lapses[0].decode()})" if lapses else ""
        if await _error_from(ask, "WAITAOF", 1, 0, 1):
            return "neither shows its appendfsync (CONFIG GET) nor can wait for its disk (WAITAOF)"
        self._barrier.for_disk = True
        return ""

    async def _config(self, ask: Ask, *names: bytes) -> dict[bytes, bytes]:
        """The values of these Redis settings. Empty if CONFIG is forbidden, as on managed services."""
        try:
            pairs = await ask("CONFIG", "GET", *names) if self._may_read_config else []
        except ErrorReply:
            self._may_read_config, pairs = False, []  # Each refusal would be a line in Redis's ACL log.
        return dict(zip(pairs[::2], pairs[1::2], strict=True))

    async def _require_waiting(self, ask: Ask) -> None:
        """Raises `Unfit` if a needed WAIT or WAITAOF is refused: writes would be made but never confirmed."""
        if self._barrier.is_wanted and (error := await _error_from(ask, "WAIT", 0, 1)):
            raise Unfit(f"Redis refuses WAIT, so no write can be confirmed ({error}){_OR_VOUCH}")
        if self._barrier.for_disk and (error := await _error_from(ask, "WAITAOF", 1, 0, 1)):
            raise Unfit(
                f"HAVERSACK_WAIT_FOR_DISK needs a primary on Redis 7.2 or later, with appendonly yes: {error}"
            )

    def _missing(self, connected: set[str]) -> str:
        if len(connected) >= self._barrier.replicas:
            return ""
        absent = {name: is_up for name, is_up in self._server.replicas.items() if name not in connected}
        names = sorted(name for name, is_up in absent.items() if is_up) or sorted(absent)
        count = f"only {len(connected)} of {self._barrier.replicas} Redis replicas can confirm writes"
        return f"{count}; missing: {', '.join(names)}" if names else count


def _connected_replicas(info: dict[str, str]) -> set[str]:
    """The addresses of the replicas that follow this primary and have lately answered it."""
    lines = (line for name, line in info.items() if re.fullmatch(r"slave\d+", name))
    replicas = (dict(re.findall(r"(\w+)=([^,]*)", line)) for line in lines)
    return {
        f"{each.get('ip')}:{each.get('port')}"
        for each in replicas
        if each.get("state") == "online" and int(each.get("lag", 0)) <= _LONGEST_SILENCE_SECONDS
    }


async def _error_from(ask: Ask, *command: object) -> str:
    try:
        await ask(*command)
    except ErrorReply as error:
        return str(error)
    return ""
