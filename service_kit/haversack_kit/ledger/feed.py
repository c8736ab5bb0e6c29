"""Reads the next stretch of the feed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

from haversack.errors import FeedPositionLost
from haversack.v1.ledger_pb2 import Gap, Publication
from haversack_kit.ledger.head import Head, Token, retention_gap, tokens_of
from haversack_kit.ledger.page import ERASURE, GAP, PUBLICATION, UNDOES
from haversack_kit.ledger.sql import Sql

ROWS_IN_MESSAGE = 500
MESSAGE_BYTES = 512 * 1024
# However few pass its filters, a read looks at no more rows than this.
ROWS_SEARCHED = 20_000


class Selection(NamedTuple):
    """Which rows a reader wants, as a condition in SQL. Gaps always pass."""

    condition: str = "1 = 1"
    parameters: Sequence[object] = ()

    @classmethod
    def of(cls, filters: Mapping[str, Sequence[object]]) -> Self:
        """Joins conditions, each given with its parameters. One that has none is left out."""
        conditions = [condition for condition, values in filters.items() if values]
        parameters = [value for values in filters.values() for value in values]
        return cls(" AND ".join(conditions), parameters) if conditions else cls()


class FeedRow(NamedTuple):
    position: int
    token: str
    outbox: str
    entry_id: str
    """The entry's id in its outbox, and the row's number in the entry."""
    kind: int
    is_undoing: bool
    body: bytes


class _Record(Protocol):
    """What both services' feed records have."""

    @property
    def publication(self) -> Publication: ...

    @property
    def gap(self) -> Gap: ...


Record = TypeVar("Record", bound=_Record)


def add_records(rows: Sequence[FeedRow], add: Callable[..., Record]) -> Iterator[tuple[FeedRow, Record]]:
    """Adds the rows' records, and fills those of publications and gaps. Yields the rest, to be filled.

    An undone erasure gets no record, since nothing can be given back.
    """
    for row in rows:
        if row.kind == ERASURE and row.is_undoing:
            continue
        record = add(position=row.position, resume_token=row.token)
        if row.kind == PUBLICATION:
            record.publication.MergeFromString(row.body)
        elif row.kind == GAP:
            record.gap.MergeFromString(row.body)
        else:
            yield row, record


def check_start(sql: Sql, head: Head, after: Token) -> None:
    """Refuses a place that the ledger no longer has. A token with no term is a bare position."""
    if after.position > head.position or (after.term and not after.holds(sql)):
        raise FeedPositionLost(
            f"the ledger has no position {after.position}: its database is another, or has lost "
            "its last records. Go back to the last token that it accepts, and drop what came after that"
        )
    if 0 < after.position < head.floor:
        raise FeedPositionLost(
            f"retention has removed the records up to position {head.floor}; start again from the beginning"
        )


def read(sql: Sql, head: Head, after: Token, selection: Selection) -> tuple[list[FeedRow], Token]:
    """Returns the next rows that pass, and the place up to which it has looked."""
    check_start(sql, head, after)
    if after.position < head.floor:
        (token,) = tokens_of(sql, [head.floor])
        return [
            FeedRow(head.floor, str(token), "", "", GAP, False, retention_gap(head).SerializeToString())
        ], token
    searched = ROWS_SEARCHED if selection.parameters else ROWS_IN_MESSAGE
    bound = "SELECT position FROM @rows WHERE position > ? ORDER BY position LIMIT 1 OFFSET ?"
    end = sql.value(bound, after.position, searched - 1) or head.position
    found = sql.all(
        "SELECT position, outbox, entry_ms, entry_seq, number, kind, standing, body FROM @rows"
        f" WHERE position > ? AND position <= ? AND (kind = {GAP} OR ({selection.condition}))"
        " ORDER BY position LIMIT ?",
        after.position,
        end,
        *selection.parameters,
        ROWS_IN_MESSAGE,
    )
    size = 0
    for count, row in enumerate(found, 1):
        size += len(row[-1])
        if count == ROWS_IN_MESSAGE or size > MESSAGE_BYTES:
            found, end = found[:count], row[0]
            break
    *tokens, last = tokens_of(sql, [*(row[0] for row in found), end])
    rows = [
        FeedRow(position, str(token), outbox, f"{ms}-{seq}-{number}", kind, standing == UNDOES, body)
        for token, (position, outbox, ms, seq, number, kind, standing, body) in zip(
            tokens, found, strict=True
        )
    ]
    return rows, last
