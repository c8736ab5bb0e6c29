"""Turns owners' commits into the ledger's rows and sums."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from haversack_inventory.decode import history
from haversack_inventory.decode.history import Event, Heading
from haversack_inventory.ledger import lives
from haversack_inventory.ledger.sums import Flow, Sums, flow_and_cause
from haversack_kit.ledger import ERASURE, Entry, Page, Sql, in_64_bits
from haversack_kit.ledger.sql import Row


class InventoryBooks:
    service = "inventory"
    schema = Path(__file__).parent / "schema"
    columns: Sequence[str] = ("time_ms", "definition", "item_id", "related_id", "roll_id", "cause", "amount")

    def record(self, page: Page, entries: Sequence[Entry]) -> None:
        sums = Sums(page.sql, page.head.began_ms)
        life_changes = lives.LifeChanges(page.sql, list({entry.outbox for entry in entries}))
        uncounted = set()
        for entry in entries:
            owner, (heading, read) = entry.outbox, history.read_commit(entry.content)
            if heading.get("erases"):
                _erase(page, sums, entry, heading)
                life_changes.erase(owner)
                uncounted.discard(owner)
                continue
            life_changes.note(owner, heading)
            is_balance = heading.get("operation") == "balance"
            events = _balancing(sums.holdings_of(owner), heading, list(read)) if is_balance else read
            for number, (event, body) in enumerate(events):
                _post(sums, owner, heading, event)
                if event.kind == "destroyed" and not event.record:
                    uncounted.add(owner)
                page.add(entry, number, history.KINDS[event.kind], body, *_columns_of(heading, event))
        sums.write()
        life_changes.write()
        for owner in uncounted:  # It has lost a damaged record, so only a balance can say what it holds.
            lives.review_now(page.sql, owner, page.now_ms)

    def take_back(self, page: Page, outbox: str, rows: Sequence[Row]) -> None:
        sums = Sums(page.sql, page.head.began_ms)
        for kind, body, *_ in rows:
            if kind != ERASURE:
                _post(sums, outbox, *history.read_body(body), sign=-1)
        sums.write()
        lives.review_now(page.sql, outbox, page.now_ms)  # Its life may have gone back too, or its erasure.

    def forget(self, sql: Sql, before_ms: int) -> None:
        lives.forget(sql, before_ms)


def _columns_of(heading: Heading, event: Event) -> Row:
    ids = event.definition, event.item_id or None, event.related_id or None, heading.get("roll_id")
    flow, cause = flow_and_cause(heading, event)
    change = (cause, in_64_bits(event.amount)) if event.amount and flow <= Flow.SINK else ()
    return heading["time_ms"], *ids, *change


def _post(sums: Sums, owner: str, heading: Heading, event: Event, sign: int = 1) -> None:
    """A trade that is rolled back is unmatched until its other side is rolled back too."""
    sums.post(owner, heading, event, sign)
    if event.kind == "rolled_back":
        trade = history.trade_in(event)
        other, terms = trade.counterparty, (trade.request_id, trade.definition)
        sums.add_unmatched((owner, other, *terms), -sign * trade.given, trade.time_ms)
        sums.add_unmatched((other, owner, *terms), sign * trade.received, trade.time_ms)


def _balancing(
    counted: Counter[str], heading: Heading, held: list[tuple[Event, bytes]]
) -> Iterable[tuple[Event, bytes]]:
    """Returns the items held and how the ledger's count differs from them, or nothing if it agrees."""
    differences: Counter[str] = Counter()
    for event, _ in held:
        if event.record:
            differences[event.record[0]] += event.record[1]
    differences.subtract(counted)
    adjustments = [history.adjustment(heading, *each) for each in sorted(differences.items()) if each[1]]
    return [*held, *adjustments] if adjustments else []


def _erase(page: Page, sums: Sums, entry: Entry, heading: Heading) -> None:
    """Deletes an owner's rows and unmatched exchanges. What it held leaves the supply, namelessly."""
    owner, nameless = entry.outbox, {"time_ms": heading["time_ms"], "operation": "erasure"}
    for definition, amount in sums.holdings_of(owner).items():
        sums.post(owner, nameless, history.adjustment(nameless, definition, -amount)[0])
    page.flush()
    page.sql.run("DELETE FROM @rows WHERE outbox = ?", owner)
    its_exchanges = "(giver = ? OR receiver = ?) AND time_ms <= ?"
    page.sql.run(f"DELETE FROM @unmatched WHERE {its_exchanges}", owner, owner, heading["time_ms"])
    page.add(entry, 0, ERASURE, owner.encode())
    page.flush()  # The sums look for this row.
