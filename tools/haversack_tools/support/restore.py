"""Gives a destroyed or expired item back, once, as a new item like it."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from haversack import Inventory, calls, limits, ops
from haversack.errors import (
    AlreadyApplied,
    ContainerNotFound,
    InvalidPosition,
    OwnerNotFound,
    WrongContainerKind,
)
from haversack.v1 import history_pb2 as pb
from haversack.v1.operations_pb2 import NewItem, Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec, Item, Position
from haversack.values import Where
from haversack_kit.restore_keys import restore_key
from haversack_tools.support import trail

# These end every stack that they touch whole, and list a bag and its contents in no order.
_SWEEPING = ("delete", "import", "expiry")
_STAGING = "restoring"


class NotRestorable(Exception):
    """A loss cannot be restored, and nothing was changed. The message says why."""


class Restored(NamedTuple):
    loss: pb.HistoryEntry
    receiver: str
    stacks: list[Item]
    """The receiver's stacks that were made or topped up."""


def find_loss(inventory: Inventory, owner: str, entry_or_item_id: str) -> pb.HistoryEntry:
    """The history entry with this id, or else the only loss of the item with this id."""
    named = [entry for entry in inventory.history(owner) if entry_or_item_id in (entry.id, entry.item.id)]
    losses = [entry for entry in named if entry.kind in trail.LOSSES]
    if not named:
        raise NotRestorable(f"the history of {owner!r} has no entry or item {entry_or_item_id!r}")
    if not losses:
        raise NotRestorable(
            f"{entry_or_item_id!r} was not destroyed and did not expire with {owner!r}; "
            "its trail shows where it went"
        )
    if len(losses) > 1:
        listed = ", ".join(f"{loss.id} ({loss.item.count:,})" for loss in losses[:10])
        raise NotRestorable(f"that stack lost items {len(losses):,} times; name one entry, such as {listed}")
    return losses[0]


def restore(
    inventory: Inventory,
    loss: pb.HistoryEntry,
    *,
    to: str = "",
    container: str = "",
    note: str = "",
    lifetime_seconds: float = 0,
) -> list[Restored]:
    """Restores the item, and then all that was lost inside it. What does not fit goes to overflow.

    Each takes a transaction, so after a failure call it again: it does what is left.
    """
    if loss.kind not in trail.LOSSES:
        raise NotRestorable(f"entry {loss.id} is not of an item that was destroyed or expired")
    job = _Restoration(inventory, loss.owner, to or loss.owner, note)
    if objection := job.sign_of_life(loss):
        raise NotRestorable(objection)
    restored = list(job.with_contents(loss, container or None, job.keeper(loss), lifetime_seconds))
    if not restored:
        raise NotRestorable(f"entry {loss.id} has been restored already")
    return restored


def restored_as(inventory: Inventory, loss: pb.HistoryEntry) -> list[Item]:
    """The stacks that an earlier restore made or topped up, as they were then. Usually none."""
    return _Restoration(inventory, loss.owner, loss.owner, "").restored_earlier(loss)


def restored_among(inventory: Inventory, losses: Iterable[pb.HistoryEntry]) -> list[pb.HistoryEntry]:
    """Returns the losses that have been restored. Each owner's history is read once."""
    job_for = cache(lambda loser: _Restoration(inventory, loser, loser, ""))
    return [loss for loss in losses if job_for(loss.owner).restored_earlier(loss)]


def once_key_of(loss: pb.HistoryEntry) -> str:
    """Returns the once key that stops a loss from being restored twice.

    It includes the owner, since an entry's id is unique only in one history and another owner may keep the
    key.
    """
    return restore_key(loss.owner, loss.id)


