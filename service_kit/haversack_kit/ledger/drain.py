"""Moves entries from the outboxes into the ledger, exactly once, and trims them after a pause.

An outbox's cursor moves in the transaction that adds its rows, so a repeat adds nothing. Where Redis lacks
the entry at a cursor and cannot have trimmed it, Redis has been rolled back, and the rows that it lacks are
undone. A drain lasts for one connection to SQL: after a failover of that, a new one compares every outbox
again.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from haversack.errors import Unavailable
from haversack_kit.ledger import cursors
from haversack_kit.ledger.cursors import START, Cursor
from haversack_kit.ledger.head import Head, Token
from haversack_kit.ledger.outboxes import Connection, Entry, EntryId, Outboxes
from haversack_kit.ledger.pact import Pact
from haversack_kit.ledger.page import Page
from haversack_kit.ledger.writer import Writer
from haversack_kit.server import metrics
from haversack_kit.tasks import for_each

log = logging.getLogger(__name__)

# Each page takes several round trips, and in a busy process each waits behind the game's calls.
OUTBOXES_IN_PAGE = 1000
# A page's entries are bounded by their number, and by their size as judged from the last page's.
LEAST_ENTRIES, MOST_ENTRIES, PAGE_BYTES = 250, 4000, 4 * 1024 * 1024
TRIMS_AT_ONCE = 64


@dataclass(eq=False, slots=True)
class Survey:
    """What is known of a flag set since all its outboxes were last compared. It holds for one connection."""

    flag_set: str
    connection: Connection | None
    mark: int


class Reading(NamedTuple):
    outbox: str
    survey: Survey
    new: Sequence[Entry]
    last: Cursor | None
    """The last entry that Redis was seen to have."""
    has_more: bool


class Held(NamedTuple):
    """Entries that the ledger has had since a time, up to a place in its feed."""

    since: float
    place: Token
    last_entries: list[tuple[str, Survey, Cursor]]


class Drain:
    def __init__(self, writer: Writer, outboxes: Outboxes, head: Head, pause_seconds: float) -> None:
        self._writer = writer
        self._session = writer.session
        self._outboxes = outboxes
        self._opened_at = head.opened_at
        self._pause_seconds = pause_seconds
        self._surveys: dict[str, Survey] = {}
        self._generation: object = None
        self._held: deque[Held] = deque()
        self._entries_in_page = LEAST_ENTRIES

    async def run_once(self, check_pact: Callable[[], Awaitable[Pact]]) -> bool:
        """Takes in all that the outboxes had when it began, and trims. Returns whether it reached all."""
        began_ms = self._writer.now_ms()
        waiting, surveys = await self._poll()
        pact = await check_pact()  # After the poll: an emptied Redis must not be taken for a rollback.
        queue = deque(waiting | await self._recently_written(surveys))
        while queue:
            some = [queue.popleft() for _ in range(min(len(queue), self._entries_in_page, OUTBOXES_IN_PAGE))]
            queue += await self._take_in(some, began_ms)
            if not surveys:  # A trim raises the mark, which would hide a rollback that is still to be found.
                await self._trim(pact)
        await self._trim(pact)
        is_whole = len(self._surveys) == len(self._outboxes.layout.flag_sets)
        if is_whole:
            self._writer.whole_ms = began_ms
        return is_whole

    async def _poll(self) -> tuple[set[str], list[Survey]]:
        """Returns the outboxes to visit, and the new surveys, all of whose outboxes are among them."""
        outboxes = self._outboxes
        if self._generation != (generation := outboxes.link.generation):
            self._generation = generation
            self._surveys = {key: each for key, each in self._surveys.items() if self._holds(each)}
        unknown = {
            key: outboxes.connection_to(key) for key in outboxes.layout.flag_sets if key not in self._surveys
        }
        fresh, whole = await asyncio.gather(
            outboxes.waiting(list(self._surveys)), outboxes.everything(unknown)
        )
        for key, connection in unknown.items():
            self._surveys[key] = Survey(key, connection, -int((whole.get(key) or {}).pop("", 0)))
        waiting: set[str] = set()
        for key, flags in (fresh | whole).items():
            if flags is None:
                del self._surveys[key]
            waiting.update(flags or ())
        return waiting, [self._surveys[key] for key in unknown if key in self._surveys]

    def _holds(self, survey: Survey) -> bool:
        is_current = self._surveys.get(survey.flag_set) is survey
        return is_current and self._outboxes.connection_to(survey.flag_set) == survey.connection

    def _give_up(self, survey: Survey) -> None:
        """Has the next drain compare all of a set's outboxes again. Until then none of them is trimmed."""
        if self._surveys.get(survey.flag_set) is survey:
            del self._surveys[survey.flag_set]

    async def _recently_written(self, surveys: Sequence[Survey]) -> set[str]:
        """Returns these sets' outboxes that have untrimmed rows, since a rollback takes their flags too."""
        if not surveys:
            return set()
        marks = {survey.flag_set: survey.mark for survey in surveys}
        moved = await self._session.read(cursors.moved_since, max(min(marks.values()), self._opened_at))
        flag_set_of = self._outboxes.layout.flag_set_of
        return {outbox for outbox, position in moved if position > marks.get(flag_set_of(outbox), position)}

    async def _take_in(self, outboxes: Sequence[str], until_ms: int) -> list[str]:
        """Adds one page. Returns the outboxes that have more from before `until_ms`."""
        known = await self._session.read(cursors.read, outboxes)
        count = self._entries_in_page // len(outboxes)
        found = await asyncio.gather(*(self._read(name, known.get(name, START), count) for name in outboxes))
        readings = [reading for reading in found if reading]
        if new := [entry for reading in readings for entry in reading.new]:
            await self._writer.add_page(lambda page: self._fill(page, new, readings))
            metrics.LEDGER_ENTRIES.inc(len(new))
            fitting = PAGE_BYTES * len(new) // sum(len(entry.content) for entry in new)
            self._entries_in_page = max(min(fitting, 2 * self._entries_in_page, MOST_ENTRIES), LEAST_ENTRIES)
        lasts = [(each.outbox, each.survey, each.last) for each in readings if each.last]
        self._held.append(Held(time.monotonic(), self._writer.last, lasts))
        await asyncio.gather(
            *(self._outboxes.release(each.outbox, (each.last or START).id) for each in readings)
        )
        return [each.outbox for each in readings if each.has_more and each.new[-1].id.ms <= until_ms]

    def _fill(self, page: Page, new: list[Entry], readings: Sequence[Reading]) -> None:
        self._writer.books.record(page, sorted(new, key=lambda entry: entry.id))
        moved = ((each.outbox, each.last) for each in readings if each.new and each.last)
        cursors.write(page.sql, ((outbox, last._replace(position=page.position)) for outbox, last in moved))

    async def _read(self, outbox: str, cursor: Cursor, count: int) -> Reading | None:
        """Returns up to `count` entries after the cursor, or None if Redis cannot say now."""
        if not (survey := self._surveys.get(self._outboxes.layout.flag_set_of(outbox))):
            return None
        try:
            entries = await self._outboxes.read(outbox, cursor.id, count + 1)
            if not (cursor.is_at(entries) or await self._was_trimmed(outbox, cursor, survey)):
                cursor = await self._rewind(outbox, cursor, survey)
                entries = await self._outboxes.read(outbox, cursor.id, count + 1)
                if not (cursor.is_at(entries) or cursor == START):
                    raise Unavailable("Redis has lost more meanwhile")
            self._require(survey)
        except Unavailable:
            if self._session.is_closed:
                raise
            self._give_up(survey)
            return None
        new = entries[1:] if cursor.is_at(entries) else entries
        last = Cursor(entries[-1].id, entries[-1].digest, 0) if entries else None
        return Reading(outbox, survey, new, last, len(entries) > count)

    def _require(self, survey: Survey) -> None:
        if not self._holds(survey):
            raise Unavailable("the connection to Redis has changed")

    async def _was_trimmed(self, outbox: str, cursor: Cursor, survey: Survey) -> bool:
        if cursor.position > max(survey.mark, self._opened_at):
            return False
        first = [] if cursor == START else await self._outboxes.read(outbox, START.id, 1)
        return not first or first[0].id > cursor.id

    async def _rewind(self, outbox: str, cursor: Cursor, survey: Survey) -> Cursor:
        """Undoes the rows of the entries that Redis has lost. Returns the cursor from which to go on."""
        kept, is_in_redis = await self._last_kept(outbox, cursor.id, survey)
        self._require(survey)
        cursor = kept if is_in_redis else START

        def undo(page: Page) -> None:
            rows = page.undo(
                outbox, kept.id, self._opened_at if is_in_redis else max(survey.mark, self._opened_at)
            )
            self._writer.books.take_back(page, outbox, rows)
            cursors.write(page.sql, [(outbox, cursor)])
            if rows:
                metrics.LEDGER_UNDONE.inc(len(rows))
                log.warning(
                    "redis has lost entries that the ledger had; they are undone", extra={"rows": len(rows)}
                )

        await self._writer.add_page(undo)
        return cursor

    async def _last_kept(self, outbox: str, last: EntryId, survey: Survey) -> tuple[Cursor, bool]:
        """Returns the last entry with rows that Redis has or may have trimmed, and whether it has it."""
        while earlier := await self._session.read(cursors.entries_through, outbox, last):
            found = await asyncio.gather(*(self._outboxes.read(outbox, each.id, 1) for each in earlier))
            # Read last, since an archiver that has lost its lock may have trimmed once more.
            survey.mark = await self._outboxes.mark_of(survey.flag_set)
            for each, entries in zip(earlier, found, strict=True):
                if each.is_at(entries) or each.position <= max(survey.mark, self._opened_at):
                    return each, each.is_at(entries)
            last = EntryId(earlier[-1].id.ms, earlier[-1].id.seq - 1)
        return START, False

    async def _trim(self, pact: Pact) -> None:
        """Trims what the ledger has held for the pause, on a connection that has lasted throughout."""
        due: list[Held] = []
        while self._held and self._held[0].since + self._pause_seconds <= time.monotonic():
            due.append(self._held.popleft())
        lasts = {last[0]: last for held in due for last in held.last_entries}
        if not lasts:
            return
        place = due[-1].place
        await self._session.read(Head.read)  # It fails if the connection has.
        await pact.change(self._outboxes, trimmed=str(place))

        async def trim(last_entry: tuple[str, Survey, Cursor]) -> None:
            outbox, survey, last = last_entry
            try:
                self._require(survey)
                if not await self._outboxes.trim(outbox, last.id, last.digest, place.position):
                    raise Unavailable("Redis no longer has the entry")
                survey.mark = max(survey.mark, place.position)
            except Unavailable:
                self._give_up(survey)

        await for_each(lasts.values(), trim, at_once=TRIMS_AT_ONCE)
