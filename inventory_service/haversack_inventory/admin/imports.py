"""Tells from an owner's history which of its entries an import has undone."""

from collections.abc import Iterable

from haversack.v1 import history_pb2 as pb
from haversack_inventory.storage.moment import Moment
from haversack_kit.ledger import EntryId

IMPORT_KINDS = pb.HISTORY_KIND_CREATED, pb.HISTORY_KIND_DESTROYED, pb.HISTORY_KIND_ROLLED_BACK


def commit_id_of(entry: pb.HistoryEntry) -> EntryId:
    return EntryId.parse(entry.id.rpartition("-")[0].encode())


def is_undone(entry: pb.HistoryEntry, later: Iterable[pb.HistoryEntry]) -> bool:
    """Whether the owner has gone back to a copy from before the entry.

    `later` has the owner's entries of IMPORT_KINDS since then, newest first. An import does not count if a
    later one has undone it in turn.
    """
    commit, copied_at = commit_id_of(entry), None
    for each in later:
        if not each.copy_moment or (imported := commit_id_of(each)) <= commit:
            continue
        if copied_at is None or not copied_at.precedes(imported):
            copied_at = Moment.parse(each.copy_moment)
            if copied_at.precedes(commit):
                return True
    return False
