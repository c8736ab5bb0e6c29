"""Works through a timetable: in each bucket, a sorted set of owners by when each is due to be looked at."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

from haversack import errors
from haversack_loot.settings import in_ms
from haversack_loot.storage.keys import BUCKETS
from haversack_loot.storage.library import Library

log = logging.getLogger(__name__)

OWNERS_AT_ONCE = 16

Review = Callable[[str], Awaitable[None]]
"""Looks at one owner, and then moves it in the timetable or takes it out."""


async def run(
    library: Library, timetable_of: Callable[[int], str], review: Review, every_seconds: float
) -> None:
    async def review_bucket(bucket: int) -> None:
        keys, age_ms = [timetable_of(bucket)], in_ms(every_seconds)
        with contextlib.suppress(errors.Unavailable):  # The owners are handed out again.
            while due := await library.call("overdue", keys, age_ms=age_ms, most=OWNERS_AT_ONCE):
                if not all([await _try(review, owner.decode()) for owner in due]):
                    return

    while True:
        await asyncio.sleep(every_seconds)
        await asyncio.gather(*map(review_bucket, range(BUCKETS)))


async def _try(review: Review, owner: str) -> bool:
    try:
        await review(owner)
    except errors.Unavailable:
        raise
    except errors.HaversackError as error:
        log.error("an owner stays unreviewed", extra={"owner": owner}, exc_info=error)
        return False
    return True
