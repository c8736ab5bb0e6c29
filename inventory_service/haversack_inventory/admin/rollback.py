"""Finds the trades and restores that an owner would undo, on its own side only, by going back to a copy."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from haversack.errors import LedgerMismatch, Unavailable
from haversack.v1 import history_pb2 as pb
from haversack.v1.inventory_pb2 import ListHistoryRequest
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST, Gap
from haversack_inventory.admin.imports import IMPORT_KINDS, commit_id_of, is_undone
from haversack_inventory.decode.history import heading_of, rolling_back
from haversack_inventory.ledger.history import History
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.owners import Standing
from haversack_kit.ledger import CLOCK_MARGIN_MS, ERASURE, EntryId, Ledger
from haversack_kit.restore_keys import entry_restored_by

# On a cluster, an exchange is dated when it is prepared. Its counterparty stores it at most this much later.
LONGEST_EXCHANGE_MS = 3600 * 1000
CAUSES_NAMED = 5

_TRADES = pb.HISTORY_KIND_GIVEN, pb.HISTORY_KIND_RECEIVED, pb.HISTORY_KIND_ROLLED_BACK
_LOSSES = pb.HISTORY_KIND_DESTROYED, pb.HISTORY_KIND_EXPIRED


class Rollback(NamedTuple):
    owner: str
    trades: list[pb.Trade]
    """Newest first."""
    doubt: str
    """Why there may be others, or ""."""
    restores: Sequence[pb.HistoryEntry] = ()
    """Other owners' entries that gave back what this one has lost since the copy was made."""

    def counterparties(self) -> list[str]:
        return sorted({trade.counterparty for trade in self.trades} | {each.owner for each in self.restores})

    def objection(self, together_with: Collection[str]) -> str:
        """Returns why it must not go ahead unforced, or ""."""
        objections = self._objection_to_trades(together_with), self.objection_to_restores(together_with)
        return ". ".join(filter(None, objections))

    def objection_to_restores(self, together_with: Collection[str]) -> str:
        """Returns which restored items would exist twice, or "". No audit would find those."""
        causes = _first_few(
            [
                f"{each.amount:,} {each.item.definition} to {each.owner!r} at {_time(each.time_ms)}"
                for each in self.restores
                if each.owner not in together_with
            ]
        )
        claim = f"what {self.owner!r} has lost since the export has been restored"
        return f"{claim}: {'; '.join(causes)}" if causes else ""

    def _objection_to_trades(self, together_with: Collection[str]) -> str:
        one_sided = [trade for trade in self.trades if trade.counterparty not in together_with]
        causes = _first_few([_in_words(trade) for trade in one_sided])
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
        restores: list[pb.HistoryEntry] = []
        try:
            gaps = [gap for gap in await self._read(owner, since, entries) if gap.until_ms > since.time_ms]
            doubt = "it has been erased since" if await self._was_erased(owner, since) else _doubt_from(gaps)
            restores = await self._restores_of(owner, [each for each in entries if each.kind in _LOSSES])
        except (Unavailable, LedgerMismatch) as failure:
            gaps, doubt = [], f"its history cannot be read ({failure.message})"
        # What came before a loss of Redis went with it, on both sides.
        lost_until_ms = max((gap.until_ms for gap in gaps if gap.cause == GAP_CAUSE_LOST), default=0)
        surviving = (
            entry
            for entry in entries
            if entry.kind in _TRADES
            and entry.time_ms >= lost_until_ms
            and not (was_imported and entry.HasField("trade") and entry.time_ms == since.time_ms)
        )
        restores = [each for each in restores if each.time_ms >= lost_until_ms]
        return Rollback(owner, _net_trades(surviving), doubt, restores)

    async def _restores_of(self, owner: str, losses: Sequence[pb.HistoryEntry]) -> list[pb.HistoryEntry]:
        """Returns the entries with which the losses were restored to their givers, while the owner was gone.

        Any other restore passes through the owner, and so is a trade or goes back with it.
        """
        if not losses:
            return []
        lost_items = {loss.item.id for loss in losses}
        givers: dict[str, str] = {}
        received = ListHistoryRequest(owner=owner, kinds=[pb.HISTORY_KIND_RECEIVED])
        async for each in self._history.entries(received):
            if each.item.id in lost_items:
                givers.setdefault(each.item.id, each.counterparty)
        by_giver: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for loss in losses:
            if giver := givers.get(loss.item.id):
                by_giver[giver][loss.id] = loss.time_ms
        restores = []
        for giver, times in by_giver.items():
            imports: dict[EntryId, pb.HistoryEntry] = {}
            since_ms = max(min(times.values()) - CLOCK_MARGIN_MS, 0)
            request = ListHistoryRequest(owner=giver, since_ms=since_ms, kinds=IMPORT_KINDS)
            async for each in self._history.entries(request):
                if each.copy_moment:
                    imports[commit_id_of(each)] = each
                elif each.amount > 0 and entry_restored_by(owner, each.once_key) in times:
                    restores += [] if is_undone(each, imports.values()) else [each]
        return restores

    async def _read(self, owner: str, since: Moment, entries: list[pb.HistoryEntry]) -> list[Gap]:
        """Adds the trades and losses after a moment to `entries`, as far as it gets. Returns the gaps."""
        since_ms = max(since.time_ms - LONGEST_EXCHANGE_MS, 0)
        request = ListHistoryRequest(owner=owner, since_ms=since_ms, kinds=(*_TRADES, *_LOSSES))
        async for page in self._history.pages(request):
            entries += (each for each in page.entries if since.precedes(commit_id_of(each)))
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


def _first_few(causes: list[str]) -> list[str]:
    more = len(causes) - CAUSES_NAMED
    return [*causes[:CAUSES_NAMED], f"and {more:,} more"] if more > 0 else causes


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
