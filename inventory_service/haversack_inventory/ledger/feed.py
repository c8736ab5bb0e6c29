"""The inventory's feed: which rows a request asks for, and the records that they become."""

from collections.abc import Sequence

from haversack import limits
from haversack.v1.inventory_pb2 import ReadFeedRequest, ReadFeedResponse
from haversack_inventory.decode import history
from haversack_kit import checks
from haversack_kit.ledger import ERASURE, GAP, PUBLICATION, FeedRow, Selection
from haversack_kit.ledger.sql import marks


def selection_of(request: ReadFeedRequest) -> Selection:
    filters: dict[str, Sequence[object]] = {
        "outbox": checks.identifiers(request.owners, "owners", limits.IDS_IN_FEED_FILTER),
        "definition": checks.identifiers(request.definitions, "definitions", limits.IDS_IN_FEED_FILTER),
        "kind": sorted(set(checks.at_most(request.kinds, "kinds", limits.IDS_IN_FEED_FILTER))),
    }
    conditions = [
        f"({column} IN ({marks(values)}){'' if column == 'outbox' else f' OR kind = {ERASURE}'})"
        for column, values in filters.items()
        if values
    ]
    parameters = [value for values in filters.values() for value in values]
    return Selection(" AND ".join(conditions), parameters) if conditions else Selection()


def pack(rows: Sequence[FeedRow], token: str) -> bytes:
    response = ReadFeedResponse(resume_token=token)
    for row in rows:
        if row.kind == ERASURE and row.is_undoing:
            continue  # Nothing can be given back. The owner's opening balance follows.
        record = response.records.add(position=row.position, resume_token=row.token)
        if row.kind == ERASURE:
            record.erased_owner = row.outbox
        elif row.kind == PUBLICATION:
            record.publication.MergeFromString(row.body)
        elif row.kind == GAP:
            record.gap.MergeFromString(row.body)
        else:
            entry = record.undone if row.is_undoing else record.entry
            history.fill_entry(entry, row.outbox, row.entry_id, *history.read_body(row.body))
    return response.SerializeToString()
