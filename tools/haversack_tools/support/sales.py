"""What it takes to undo a sale, as the seller's and the vendor's histories have it."""

from collections import Counter
from collections.abc import Sequence

from haversack import Inventory, ops
from haversack.v1 import history_pb2 as pb
from haversack.v1.operations_pb2 import Lot, Operation


def is_sold(entry: pb.HistoryEntry) -> bool:
    return entry.operation == "sell" and entry.amount < 0


def is_discarded(entry: pb.HistoryEntry, commit: Sequence[pb.HistoryEntry]) -> bool:
    """Whether it is a vendor's entry, of goods that it received and had no room for."""
    receipt = "sell", pb.HISTORY_KIND_RECEIVED, entry.item.id
    return is_sold(entry) and any((each.operation, each.kind, each.item.id) == receipt for each in commit)


def sellers_entry(inventory: Inventory, discarded: pb.HistoryEntry) -> pb.HistoryEntry | None:
    """Returns the seller's entry for goods that a vendor discarded, if its history still has it."""
    given = inventory.history(
        discarded.counterparty, item_id=discarded.item.id, kinds=[pb.HISTORY_KIND_GIVEN]
    )
    sale = discarded.owner, discarded.request_id, "sell"
    return next(
        (each for each in given if (each.counterparty, each.request_id, each.operation) == sale), None
    )


def proceeds_of(commit: Sequence[pb.HistoryEntry]) -> Counter[str]:
    proceeds: Counter[str] = Counter()
    for entry in commit:
        if (entry.operation, entry.kind) == ("sell", pb.HISTORY_KIND_CREATED):
            proceeds[entry.item.definition] += entry.amount
    return proceeds


def repayments(sale: Sequence[pb.HistoryEntry]) -> list[Operation]:
    return [ops.remove(ops.of(currency, count)) for currency, count in proceeds_of(sale).items()]


def vendors_entries(inventory: Inventory, goods: Sequence[pb.HistoryEntry]) -> list[pb.HistoryEntry]:
    """Returns what the vendor's history still has of the goods that it was given, each entry once."""
    found = {
        entry.id: entry
        for given in goods
        if given.kind == pb.HISTORY_KIND_GIVEN
        for entry in inventory.history(given.counterparty, item_id=given.item.id)
        if (entry.counterparty, entry.request_id, entry.operation) == (given.owner, given.request_id, "sell")
    }
    return list(found.values())


def untraced(goods: Sequence[pb.HistoryEntry], at_vendor: Sequence[pb.HistoryEntry]) -> list[str]:
    """Returns the ids of the stacks given to the vendor that its entries do not account for in full."""
    missing: Counter[str] = Counter()
    for entry in goods:
        if entry.kind == pb.HISTORY_KIND_GIVEN:
            missing[entry.item.id] += entry.item.count
    for entry in at_vendor:
        if entry.kind == pb.HISTORY_KIND_RECEIVED:
            missing[entry.related_item_id or entry.item.id] -= entry.item.count
    return list(+missing)


def stocked(goods: Sequence[pb.HistoryEntry], at_vendor: Sequence[pb.HistoryEntry]) -> list[Lot]:
    """Returns the vendor's stacks that the goods went into. A part is not listed: it comes with its item."""
    inner = {container for entry in goods for container in entry.item.containers}
    counts: Counter[str] = Counter()
    for entry in at_vendor:
        if entry.item.position.container not in inner:
            counts[entry.item.id] += entry.amount
    return [ops.lot(item_id, count) for item_id, count in (+counts).items()]
