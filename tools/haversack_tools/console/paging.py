"""Pages of a log that is listed newest first, and may grow between one page and the next."""

from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import TypeVar

from haversack.v1.history_pb2 import HistoryEntry
from haversack.v1.loot_pb2 import RollRecord

Record = TypeVar("Record", HistoryEntry, RollRecord)

PAGE_LENGTH = 50


def page_of(log: Iterator[Record], after: str) -> tuple[list[Record], bool]:
    """The records that follow the one with the id `after`, and whether there are more."""
    if after:
        log = islice(dropwhile(lambda record: record.id != after, log), 1, None)
    return list(islice(log, PAGE_LENGTH)), next(log, None) is not None
