"""What it takes to undo a sale, as the seller's and the vendor's histories have it."""

from collections import Counter
from collections.abc import Sequence

from haversack import Inventory, ops
from haversack.v1 import history_pb2 as pb
from haversack.v1.operations_pb2 import Lot, Operation


def is_sold(entry: pb.HistoryEntry) -> bool:
    return entry.operation == "sell" and entry.amount < 0


def proceeds_of(commit: Sequence[pb.HistoryEntry]) -> Counter[str]:
    proceeds: Counter[str] = Counter()
    for entry in commit:
        if (entry.operation, entry.kind) == ("sell", pb.HISTORY_KIND_CREATED):
            proceeds[entry.item.definition] += entry.amount
    return proceeds


def repayments(sale: Sequence[pb.HistoryEntry]) -> list[Operation]:
    return [ops.remove(ops.of(currency, count)) for currency, count in proceeds_of(sale).items()]


def with_the_vendor(
    inventory: Inventory, goods: Sequence[pb.HistoryEntry]
) -> tuple[list[Lot], list[pb.HistoryEntry]]:
    """Returns the vendor's stacks that the goods went into, and its entries for those that found no room."""
    stocked: Counter[str] = Counter()
    discarded, inner = {}, {container for entry in goods for container in entry.item.containers}
    for given in (entry for entry in goods if entry.kind == pb.HISTORY_KIND_GIVEN):
        for entry in inventory.history(given.counterparty, item_id=given.item.id):
            if (entry.counterparty, entry.request_id) == (given.owner, given.request_id):
                # A part comes back with its item.
                stocked[entry.item.id] += 0 if entry.item.position.container in inner else entry.amount
                if entry.kind == pb.HISTORY_KIND_DESTROYED:
                    discarded[entry.id] = entry
    return [ops.lot(item_id, count) for item_id, count in stocked.items() if count > 0], [*discarded.values()]
