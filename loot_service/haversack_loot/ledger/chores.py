"""The archiver's other work: taking in the rolls that Redis had before, and retention."""

from haversack_kit.ledger import Session
from haversack_kit.tasks import for_each
from haversack_loot.ledger import cuts
from haversack_loot.settings import LootSettings, in_ms
from haversack_loot.storage.stores import Stores

OWNERS_AT_ONCE = 8


class LootChores:
    def __init__(self, stores: Stores, settings: LootSettings) -> None:
        self._stores = stores
        self._kept = {cuts.GRANTS: settings.grant_log_seconds, cuts.DROPS: settings.drop_log_seconds}
        given = [seconds for seconds in self._kept.values() if seconds]
        self.keep_seconds = max(given) if len(given) == len(self._kept) else None
        """The whole ledger's retention."""

    async def take_stock(self, session: Session) -> None:
        await session.write(cuts.note_start)
        token = ""
        while True:
            owners, token = await self._stores.scans.players(token)
            await for_each(owners, self._stores.archive.offer, at_once=OWNERS_AT_ONCE)
            if not token:
                return

    async def tend(self, session: Session) -> None:
        for rolls, seconds in self._kept.items():
            if seconds and seconds != self.keep_seconds:
                await session.write(cuts.expire, rolls, self._stores.log.now_ms() - in_ms(seconds))
