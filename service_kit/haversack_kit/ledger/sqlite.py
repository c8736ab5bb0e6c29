"""The ledger in a SQLite file, for one host."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from haversack_kit.ledger.sql import Row, Sql, marks

BUSY_SECONDS = 10
CACHE_KIB = 64 * 1024
DISCARDED_AT_ONCE = 20_000


class Sqlite(Sql):
    words = {"position": "INTEGER", "name": "TEXT", "bytes": "BLOB", "amount": "INTEGER", "partitioned": ""}  # noqa: RUF012
    failures = (sqlite3.DatabaseError, OSError)
    _begin_reading, _begin_writing = "BEGIN", "BEGIN IMMEDIATE"

    def __init__(self, url: str, service: str) -> None:
        super().__init__(service)
        path = Path(url.removeprefix("sqlite:///"))
        path.touch(0o600)  # It holds players' data. Its journal takes the same permissions.
        self._lock = FileLock(f"{path}.{service}.lock", thread_local=False)
        self._connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = FAST"):
            self.run(f"PRAGMA {pragma}")

    def _execute(self, text: str, parameters: Sequence[object]) -> Any:
        return self._connection.execute(self._named(text), parameters)

    def run_many(self, text: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(self._named(text), rows)

    def append(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        self.run_many(f"INSERT INTO @rows ({','.join(columns)}) VALUES ({marks(columns)})", rows)

    def discard_through(self, position: int) -> None:
        some = "SELECT position FROM @rows WHERE position <= ? LIMIT ?"
        self.run(f"DELETE FROM @rows WHERE position IN ({some})", position, DISCARDED_AT_ONCE)

    def has_table(self, name: str) -> bool:
        return bool(self.all("SELECT 1 FROM sqlite_master WHERE name = ?", self._named(name)))

    def lock_schema(self) -> None:
        pass  # A transaction that writes has the whole file.

    def become_writer(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        self.run(f"PRAGMA cache_size = -{CACHE_KIB}")
        return True

    def interrupt(self) -> None:
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()
        self._lock.release(force=True)
