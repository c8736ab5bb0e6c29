"""The rows that one transaction of the archiver adds to the feed.

A row has its position; the id and digest of the entry that it came from, and that entry's outbox; its number
among that entry's rows; its kind and standing; a body that only its service reads; and the service's own
columns.
"""

from collections.abc import Sequence

from haversack_kit.ledger.head import POSITIONS_IN_MS, Head
from haversack_kit.ledger.outboxes import Entry, EntryId
from haversack_kit.ledger.sql import Row, Sql

# A service's own kinds are positive. An erasure's body is the erased id.
PUBLICATION, GAP, ERASURE = -1, -2, -3
# A row stands, or has been undone, or is the later copy that tells the feed so.
STANDS, WAS_UNDONE, UNDOES = range(3)

_COLUMNS = ("position", "entry_ms", "entry_seq", "digest", "number", "kind", "standing", "outbox", "body")
_KIND, _STANDING, _BODY = map(_COLUMNS.index, ("kind", "standing", "body"))
_NO_ENTRY = Entry("", EntryId(0, 0), 0, b"")


class Page:
    def __init__(self, sql: Sql, own_columns: Sequence[str], term: str, now_ms: int) -> None:
        self.sql = sql
        self.now_ms = now_ms
        self.head = Head.read(sql)
        self.position = max(self.head.position + 1, now_ms * POSITIONS_IN_MS)
        """The last that has been given out. A page takes one even if it has no rows."""
        self._own_columns = own_columns
        self._term = term
        self._rows: list[Row] = []

    def add(self, entry: Entry, number: int, kind: int, body: bytes, *own: object) -> None:
        """Adds a row. An entry's rows are numbered from 0. Own columns that are left out are NULL."""
        self.position += 1
        own += (None,) * (len(self._own_columns) - len(own))
        self._rows.append(
            (self.position, *entry.id, entry.digest, number, kind, STANDS, entry.outbox, body, *own)
        )

    def add_notice(self, kind: int, body: bytes) -> None:
        """Adds a row that comes from no outbox."""
        self.add(_NO_ENTRY, 0, kind, body)

    def undo(self, outbox: str, after: EntryId, above_position: int) -> list[Row]:
        """Takes back an outbox's rows that follow an entry. Returns each one's kind, body and own columns."""
        self.flush()
        which = "outbox = ? AND entry_ms >= ? AND (entry_ms, entry_seq) > (?, ?)"
        which += f" AND position > ? AND standing = {STANDS}"
        terms = outbox, after.ms, *after, above_position
        columns = ",".join((*_COLUMNS, *self._own_columns))
        rows = self.sql.all(f"SELECT {columns} FROM @rows WHERE {which} ORDER BY position DESC", *terms)
        self.sql.run(f"UPDATE @rows SET standing = {WAS_UNDONE} WHERE {which}", *terms)
        for row in rows:
            self.position += 1
            self._rows.append((self.position, *row[1:_STANDING], UNDOES, *row[_STANDING + 1 :]))
        return [(row[_KIND], *row[_BODY:]) for row in rows]

    def flush(self) -> None:
        """Inserts the rows so far, so that a statement can see them."""
        if self._rows:
            self.sql.append((*_COLUMNS, *self._own_columns), self._rows)
            self._rows = []

    def finish(self, whole_ms: int) -> None:
        self.flush()
        self.sql.run(
            "UPDATE @head SET position = ?, whole_ms = ?", self.position, max(whole_ms, self.head.whole_ms)
        )
        self.sql.run(
            "INSERT INTO @terms VALUES (?, ?)"
            " ON CONFLICT (id) DO UPDATE SET last_position = excluded.last_position",
            self._term,
            self.position,
        )
