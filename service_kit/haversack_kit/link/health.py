"""Whether Redis answers, and whether it is set up to keep what it is given."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from haversack.errors import Unavailable
from haversack_kit import metrics
from haversack_kit.link.one_primary import IS_A_CLUSTER
from haversack_kit.link.pipe import Pipe
from haversack_kit.link.redis_link import RedisLink
from haversack_kit.link.wire import ErrorReply

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.5


async def monitor(link: RedisLink, report: Callable[[bool], Awaitable[None]]) -> None:
    """Reports twice a second, and looks each primary over after each new connection to it.

    One shard that answers is enough to be healthy: every replica of the service would fail together, and
    take the other shards' players with it.
    """
    inspected: dict[Pipe, int] = {}

    async def answers(pipe: Pipe) -> bool:
        try:
            await pipe.look("PING")
            if inspected.get(pipe) != pipe.connections_made:
                inspected[pipe] = pipe.connections_made
                await _warn_of_risks(pipe, link.is_cluster)
        except (Unavailable, ErrorReply):
            return False
        return True

    while True:
        if link.is_cluster and not link.topology.pipes():
            await link.topology.refresh()
        are_up = await asyncio.gather(*map(answers, link.topology.pipes()))
        metrics.REDIS_UP.set(any(are_up) and all(are_up))
        await report(any(are_up))
        await asyncio.sleep(CHECK_SECONDS)


async def _warn_of_risks(pipe: Pipe, expects_cluster: bool) -> None:
    try:
        # INFO and not CONFIG, which managed services refuse.
        text = (await pipe.look("INFO", "memory", "persistence", "cluster")).decode()
    except ErrorReply:
        log.warning("redis refuses INFO, so its eviction and persistence settings are unchecked")
        return
    info = dict(line.split(":", 1) for line in text.splitlines() if ":" in line)
    if info.get("cluster_enabled") == "1" and not expects_cluster:
        log.error(IS_A_CLUSTER)
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        log.warning(
            "redis may evict keys, which can lose or duplicate items; use noeviction",
            extra={"policy": policy},
        )
    if info.get("aof_enabled") == "0":
        log.warning("redis has no append-only file, so a restart loses acknowledged writes")
