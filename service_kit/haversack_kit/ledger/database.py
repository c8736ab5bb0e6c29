"""Runs SQL beside the event loop. Each connection has its own thread, so that play never waits for one."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from haversack.errors import Unavailable
from haversack_kit.ledger.migrations import migrate
from haversack_kit.ledger.sql import Sql

if TYPE_CHECKING:
    from haversack_kit.ledger.postgresql import Postgresql
    from haversack_kit.ledger.sqlite import Sqlite

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

READERS = 4
READ_SECONDS = 4
# After a timeout, reads fail at once for this long. Each would otherwise wait out its own.
SHUNNED_SECONDS = 1


class DatabaseAway(Unavailable):
    """The ledger's database failed or refused. The session that met it is closed."""


class DatabaseSlow(DatabaseAway):
    """The ledger's database did not answer in time."""


def _driver(url: str) -> "type[Sqlite | Postgresql]":
    """Imports only the driver in use: psycopg takes a tenth of a second to load."""
    if url.startswith("sqlite:"):
        from haversack_kit.ledger.sqlite import Sqlite

        return Sqlite
    from haversack_kit.ledger.postgresql import Postgresql

    return Postgresql


class Session:
    """One connection, made and migrated on first use. Each piece of work is one transaction."""

    def __init__(self, url: str, service: str, schema: Path, timeout_seconds: float) -> None:
        self._driver = _driver(url)
        self._url, self._service, self._schema = url, service, schema
        self._timeout_seconds = timeout_seconds
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._sql: Sql | None = None
        self.is_closed = False

    async def read(
        self,
        work: Callable[Concatenate[Sql, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await self._transact(lambda sql: work(sql, *args, **kwargs), writes=False)

    async def write(
        self,
        work: Callable[Concatenate[Sql, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        return await self._transact(lambda sql: work(sql, *args, **kwargs), writes=True)

    async def _transact(self, work: Callable[[Sql], Result], *, writes: bool) -> Result:
        def in_thread() -> Result:
            if not self._sql:
                self._sql = self._driver(self._url, self._service)
                migrate(self._sql, self._schema)
            with self._sql.transaction(writes=writes):
                return work(self._sql)

        if self.is_closed:
            raise DatabaseAway("the connection to the ledger's database was closed")
        try:
            async with asyncio.timeout(self._timeout_seconds):
                return await asyncio.wrap_future(self._thread.submit(in_thread))
        except TimeoutError:
            self.close()
            raise DatabaseSlow(
                f"the ledger's database did not answer in {self._timeout_seconds:g} s"
            ) from None
        except self._driver.failures as failure:
            self.close()
            raise DatabaseAway(f"the ledger's database failed: {' '.join(str(failure).split())}") from None
        except BaseException:
            self.close()  # It may be in the middle of a statement, or not migrated.
            raise

    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        if self._sql:
            with suppress(*self._driver.failures):
                self._sql.interrupt()
        self._thread.submit(lambda: self._sql and self._sql.close())
        self._thread.shutdown(wait=False)


class Readers:
    """A few sessions, which calls share."""

    def __init__(self, open_session: Callable[[float], Session]) -> None:
        self._open_session = open_session
        self._idle: list[Session] = []
        self._room = asyncio.Semaphore(READERS)
        self._timeout, self._timed_out_at = "", -float("inf")

    async def read(self, work: Callable[[Sql], Result]) -> Result:
        async with self._room:
            if time.monotonic() < self._timed_out_at + SHUNNED_SECONDS:
                raise DatabaseSlow(self._timeout)
            while True:
                was_idle = bool(self._idle)
                session = self._idle.pop() if was_idle else self._open_session(READ_SECONDS)
                try:
                    return await session.read(work)
                except DatabaseSlow as slow:
                    self._timeout, self._timed_out_at = slow.message, time.monotonic()
                    raise
                except DatabaseAway:
                    if not was_idle:  # An idle connection may only have been ended by a restart.
                        raise
                finally:
                    if not session.is_closed:
                        self._idle.append(session)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
