"""Questions across owners, which the sums and the index of item ids answer without reading the history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from haversack.v1.economy_pb2 import EconomyDay, Holding
from haversack.v1.history_pb2 import HISTORY_KIND_RECEIVED
from haversack.v1.inventory_pb2 import (
    GetEconomyEventsRequest,
    GetEconomyEventsResponse,
    GetEconomyRequest,
    GetEconomyResponse,
    ListHoldersResponse,
)
from haversack_inventory.decode import history
from haversack_inventory.ledger.sums import Flow
from haversack_kit.ledger import DAY_MS, Head, Sql, days_between, in_64_bits
from haversack_kit.ledger.page import STANDS
from haversack_kit.ledger.sql import marks
from haversack_kit.paging import PageTokens

DEFINITIONS_IN_PAGE = 200
DAYS_IN_PAGE = 2000
LATEST_ROWS_OF_ITEM = 20

_TOKENS = PageTokens("GetEconomy", tuple[str])


def economy(sql: Sql, request: GetEconomyRequest) -> GetEconomyResponse:
    page = GetEconomyResponse()
    first_day, end_day = days_between(request.since_ms, request.until_ms)
    if request.busiest and not request.definition:
        for definition in _busiest(sql, first_day, end_day, request.busiest):
            page.days.extend(_days_of(sql, definition, first_day, end_day))
        return page
    (last,) = _TOKENS.read(request.page_token) or ("",)
    for number, definition in enumerate(
        [request.definition] if request.definition else definitions_after(sql, last)
    ):
        if number == DEFINITIONS_IN_PAGE or len(page.days) >= DAYS_IN_PAGE:
            page.next_page_token = _TOKENS.write((last,))
            break
        page.days.extend(_days_of(sql, definition, first_day, end_day))
        last = definition
    return page


def _busiest(sql: Sql, first_day: int, end_day: int, most: int) -> list[str]:
    listed = f"SELECT definition FROM @totals WHERE day >= ? AND day < ? AND flow <= {Flow.SINK:d}"
    by_volume = "GROUP BY definition ORDER BY sum(abs(amount * 1.0)) DESC, definition LIMIT ?"
    return [definition for (definition,) in sql.all(f"{listed} {by_volume}", first_day, end_day, most)]


def events(sql: Sql, head: Head, request: GetEconomyEventsRequest, most: int) -> GetEconomyEventsResponse:
    start_ms, sign = request.day_ms // DAY_MS * DAY_MS, -1 if request.sinks else 1
    rows = "FROM @rows WHERE definition = ? AND time_ms >= ? AND time_ms < ? AND cause IS NOT NULL"
    rows += f" AND ? IN ('', cause) AND amount * {sign} > 0 AND standing = {STANDS} AND position > ?"
    terms = request.definition, start_ms, start_ms + DAY_MS, request.cause, head.floor, most
    found = GetEconomyEventsResponse()
    # As a fraction, since SQLite refuses a sum that passes 64 bits.
    shares = (
        f"SELECT outbox, sum(amount * {sign}.0), count(*) {rows} GROUP BY outbox ORDER BY 2 DESC, 1 LIMIT ?"
    )
    for owner, amount, entries in sql.all(shares, *terms):
        found.owners.add(owner=owner, amount=in_64_bits(amount), entries=entries)
    largest = (
        f"SELECT outbox, entry_ms, entry_seq, number, body {rows} ORDER BY abs(amount) DESC, position LIMIT ?"
    )
    for owner, *place, body in sql.all(largest, *terms):
        history.fill_entry(found.entries.add(), owner, "-".join(map(str, place)), *history.read_body(body))
    return found


def definitions_after(sql: Sql, last: str) -> Iterator[str]:
    while last := sql.value("SELECT min(definition) FROM @totals WHERE definition > ?", last):
        yield last


def _days_of(sql: Sql, definition: str, first_day: int, end_day: int) -> Iterator[EconomyDay]:
    totals_of = "FROM @totals WHERE definition = ? AND day"
    supply = int(sql.value(f"SELECT sum(amount) {totals_of} < ?", definition, first_day) or 0)
    listed = f"SELECT day, flow, cause, amount {totals_of} >= ? AND day < ? ORDER BY day"
    rows = sql.all(listed, definition, first_day, end_day)
    for day, totals in groupby(rows, lambda row: row[0]):
        by_flow: dict[int, Counter[str]] = {flow: Counter() for flow in Flow}
        for _, flow, cause, amount in totals:
            by_flow[flow][cause] += abs(int(amount))
            supply += int(amount)
        received, given = by_flow[Flow.RECEIVED].total(), by_flow[Flow.GIVEN].total()
        # They differ where one side's history was cut, or an exchange does not balance.
        by_flow[Flow.SOURCE if received > given else Flow.SINK]["exchange"] += abs(received - given)
        sources, sinks = (
            {cause: in_64_bits(amount) for cause, amount in by_flow[flow].items() if amount}
            for flow in (Flow.SOURCE, Flow.SINK)
        )
        yield EconomyDay(
            definition=definition,
            day_ms=day * DAY_MS,
            sources=sources,
            sinks=sinks,
            traded=in_64_bits(min(received, given)),
            supply=in_64_bits(supply),
        )


def holders(sql: Sql, ids: Sequence[str], most: int, *, count_all: bool) -> ListHoldersResponse:
    """`ids` are those of one item. An owner keeps an earlier one until it is next used."""
    held = f"FROM @holdings WHERE definition IN ({marks(ids)}) AND amount > 0"
    # Without the sum, the index gives the order.
    listed = f"SELECT owner, sum(amount) {held} GROUP BY owner" if ids[1:] else f"SELECT owner, amount {held}"
    largest = sql.all(f"{listed} ORDER BY 2 DESC LIMIT ?", *ids, most)
    found = ListHoldersResponse(
        holdings=[Holding(owner=owner, count=in_64_bits(amount)) for owner, amount in largest]
    )
    if count_all:
        ((found.owners, total),) = sql.all(f"SELECT count(DISTINCT owner), sum(amount) {held}", *ids)
        found.total = in_64_bits(total or 0)
    return found


def owners_of_item(sql: Sql, head: Head, item_id: str) -> tuple[str, list[str]]:
    """Returns the owner in whose history an item first appears, and those in whose it appears last."""
    listed = f"SELECT outbox FROM @rows WHERE item_id = ? AND standing = {STANDS} AND position > ? ORDER BY"
    # Both sides of an exchange may have one time, and the giver had the item first.
    first = sql.value(
        f"{listed} entry_ms, kind = {HISTORY_KIND_RECEIVED}, position LIMIT 1", item_id, head.floor
    )
    latest = sql.all(f"{listed} entry_ms DESC LIMIT ?", item_id, head.floor, LATEST_ROWS_OF_ITEM)
    return first or "", list(dict.fromkeys(owner for (owner,) in latest))
