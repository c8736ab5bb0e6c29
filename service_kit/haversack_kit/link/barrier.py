"""The commands that end a round trip when durability is asked for. One wait serves all its calls."""

import math
from typing import Any

from haversack_kit.link.wire import ErrorReply, Wire, pack
from haversack_kit.settings import ServiceSettings

# A plain SET fails while Redis is full, and reading and deleting must work then.
_WRITE = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], '', 'EX', 60)"


class CannotWaitForDisk(ConnectionError):
    pass


class Barrier:
    def __init__(self, settings: ServiceSettings) -> None:
        self.is_wanted = bool(settings.wait_replicas or settings.wait_for_disk)
        self._replicas = settings.wait_replicas
        self._for_disk = settings.wait_for_disk
        patience_ms = math.ceil(settings.redis_timeout_seconds * 1000 / 2)
        self._waits = [pack("WAIT", self._replicas, patience_ms)]
        if self._for_disk:
            # A replica that is asked along with the write answers before it has synced its disk, and
            # then not for up to a second. After WAIT, it is asked again when it has.
            self._waits = [
                pack("WAIT", self._replicas, math.ceil(patience_ms / 4)),
                pack("WAITAOF", 1, self._replicas, patience_ms),
            ]

    def commands(self, key: str) -> list[bytes]:
        """WAIT covers only this connection's own writes, so a replay, which merely reads, would pass it
        while the first attempt was still unreplicated. Writing first makes it cover all that came before.
        """
        return [pack("EVAL", _WRITE, 1, key), *self._waits]

    def shortfall(self, replies: list[Any]) -> str:
        """Why the replies to those commands do not prove durability, or nothing."""
        for reply in replies:
            if isinstance(reply, Exception):
                return f"Redis cannot confirm the write: {reply}"
        on_disk, replicas = replies[-1] if self._for_disk else (1, replies[-1])
        if not on_disk:
            return "Redis has not written to its disk in time"
        if replicas < self._replicas:
            return f"only {replicas} of {self._replicas} Redis replicas confirmed the write"
        return ""

    async def require_support(self, wire: Wire) -> None:
        """Comes before any write, which would otherwise be made and never acknowledged."""
        if not self._for_disk:
            return
        try:
            await wire.ask("WAITAOF", 1, 0, 1)
        except ErrorReply as error:
            needs = "HAVERSACK_WAIT_FOR_DISK needs a primary on Redis 7.2 or later, with appendonly yes"
            raise CannotWaitForDisk(f"{needs}: {error}") from None