@dataclass
class _Restoration:
    inventory: Inventory
    loser: str
    receiver: str
    note: str

    @cached_property
    def _history(self) -> list[pb.HistoryEntry]:
        """The history of the owner who lost the item, oldest first."""
        return list(self.inventory.history(self.loser))[::-1]

    @cached_property
    def _stackable(self) -> set[str]:
        return {name for name, item in self.inventory.get_catalog().items.items() if item["max_stack"] > 1}

    def keeper(self, loss: pb.HistoryEntry) -> str:
        """Returns the owner that keeps the once key: the loser, or if that is gone, the item's giver.

        It must not depend on the receiver, or each receiver could be given the item.
        """
        try:
            self.inventory.get(self.loser)
        except OwnerNotFound:
            giver = self._giver(loss)
            if giver != self.receiver:
                advice = f"restore it to {giver!r}, whom it came from" if giver else "create it again first"
                raise NotRestorable(f"{self.loser!r} no longer exists: {advice}") from None
            return giver
        return self.loser

    def _giver(self, loss: pb.HistoryEntry) -> str:
        receipts = (entry for entry in reversed(self._history) if entry.kind == pb.HISTORY_KIND_RECEIVED)
        return next((entry.counterparty for entry in receipts if entry.item.id == loss.item.id), "")

    def sign_of_life(self, loss: pb.HistoryEntry) -> str:
        """Returns why the lost item may still exist, as when an import has brought it back, or else ""."""
        item = loss.item
        was_whole = loss.operation in _SWEEPING or item.definition not in self._stackable
        holders = [self.loser]
        for holder in holders:
            for entry in self.inventory.history(holder, item_id=item.id):
                if entry.item.id != item.id:
                    continue
                imported = (entry.kind, entry.operation) == (pb.HISTORY_KIND_CREATED, "import")
                if imported and entry.time_ms >= loss.time_ms:
                    return f"an import of {holder!r} has brought item {item.id} back since"
                if entry.counterparty not in ("", *holders):
                    holders.append(entry.counterparty)
            if was_whole and self._holds(holder, item.id):
                return f"item {item.id} still exists: {holder!r} has it"
        return ""

    def _holds(self, owner: str, item_id: str) -> bool:
        try:
            return any(item.id == item_id for item in self.inventory.get(owner).items)
        except OwnerNotFound:
            return False

    def with_contents(
        self, loss: pb.HistoryEntry, where: Where, keeper: str, lifetime_seconds: float = 0
    ) -> Iterator[Restored]:
        stacks = self.restored_earlier(loss)
        if not stacks and (stacks := self._give(loss, where, keeper, lifetime_seconds)):
            yield Restored(loss, self.receiver, stacks)
        if stacks and stacks[0].contents and loss.HasField("resized_contents"):
            self._resize(loss, stacks[0].contents)
        for inner in self._lost_inside(loss):
            if not self.sign_of_life(inner):
                spot = Position()
                spot.CopyFrom(inner.item.position)
                spot.container = stacks[0].contents if stacks else ""
                yield from self.with_contents(inner, spot if spot.container else None, keeper)

    def _resize(self, loss: pb.HistoryEntry, container: str) -> None:
        """Gives a restored bag the size that it was lost with, once. It may have left, or changed."""
        spec, is_list = loss.resized_contents, loss.resized_contents.kind == CONTAINER_KIND_LIST
        change = ops.resize(
            container,
            width=spec.width or None,
            height=spec.height or None,
            capacity=(spec.capacity or limits.ITEMS_IN_OWNER) if is_list else None,
            max_weight=spec.max_weight or self._no_weight_limit_for(loss.item.definition),
            on_no_room="overflow",
        )
        with contextlib.suppress(AlreadyApplied, ContainerNotFound, WrongContainerKind):
            self.inventory.apply(self.receiver, change, once_key=f"{once_key_of(loss)}:size", note=self.note)

    def _no_weight_limit_for(self, definition: str) -> float | None:
        """Returns the highest weight limit if a new bag of this kind has a limit, and otherwise None."""
        container = self.inventory.get_catalog().items[definition]["container"]
        return limits.WEIGHT if container and container["max_weight"] else None

    def restored_earlier(self, loss: pb.HistoryEntry) -> list[Item]:
        """Returns the stacks that an earlier restore gave, from history, which outlasts once keys."""
        prefix = f"{once_key_of(loss)}:"
        entries = self._history
        if giver := self._giver(loss):
            entries = [*entries, *self.inventory.history(giver, definition=loss.item.definition)]
        return [entry.item for entry in entries if entry.request_id.startswith(prefix)]

    def _lost_inside(self, bag: pb.HistoryEntry) -> list[pb.HistoryEntry]:
        if not bag.item.contents:
            return []
        entries = self._history
        if bag.operation not in _SWEEPING:  # What came before, even in its transaction, was used up.
            entries = entries[[entry.id for entry in entries].index(bag.id) :]
        return [
            entry
            for entry in entries
            if entry.item.position.container == bag.item.contents
            and (entry.kind, entry.request_id) == (bag.kind, bag.request_id)
            and not 0 < entry.item.expires_at_ms <= entry.time_ms
        ]

    def _give(self, loss: pb.HistoryEntry, where: Where, keeper: str, lifetime_seconds: float) -> list[Item]:
        """Gives the lost item, and returns its stacks: none if another caller has just restored it."""
        key = once_key_of(loss)
        direct = keeper == self.receiver
        new = _like(loss, lifetime_seconds)
        try:
            outcome = self.inventory.apply(
                keeper,
                *(
                    [ops.add_items([new], to=where, on_no_room="overflow")]
                    if direct
                    else _handing(new, where)
                ),
                counterparty="" if direct else self.receiver,
                once_key=key,
                request_id=f"{key}:{calls.new_request_id()}",
                note=self.note or f"restores entry {loss.id} of {loss.owner}",
            )
        except AlreadyApplied:
            return []
        except (InvalidPosition, ContainerNotFound):
            if not isinstance(where, Position):
                raise
            return self._give(loss, None, keeper, lifetime_seconds)  # The bag has changed, or has left.
        delta = outcome.delta if direct else outcome.counterparty_delta
        landed = {
            part.item_id for each in outcome.results for part in (each.landed if direct else each.given)
        }
        return [item for item in (*delta.added, *delta.changed) if item.id in landed]


def _like(loss: pb.HistoryEntry, lifetime_seconds: float) -> NewItem:
    item = loss.item
    return NewItem(
        definition=item.definition,
        count=item.count,
        level=item.level,
        attributes=item.attributes,
        bound=item.bound,
        lifetime_seconds=lifetime_seconds or max(item.expires_at_ms - loss.time_ms, 0) / 1000,
    )


def _handing(new: NewItem, where: Where) -> list[Operation]:
    """Makes the item and hands it over. A container of its own keeps it out of the keeper's stacks."""
    return [
        ops.add_container(_STAGING, ContainerSpec(kind=CONTAINER_KIND_LIST)),
        ops.add_items([new], to=_STAGING),
        ops.exchange(
            give=ops.everything_in(_STAGING), give_to=where, their_no_room="overflow", authority="server"
        ),
        ops.remove_container(_STAGING),
    ]
