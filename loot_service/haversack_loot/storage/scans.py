"""Looks across all buckets, a page at a time: who has data, and which rolls are pending or in doubt."""

from typing import Annotated

from pydantic import Field

from haversack import limits
from haversack_kit.link.scan import KeyScan, ScanPlace
from haversack_kit.paging import PageTokens, ScanCursor
from haversack_loot.storage.keys import BUCKETS, owner_of
from haversack_loot.storage.library import Library
from haversack_loot.storage.pending import owner_and_id_in

KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 400
ROLLS_PER_PAGE = 200

_PLAYER_TOKENS = PageTokens("ListPlayers", ScanPlace)
# One of the sets of pending and doubted rolls, and a cursor in it.
_ROLL_TOKENS = PageTokens("AuditRolls", tuple[Annotated[int, Field(ge=0, lt=2 * BUCKETS)], ScanCursor])


class Scans:
    def __init__(self, library: Library) -> None:
        self._link = library.link
        self._keys = library.keys
        self._sets = [of(n) for of in (self._keys.pending, self._keys.doubts) for n in range(BUCKETS)]
        self.now_ms = library.link.now_ms

    async def players(self, token: str) -> tuple[list[str], str]:
        """Returns some ids that have data, and the next page's token."""
        scan = KeyScan(self._link, self._keys.of_any_owner, _PLAYER_TOKENS.read(token))
        found: set[str] = set()
        for _ in range(SCANS_PER_PAGE):
            if scan.is_finished or len(found) >= limits.PAGE_SIZE:
                break
            found.update(filter(None, map(owner_of, await scan.step(KEYS_PER_SCAN))))
        return sorted(found), _PLAYER_TOKENS.write(scan.place)

    async def doubted(self) -> set[tuple[str, str]]:
        """Returns the owner and id of every roll in doubt."""
        found, token = set(), _ROLL_TOKENS.write((BUCKETS, 0))
        while token:
            rolls, token = await self.pending_and_doubted(token)
            found.update(rolls)
        return found

    async def pending_and_doubted(self, token: str) -> tuple[list[tuple[str, str]], str]:
        """Returns the owner and id of some such rolls, and the next page's token."""
        number, cursor = _ROLL_TOKENS.read(token) or (0, 0)
        entries: list[bytes] = []
        while number < len(self._sets) and len(entries) < ROLLS_PER_PAGE:
            position, found = await self._link.ask(
                "ZSCAN", self._sets[number], str(cursor), "COUNT", ROLLS_PER_PAGE
            )
            entries += found[::2]
            cursor = int(position)
            number += not cursor
        rolls = [owner_and_id_in(entry) for entry in entries]
        return rolls, _ROLL_TOKENS.write((number, cursor) if number < len(self._sets) else None)
