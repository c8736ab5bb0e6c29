"""The archiver's connection for one term, and the transactions that it adds rows in."""

import secrets
from collections.abc import Callable

from haversack_kit.ledger.books import Books
from haversack_kit.ledger.database import Session
from haversack_kit.ledger.head import Token
from haversack_kit.ledger.page import Page
from haversack_kit.ledger.sql import Sql
from haversack_kit.link.clock import RedisClock


class Writer:
    def __init__(self, session: Session, books: Books, clock: RedisClock) -> None:
        self.session = session
        self.books = books
        self.last = Token()
        """The ledger's last position."""
        self.whole_ms = 0
        """When the last drain that reached every outbox began."""
        self._clock = clock
        self._term = secrets.token_hex(4)

    def now_ms(self) -> int:
        return self._clock.now_ms()

    async def add_page(self, fill: Callable[[Page], None]) -> None:
        def write(sql: Sql) -> int:
            page = Page(sql, self.books.columns, self._term, self.now_ms())
            fill(page)
            page.finish(self.whole_ms)
            return page.position

        self.last = Token(await self.session.write(write), self._term)
