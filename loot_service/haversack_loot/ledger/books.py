"""Turns the outboxes' entries into the ledger's rows."""

from collections.abc import Sequence
from pathlib import Path

from haversack_kit.ledger import Entry, Page, Session, Sql
from haversack_kit.ledger.sql import Row
from haversack_loot.ledger.rows import COLUMNS, RollRow
from haversack_loot.storage.entries import RollEntry, read_entry


class LootBooks:
    service = "loot"
    schema = Path(__file__).parent / "schema"
    columns: Sequence[str] = COLUMNS

    def record(self, page: Page, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if isinstance(new := read_entry(entry.content), RollEntry):
                roll = new.roll
                body = RollRow(roll, new.stacks, new.expires_at_ms, new.pity_steps, is_counted=False).pack()
                origin = roll.origin.table or roll.origin.source or roll.origin.pool
                own = new.owner, new.recorded_at_us, roll.id, roll.status, roll.receiver, origin
                page.add(entry, 0, roll.kind, body, *own)

    def take_back(self, page: Page, outbox: str, rows: Sequence[Row]) -> None:
        """There are no totals to reverse."""

    def forget(self, sql: Sql, before_ms: int) -> None:
        """There is nothing but the rows."""

    async def take_stock(self, session: Session) -> None:
        """Earlier rolls stay in Redis."""

    async def tend(self, session: Session) -> None:
        """Records expire by themselves."""
