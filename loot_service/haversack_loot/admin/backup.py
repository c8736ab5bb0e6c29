"""Turns a player's stored data into the parts of an export, and back."""

import asyncio
import hashlib
from collections.abc import Iterator

from haversack.aio.inventory import AsyncInventory
from haversack.v1.loot_pb2 import ROLL_KIND_DROP
from haversack_kit.paging import PageTokens, ScanCursor
from haversack_kit.stored_format import FORMAT
from haversack_loot.admin import export_format
from haversack_loot.admin.export_format import ExportedOnceKey, ExportedRoll, Part
from haversack_loot.ledger.log import WholeLog
from haversack_loot.settings import LootSettings
from haversack_loot.storage.archive import BATCH, START, ArchivedRoll, Page, Place
from haversack_loot.storage.log import LogEntry, StoredRoll, Stretch
from haversack_loot.storage.stores import Stores

_TOKENS = PageTokens("ExportPlayer", tuple[LogEntry | None, ScanCursor | None])


class Backup:
    def __init__(
        self, stores: Stores, log: WholeLog, inventory: AsyncInventory, settings: LootSettings
    ) -> None:
        self._stores = stores
        self._log = log
        self._inventory = inventory
        self._settings = settings

    async def export(self, player: str, token: str) -> tuple[list[str], str]:
        """Returns some parts, and the token for the next ones."""
        start = Place(*_TOKENS.read(token) or START)
        page, end = await self._stores.archive.read(player, start)
        if start.last is not None and self._settings.has_ledger:
            in_redis = Stretch([each.stored for each in page.rolls], end.last)
            rolls, last = await self._log.with_recent(player, in_redis, start.last, BATCH)
            expiries = {each.stored.roll.id: each.expires_at_ms for each in page.rolls}
            page = page._replace(
                rolls=[self._archived(each, expiries.get(each.roll.id, 0)) for each in rolls]
            )
            end = end._replace(last=last)
        next_token = _TOKENS.write(None if end.is_end else end)
        if token:
            page = page._replace(pity={})
        # A first part may be empty only if others follow, which need one to continue.
        if not (any(page) or (next_token and not token)):
            return [], next_token
        mortal = bool(page.pity) and await self._is_mortal(player)
        return await asyncio.to_thread(list, _parts(player, page, mortal, bool(token))), next_token

    async def import_part(self, text: str, request_id: str, *, overwrite: bool) -> bool:
        """Stores one part. Returns whether it replaced what the player had."""
        part = await asyncio.to_thread(export_format.read_part, text)
        rolls = [each.archived(part.player) for each in part.rolls]
        return await self._stores.archive.add(
            part.player,
            Page(part.pity, rolls, [each.archived() for each in part.once_keys]),
            request_id,
            hashlib.sha256(f"{overwrite}{text}".encode()).hexdigest(),
            mortal=part.mortal and bool(part.pity),
            continues=part.continues,
            overwrite=overwrite,
        )

    def _archived(self, stored: StoredRoll, in_redis_until_ms: int) -> ArchivedRoll:
        """A roll is recent for longer than it stays in Redis."""
        if stored.delivery:
            return ArchivedRoll(stored, 0, 0)
        recent_until_ms, answer_until_ms = (
            max(stored.roll.recorded_at_ms + self._settings.recent_ms(kind), in_redis_until_ms)
            for kind in (stored.roll.kind, ROLL_KIND_DROP)
        )
        return ArchivedRoll(stored, recent_until_ms, answer_until_ms if stored.answer else 0)

    async def _is_mortal(self, player: str) -> bool:
        """Whether the player has or had a lifetime. Its last review may be too old to say."""
        known = await self._inventory.get_life(player)
        if known.HasField("life"):
            return known.life.expires_at_ms > 0
        return await self._stores.pity.was_mortal(player)


def _parts(player: str, page: Page, mortal: bool, continues: bool) -> Iterator[str]:
    pity = dict(page.pity)
    for run in export_format.in_runs(
        [*map(ExportedRoll.of, page.rolls), *map(ExportedOnceKey.of, page.once_keys)]
    ):
        part = Part(
            format=FORMAT,
            player=player,
            continues=continues,
            pity=pity,
            mortal=mortal,
            rolls=[record for record in run if isinstance(record, ExportedRoll)],
            once_keys=[record for record in run if isinstance(record, ExportedOnceKey)],
        )
        yield part.model_dump_json(exclude_defaults=True)
        continues, pity, mortal = True, {}, False
