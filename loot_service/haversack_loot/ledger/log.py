"""The whole roll log: what Redis still has of it, and what the ledger has.

Redis is read first. A roll that it lacks was closed over `stay_ms` ago, so the ledger has it unless that is
further behind.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

from haversack.errors import LedgerMismatch, RollNotFound
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack.v1.ledger_pb2 import GAP_CAUSE_RETENTION, Gap
from haversack_kit.ledger import Head, Ledger, Sql
from haversack_kit.ledger.database import DatabaseAway
from haversack_kit.ledger.page import STANDS
from haversack_kit.paging import PageTokens
from haversack_loot.ledger import cuts, pity_changes
from haversack_loot.ledger.rows import ROLL_KINDS, RollRow
from haversack_loot.settings import LootSettings
from haversack_loot.storage.log import PAGE_BYTES, ROLL_ID, LogEntry, RollLog, StoredRoll, Stretch

Result = TypeVar("Result")

LEDGER_TROUBLE = (DatabaseAway, LedgerMismatch)
# The share of a roll's stay that is relied on, since times come from several clocks.
SURE_SHARE = 0.8
_LATEST_US = 2**62

_TOKENS = PageTokens("ListRolls", tuple[LogEntry])


class WholeLog:
    def __init__(self, in_redis: RollLog, ledger: Ledger, settings: LootSettings) -> None:
        self._in_redis = in_redis
        self._ledger = ledger
        self._settings = settings
        self._sure_ms = (settings.stay_ms or 0) * SURE_SHARE

    async def find(self, owner: str, roll_id: str, *, since_ms: int = 0) -> StoredRoll | None:
        """Returns a roll that was recorded after `since_ms`, if at all. A young one needs no database."""
        stored = await self._in_redis.read(owner, roll_id)
        is_young = since_ms > self._in_redis.now_ms() - self._sure_ms
        if stored or is_young or not (self._ledger.is_kept and ROLL_ID.fullmatch(roll_id)):
            return stored
        return await self._query(owner, lambda sql, head: _one(sql, head, owner, roll_id), None)

    async def get(self, owner: str, roll_id: str) -> StoredRoll:
        if stored := await self.find(owner, roll_id):
            return stored
        cut = ", though it is cut; listing it says where" if await self._gaps(owner, 0) else ""
        raise RollNotFound(f"the log of {owner!r} has no roll {roll_id!r}{cut}")

    async def page(
        self, owner: str, kind: int, size: int, token: str, until_ms: int = 0
    ) -> pb.ListRollsResponse:
        # Entries sort as text, and their times have 16 digits.
        start = f"{min(until_ms * 1000, 10**16 - 1):016}:" if until_ms else ""
        (before,) = _TOKENS.read(token) or (start,)
        stretch = await self._in_redis.stretch(owner, size, before)
        if self._ledger.is_kept:
            try:
                since_us = dict.fromkeys([kind] if kind else ROLL_KINDS, 0)
                stretch = await self._joined(owner, stretch, before, size, since_us)
            except LEDGER_TROUBLE:  # Support can still see what has just happened.
                sure_from_ms = self._in_redis.now_ms() - self._sure_ms
                if not (young := [each for each in stretch.rolls if each.roll.recorded_at_ms > sure_from_ms]):
                    raise
                stretch = Stretch(young, young[-1].entry)
        rolls, last = _at_most(stretch, size)
        return pb.ListRollsResponse(
            rolls=[each.public for each in rolls if kind in (each.roll.kind, pb.ROLL_KIND_UNSPECIFIED)],
            next_page_token=_TOKENS.write((last,) if last else None),
            gaps=[] if last else await self._gaps(owner, kind),
        )

    async def with_recent(self, owner: str, in_redis: Stretch, before: str, size: int) -> Stretch:
        """Adds the ledger's recent rolls to a stretch of Redis's, which starts after the entry `before`."""
        now_ms = self._in_redis.now_ms()
        since_us: dict[int, int] = {
            kind: (now_ms - self._settings.recent_ms(kind)) * 1000 for kind in ROLL_KINDS
        }
        return _at_most(await self._joined(owner, in_redis, before, size, since_us), size)

    async def pity_changes(self, player: str, size: int, token: str) -> pb.ListPityChangesResponse:
        """Returns a page of the changes to a player's counters, without any from before an erasure.

        Redis has no copy of those made since, so after an erasure this waits a little for the ledger.
        """
        if await self._in_redis.was_just_erased(player) and not (await self._ledger.catch_up()).is_level:
            return pb.ListPityChangesResponse()
        return await self._query_unless_behind(
            player, lambda sql, head: pity_changes.page(sql, head, player, size, token)
        )

    async def _joined(
        self, owner: str, in_redis: Stretch, before: str, size: int, since_us: Mapping[int, int]
    ) -> Stretch:
        def read(sql: Sql, head: Head) -> list[Stretch]:
            return [_stretch(sql, head, owner, *each, before, size) for each in since_us.items()]

        stretches: list[Stretch] = await self._query(owner, read, [])
        stretches.append(in_redis)  # The last has the latest status.
        last = max((each.last for each in stretches if each.last), default=None)
        rolls = {each.entry: each for stretch in stretches for each in stretch.rolls}
        return Stretch([rolls[entry] for entry in sorted(rolls, reverse=True) if entry >= (last or "")], last)

    async def _gaps(self, owner: str, kind: int) -> list[Gap]:
        recent_ms = min(map(self._settings.recent_ms, [kind] if kind else ROLL_KINDS))
        if not self._ledger.is_kept:
            return [Gap(until_ms=self._in_redis.now_ms() - recent_ms, cause=GAP_CAUSE_RETENTION)]
        return await self._query(owner, lambda sql, head: cuts.gaps(sql, head, kind, recent_ms), [])

    async def _query(self, owner: str, work: Callable[[Sql, Head], Result], if_erased: Result) -> Result:
        if await self._in_redis.was_just_erased(owner):
            return if_erased
        return await self._query_unless_behind(owner, work)

    async def _query_unless_behind(self, owner: str, work: Callable[[Sql, Head], Result]) -> Result:
        """Runs a query, but fails if the ledger may lack a roll or an erasure that Redis has forgotten."""
        is_behind = await self._in_redis.unarchived_ms(owner) > self._sure_ms
        result = await self._ledger.query(work)  # First, since its error names the cause.
        if is_behind:
            raise DatabaseAway("the ledger is far behind the game; try again when it has caught up")
        return result


def _at_most(stretch: Stretch, size: int) -> Stretch:
    room = PAGE_BYTES
    for count, stored in enumerate(stretch.rolls):
        room -= stored.roll.ByteSize()
        if count == size or (count and room < 0):
            return Stretch(stretch.rolls[:count], stretch.rolls[count - 1].entry)
    return stretch


def _stored(owner: str, time_us: int, body: bytes) -> StoredRoll:
    row = RollRow.unpack(body)
    answer = Outcome.FromString(row.answer) if row.answer else None
    return StoredRoll(owner, row.roll, row.stacks, None, answer, recorded_at_us=time_us)


def _one(sql: Sql, head: Head, owner: str, roll_id: str) -> StoredRoll | None:
    # `|| ''` keeps the database from choosing the owner's index.
    listed = "SELECT position, time_us, body FROM @rows WHERE roll_id = ? AND owner || '' = ?"
    rows = sql.all(f"{listed} AND standing = {STANDS} AND position > ?", roll_id, owner, head.floor)
    return _stored(owner, *max(rows)[1:]) if rows else None


def _stretch(sql: Sql, head: Head, owner: str, kind: int, since_us: int, before: str, size: int) -> Stretch:
    """A roll that was in doubt has a row for each status, and the last one counts."""
    before_us, _, before_id = (before or f"{_LATEST_US}:").partition(":")
    until_us = min(int(before_us[:20]), _LATEST_US)
    rows = sql.all(
        f"SELECT time_us, body FROM @rows WHERE owner = ? AND kind = ? AND standing = {STANDS}"
        " AND position > ? AND time_us BETWEEN ? AND ? AND (time_us, roll_id) < (?, ?)"
        " ORDER BY time_us DESC, roll_id DESC, position DESC LIMIT ?",
        *(owner, kind, head.floor, since_us, until_us, until_us, before_id, size + 1),
    )
    rolls = list({(stored := _stored(owner, *row)).entry: stored for row in reversed(rows)}.values())[::-1]
    return Stretch(rolls, rolls[-1].entry if len(rows) > size else None)
