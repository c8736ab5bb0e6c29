"""A point in one owner's history, as `history.moment` in lua/state/history.lua writes it."""

import re
from typing import NamedTuple, Self

from haversack_kit.ledger import EntryId

_FORM = re.compile(r"([0-9]{1,15})(?:/([0-9]{1,15}-[0-9]{1,17})?)?")


class Moment(NamedTuple):
    time_ms: int
    last_id: str = ""
    """Of the last entry that the history had in Redis. Empty if all had been trimmed, or it is not known."""

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _FORM.fullmatch(text)):
            raise ValueError("a moment is what ExportOwner gave as one, or a time in Unix milliseconds")
        return cls(int(parts[1]), parts[2] or "")

    def __str__(self) -> str:
        return f"{self.time_ms}/{self.last_id}"

    def precedes(self, entry: EntryId) -> bool:
        # Redis may stamp an entry from a clock that it read a millisecond earlier.
        return entry > (EntryId.parse(self.last_id.encode()) if self.last_id else (self.time_ms - 1, -1))
