"""What a service calls: queries, the feed, the ledger's status, and the jobs that write it."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from haversack.errors import LedgerMismatch, NoLedger, Unavailable
from haversack.v1 import ledger_pb2 as pb
from haversack_kit import checks
from haversack_kit.content.versions import Versions
from haversack_kit.ledger import feed, publications
from haversack_kit.ledger.archiver import Archiver
from haversack_kit.ledger.books import Books, Chores
from haversack_kit.ledger.database import DatabaseAway, Readers, Session
from haversack_kit.ledger.head import START_TOKEN, Head, Token, gaps_of
from haversack_kit.ledger.outboxes import Layout, Outboxes
from haversack_kit.ledger.pact import Pact
from haversack_kit.ledger.sql import Sql
from haversack_kit.link import RedisLink
from haversack_kit.server import metrics
from haversack_kit.server.serving import Job
from haversack_kit.settings import ServiceSettings

Result = TypeVar("Result")

CATCH_UP_SECONDS = 3
POLL_SECONDS = 0.2
HEARTBEAT_SECONDS = 4
DRAINS_BETWEEN_MEASURES = 5
LAPSE_SECONDS = 60


class Progress(NamedTuple):
    is_level: bool
    """Whether the ledger has all that was committed before the question."""
    status: pb.LedgerStatus


class Ledger:
    def __init__(
        self,
        link: RedisLink,
        settings: ServiceSettings,
        layout: Layout,
        books: Books,
        versions: Versions[Any],
    ) -> None:
        self.is_kept = settings.has_ledger
        """False if HAVERSACK_LEDGER_URL is "none". Then queries raise `NoLedger`."""
        self._settings = settings
        self._books = books
        self._versions = versions
        self._outboxes = Outboxes(link, layout)
        self._open_session = partial(
            Session, settings.ledger_url.get_secret_value(), books.service, books.schema
        )
        self._readers = Readers(self._open_session)
        self._position, self._position_read_at = 0, -math.inf
        self._is_stopping = False

    def jobs(self, chores: Chores, *, keep_seconds: float | None) -> list[Job]:
        """Returns what the service must run in the background. With no `keep_seconds`, rows stay for ever."""
        if not self.is_kept:
            return [self._note_lapse]
        keep_ms = math.ceil(keep_seconds * 1000) if keep_seconds else None
        archiver = Archiver(
            self._open_session, self._outboxes, self._books, chores, self._versions, self._settings, keep_ms
        )
        return [archiver.run, *([self._measure_lag] if self._settings.metrics_port is not None else [])]

    def stop(self) -> None:
        """Ends the open feeds, which would hold up the shutdown."""
        self._is_stopping = True
        self._readers.close()

    async def query(self, work: Callable[[Sql, Head], Result]) -> Result:
        """Runs a function in a thread, on the database as it is at one moment, if that is this game's.

        Rows up to `Head.floor` must be passed over.
        """
        if not self.is_kept:
            raise NoLedger('this call needs a ledger, and HAVERSACK_LEDGER_URL is "none"')

        def checked(sql: Sql, pact: Pact) -> Result:
            head = Head.read(sql)
            if objection := pact.objection_to(sql, head):
                raise LedgerMismatch(objection)
            return work(sql, head)

        pact = await Pact.read(self._outboxes)
        try:
            return await self._readers.read(partial(checked, pact=pact))
        except LedgerMismatch:
            if (later := await Pact.read(self._outboxes)) == pact:
                raise
        return await self._readers.read(partial(checked, pact=later))  # They were paired in between.

    async def catch_up(self) -> Progress:
        """Waits a little for the ledger to have all that was committed before now."""
        deadline, now_ms = time.monotonic() + CATCH_UP_SECONDS, await self._outboxes.link.now_ms()
        version = (await self._versions.refresh()).number
        while True:
            oldest_ms = await self._outboxes.oldest_ms()
            status = await self.query(partial(_status_of, lag_seconds=self._age_seconds(oldest_ms)))
            is_level = oldest_ms > now_ms and status.state == pb.LEDGER_STATE_READY
            is_level = is_level and await self._readers.read(publications.latest) >= version
            if is_level or time.monotonic() > deadline:
                return Progress(is_level, status)
            await asyncio.sleep(min(POLL_SECONDS, self._settings.ledger_drain_seconds))

    async def status(self) -> pb.LedgerStatus:
        if not self.is_kept:
            return pb.LedgerStatus(state=pb.LEDGER_STATE_NONE)
        lag_seconds = self._age_seconds(await self._outboxes.oldest_ms())
        try:
            return await self.query(partial(_status_of, lag_seconds=lag_seconds))
        except (DatabaseAway, LedgerMismatch) as trouble:
            is_away = isinstance(trouble, DatabaseAway)
            state = pb.LEDGER_STATE_UNREACHABLE if is_away else pb.LEDGER_STATE_MISMATCHED
            return pb.LedgerStatus(state=state, cause=trouble.message, lag_seconds=lag_seconds)

    async def adopt(self) -> pb.LedgerStatus:
        """Has the archiver go on with this database, if it does not match, and waits a little for that."""
        try:
            await self.query(lambda *_: None)
        except LedgerMismatch:
            head = await self._readers.read(Head.read)
            await (await Pact.read(self._outboxes)).change(self._outboxes, adopts=head.id)
        deadline = time.monotonic() + CATCH_UP_SECONDS
        while (
            status := await self.status()
        ).state == pb.LEDGER_STATE_MISMATCHED and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return status

    async def feed(
        self,
        span: pb.FeedRange,
        selection: feed.Selection,
        pack: Callable[[Sequence[feed.FeedRow], str], bytes],
    ) -> AsyncGenerator[bytes, None]:
        """Yields messages, which `pack` makes in a thread from some rows and the token that follows them."""
        checks.feed_range(span)
        after = Token.parse(span.resume_token) if span.resume_token else Token(span.after_position)
        end = math.inf if span.follow else await self._end_of_feed()

        def read(sql: Sql, head: Head) -> tuple[bytes, Token, bool]:
            rows, last = feed.read(sql, head, after, selection)
            return pack(rows, str(last) or START_TOKEN), last, last.position < head.position

        while not self._is_stopping:
            message, after, has_more = await self.query(read)
            yield message
            if after.position >= end:
                return
            if not has_more:
                await self._wait_for_more(after.position)
        raise Unavailable("the service is stopping")

    async def _end_of_feed(self) -> int:
        is_level, status = await self.catch_up()
        if not is_level:
            raise Unavailable("the ledger is behind the game, or still opening; wait, or follow the feed")
        return status.position

    async def _wait_for_more(self, position: int) -> None:
        """Waits for a later position, or until a heartbeat is due. A process's feeds share one poll."""
        deadline = time.monotonic() + HEARTBEAT_SECONDS
        while time.monotonic() < deadline and not self._is_stopping:
            await asyncio.sleep(POLL_SECONDS)
            if time.monotonic() >= self._position_read_at + POLL_SECONDS:
                self._position_read_at = time.monotonic()
                self._position = (await self._readers.read(Head.read)).position
            if self._position > position:
                return

    def _age_seconds(self, time_ms: float) -> float:
        return max(self._outboxes.link.clock.now_ms() - time_ms, 0) / 1000

    async def _measure_lag(self) -> None:
        while True:
            with suppress(Unavailable):
                metrics.LEDGER_LAG.set(self._age_seconds(await self._outboxes.oldest_ms()))
            await asyncio.sleep(DRAINS_BETWEEN_MEASURES * self._settings.ledger_drain_seconds)

    async def _note_lapse(self) -> None:
        """Tells the game's ledger, if it has one, that it is missing what this process commits."""
        while True:
            try:
                if (pact := await Pact.read(self._outboxes)).id:
                    await pact.change(self._outboxes, lapsed="1")
                await asyncio.sleep(LAPSE_SECONDS)
            except Unavailable:
                await asyncio.sleep(POLL_SECONDS)


def _status_of(sql: Sql, head: Head, lag_seconds: float) -> pb.LedgerStatus:
    state = pb.LEDGER_STATE_OPENING if head.is_opening else pb.LEDGER_STATE_READY
    return pb.LedgerStatus(
        state=state, lag_seconds=lag_seconds, position=head.position, gaps=gaps_of(sql, head)
    )
