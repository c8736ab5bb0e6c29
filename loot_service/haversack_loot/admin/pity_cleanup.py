"""Removes a temporary owner's pity after the owner ends. A player's is kept until it is erased.

Redis cannot expire pity with the owner, whose lifetime may be given, extended or lifted without this
service hearing of it. So each id that has pity is reviewed twice in the time that the inventory service
remembers how an owner ended.
"""

from haversack.aio.inventory import AsyncInventory
from haversack.v1.loot_pb2 import ROLL_KIND_DROP, ROLL_KIND_GRANT
from haversack_loot.settings import LootSettings, in_ms
from haversack_loot.storage.pity import Pity


class PityCleanup:
    def __init__(self, pity: Pity, inventory: AsyncInventory, settings: LootSettings) -> None:
        self._pity = pity
        self._inventory = inventory
        self._every_seconds = settings.sweep_seconds
        logs_ms = map(settings.recent_ms, (ROLL_KIND_DROP, ROLL_KIND_GRANT))
        self._least_wait_ms, self._most_wait_ms = sorted(logs_ms)

    async def run(self) -> None:
        await self._pity.review_when_due(self._review, self._every_seconds)

    async def _review(self, player: str) -> None:
        known = await self._inventory.get_life(player)
        is_remembered = known.HasField("life")
        await self._pity.end_review(
            player,
            is_gone=not is_remembered or known.life.ended_at_ms > 0,
            expires_at_ms=known.life.expires_at_ms if is_remembered else None,
            least_ms=self._least_wait_ms,
            most_ms=min(self._most_wait_ms, in_ms(known.remembered_seconds / 2)),
        )
