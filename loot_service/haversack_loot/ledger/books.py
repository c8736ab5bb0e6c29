"""Turns the outboxes' entries into the ledger's rows and totals."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from haversack.v1 import loot_pb2 as pb
from haversack_kit.ledger import ERASURE, Entry, Page, Sql
from haversack_kit.ledger.page import STANDS
from haversack_kit.ledger.sql import Row
from haversack_loot.ledger.rows import COLUMNS, PITY, ROLL_KINDS, RollRow
from haversack_loot.ledger.totals import Totals
from haversack_loot.storage.entries import Erasure, RollEntry, Source, read_entry

log = logging.getLogger(__name__)

# A roll's row is written after the roll is recorded, give or take the difference between two clocks.
CLOCK_MARGIN_US = 24 * 3600 * 10**6

Statuses = dict[str, set[tuple[str, int]]]
"""By owner, the id and status of each roll that has a row."""


class LootBooks:
    service = "loot"
    schema = Path(__file__).parent / "schema"
    columns: Sequence[str] = COLUMNS

    def record(self, page: Page, entries: Sequence[Entry]) -> None:
        read, totals = list(_readable(entries)), Totals(page.sql)
        known = _statuses(page.sql, [new for _, new in read if isinstance(new, RollEntry)])
        for entry, new in read:
            if isinstance(new, Erasure):
                page.flush()
                page.sql.run("DELETE FROM @rows WHERE owner = ?", new.owner)
                page.add(entry, 0, ERASURE, new.owner.encode(), new.owner)
                known.pop(new.owner, None)
            elif isinstance(new, pb.PityChange):
                page.add(entry, 0, PITY, new.SerializeToString(), new.player, new.time_ms * 1000)
            elif (status := (new.roll.id, new.roll.status)) not in known.setdefault(new.owner, set()):
                known[new.owner].add(status)
                _add_roll(page, totals, entry, new)
        totals.write()

    def take_back(self, page: Page, outbox: str, rows: Sequence[Row]) -> None:
        totals = Totals(page.sql)
        for kind, body, *_ in rows:
            if kind in ROLL_KINDS and (row := RollRow.unpack(body)).is_counted:
                totals.count(row.roll, -1)
        totals.write()

    def forget(self, sql: Sql, before_ms: int) -> None:
        """The totals stay, and there is nothing else."""


def _readable(entries: Sequence[Entry]) -> Iterator[tuple[Entry, RollEntry | pb.PityChange | Erasure]]:
    for entry in entries:
        try:
            yield entry, read_entry(entry.content)
        except (DecodeError, ValueError, TypeError):
            log.error("a damaged roll is left out of the ledger", extra={"bucket": entry.outbox})


def _statuses(sql: Sql, rolls: Sequence[RollEntry]) -> Statuses:
    """A roll can come twice: from an import, or when the ledger opens again."""
    known: Statuses = {}
    since = min((each.recorded_at_us for each in rolls), default=0) - CLOCK_MARGIN_US
    listed = f"SELECT owner, roll_id, status FROM @rows WHERE position > {since} AND standing = {STANDS}"
    for owner, roll_id, status in sql.among(f"{listed} AND roll_id IN", [each.roll.id for each in rolls]):
        known.setdefault(owner, set()).add((roll_id, status))
    return known


def _add_roll(page: Page, totals: Totals, entry: Entry, new: RollEntry) -> None:
    roll = new.roll
    origin = roll.origin.table or roll.origin.source or roll.origin.pool
    is_counted = (
        bool(origin) and roll.status == pb.ROLL_STATUS_DELIVERED and new.source is not Source.IMPORTED
    )
    if is_counted:
        totals.count(roll, 1)
    body = RollRow(roll, new.stacks, new.answer if roll.once_key else b"", is_counted).pack()
    page.add(
        entry, 0, roll.kind, body, new.owner, new.recorded_at_us, roll.id, roll.status, roll.receiver, origin
    )
