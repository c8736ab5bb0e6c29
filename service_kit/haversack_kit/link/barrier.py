"""The commands that end a round trip which must be durable. One wait serves all its calls."""

import math
from typing import Any

from haversack_kit.link.wire import Server, pack
from haversack_kit.settings import ServiceSettings

# A plain SET fails while Redis is full, and reading and deleting must work then.
_WRITE = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], '', 'EX', 60)"


class Barrier:
    def __init__(self, server: Server, settings: ServiceSettings) -> None:
        self.for_disk = settings.wait_for_disk
        """Whether it waits for the disks too. An inspection turns this on where `appendfsync` is hidden."""
        self.connected_replicas = 0
        """As of the last inspection."""
        self._server = server
        self._fixed_count = settings.wait_replicas
        if settings.redis_is_durable and self._fixed_count is None:
            self._fixed_count = 0
        self._patience_ms = math.ceil(settings.redis_timeout_seconds * 1000 / 2)
        self._awaited = 0, False

    @property
    def replicas(self) -> int:
        """How many must confirm a write: all that a failover could promote, unless a setting fixes it.

        WAIT counts any replica, so one that is marked down and still connected must not stand in for another.
        """
        if self._fixed_count is not None:
            return self._fixed_count
        listed = self._server.replicas
        return max(1, sum(listed.values()), self.connected_replicas) if listed else 0

    @property
    def is_wanted(self) -> bool:
        return self.for_disk or self.replicas > 0

    def commands(self, key: str) -> list[bytes]:
        """Returns a write to `key`, and then the commands that wait for replicas and disks.

        WAIT covers only this connection's own writes. Without the write, a replay, which merely reads, would
        pass while its first attempt was still unreplicated.
        """
        replicas, for_disk = self._awaited = self.replicas, self.for_disk
        write = pack("EVAL", _WRITE, 1, key)
        if not for_disk:
            return [write, pack("WAIT", replicas, self._patience_ms)]
        # A replica that is asked along with the write answers before it has synced its disk, and
        # then not for up to a second. After WAIT, it is asked again when it has.
        return [
            write,
            pack("WAIT", replicas, math.ceil(self._patience_ms / 4)),
            pack("WAITAOF", 1, replicas, self._patience_ms),
        ]

    def shortfall(self, replies: list[Any]) -> str:
        """Why the replies to the last `commands` do not prove durability, or nothing."""
        for reply in replies:
            if isinstance(reply, Exception):
                return f"Redis cannot confirm the write: {reply}"
        wanted, for_disk = self._awaited
        on_disk, replicas = replies[-1] if for_disk else (1, replies[-1])
        if not on_disk:
            return "Redis has not written to its disk in time"
        if replicas < wanted:
            return f"only {replicas} of {wanted} Redis replicas confirmed the write"
        return ""
