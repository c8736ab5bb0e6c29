"""The table of owners' lives. It answers for those that have ended, and tells the archiver whom to visit."""

import re
import sys
from collections.abc import Sequence

from haversack.v1.inventory_pb2 import FindOwnersResponse, FoundOwner, Life
from haversack_inventory.decode.history import Heading
from haversack_kit.ledger import Sql

REVIEWED_AT_ONCE = 1000
# A review that fails, as for a damaged owner, is tried again after this long.
RETRY_MS = 60_000
FORGOTTEN_AT_ONCE = 1000

_UPSERT = (
    "INSERT INTO @lives VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (owner) DO UPDATE SET"
    " created_at_ms = excluded.created_at_ms, expires_at_ms = excluded.expires_at_ms,"
    " ended_at_ms = excluded.ended_at_ms, review_at_ms = excluded.review_at_ms"
)


class LifeChanges:
    """What one page's commits say of their owners' lives."""

    def __init__(self, sql: Sql, owners: Sequence[str]) -> None:
        self._sql = sql
        self._known = {owner for (owner,) in sql.among("SELECT owner FROM @lives WHERE owner IN", owners)}
        self._cut_before: dict[str, int] = {}
        self._lives: dict[str, tuple[int, int, int | None, int | None]] = {}

    def note(self, owner: str, heading: Heading) -> None:
        time_ms, operation = heading["time_ms"], heading.get("operation")
        is_absent = operation == "balance" and not (heading.get("life") or heading.get("ends"))
        if owner not in self._known and not is_absent:
            self._known.add(owner)
            self._cut_before[owner] = 0 if operation == "create" else time_ms
            self._lives[owner] = 0, 0, None, None
        if life := heading.get("life"):
            expires_at_ms = life.get("expires_at_ms")
            self._lives[owner] = life["created_at_ms"], expires_at_ms or 0, None, expires_at_ms
        elif life := heading.get("ends"):
            self._lives[owner] = life["created_at_ms"], life.get("expires_at_ms", 0), time_ms, None
        elif is_absent:  # Unless its ending came before, Redis has lost it.
            self._write([owner] if owner in self._lives else [])
            ending = "ended_at_ms = coalesce(ended_at_ms, ?), review_at_ms = NULL"
            self._sql.run(f"UPDATE @lives SET {ending} WHERE owner = ?", time_ms, owner)

    def erase(self, owner: str) -> None:
        self._known.discard(owner)
        self._lives.pop(owner, None)
        self._sql.run("DELETE FROM @lives WHERE owner = ?", owner)

    def write(self) -> None:
        self._write(list(self._lives))

    def _write(self, owners: Sequence[str]) -> None:
        self._sql.run_many(
            _UPSERT,
            [
                (each, each.casefold(), *self._lives.pop(each), self._cut_before.get(each, 0))
                for each in owners
            ],
        )


def ended_life(sql: Sql, owner: str) -> Life | None:
    listed = (
        "SELECT created_at_ms, expires_at_ms, ended_at_ms FROM @lives WHERE owner = ? AND ended_at_ms > 0"
    )
    for created, expires, ended in sql.all(listed, owner):
        return Life(created_at_ms=created, expires_at_ms=expires, ended_at_ms=ended)
    return None


def cut_before_ms(sql: Sql, owner: str) -> int | None:
    """Returns the time before which the owner's history is missing: 0 if none is, None for a new id."""
    cut: int | None = sql.value("SELECT cut_before_ms FROM @lives WHERE owner = ?", owner)
    return cut


def living_after(sql: Sql, owner: str, most: int) -> list[str]:
    """Returns, in order, some of the later ids that have not ended."""
    rows = sql.all(
        "SELECT owner FROM @lives WHERE owner > ? AND ended_at_ms IS NULL ORDER BY owner LIMIT ?", owner, most
    )
    return [name for (name,) in rows]


def find(sql: Sql, text: str, most: int) -> FindOwnersResponse:
    """The index finds ids that start with the text. The rest take a scan, made only if there is room."""
    folded, listed = text.casefold(), "SELECT owner, ended_at_ms FROM @lives WHERE"
    starting = f"{listed} folded BETWEEN ? AND ? ORDER BY folded, owner LIMIT ?"
    found: dict[str, int | None] = dict(sql.all(starting, folded, folded + chr(sys.maxunicode), most + 1))
    if len(found) <= most:
        pattern = re.sub("[%_!]", r"!\g<0>", folded)
        holding = f"{listed} folded LIKE ? ESCAPE '!' AND ended_at_ms IS NULL LIMIT ?"
        found |= sorted(sql.all(holding, f"%_{pattern}%", most + 1))
    owners = [FoundOwner(owner=owner, has_ended=ended is not None) for owner, ended in found.items()]
    return FindOwnersResponse(owners=owners[:most], has_more=len(owners) > most)


def review_now(sql: Sql, owner: str, now_ms: int) -> None:
    """An owner has no life here if it was erased, and then its history is gone too."""
    sql.run(
        "INSERT INTO @lives (owner, folded, review_at_ms, cut_before_ms) VALUES (?, ?, 0, ?)"
        " ON CONFLICT (owner) DO UPDATE SET review_at_ms = 0",
        owner,
        owner.casefold(),
        now_ms,
    )


def due(sql: Sql, now_ms: int) -> list[str]:
    rows = sql.all(
        "SELECT owner FROM @lives WHERE review_at_ms <= ? ORDER BY review_at_ms LIMIT ?",
        now_ms,
        REVIEWED_AT_ONCE,
    )
    return [owner for (owner,) in rows]


def postpone(sql: Sql, owners: Sequence[str], now_ms: int) -> None:
    sql.run_many(
        "UPDATE @lives SET review_at_ms = ? WHERE owner = ?", [(now_ms + RETRY_MS, each) for each in owners]
    )


def forget(sql: Sql, before_ms: int) -> None:
    some = "SELECT owner FROM @lives WHERE ended_at_ms < ? LIMIT ?"
    sql.run(f"DELETE FROM @lives WHERE owner IN ({some})", before_ms, FORGOTTEN_AT_ONCE)
