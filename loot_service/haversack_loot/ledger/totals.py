"""Daily totals of what has dropped. A *case* is one origin, day, version of the tables and context."""

import copy
import hashlib
from collections import Counter
from typing import NamedTuple

from haversack.v1 import loot_pb2 as pb
from haversack_kit.ledger import DAY_MS, Sql, days_between

CASES_COMPARED = 200


class Case(NamedTuple):
    origin: str
    day: int
    version: int
    context: bytes

    @property
    def id(self) -> int:
        """A hash, because a context may be too long for an index."""
        return int.from_bytes(
            hashlib.blake2b(repr(tuple(self)).encode(), digest_size=8).digest(), signed=True
        )


class Observed(NamedTuple):
    """What one version and context have given, over some days."""

    version: int
    context: pb.LootContext
    draws: int
    hits: list[tuple[str, int, int]]
    """Each definition, with the draws that gave it and how many they gave."""


def _name_of(origin: pb.LootOrigin) -> str:
    return f"{origin.WhichOneof('origin')} {origin.table or origin.source or origin.pool}"


class Totals:
    """What one page adds to the totals."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._draws: Counter[Case] = Counter()
        self._hits: Counter[tuple[Case, str]] = Counter()
        self._amounts: Counter[tuple[Case, str]] = Counter()

    def count(self, roll: pb.RollRecord, sign: int) -> None:
        day, context = roll.recorded_at_ms // DAY_MS, roll.context
        if context.time_ms:  # Rolls with the same windows open are one case.
            context = copy.copy(context)
            context.time_ms = roll.windows_since_ms
        case = Case(_name_of(roll.origin), day, roll.tables_version, context.SerializeToString())
        self._draws[case] += sign * len(roll.results)
        for result in roll.results:
            items = (*result.items, *result.materials)
            for definition in {item.definition for item in items}:
                self._hits[case, definition] += sign
            for item in items:
                self._amounts[case, item.definition] += sign * (item.count or 1)

    def write(self) -> None:
        ids = {case: case.id for case in self._draws}
        self._sql.run_many(
            "INSERT INTO @cases VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET draws = @cases.draws + excluded.draws",
            [(ids[case], *case, draws) for case, draws in self._draws.items()],
        )
        self._sql.run_many(
            "INSERT INTO @hits VALUES (?, ?, ?, ?) ON CONFLICT (case_id, definition)"
            " DO UPDATE SET draws = @hits.draws + excluded.draws, amount = @hits.amount + excluded.amount",
            [
                (ids[case], name, draws, self._amounts[case, name])
                for (case, name), draws in self._hits.items()
            ],
        )


def observed(sql: Sql, request: pb.GetDropRatesRequest) -> tuple[list[Observed], int]:
    """Returns the commonest pairs of version and context, and the number of draws in all pairs."""
    days = days_between(request.since_ms, request.until_ms)
    terms, within = (_name_of(request.origin), *days), "origin = ? AND day >= ? AND day < ?"
    commonest = sql.all(
        f"SELECT version, context, sum(draws) FROM @cases WHERE {within} GROUP BY version, context"
        f" HAVING sum(draws) > 0 ORDER BY 3 DESC, version, context LIMIT {CASES_COMPARED}",
        *terms,
    )
    pairs = {
        (version, context): Observed(version, pb.LootContext.FromString(context), int(draws), [])
        for version, context, draws in commonest
    }
    for version, context, definition, draws, amount in sql.all(
        "SELECT version, context, definition, sum(@hits.draws), sum(amount)"
        f" FROM @cases JOIN @hits ON case_id = id WHERE {within} GROUP BY version, context, definition",
        *terms,
    ):
        if draws and (pair := pairs.get((version, context))):
            pair.hits.append((definition, int(draws), int(amount)))
    return list(pairs.values()), int(sql.value(f"SELECT sum(draws) FROM @cases WHERE {within}", *terms) or 0)
