"""What the histories say about one owner's losses: what went with each, and whether it still stands."""

from collections import Counter
from functools import cache

from haversack import Inventory
from haversack.errors import OwnerNotFound
from haversack.v1 import history_pb2 as pb
from haversack_inventory.admin.imports import IMPORT_KINDS, commit_id_of, is_undone
from haversack_inventory.storage.moment import Moment

# These end every stack that they touch whole, and list a bag and its contents in no order.
SWEEPING = ("delete", "import", "expiry")


class Losses:
    """Reads about the losses of `loser` from `since_ms` on, and keeps what it has read."""

    def __init__(self, inventory: Inventory, loser: str, since_ms: int) -> None:
        self._inventory = inventory
        self._loser = loser
        self._since_ms = since_ms
        self._entries_at = cache(self._read_entries_at)
        self._imports_since = cache(self._read_imports_since)

    def _read_entries_at(self, time_ms: int) -> list[pb.HistoryEntry]:
        return list(self._inventory.history(self._loser, since_ms=time_ms, until_ms=time_ms + 1))[::-1]

    def _read_imports_since(self, time_ms: int) -> list[pb.HistoryEntry]:
        """Returns one entry of each import, newest first."""
        entries = self._inventory.history(self._loser, since_ms=time_ms, kinds=IMPORT_KINDS)
        return list({commit_id_of(entry): entry for entry in entries if entry.copy_moment}.values())

    def commit_of(self, loss: pb.HistoryEntry) -> list[pb.HistoryEntry]:
        """Returns the entries that were written together with this one, in order."""
        start = f"{loss.id.rpartition('-')[0]}-"
        return [entry for entry in self._entries_at(loss.time_ms) if entry.id.startswith(start)]

    def inside(self, bag: pb.HistoryEntry) -> list[pb.HistoryEntry]:
        """Returns the losses of what lay directly in a lost bag, but for what had expired by itself."""
        if not bag.item.contents:
            return []
        entries = self.commit_of(bag)
        if bag.operation not in SWEEPING:  # What came before, even in its transaction, was used up.
            entries = entries[[entry.id for entry in entries].index(bag.id) :]
        entries = [entry for entry in entries if (entry.kind, entry.request_id) == (bag.kind, bag.request_id)]
        return [
            entry
            for entry in (*self._earlier_chunks_of(bag), *entries)
            if entry.item.position.container in bag.item.containers
            and not 0 < entry.item.expires_at_ms <= entry.time_ms
        ]

    def _earlier_chunks_of(self, bag: pb.HistoryEntry) -> list[pb.HistoryEntry]:
        """Returns what expired between a bag's arrival and its end. A large one takes several commits."""
        if bag.operation not in SWEEPING:
            return []
        end, kinds = commit_id_of(bag), (pb.HISTORY_KIND_CREATED, pb.HISTORY_KIND_RECEIVED)
        arrivals = self._inventory.history(self._loser, item_id=bag.item.id, kinds=kinds)
        arrival = next((each for each in arrivals if commit_id_of(each) < end), None)
        expired = self._inventory.history(
            self._loser,
            since_ms=arrival.time_ms if arrival else 0,
            until_ms=end.ms + 2,  # Redis stamps a commit at most a millisecond before its time.
            kinds=[pb.HISTORY_KIND_EXPIRED],
        )
        return [
            entry
            for entry in expired
            if commit_id_of(entry) < end and (not arrival or commit_id_of(entry) > commit_id_of(arrival))
        ][::-1]

    def sign_of_life(self, loss: pb.HistoryEntry, *, was_whole: bool) -> str:
        """Returns why the item may still exist, as when an import has brought it back, or else "".

        `was_whole` says that nothing of the stack remained, so that nobody should hold its id.
        """
        item, holders = loss.item, [self._loser]
        for holder in holders:
            for entry in self._inventory.history(holder, item_id=item.id):
                if entry.item.id != item.id:
                    continue
                if _brings_back(entry, loss):
                    return f"an import of {holder!r} has brought item {item.id} back since"
                if entry.counterparty not in ("", *holders):
                    holders.append(entry.counterparty)
            if was_whole and self._holds(holder, item.id):
                return f"item {item.id} still exists: {holder!r} has it"
        if is_undone(loss, self._imports_since(min(loss.time_ms, self._since_ms))):
            return f"an import has undone entry {loss.id}: it took {self._loser!r} back to an earlier copy"
        if loss.operation == "import" and _gives_in_return(self.commit_of(loss)):
            return (
                f"the import that took item {item.id} also brought items back or undid trades, "
                "so it may exist in another form"
            )
        return ""

    def _holds(self, owner: str, item_id: str) -> bool:
        try:
            return any(item.id == item_id for item in self._inventory.get(owner).items)
        except OwnerNotFound:
            return False


def _brings_back(entry: pb.HistoryEntry, loss: pb.HistoryEntry) -> bool:
    """Whether the entry is of a later import, whose copy of the stack is not known to follow the loss."""
    if (entry.kind, entry.operation) != (pb.HISTORY_KIND_CREATED, "import") or entry.time_ms < loss.time_ms:
        return False
    if not entry.copy_moment:
        return True
    if entry.owner == loss.owner:  # `is_undone` judges the later ones, whatever ids they have.
        return commit_id_of(entry) == commit_id_of(loss)
    return Moment.parse(entry.copy_moment).time_ms <= loss.time_ms


def _gives_in_return(imported: list[pb.HistoryEntry]) -> bool:
    """Whether an import made any stack larger, or undid a trade.

    What it took may then have been split, crafted or bought from that, or have gone back to its giver.
    """
    changes: Counter[str] = Counter()
    for entry in imported:
        changes[entry.item.id] += entry.amount
    return bool(+changes) or any(entry.kind == pb.HISTORY_KIND_ROLLED_BACK for entry in imported)
