"""The ledger in PostgreSQL."""

import os
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from haversack_kit.ledger.sql import Row, Sql

# Positions are microseconds, so a partition holds four weeks. A query by owner or item opens every one.
POSITIONS_IN_PARTITION = 28 * 24 * 3600 * 10**6
# The server ends the session of an archiver that is silent for this long, so that another can take its lock.
SILENCE_SECONDS = 15

_UNLESS_GIVEN = {
    "connect_timeout": 5,
    "target_session_attrs": "read-write",
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "application_name": "haversack",
}
_LOCK = "hashtext(current_schema()), hashtext(?)"


class Postgresql(Sql):
    words = {  # noqa: RUF012
        "position": "BIGINT",
        "name": 'TEXT COLLATE "C"',
        "bytes": "BYTEA",
        "amount": "NUMERIC",
        "partitioned": "PARTITION BY RANGE (position)",
    }
    failures = (
        psycopg.OperationalError,
        psycopg.InterfaceError,
        psycopg.InternalError,  # Such as a primary that has become read-only.
        psycopg.errors.InsufficientPrivilege,
        psycopg.errors.InvalidSchemaName,
        psycopg.errors.UndefinedTable,
    )
    _begin_reading, _begin_writing = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "BEGIN"

    def __init__(self, url: str, service: str) -> None:
        super().__init__(service)
        options: dict[str, Any] = _UNLESS_GIVEN | conninfo_to_dict(url) | {"client_encoding": "utf8"}
        self._connection = psycopg.connect(autocommit=True, **options)
        self._socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        self._partitions: set[int] = set()

    def _execute(self, text: str, parameters: Sequence[object]) -> Any:
        return self._connection.execute(self._named(text).replace("?", "%s"), parameters or None)

    def run_many(self, text: str, rows: Iterable[Sequence[object]]) -> None:
        if listed := list(rows):
            self._connection.cursor().executemany(self._named(text).replace("?", "%s"), listed)

    def append(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        for row in (rows[0], rows[-1]):
            self._make_partition(row[0] // POSITIONS_IN_PARTITION)
        names = ",".join(columns)
        types = [
            column.type_code for column in self._execute(f"SELECT {names} FROM @rows LIMIT 0", ()).description
        ]
        with self._connection.cursor().copy(
            self._named(f"COPY @rows ({names}) FROM STDIN (FORMAT BINARY)")
        ) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)

    def _make_partition(self, period: int) -> None:
        """Makes the table and then attaches it, since that does not wait for readers such as pg_dump."""
        if period not in self._partitions and not self.has_table(name := f"@rows_{period}"):
            first, end = period * POSITIONS_IN_PARTITION, (period + 1) * POSITIONS_IN_PARTITION
            self.run(f"CREATE TABLE {name} (LIKE @rows INCLUDING DEFAULTS)")
            self.run(f"ALTER TABLE @rows ATTACH PARTITION {name} FOR VALUES FROM ({first}) TO ({end})")
        self._partitions.add(period)

    def discard_through(self, position: int) -> None:
        partitions = "SELECT inhrelid FROM pg_inherits WHERE inhparent = '@rows'::regclass"
        for (name,) in self.all(f"SELECT relname FROM pg_class WHERE oid IN ({partitions})"):
            if int(name.rpartition("_")[2]) < position // POSITIONS_IN_PARTITION:
                self.run("SAVEPOINT dropping")
                try:
                    self.run("SET LOCAL lock_timeout = '100ms'")  # Every reader would queue behind it.
                    self.run(f"DROP TABLE {name}")
                except psycopg.errors.LockNotAvailable:
                    self.run("ROLLBACK TO dropping")
                    return

    def has_table(self, name: str) -> bool:
        listed = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
        return bool(self.all(listed, self._named(name)))

    def lock_schema(self) -> None:
        self.run(f"SELECT pg_advisory_xact_lock({_LOCK})", self._named("@schema"))

    def become_writer(self) -> bool:
        if not self.value(f"SELECT pg_try_advisory_lock({_LOCK})", self._named("@archiver")):
            return False
        for setting in ("idle_session_timeout", "idle_in_transaction_session_timeout"):
            self.run(f"SET {setting} = '{SILENCE_SECONDS}s'")
        return True

    def interrupt(self) -> None:
        """Shuts the socket, because a server that hangs would not answer a request to cancel."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._connection.close()
        self._socket.close()
