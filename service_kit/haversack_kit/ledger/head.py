"""The ledger's one row of state, and the tokens that name places in its feed.

A position is the microsecond at which its row was written, or the next free one. So a database that has lost
its last rows never gives their positions to others. A token adds the *term*, the connection that wrote the
row, and holds only while the database has that term up to that position.
"""

import re
from typing import NamedTuple, Self

from haversack.errors import InvalidRequest
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST, GAP_CAUSE_RETENTION, Gap
from haversack_kit.ledger.sql import Sql

POSITIONS_IN_MS = 1000
START_TOKEN = "0-0"
"""What the feed of an empty ledger gives, since a message with no bytes would not be sent."""


class Head(NamedTuple):
    id: str
    """Random. Redis holds it too."""
    position: int
    """The last that has been given out."""
    floor: int
    """Retention has removed the rows up to here, though the database may still have them."""
    opened_at: int
    """The position when it last opened. Redis cannot vouch for earlier rows, so they are never undone."""
    began_ms: int
    """When it last opened."""
    whole_ms: int
    """It has every entry from before this time."""
    is_opening: bool
    """It has not yet taken in all that Redis held when it opened."""

    @classmethod
    def read(cls, sql: Sql) -> Self:
        return cls(*sql.all(f"SELECT {','.join(cls._fields)} FROM @head")[0])


class Token(NamedTuple):
    position: int = 0
    term: str = ""

    def __str__(self) -> str:
        return f"{self.position}-{self.term}" if self.position else ""

    @classmethod
    def parse(cls, text: str) -> Self:
        if not text:
            return cls()
        if found := re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{1,32})", text):
            return cls(int(found[1]), found[2])
        raise InvalidRequest("resume_token is not one that a feed gave")

    def holds(self, sql: Sql) -> bool:
        return self.position <= (sql.value("SELECT last_position FROM @terms WHERE id = ?", self.term) or 0)


def tokens_of(sql: Sql, positions: list[int]) -> list[Token]:
    """Returns a token for each of these rising positions."""
    later = "SELECT id, last_position FROM @terms WHERE last_position >= ? ORDER BY last_position LIMIT 1"
    tokens, term, last_position = [], "", 0
    for position in positions:
        if position > last_position:
            ((term, last_position),) = sql.all(later, position)
        tokens.append(Token(position, term))
    return tokens


def retention_gap(head: Head) -> Gap:
    return Gap(until_ms=head.floor // POSITIONS_IN_MS + 1, cause=GAP_CAUSE_RETENTION)


def gaps_of(sql: Sql, head: Head) -> list[Gap]:
    lost = sql.all("SELECT from_ms, until_ms FROM @gaps ORDER BY until_ms")
    gaps = [Gap(from_ms=start, until_ms=end, cause=GAP_CAUSE_LOST) for start, end in lost]
    return [retention_gap(head), *gaps] if head.floor else gaps
