"""Turns a player's stored data into the parts of an export, and back."""

import asyncio
import hashlib
from collections.abc import Iterator

from haversack.aio.inventory import AsyncInventory
from haversack_kit.stored_format import FORMAT
from haversack_loot.admin import export_format
from haversack_loot.admin.export_format import ExportedOnceKey, ExportedRoll, Part
from haversack_loot.storage.archive import Page
from haversack_loot.storage.stores import Stores


class Backup:
    def __init__(self, stores: Stores, inventory: AsyncInventory) -> None:
        self._stores = stores
        self._inventory = inventory

    async def export(self, player: str, token: str) -> tuple[list[str], str]:
        """Returns some parts, and the token for the next ones."""
        page, next_token = await self._stores.archive.read(player, token)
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
