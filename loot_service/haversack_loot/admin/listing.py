"""Looks across all players: who has data, and which rolls need a person."""

import asyncio
import re

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack_kit.link.scan import KeyScan, ScanPlace
from haversack_kit.paging import PageTokens
from haversack_loot.storage.keys import BUCKETS, owner_marked_by
from haversack_loot.storage.library import Storage
from haversack_loot.storage.log import RollLog, without_result

KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 400
ROLLS_PER_PAGE = 200


class Surveys:
    def __init__(self, storage: Storage, rolls: RollLog) -> None:
        self._link = storage.link
        self._keys = storage.keys
        self._rolls = rolls
        self._sets = [of(n) for of in (self._keys.pending, self._keys.doubts) for n in range(BUCKETS)]

    async def players(self, token: str) -> tuple[list[str], str]:
        tokens = PageTokens("ListPlayers", ScanPlace)
        scan = KeyScan(self._link, self._keys.of_any_owner, tokens.read(token))
        found: set[str] = set()
        for _ in range(SCANS_PER_PAGE):
            if scan.is_finished or len(found) >= limits.PAGE_SIZE:
                break
            found.update(filter(None, map(owner_marked_by, await scan.step(KEYS_PER_SCAN))))
        return sorted(found), tokens.write(scan.place)

    async def troubled_rolls(self, stuck_ms: int, token: str) -> tuple[list[pb.RollRecord], str]:
        """The token names one of the sets of pending and doubted rolls, and a cursor in it."""
        given = re.fullmatch("([0-9]{1,3}):([0-9]{1,19})", token or "0:0")
        if not given or int(given[1]) >= len(self._sets):
            raise InvalidRequest("page_token is not one that AuditRolls gave")
        place, cursor = int(given[1]), int(given[2])
        entries: list[bytes] = []
        while place < len(self._sets) and len(entries) < ROLLS_PER_PAGE:
            position, found = await self._link.ask(
                "ZSCAN", self._sets[place], str(cursor), "COUNT", ROLLS_PER_PAGE
            )
            entries += found[::2]
            cursor = int(position)
            place += not cursor
        stuck_before_ms = await self._link.now_ms() - stuck_ms
        named = (entry.decode().split(":", 1) for entry in entries)
        records = await asyncio.gather(*(self._rolls.read(owner, roll_id) for roll_id, owner in named))
        troubled = [
            without_result(stored.roll)
            for stored in records
            if stored and _needs_a_person(stored.roll, stuck_before_ms)
        ]
        return troubled, f"{place}:{cursor}" if place < len(self._sets) else ""


def _needs_a_person(roll: pb.RollRecord, stuck_before_ms: int) -> bool:
    stuck = roll.status == pb.ROLL_STATUS_PENDING and roll.recorded_at_ms <= stuck_before_ms
    return stuck or roll.status == pb.ROLL_STATUS_IN_DOUBT
