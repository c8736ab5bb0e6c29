"""The inventory's feed: which rows a request asks for, and the records that they become."""

from collections.abc import Sequence

from haversack import limits
from haversack.v1.inventory_pb2 import ReadFeedRequest, ReadFeedResponse
from haversack_inventory.decode import history
from haversack_kit import checks
from haversack_kit.ledger import ERASURE, FeedRow, Selection, add_records
from haversack_kit.ledger.sql import marks


def selection_of(request: ReadFeedRequest) -> Selection:
    owners = checks.identifiers(request.owners, "owners", limits.IDS_IN_FEED_FILTER)
    definitions = checks.identifiers(request.definitions, "definitions", limits.IDS_IN_FEED_FILTER)
    kinds = sorted(set(checks.at_most(request.kinds, "kinds", limits.IDS_IN_FEED_FILTER)))
    filters: dict[str, Sequence[object]] = {
        f"outbox IN ({marks(owners)})": owners,
        f"(definition IN ({marks(definitions)}) OR kind = {ERASURE})": definitions,
        f"(kind IN ({marks(kinds)}) OR kind = {ERASURE})": kinds,
    }
    return Selection.of(filters)


def pack(rows: Sequence[FeedRow], token: str) -> bytes:
    response = ReadFeedResponse(resume_token=token)
    for row, record in add_records(rows, response.records.add):
        if row.kind == ERASURE:
            record.erased_owner = row.outbox
        else:
            entry = record.undone if row.is_undoing else record.entry
            history.fill_entry(entry, row.outbox, row.entry_id, *history.read_body(row.body))
    return response.SerializeToString()
