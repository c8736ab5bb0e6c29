"""The loot service's feed: which rows a request asks for, and the records that they become."""

from collections.abc import Sequence

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.v1.loot_pb2 import ReadRollFeedRequest, ReadRollFeedResponse
from haversack_kit import checks
from haversack_kit.ledger import ERASURE, FeedRow, Selection, add_records
from haversack_kit.ledger.sql import marks
from haversack_loot.ledger.rows import PITY, ROLL_KINDS, RollRow


def selection_of(request: ReadRollFeedRequest) -> Selection:
    owners = checks.identifiers(request.owners, "owners", limits.IDS_IN_FEED_FILTER)
    origins = checks.identifiers(request.origins, "origins", limits.IDS_IN_FEED_FILTER)
    kinds = sorted(set(checks.at_most(request.kinds, "kinds", limits.IDS_IN_FEED_FILTER)))
    if unknown := set(kinds).difference(ROLL_KINDS):
        raise InvalidRequest(f"kinds has {min(unknown)}, which is no kind of roll")
    filters: dict[str, Sequence[object]] = {
        f"(owner IN ({marks(owners)}) OR receiver IN ({marks(owners)}))": [*owners, *owners],
        f"(kind IN ({marks(kinds)}) OR kind = {ERASURE})": kinds,
        f"(origin IN ({marks(origins)}) OR kind = {ERASURE})": origins,
    }
    return Selection.of(filters)


def pack(rows: Sequence[FeedRow], token: str) -> bytes:
    response = ReadRollFeedResponse(resume_token=token)
    for row, record in add_records(rows, response.records.add):
        if row.kind == ERASURE:
            record.erased_player = row.body.decode()
        elif row.kind == PITY:
            (record.undone_pity if row.is_undoing else record.pity).MergeFromString(row.body)
        else:
            (record.undone if row.is_undoing else record.roll).CopyFrom(RollRow.unpack(row.body).roll)
    return response.SerializeToString()
