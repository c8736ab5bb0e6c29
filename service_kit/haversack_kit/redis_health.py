"""Whether Redis answers, and whether it is set up to keep what it is given."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from redis.exceptions import ResponseError

from haversack.errors import Unavailable
from haversack_kit import metrics
from haversack_kit.redis_link import RedisLink

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.5


async def monitor(link: RedisLink, report: Callable[[bool], Awaitable[None]]) -> None:
    """Reports twice a second, and looks the server over after each new connection."""
    inspected = 0
    while True:
        try:
            await link.look("PING")
            if inspected != link.connections_made:
                inspected = link.connections_made
                await _warn_of_risks(link)
            is_up = True
        except (Unavailable, ResponseError):
            is_up = False
        metrics.REDIS_UP.set(is_up)
        await report(is_up)
        await asyncio.sleep(CHECK_SECONDS)


async def _warn_of_risks(link: RedisLink) -> None:
    try:
        # INFO and not CONFIG, which managed services refuse.
        text = (await link.look("INFO", "memory", "persistence")).decode()
    except ResponseError:
        log.warning("redis refuses INFO, so its eviction and persistence settings are unchecked")
        return
    info = dict(line.split(":", 1) for line in text.splitlines() if ":" in line)
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        log.warning(
            "redis may evict keys, which can lose or duplicate items; use noeviction",
            extra={"policy": policy},
        )
    if info.get("aof_enabled") == "0":
        log.warning("redis has no append-only file, so a restart loses acknowledged writes")
