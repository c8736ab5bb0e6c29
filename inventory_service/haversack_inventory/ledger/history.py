"""Lists an owner's history: what its outbox in Redis still has, and then what the ledger has before that."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from haversack import limits
from haversack.errors import InvalidRequest, Unavailable
from haversack.v1 import history_pb2
from haversack.v1.inventory_pb2 import ListHistoryRequest, ListHistoryResponse
from haversack.v1.ledger_pb2 import GAP_CAUSE_NOT_KEPT, GAP_CAUSE_RETENTION, Gap
from haversack_inventory.decode import history
from haversack_inventory.decode.history import Event, Heading
from haversack_inventory.ledger import lives
from haversack_inventory.storage.histories import Histories
from haversack_kit.ledger import Entry, EntryId, Head, Ledger, Sql, publications
from haversack_kit.ledger.head import gaps_of
from haversack_kit.ledger.page import STANDS
from haversack_kit.paging import PageTokens
from haversack_kit.restore_keys import ENTRY_ID

COMMITS_PER_READ = 20
READS_PER_PAGE = 50
PAGE_BYTES = 2 * 1024 * 1024
LAST = 10**18

# The rest are bookkeeping, which only the feed has.
_LISTED_KINDS = set(history.KINDS.values()) - {
    history_pb2.HISTORY_KIND_HELD,
    history_pb2.HISTORY_KIND_ADJUSTED,
}
_Part = Annotated[int, Field(ge=0, le=LAST)]
_TOKENS = PageTokens("ListHistory", tuple[_Part, _Part, _Part])


class Place(NamedTuple):
    """An event's id: its commit's, and its number in that."""

    ms: int
    seq: int
    number: int

    def __str__(self) -> str:
        return f"{self.ms}-{self.seq}-{self.number}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not ENTRY_ID.fullmatch(text):
            raise InvalidRequest("entry_id is not the id of a history entry")
        return cls(*map(int, text.split("-")))


class _Listing:
    """One page in the making. All that is still to be listed lies before the place `before`."""

    def __init__(self, request: ListHistoryRequest, size: int) -> None:
        self.request = request
        self.page = ListHistoryResponse()
        self.room = size
        self.only = Place.parse(request.entry_id) if request.entry_id else None
        self.kinds = _LISTED_KINDS.intersection(request.kinds or _LISTED_KINDS)
        self.before = Place(*_TOKENS.read(request.page_token) or (LAST, 0, 0))
        # Redis stamps a commit at most a millisecond before its time, so ids bound the start of a range.
        self.least_ms = max(request.since_ms - 1, self.only.ms if self.only else 0)
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return not self.room or self._bytes > PAGE_BYTES

    def offer(self, place: Place, heading: Heading, event: Event) -> None:
        self.before, request = place, self.request
        if (
            history.KINDS[event.kind] in self.kinds
            and request.since_ms <= heading["time_ms"] < (request.until_ms or LAST)
            and request.item_id in ("", event.item_id, event.related_id)
            and request.definition in ("", event.definition)
            and request.roll_id in ("", heading.get("roll_id"))
            and self.only in (None, place)
        ):
            entry = self.page.entries.add()
            history.fill_entry(entry, request.owner, str(place), heading, event)
            self.room, self._bytes = self.room - 1, self._bytes + entry.ByteSize()

    def to_be_continued(self) -> ListHistoryResponse:
        self.page.next_page_token = _TOKENS.write(self.before)
        return self.page

    def finished(self, gaps: list[Gap]) -> ListHistoryResponse:
        since_ms, until_ms = self.request.since_ms, self.request.until_ms or LAST
        self.page.gaps.extend(gap for gap in gaps if gap.until_ms > since_ms and gap.from_ms < until_ms)
        return self.page


class History:
    def __init__(self, histories: Histories, ledger: Ledger, remembered_seconds: float) -> None:
        self._histories = histories
        self._ledger = ledger
        self._remembered_ms = int(remembered_seconds * 1000)

    async def page(self, request: ListHistoryRequest, size: int) -> ListHistoryResponse:
        """Redis is read first, so an entry that is trimmed meanwhile is found in the ledger."""
        listing = _Listing(request, size)
        for _ in range(READS_PER_PAGE):
            newest = EntryId(*listing.before[:2])
            commits = await self._histories.back_from(
                request.owner, newest, listing.least_ms, COMMITS_PER_READ
            )
            for commit in commits:
                heading, events = history.read_commit(commit.content)
                if heading.get("erases"):
                    return listing.page
                if not _offer_commit(listing, commit, heading, events):
                    return listing.to_be_continued()
            if len(commits) < COMMITS_PER_READ:
                return await self._finish(listing)
        return listing.to_be_continued()

    async def pages(self, request: ListHistoryRequest) -> AsyncIterator[ListHistoryResponse]:
        """Yields every page, moving the request's token along. The last one has the gaps."""
        while True:
            yield (page := await self.page(request, limits.PAGE_SIZE))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def entries(self, request: ListHistoryRequest) -> AsyncIterator[history_pb2.HistoryEntry]:
        async for page in self.pages(request):
            for entry in page.entries:
                yield entry

    async def _finish(self, listing: _Listing) -> ListHistoryResponse:
        owner = listing.request.owner
        cut_in_redis = await self._cut_in_redis(owner)
        if not self._ledger.is_kept:
            return listing.finished(await self._gaps_without_ledger(cut_in_redis))
        try:
            rows, gaps = await self._ledger.query(
                lambda sql, head: (_rows(sql, head, listing), _gaps(sql, head, owner, cut_in_redis))
            )
        except Unavailable:
            if listing.page.entries:
                return listing.to_be_continued()  # Support can still see what is recent.
            raise
        for *place, body in rows:
            if listing.is_full:
                return listing.to_be_continued()
            listing.offer(Place(*place), *history.read_body(body))
        return listing.finished(gaps)

    async def _cut_in_redis(self, owner: str) -> int | None:
        """Returns when the history in Redis begins: 0 with the owner's creation, None if there is none."""
        if not (first := await self._histories.first(owner)):
            return None
        heading = history.heading_of(first.content)
        return 0 if heading.get("operation") in ("create", "erase") else int(heading["time_ms"])

    async def _gaps_without_ledger(self, cut_in_redis: int | None) -> list[Gap]:
        if cut_in_redis is None:
            return [
                Gap(until_ms=await self._histories.now_ms() - self._remembered_ms, cause=GAP_CAUSE_RETENTION)
            ]
        return [Gap(until_ms=cut_in_redis, cause=GAP_CAUSE_NOT_KEPT)]


