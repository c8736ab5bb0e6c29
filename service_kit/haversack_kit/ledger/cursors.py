"""How far the ledger has taken each outbox."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from haversack_kit.ledger.outboxes import Entry, EntryId
from haversack_kit.ledger.page import STANDS
from haversack_kit.ledger.sql import Sql

ENTRIES_AT_ONCE = 50
EXPIRED_AT_ONCE = 1000


class Cursor(NamedTuple):
    """An entry that the ledger has, and the position at which it was taken in."""

    id: EntryId
    digest: int
    position: int

    def is_at(self, entries: Sequence[Entry]) -> bool:
        return bool(entries) and (entries[0].id, entries[0].digest) == (self.id, self.digest)


START = Cursor(EntryId(0, 0), 0, 0)


def read(sql: Sql, outboxes: Sequence[str]) -> dict[str, Cursor]:
    rows = sql.among(
        "SELECT outbox, entry_ms, entry_seq, digest, position FROM @cursors WHERE outbox IN", outboxes
    )
    return {outbox: Cursor(EntryId(ms, seq), *rest) for outbox, ms, seq, *rest in rows}


def write(sql: Sql, cursors: Iterable[tuple[str, Cursor]]) -> None:
    sql.run_many(
        "INSERT INTO @cursors VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT (outbox) DO UPDATE SET entry_ms = excluded.entry_ms,"
        " entry_seq = excluded.entry_seq, digest = excluded.digest, position = excluded.position",
        ((outbox, *cursor.id, cursor.digest, cursor.position) for outbox, cursor in cursors),
    )


def moved_since(sql: Sql, position: int) -> list[tuple[str, int]]:
    """Returns each outbox whose cursor has moved after this position, and where it did."""
    return sql.all("SELECT outbox, position FROM @cursors WHERE position > ?", position)


def entries_through(sql: Sql, outbox: str, last: EntryId) -> list[Cursor]:
    """Returns some of the outbox's entries that have standing rows, from `last` back."""
    rows = sql.all(
        "SELECT entry_ms, entry_seq, digest, position FROM @rows WHERE outbox = ? AND entry_ms <= ?"
        f" AND (entry_ms, entry_seq) <= (?, ?) AND number = 0 AND standing = {STANDS}"
        " ORDER BY entry_ms DESC, entry_seq DESC LIMIT ?",
        outbox,
        last.ms,
        *last,
        ENTRIES_AT_ONCE,
    )
    return [Cursor(EntryId(ms, seq), *rest) for ms, seq, *rest in rows]


def idle_since(sql: Sql, position: int) -> list[str]:
    """Returns some outboxes whose cursors have not moved after this position."""
    rows = sql.all("SELECT outbox FROM @cursors WHERE position <= ? LIMIT ?", position, EXPIRED_AT_ONCE)
    return [outbox for (outbox,) in rows]


def delete(sql: Sql, outboxes: Iterable[str]) -> None:
    sql.run_many("DELETE FROM @cursors WHERE outbox = ?", ((outbox,) for outbox in outboxes))
