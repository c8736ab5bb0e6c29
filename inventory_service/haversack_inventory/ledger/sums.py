"""What one page of events adds to the holdings, the daily totals and the unmatched exchanges."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

from haversack_inventory.decode.history import Event, Heading
from haversack_kit.ledger import DAY_MS, ERASURE, Sql
from haversack_kit.ledger.page import STANDS
from haversack_kit.ledger.sql import marks


class Flow(IntEnum):
    """Which way a total went. Its amount is signed as the holdings' change is."""

    SOURCE = 1
    SINK = 2
    RECEIVED = 3
    GIVEN = 4


_FLOWS = {"received": Flow.RECEIVED, "given": Flow.GIVEN}

Exchange = tuple[str, str, str, str]
"""The giver, the receiver, the request id and the definition."""


def flow_and_cause(heading: Heading, event: Event) -> tuple[Flow, str]:
    """Returns the total that an event with an amount belongs to."""
    flow = _FLOWS.get(event.kind) or (Flow.SOURCE if event.amount > 0 else Flow.SINK)
    is_loot = flow is Flow.SOURCE and "roll_id" in heading
    return flow, "loot" if is_loot else event.operation or heading.get("operation", "")


class Sums:
    """Exchanges from before `paired_since_ms` are not matched, since either side's history may be cut.

    Nor are those with a side that has been erased since.
    """

    def __init__(self, sql: Sql, paired_since_ms: int) -> None:
        self._sql = sql
        self._paired_since_ms = paired_since_ms
        self._holdings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._totals: Counter[tuple[str, int, int, str]] = Counter()
        self._unmatched: Counter[Exchange] = Counter()
        self._exchange_times: dict[Exchange, int] = {}

    def post(self, owner: str, heading: Heading, event: Event, sign: int = 1) -> None:
        """Adds an event, or with a sign of -1 takes it back."""
        if not (amount := event.amount):
            return
        definition, time_ms = event.record[0], heading["time_ms"]
        flow, cause = flow_and_cause(heading, event)
        self._holdings[owner][definition] += sign * amount
        self._totals[definition, time_ms // DAY_MS, flow.value, cause] += sign * amount
        if flow >= Flow.RECEIVED and time_ms >= self._paired_since_ms:
            other = heading["counterparty"]
            giver, receiver = (owner, other) if flow is Flow.GIVEN else (other, owner)
            self.add_unmatched((giver, receiver, heading["request_id"], definition), -sign * amount, time_ms)

    def add_unmatched(self, exchange: Exchange, amount: int, time_ms: int) -> None:
        """Adds to what was given and not received."""
        self._unmatched[exchange] += amount
        self._exchange_times[exchange] = time_ms

    def holdings_of(self, owner: str) -> Counter[str]:
        """Returns what an owner has, with what has been posted so far."""
        held = stored_holdings(self._sql, owner)
        held.update(self._holdings[owner])
        return held

    def write(self) -> None:
        holdings = {
            (owner, name): amount for owner, held in self._holdings.items() for name, amount in held.items()
        }
        self._add("@holdings", ("owner", "definition"), holdings)
        self._add("@totals", ("definition", "day", "flow", "cause"), self._totals)
        self._add(
            "@unmatched",
            ("giver", "receiver", "request_id", "definition"),
            self._unmatched_among_the_unerased(),
            self._exchange_times,
        )

    def _unmatched_among_the_unerased(self) -> dict[Exchange, int]:
        """The other side's half, or its rollback, may reach the ledger after the erasure."""
        times = {each: self._exchange_times[each] for each, amount in self._unmatched.items() if amount}
        if not times:
            return {}
        erasures = (
            f"SELECT outbox, entry_ms FROM @rows WHERE entry_ms >= {min(times.values()):d}"
            f" AND kind = {ERASURE} AND standing = {STANDS} AND outbox IN"
        )
        sides = list({side for each in times for side in each[:2]})
        erased_ms: dict[str, int] = dict(self._sql.among(erasures, sides))
        return {
            each: self._unmatched[each]
            for each, time_ms in times.items()
            if all(erased_ms.get(side, -1) < time_ms for side in each[:2])
        }

    def _add(
        self,
        table: str,
        key: Sequence[str],
        amounts: Mapping[Any, int],
        times: Mapping[Any, int] | None = None,
    ) -> None:
        """Adds to a table's amounts, and deletes the rows that come to 0."""
        # As text, because SQLite's driver refuses an integer that passes 64 bits.
        rows = [
            (*each, str(amount), *([times[each]] if times else []))
            for each, amount in amounts.items()
            if amount
        ]
        if not rows:
            return
        upsert = f"ON CONFLICT ({','.join(key)}) DO UPDATE SET amount = {table}.amount + excluded.amount"
        self._sql.run_many(f"INSERT INTO {table} VALUES ({marks(rows[0])}) {upsert}", rows)
        self._sql.run(f"DELETE FROM {table} WHERE amount = 0")


def stored_holdings(sql: Sql, owner: str) -> Counter[str]:
    rows = sql.all("SELECT definition, amount FROM @holdings WHERE owner = ?", owner)
    return Counter({definition: int(amount) for definition, amount in rows})