def _offer_commit(
    listing: _Listing, commit: Entry, heading: Heading, events: Iterator[tuple[Event, bytes]]
) -> bool:
    """Offers a commit's events that are still to be listed. Returns False if the page fills first."""
    for number, (event, _) in reversed(list(enumerate(events))):
        if (place := Place(*commit.id, number)) < listing.before:
            if listing.is_full:
                return False
            listing.offer(place, heading, event)
    listing.before = Place(*commit.id, 0)
    return True


def _rows(sql: Sql, head: Head, listing: _Listing) -> list[tuple[int, int, int, bytes]]:
    """Returns the rows that pass the filters, newest first, and one more than the page has room for."""
    request, kinds = listing.request, sorted(listing.kinds)
    # An id has far fewer rows than its owner. `|| ''` keeps the database from choosing the owner's index.
    owner = "outbox || ''" if request.item_id or request.roll_id else "outbox"
    conditions = {
        f"{owner} = ? AND standing = {STANDS} AND position > ?": (request.owner, head.floor),
        "entry_ms BETWEEN ? AND ?": (listing.least_ms, listing.before.ms),
        "(entry_ms, entry_seq, number) < (?, ?, ?)": listing.before,
        "time_ms >= ? AND time_ms < ?": (request.since_ms, request.until_ms or LAST),
        f"kind IN (0{',?' * len(kinds)})": kinds,
    }
    if listing.only:
        conditions["entry_ms = ? AND entry_seq = ? AND number = ?"] = listing.only
    for column in ("definition", "roll_id"):
        if wanted := getattr(request, column):
            conditions[f"{column} = ?"] = (wanted,)
    searches = (
        [{f"{column} = ?": (request.item_id,)} for column in ("item_id", "related_id")]
        if request.item_id
        else [{}]
    )
    rows = set()
    for search in searches:
        terms = conditions | search
        rows.update(
            sql.all(
                f"SELECT entry_ms, entry_seq, number, body FROM @rows WHERE {' AND '.join(terms)}"
                " ORDER BY entry_ms DESC, entry_seq DESC, number DESC LIMIT ?",
                *(value for values in terms.values() for value in values),
                listing.room + 1,
            )
        )
    return sorted(rows, reverse=True)


def _gaps(sql: Sql, head: Head, owner: str, cut_in_redis: int | None) -> list[Gap]:
    cut = lives.cut_before_ms(sql, owner)
    if cut is None:
        # The ledger has not met this id: it is new, or its history was gone before the ledger began.
        cut = cut_in_redis if cut_in_redis is not None else _began_late_ms(sql)
    return [Gap(until_ms=cut, cause=GAP_CAUSE_NOT_KEPT), *gaps_of(sql, head)]


def _began_late_ms(sql: Sql) -> int:
    """Returns when the ledger began, if the game is older: its first catalog is from release 0.1.0."""
    is_older = publications.first_time_ms(sql) == 0
    return int(sql.value("SELECT began_ms FROM @head")) if is_older else 0
