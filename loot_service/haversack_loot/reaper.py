"""Removes what has no expiry of its own, once keys and a mortal owner's pity, when its owner is gone.

Redis cannot expire these with the owner, whose lifetime may be given, extended or lifted without this
service hearing of it. So each owner that has any is reviewed from time to time, and one with pity twice
as often as the inventory service forgets how an owner ended.
"""

import asyncio
import logging

from haversack import errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1.inventory_pb2 import GetLifeResponse
from haversack_loot.keys import BUCKETS
from haversack_loot.lives import Life
from haversack_loot.settings import LootSettings
from haversack_loot.storage import Storage, in_ms

log = logging.getLogger(__name__)

OWNERS_AT_ONCE = 16
ONCE_KEYS_AT_ONCE = 200


class Reaper:
    def __init__(self, storage: Storage, inventory: AsyncInventory, settings: LootSettings) -> None:
        self._link = storage.link
        self._keys = storage.keys
        self._lua = storage.lua
        self._inventory = inventory
        self._every_seconds = settings.sweep_seconds
        self._waits_ms = sorted(map(in_ms, (settings.drop_log_seconds, settings.grant_log_seconds)))

    async def reap(self) -> None:
        """Runs for as long as the service does."""
        while True:
            await asyncio.sleep(self._every_seconds)
            await asyncio.gather(*map(self._reap_bucket, range(BUCKETS)))

    async def _reap_bucket(self, bucket: int) -> None:
        asked = [self._keys.reviews(bucket)], in_ms(self._every_seconds), OWNERS_AT_ONCE
        try:
            while due := await self._lua.call("overdue", *asked):
                if not all([await self._try_review(owner.decode()) for owner in due]):
                    return
        except errors.Unavailable:
            return  # They are handed out again.

    async def _try_review(self, owner: str) -> bool:
        try:
            await self._review(owner)
        except errors.Unavailable:
            raise
        except errors.HaversackError as error:
            log.error("an owner stays unreviewed", extra={"owner": owner}, exc_info=error)
            return False
        return True

    async def _review(self, owner: str) -> None:
        index, cursor = self._keys.index(owner), b"0"
        while True:
            cursor, found = await self._link.call(
                "ZSCAN", index, cursor, "MATCH", "spent:*", "COUNT", ONCE_KEYS_AT_ONCE
            )
            marks = [self._keys.indexed(owner, name.decode()) for name in found[::2]]
            known = await self._release_those_of_past_lives(owner, marks)
            if cursor == b"0":
                break
        keys = [index, self._keys.mortal(owner), self._keys.pity(owner), self._keys.log(owner)]
        is_gone = int(Life.under_way(known) is None)
        expiry = known.life.expires_at_ms if known.HasField("life") else ""
        waits_ms = *self._waits_ms, in_ms(known.remembered_seconds / 2)
        await self._lua.call(
            "review", [*keys, self._keys.reviews_of(owner)], owner, is_gone, expiry, *waits_ms
        )

    async def _release_those_of_past_lives(self, owner: str, marks: list[str]) -> GetLifeResponse:
        """The marks are read before the life, so none that is released can be of a later one."""
        spent_in = await asyncio.gather(*(self._link.call("GET", mark) for mark in marks))
        known = await self._inventory.get_life(owner)
        life = Life.under_way(known)
        await asyncio.gather(
            *(
                self._lua.call("release", [self._keys.index(owner), mark], value)
                for mark, value in zip(marks, spent_in, strict=True)
                if value and (life is None or life.is_other_than(int(value)))
            )
        )
        return known
