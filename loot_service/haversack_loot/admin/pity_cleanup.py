"""Removes what has no expiry of its own, once keys and a mortal owner's pity, when its owner is gone.

Redis cannot expire these with the owner, whose lifetime may be given, extended or lifted without this
service hearing of it. So each owner that has any is reviewed from time to time. The two have timetables
of their own: once keys are looked at late, so that they wait for an owner that is being restored, and pity
often, while the inventory service still remembers how its player ended.
"""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

from haversack import errors
from haversack.aio.inventory import AsyncInventory
from haversack_loot.lives import Life, life_of
from haversack_loot.settings import LootSettings
from haversack_loot.storage.keys import BUCKETS, bucket_of
from haversack_loot.storage.library import Storage, in_ms

log = logging.getLogger(__name__)

OWNERS_AT_ONCE = 16
ONCE_KEYS_AT_ONCE = 200

Review = Callable[[str], Awaitable[None]]


class Reaper:
    def __init__(self, storage: Storage, inventory: AsyncInventory, settings: LootSettings) -> None:
        self._link = storage.link
        self._keys = storage.keys
        self._lua = storage.lua
        self._inventory = inventory
        self._every_seconds = settings.sweep_seconds
        logs_ms = in_ms(settings.drop_log_seconds), in_ms(settings.grant_log_seconds)
        self._least_wait_ms, self._most_wait_ms = sorted(logs_ms)

    async def reap(self) -> None:
        """Runs for as long as the service does."""
        while True:
            await asyncio.sleep(self._every_seconds)
            await asyncio.gather(*map(self._reap_bucket, range(BUCKETS)))

    async def _reap_bucket(self, bucket: int) -> None:
        with contextlib.suppress(errors.Unavailable):  # The owners are handed out again.
            await self._review_those_due(self._keys.once_key_reviews(bucket), self._review_once_keys)
            await self._review_those_due(self._keys.pity_reviews(bucket), self._review_pity)

    async def _review_those_due(self, timetable: str, review: Review) -> None:
        while due := await self._lua.call("overdue", [timetable], in_ms(self._every_seconds), OWNERS_AT_ONCE):
            if not all([await _try_review(review, owner.decode()) for owner in due]):
                return

    async def _review_pity(self, player: str) -> None:
        known = await self._inventory.get_life(player)
        is_gone = int(Life.under_way(known) is None)
        expiry = known.life.expires_at_ms if known.HasField("life") else ""
        waits_ms = self._least_wait_ms, min(self._most_wait_ms, in_ms(known.remembered_seconds / 2))
        keys = [self._keys.pity(player), self._keys.mortal(player), self._keys.log(player)]
        keys += self._keys.index(player), self._keys.pity_reviews(bucket_of(player))
        await self._lua.call("review_pity", keys, player, is_gone, expiry, *waits_ms)

    async def _review_once_keys(self, owner: str) -> None:
        index, cursor = self._keys.index(owner), b"0"
        while True:
            cursor, found = await self._link.ask_durably(
                "ZSCAN", index, cursor, "MATCH", "spent:*", "COUNT", ONCE_KEYS_AT_ONCE
            )
            marks = [self._keys.indexed(owner, name.decode()) for name in found[::2]]
            life = await self._release_those_of_past_lives(owner, marks)
            if cursor == b"0":
                break
        keys = [index, self._keys.once_key_reviews(bucket_of(owner))]
        expiry = life.expires_at_ms if life else 0
        await self._lua.call("review_once_keys", keys, owner, expiry, self._least_wait_ms, self._most_wait_ms)

    async def _release_those_of_past_lives(self, owner: str, marks: list[str]) -> Life | None:
        """The marks are read before the life, so none that is released can be of a later one."""
        spent_in = await asyncio.gather(*(self._link.ask_durably("GET", mark) for mark in marks))
        life = await life_of(self._inventory, owner)
        await asyncio.gather(
            *(
                self._lua.call("release", [self._keys.index(owner), mark], value)
                for mark, value in zip(marks, spent_in, strict=True)
                if value and (life is None or life.is_other_than(int(value)))
            )
        )
        return life


async def _try_review(review: Review, owner: str) -> bool:
    try:
        await review(owner)
    except errors.Unavailable:
        raise
    except errors.HaversackError as error:
        log.error("an owner stays unreviewed", extra={"owner": owner}, exc_info=error)
        return False
    return True
