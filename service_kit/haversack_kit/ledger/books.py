"""What a service tells the ledger: how its entries become rows and totals, and its work in Redis."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from haversack_kit.ledger.database import Session
from haversack_kit.ledger.outboxes import Entry
from haversack_kit.ledger.page import Page
from haversack_kit.ledger.sql import Row, Sql


class Books(Protocol):
    """A service's tables. The methods run in the archiver's thread and transaction."""

    service: str
    schema: Path
    """The folder of its numbered migrations."""
    columns: Sequence[str]
    """Those that it adds to `@rows`."""

    def record(self, page: Page, entries: Sequence[Entry]) -> None:
        """Adds the rows and totals of new entries, which are in order within each outbox."""

    def take_back(self, page: Page, outbox: str, rows: Sequence[Row]) -> None:
        """Reverses the totals of rows that `Page.undo` gave. The lost entries may have had none."""

    def forget(self, sql: Sql, before_ms: int) -> None:
        """Deletes some of what retention no longer keeps, apart from `@rows`."""


class Chores(Protocol):
    """A service's work in Redis for its ledger. Only the archiver's process does it."""

    async def take_stock(self, session: Session) -> None:
        """Puts in the outboxes what Redis held before the ledger opened. It may be cut off and run again."""

    async def tend(self, session: Session) -> None:
        """Runs after each drain."""
