"""The job that writes a service's ledger. Every process runs it, and the one with the lock works."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from haversack.errors import LedgerMismatch, Unavailable
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST, Gap
from haversack_kit.content.versions import Versions
from haversack_kit.ledger import publications, retention
from haversack_kit.ledger.books import Books, Chores
from haversack_kit.ledger.database import DatabaseSlow, Session
from haversack_kit.ledger.drain import Drain
from haversack_kit.ledger.head import Head, tokens_of
from haversack_kit.ledger.outboxes import Outboxes
from haversack_kit.ledger.pact import Pact
from haversack_kit.ledger.page import GAP, Page
from haversack_kit.ledger.sql import Sql
from haversack_kit.ledger.writer import Writer
from haversack_kit.server import metrics
from haversack_kit.settings import ServiceSettings

log = logging.getLogger(__name__)

# The time allowed doubles after each timeout, so that long work, such as a large erasure, gets done.
FIRST_TIMEOUT_SECONDS, LAST_TIMEOUT_SECONDS = 10, 640


@dataclass
class Archiver:
    open_session: Callable[[float], Session]
    outboxes: Outboxes
    books: Books
    chores: Chores
    versions: Versions[Any]
    settings: ServiceSettings
    keep_ms: int | None
    _trouble: str = ""
    _timeout_seconds: float = FIRST_TIMEOUT_SECONDS

    async def run(self) -> None:
        while True:
            session = self.open_session(self._timeout_seconds)
            try:
                while not await session.read(lambda sql: sql.become_writer()):
                    await asyncio.sleep(self.settings.ledger_drain_seconds)
                await self._serve(Writer(session, self.books, self.outboxes.link.clock))
            except (Unavailable, LedgerMismatch) as trouble:
                if isinstance(trouble, DatabaseSlow):
                    self._timeout_seconds = min(2 * self._timeout_seconds, LAST_TIMEOUT_SECONDS)
                self._note(trouble)
            finally:
                metrics.LEDGER_ARCHIVER.set(0)
                session.close()
            await asyncio.sleep(self.settings.ledger_drain_seconds)

    async def _serve(self, writer: Writer) -> None:
        """Works for one term: until the connection fails, or the ledger has to open again."""
        head = await self._open(writer)
        drain = Drain(writer, self.outboxes, head, self.settings.ledger_pause_seconds)
        stocktaking = asyncio.create_task(self._take_stock(writer.session)) if head.is_opening else None
        content_recorded: object = None
        try:
            while True:
                began = time.monotonic()
                # The opening ends with a whole drain that began after all the stock was in the outboxes.
                was_stock_taken = stocktaking is not None and stocktaking.done()
                if content_recorded != (
                    content := (self.versions.latest.number, self.outboxes.link.generation)
                ):
                    await self._unchanged_pact(writer, head)
                    await publications.record(writer, self.versions)
                    content_recorded = content
                is_whole = await drain.run_once(lambda: self._unchanged_pact(writer, head))
                if stocktaking and was_stock_taken and is_whole:
                    stocktaking.result()  # Raises what it raised.
                    stocktaking = None
                    await writer.session.write(lambda sql: sql.run("UPDATE @head SET is_opening = 0"))
                await self.chores.tend(writer.session)
                if self.keep_ms:
                    await retention.expire(writer, self.outboxes, self.keep_ms)
                metrics.LEDGER_ARCHIVER.set(1)
                self._timeout_seconds = FIRST_TIMEOUT_SECONDS
                self._note(None)
                await asyncio.sleep(began + self.settings.ledger_drain_seconds - time.monotonic())
        finally:
            if stocktaking:
                stocktaking.cancel()

    async def _take_stock(self, session: Session) -> None:
        while True:
            try:
                await self.chores.take_stock(session)
                return
            except Unavailable:
                await asyncio.sleep(self.settings.ledger_drain_seconds)

    async def _open(self, writer: Writer) -> Head:
        """Checks that Redis and the database belong together, and pairs them if they are new or adopted."""
        pact = await Pact.read(self.outboxes)
        head, objection = await writer.session.read(_judge, pact)
        if objection and pact.adopts != head.id:
            raise LedgerMismatch(objection)
        if not (objection or self._must_open(pact, head)):
            writer.last = (await writer.session.read(tokens_of, [head.position]))[0]
            return head
        now_ms = writer.now_ms()
        if objection or (pact.lapsed and head.position):
            await writer.add_page(lambda page: _add_gap(page, now_ms))
        opening = "UPDATE @head SET opened_at = position, began_ms = ?, is_opening = 1"
        await writer.session.write(lambda sql: sql.run(opening, now_ms))
        head = await writer.session.read(Head.read)
        writer.last = (await writer.session.read(tokens_of, [head.position]))[0]
        paired = Pact(head.id, str(writer.last), str(len(self.outboxes.layout.flag_sets)))
        await pact.change(self.outboxes, **paired._asdict())
        return head

    def _must_open(self, pact: Pact, head: Head) -> bool:
        return bool(pact.lapsed) or (pact.id, pact.flag_sets) != (
            head.id,
            str(len(self.outboxes.layout.flag_sets)),
        )

    async def _unchanged_pact(self, writer: Writer, head: Head) -> Pact:
        """Returns the pact, or ends the term. Asking the database also keeps its session from timing out."""
        pact = await Pact.read(self.outboxes)
        _, objection = await writer.session.read(_judge, pact)
        if objection:
            raise LedgerMismatch(objection)
        if self._must_open(pact, head):
            raise Unavailable("the ledger has to open again")
        return pact

    def _note(self, trouble: Exception | None) -> None:
        """Logs a change of state, and not every attempt."""
        cause = str(trouble or "")
        if cause and cause != self._trouble:
            level = logging.ERROR if isinstance(trouble, LedgerMismatch) else logging.WARNING
            log.log(level, "the ledger is not being written; entries wait in redis", extra={"cause": cause})
        elif self._trouble and not cause:
            log.info("the ledger is being written again")
        self._trouble = cause


def _judge(sql: Sql, pact: Pact) -> tuple[Head, str]:
    head = Head.read(sql)
    return head, pact.objection_to(sql, head)


def _add_gap(page: Page, until_ms: int) -> None:
    gap = Gap(from_ms=page.head.whole_ms, until_ms=until_ms, cause=GAP_CAUSE_LOST)
    page.sql.run("INSERT INTO @gaps VALUES (?, ?)", gap.from_ms, gap.until_ms)
    page.add_notice(GAP, gap.SerializeToString())
