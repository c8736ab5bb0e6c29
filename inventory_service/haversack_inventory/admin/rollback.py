"""Finds the trades that an owner would undo, on its own side only, by going back to a copy."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from haversack.errors import LedgerMismatch, Unavailable
from haversack.v1 import history_pb2 as pb
from haversack.v1.inventory_pb2 import ListHistoryRequest
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST, Gap
from haversack_inventory.decode.history import heading_of, rolling_back
from haversack_inventory.ledger.history import History, Place
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.owners import Standing
from haversack_kit.ledger import ERASURE, EntryId, Ledger

# On a cluster, an exchange is dated when it is prepared. Its counterparty stores it at most this much later.
LONGEST_EXCHANGE_MS = 3600 * 1000
TRADES_NAMED = 5

_KINDS = pb.HISTORY_KIND_GIVEN, pb.HISTORY_KIND_RECEIVED, pb.HISTORY_KIND_ROLLED_BACK


class Rollback(NamedTuple):
    owner: str
    trades: list[pb.Trade]
    """Newest first."""
    doubt: str
    """Why there may be others, or ""."""

    def objection(self, together_with: Collection[str]) -> str:
        """Returns why it must not go ahead unforced, or ""."""
        one_sided = [trade for trade in self.trades if trade.counterparty not in together_with]
        causes = [_in_words(trade) for trade in one_sided[:TRADES_NAMED]]
        if len(one_sided) > TRADES_NAMED:
            causes.append(f"and {len(one_sided) - TRADES_NAMED:,} more")
        if self.doubt:
            causes.append(self.doubt)
        claim = "has" if one_sided else "may have"
        return f"{self.owner!r} {claim} traded since the export: {'; '.join(causes)}" if causes else ""

    def events(self) -> bytes:
        return b"".join(map(rolling_back, self.trades))


class Rollbacks:
    def __init__(self, histories: Histories, ledger: Ledger, history: History) -> None:
        self._histories = histories
        self._ledger = ledger
        self._history = history

    async def to(self, owner: str, copied_at: Moment, standing: Standing) -> Rollback:
        """Returns what it would undo to take an owner back to the copy that was made at a moment."""
        was_imported = standing.imported[:1] == [copied_at]
        since = standing.imported[1] if was_imported else copied_at
        entries: list[pb.HistoryEntry] = []
        try:
            gaps = [gap for gap in await self._read(owner, since, entries) if gap.until_ms > since.time_ms]
            doubt = "it has been erased since" if await self._was_erased(owner, since) else _doubt_from(gaps)
        except (Unavailable, LedgerMismatch) as failure:
            gaps, doubt = [], f"its history cannot be read ({failure.message})"
        # What came before a loss of Redis went with it, on both sides.
        lost_until_ms = max((gap.until_ms for gap in gaps if gap.cause == GAP_CAUSE_LOST), default=0)
        surviving = (
            entry
            for entry in entries
            if entry.time_ms >= lost_until_ms
            and not (was_imported and entry.HasField("trade") and entry.time_ms == since.time_ms)
        )
        return Rollback(owner, _net_trades(surviving), doubt)

    async def _read(self, owner: str, since: Moment, entries: list[pb.HistoryEntry]) -> list[Gap]:
        """Adds the trades and rollbacks after a moment to `entries`, as far as it gets. Returns the gaps."""
        since_ms = max(since.time_ms - LONGEST_EXCHANGE_MS, 0)
        request = ListHistoryRequest(owner=owner, since_ms=since_ms, kinds=_KINDS)
        async for page in self._history.pages(request):
            entries += (each for each in page.entries if since.precedes(EntryId(*Place.parse(each.id)[:2])))
        return list(page.gaps)

    async def _was_erased(self, owner: str, since: Moment) -> bool:
        """An erasure leaves no gap in the history. Redis is read first, as it may be trimmed meanwhile."""
        async for commit in self._histories.between(owner, EntryId(max(since.time_ms - 2, 0), 0), None):
            if since.precedes(commit.id) and heading_of(commit.content).get("erases"):
                return True
        if not self._ledger.is_kept:
            return False
        erasures = "SELECT entry_ms, entry_seq FROM @rows WHERE outbox = ? AND entry_ms >= ? AND kind = ?"
        found = await self._ledger.query(lambda sql, _: sql.all(erasures, owner, since.time_ms - 1, ERASURE))
        return any(since.precedes(EntryId(*row)) for row in found)


def _doubt_from(gaps: list[Gap]) -> str:
    return f"its history is not whole before {_time(max(gap.until_ms for gap in gaps))}" if gaps else ""


def _time(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%F %T} UTC"


def _in_words(trade: pb.Trade) -> str:
    moves = (("gave", trade.given, "to"), ("received", trade.received, "from"))
    said = " and ".join(
        f"{verb} {abs(amount):,} {trade.definition} {preposition} {trade.counterparty!r}"
        for verb, amount, preposition in moves
        if amount
    )
    undone = ", which an import has undone" if min(trade.given, trade.received) < 0 else ""
    return f"{said} at {_time(trade.time_ms)} (request {trade.request_id!r}){undone}"


def _net_trades(entries: Iterable[pb.HistoryEntry]) -> list[pb.Trade]:
    """Adds up each exchange's entries, less what imports have undone of it already."""
    trades: dict[tuple[str, str, str], pb.Trade] = {}
    for entry in entries:
        source = entry.trade if entry.HasField("trade") else entry
        first = pb.Trade(counterparty=source.counterparty, request_id=source.request_id)
        first.time_ms, first.definition = source.time_ms, entry.item.definition
        trade = trades.setdefault((first.counterparty, first.request_id, first.definition), first)
        trade.given += max(-entry.amount, 0) - entry.trade.given
        trade.received += max(entry.amount, 0) - entry.trade.received
    remaining = (trade for trade in trades.values() if trade.given or trade.received)
    return sorted(remaining, key=lambda trade: -trade.time_ms)
