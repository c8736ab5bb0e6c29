"""Checks every primary twice a second, and reports whether the service can serve, and why not."""

import asyncio
import logging
from collections.abc import Callable

from haversack.errors import Unavailable
from haversack_kit.link.inspection import Findings
from haversack_kit.link.pipe import Pipe
from haversack_kit.link.redis_link import RedisLink
from haversack_kit.link.wire import ErrorReply
from haversack_kit.server import metrics

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.5
# A Redis at its limit hovers around it, and would otherwise be logged as full again and again.
SHARE_WITH_ROOM = 0.98


class Monitor:
    """Checks the primaries, and tells `report` whether the service is serving and what is wrong.

    One shard that works is enough to be serving: every replica of the service would fail together, and take
    the other shards' players with it.
    """

    def __init__(self, link: RedisLink, report: Callable[[bool, str], None]) -> None:
        self._topology = link.topology
        self._report = report
        self._full: set[Pipe] = set()
        self._memory_shares: dict[Pipe, float] = {}

    async def run(self) -> None:
        while True:
            if not self._topology.pipes():
                await self._topology.refresh()
            pipes = self._topology.pipes()
            troubles = await asyncio.gather(*map(self._trouble_with, pipes)) or [self._topology.failure]
            metrics.REDIS_UP.set(not any(troubles))
            metrics.REDIS_MEMORY.set(max((self._memory_shares.get(pipe, 0) for pipe in pipes), default=0))
            self._report(not all(troubles), "; ".join(dict.fromkeys(filter(None, troubles))))
            await asyncio.sleep(CHECK_SECONDS)

    async def _trouble_with(self, pipe: Pipe) -> str:
        """Why this primary cannot take writes, or nothing. A full one is only logged: it still reads."""
        try:
            findings = await pipe.inspect()
            self._note_memory(pipe, findings)
            if not findings.missing_replicas:
                await pipe.confirm()
        except (Unavailable, ErrorReply) as error:
            return f"{error} ({pipe.failure})" if pipe.failure and pipe.failure != str(error) else str(error)
        return findings.missing_replicas

    def _note_memory(self, pipe: Pipe, findings: Findings) -> None:
        share = self._memory_shares[pipe] = findings.memory_share
        is_full, pipe.was_full = pipe.was_full or share >= 1, False
        if is_full and pipe not in self._full:
            self._full.add(pipe)
            log.error("redis is full, and refuses writes; raise maxmemory, or free some", extra=pipe.where)
        elif not is_full and share < SHARE_WITH_ROOM and pipe in self._full:
            self._full.remove(pipe)
            log.info("redis has room again", extra=pipe.where)
