"""One owner's gains, losses, changes and rolls, as one list."""

import heapq
from collections.abc import Callable, Iterator
from itertools import dropwhile, islice, takewhile
from typing import Literal, NamedTuple

import pydantic

from haversack import Inventory, Loot, errors
from haversack.v1 import history_pb2 as pb
from haversack.v1.ledger_pb2 import Gap
from haversack.v1.loot_pb2 import PityChange, RollRecord
from haversack_kit.ledger import CLOCK_MARGIN_MS
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, Ids, Time
from haversack_tools.console.history import entries_json
from haversack_tools.console.rolls import roll_json
from haversack_tools.support.gaps import describe_gap

PAGE_LENGTH = 50

_GAINS = pb.HISTORY_KIND_CREATED, pb.HISTORY_KIND_RECEIVED
_LOSSES = pb.HISTORY_KIND_DESTROYED, pb.HISTORY_KIND_EXPIRED, pb.HISTORY_KIND_GIVEN
_KINDS = {
    "gains": _GAINS,
    "losses": _LOSSES,
    "changes": tuple(kind for kind in pb.HistoryKind.values() if kind not in _GAINS + _LOSSES),
}

Log = Literal["history", "rolls", "pity"]


class Row(NamedTuple):
    log: Log
    time_ms: int
    id: str
    record: pb.HistoryEntry | RollRecord | PityChange


class Question(Form):
    owner: Id
    show: Literal["", "gains", "losses", "changes", "rolls"] = ""
    definitions: Ids | None = None
    since_ms: Time = 0
    until_ms: Time = 0
    after: pydantic.Json[dict[Log, tuple[Time, str]]] | None = None
    """The time and id of the last row that has been shown of each log, since the logs grow meanwhile."""


def page(visitor: Visitor, form: Question) -> Json:
    if 0 < form.until_ms <= form.since_ms:
        raise errors.InvalidRequest("the start of the period must be earlier than its end")
    with visitor.connect(Inventory) as inventory, visitor.connect(Loot) as loot:
        loot.retry = False  # History stays in reach while loot is away.
        timeline = _Timeline(inventory, loot, form)
        *rows, beyond = [*islice(timeline.rows(), PAGE_LENGTH + 1), None][: PAGE_LENGTH + 1]
        shown = [row for row in rows if row]
        entries = iter(
            entries_json(inventory, [row.record for row in shown if isinstance(row.record, pb.HistoryEntry)])
        )
    return {
        "rows": [_loot_json(row.record) or next(entries) for row in shown],
        "next": beyond and (form.after or {}) | {row.log: (row.time_ms, row.id) for row in shown},
        "notes": list(dict.fromkeys(timeline.notes)),
    }


def _loot_json(record: object) -> Json | None:
    if not isinstance(record, PityChange):
        return roll_json(record) if isinstance(record, RollRecord) else None
    counters = [(name, record.before.get(name, 0), count) for name, count in sorted(record.after.items())]
    counters = [each for each in counters if each[1] != each[2]] or counters
    return {
        "type": "pity",
        "time_ms": record.time_ms,
        "caller": record.caller,
        "note": record.note,
        "counters": counters,
    }


class _Timeline:
    def __init__(self, inventory: Inventory, loot: Loot, form: Question) -> None:
        self._inventory, self._loot, self._form = inventory, loot, form
        self.notes: list[str] = []

    def rows(self) -> Iterator[Row]:
        """Newest first. A roll names no one item, so a filter by item leaves rolls out."""
        form = self._form
        logs = [self._rest_of("history", self._history)] if form.show != "rolls" else []
        if form.show in ("", "rolls") and not form.definitions:
            logs += [
                self._or_note(self._rest_of("rolls", self._rolls)),
                self._or_note(self._rest_of("pity", self._pity)),
            ]
        return heapq.merge(*logs, key=lambda row: -row.time_ms)

    def _rest_of(self, log: Log, read: Callable[[int], Iterator[Row]]) -> Iterator[Row]:
        until_ms = self._form.until_ms or 2**48
        if not (last := (self._form.after or {}).get(log)):
            return read(until_ms)
        rows = read(min(until_ms, last[0] + CLOCK_MARGIN_MS))
        return islice(dropwhile(lambda row: (row.time_ms, row.id) != last, rows), 1, None)

    def _history(self, until_ms: int) -> Iterator[Row]:
        form = self._form
        listings = [
            self._inventory.history(
                form.owner,
                definition=definition,
                since_ms=form.since_ms,
                until_ms=until_ms,
                kinds=_KINDS.get(form.show, ()),
                on_gap=self._note_gap,
            )
            for definition in form.definitions or [""]
        ]
        entries = heapq.merge(*listings, key=lambda entry: [*map(int, entry.id.split("-"))], reverse=True)
        return (Row("history", entry.time_ms, entry.id, entry) for entry in entries)

    def _rolls(self, until_ms: int) -> Iterator[Row]:
        form = self._form
        rolls = self._loot.list_rolls(
            form.owner, until_ms=until_ms, page_size=2 * PAGE_LENGTH, on_gap=self._note_gap
        )
        rows = (Row("rolls", roll.recorded_at_ms, roll.id, roll) for roll in rolls)
        return takewhile(lambda row: row.time_ms >= form.since_ms, rows)

    def _pity(self, until_ms: int) -> Iterator[Row]:
        for change in self._loot.pity_changes(self._form.owner):
            if self._form.since_ms <= change.time_ms < until_ms:
                yield Row("pity", change.time_ms, change.request_id, change)

    def _or_note(self, rows: Iterator[Row]) -> Iterator[Row]:
        try:
            yield from rows
        except errors.NoLedger:
            pass  # Only a ledger keeps changes of pity.
        except (errors.Unavailable, errors.LedgerMismatch):
            self.notes.append(
                "Rolls or changes of pity are missing, since the loot service cannot list them now."
            )

    def _note_gap(self, gap: Gap) -> None:
        self.notes.append(f"{describe_gap(gap)}.")
