"""One blocking connection to the ledger's database, and all that differs between PostgreSQL and SQLite.

Statements are written once. `?` is a parameter, and `@` starts the name of one of the service's own tables:
`@rows` is `inventory_rows`. A migration's `$position`, `$name`, `$bytes`, `$amount` and `$partitioned` are
the database's words for a row's key, an id, a blob, a sum that may pass 64 bits, and partitioning by
position.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, ClassVar

Row = tuple[Any, ...]

VALUES_IN_LIST = 500


def marks(values: Sequence[object]) -> str:
    """Returns the parameters of an `IN (…)` list."""
    return ",".join("?" * len(values))


class Sql(ABC):
    words: ClassVar[Mapping[str, str]]
    failures: ClassVar[tuple[type[Exception], ...]]
    """The errors that come of the database's state, and not of a fault in a statement."""
    _begin_reading: ClassVar[str]
    _begin_writing: ClassVar[str]

    def __init__(self, service: str) -> None:
        self.service = service

    def all(self, text: str, *parameters: object) -> list[Row]:
        return list(self._execute(text, parameters).fetchall())

    def value(self, text: str, *parameters: object) -> Any:
        """Returns the first column of the first row, or None."""
        rows = self.all(text, *parameters)
        return rows[0][0] if rows else None

    def among(self, text: str, values: Sequence[object]) -> list[Row]:
        """Runs a query that ends in `IN`, for any number of values."""
        parts = (values[start : start + VALUES_IN_LIST] for start in range(0, len(values), VALUES_IN_LIST))
        return list(chain.from_iterable(self.all(f"{text} ({marks(part)})", *part) for part in parts))

    def run(self, text: str, *parameters: object) -> None:
        self._execute(text, parameters)

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[None]:
        """Commits, unless it raises: then close the connection. One that only reads sees one moment."""
        self.run(self._begin_writing if writes else self._begin_reading)
        yield
        self.run("COMMIT")

    def _named(self, text: str) -> str:
        return text.replace("@", f"{self.service}_")

    @abstractmethod
    def _execute(self, text: str, parameters: Sequence[object]) -> Any:
        """Returns a cursor."""

    @abstractmethod
    def run_many(self, text: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def append(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        """Inserts into `@rows`. The first column is the position, and the rows are in its order."""

    @abstractmethod
    def discard_through(self, position: int) -> None:
        """Frees the space of the rows up to a position, now or on a later call."""

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def lock_schema(self) -> None:
        """Keeps other connections from migrating until this transaction ends."""

    @abstractmethod
    def become_writer(self) -> bool:
        """Takes the archiver's lock, unless another connection has it. It is held until this one closes."""

    @abstractmethod
    def interrupt(self) -> None:
        """Ends the statement in progress, from another thread."""

    @abstractmethod
    def close(self) -> None: ...
