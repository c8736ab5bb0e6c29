"""Gives a destroyed, expired or sold item back, once. One that is gone comes back as a new item like it."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from haversack import Catalog, Inventory, calls, ops
from haversack.errors import (
    AlreadyApplied,
    ContainerNotFound,
    InvalidPosition,
    ItemNotFound,
    NotEnough,
    OwnerNotFound,
    WrongContainerKind,
)
from haversack.v1 import history_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack.v1.ledger_pb2 import Gap
from haversack.v1.operations_pb2 import NewItem, Operation
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec, Item, Position
from haversack.values import MAIN_CONTAINER, Where
from haversack_kit.ledger import CLOCK_MARGIN_MS
from haversack_kit.restore_keys import ENTRY_ID, restore_key
from haversack_tools.support import likeness, sales, trail
from haversack_tools.support.gaps import describe_gap
from haversack_tools.support.losses import SWEEPING, Losses

_NO_TRANSACTION = (*SWEEPING, "refit")
_STAGING = "restoring"


class NotRestorable(Exception):
    """A loss cannot be restored, and nothing was changed. The message says why."""


class Restored(NamedTuple):
    loss: pb.HistoryEntry
    receiver: str
    stacks: list[Item]
    """The receiver's stacks that were made or topped up."""


def find_loss(inventory: Inventory, owner: str, entry_or_item_id: str) -> pb.HistoryEntry:
    """The history entry with this id, or else the only loss or sale of the item with this id."""
    gaps: list[Gap] = []
    is_entry = ENTRY_ID.fullmatch(entry_or_item_id)
    search: dict[str, Any] = {"entry_id" if is_entry else "item_id": entry_or_item_id}
    found = inventory.history(owner, on_gap=gaps.append, **search)
    named = [entry for entry in found if entry_or_item_id in (entry.id, entry.item.id)]
    losses = [entry for entry in named if is_restorable(entry)]
    if not named:
        missing = f"the history of {owner!r} has no entry or item {entry_or_item_id!r}"
        raise NotRestorable(". ".join([missing, *map(describe_gap, gaps)]))
    if not losses:
        raise NotRestorable(
            f"{entry_or_item_id!r} was not destroyed and did not expire with {owner!r}; "
            "its trail shows where it went"
        )
    if len(losses) > 1:
        listed = ", ".join(f"{loss.id} ({loss.item.count:,})" for loss in losses[:10])
        raise NotRestorable(f"that stack lost items {len(losses):,} times; name one entry, such as {listed}")
    return losses[0]


def is_restorable(entry: pb.HistoryEntry) -> bool:
    return entry.kind in trail.LOSSES or sales.is_sold(entry)


def restore(
    inventory: Inventory,
    loss: pb.HistoryEntry,
    *,
    to: str = "",
    container: str = "",
    note: str = "",
    lifetime_seconds: float = 0,
    refund: bool = False,
    undo_sale: bool = False,
    dry_run: bool = False,
) -> list[Restored]:
    """Restores the item, and then all that was lost inside it. What does not fit goes to overflow.

    Each takes a transaction, so after a failure call it again: it does what is left. What was spent or sold
    needs `refund`, which leaves the owner what it got; or `undo_sale`, which takes the proceeds back.
    """
    if not is_restorable(loss):
        raise NotRestorable(f"entry {loss.id} is not of an item that was destroyed or expired")
    if undo_sale and not sales.is_sold(loss):
        raise NotRestorable(f"entry {loss.id} is not of a sale")
    job = _Restoration(inventory, loss.owner, to or loss.owner, note, loss.time_ms, dry_run)
    commit = job.losses.commit_of(loss)
    if sales.is_discarded(loss, commit):
        given = sales.sellers_entry(inventory, loss)
        advice = (
            f"restore entry {given.id} of {given.owner!r}" if given else "only the seller can have it back"
        )
        raise NotRestorable(f"entry {loss.id} is the vendor's side of a sale: {advice}")
    if not (refund or undo_sale) and (gains := _paid_for(loss, commit)):
        flags = "--undo-sale takes that back, and --refund" if sales.is_sold(loss) else "--refund"
        raise NotRestorable(f"entry {loss.id} paid for {gains}. {flags} restores it for free")
    if sales.is_sold(loss):
        return job.unsell(loss, container or None, lifetime_seconds, take_proceeds=undo_sale)
    if objection := job.sign_of_life(loss):
        raise NotRestorable(objection)
    restored = list(job.with_contents(loss, container or None, job.keeper(loss), lifetime_seconds))
    if not restored:
        raise NotRestorable(f"entry {loss.id} has been restored already")
    return restored


def restored_as(inventory: Inventory, loss: pb.HistoryEntry) -> list[Item]:
    """The stacks that an earlier restore made or topped up, as they were then. Usually none."""
    return _Restoration(inventory, loss.owner, loss.owner, "", loss.time_ms).restored_earlier(loss)


def restored_among(inventory: Inventory, losses: Sequence[pb.HistoryEntry]) -> list[pb.HistoryEntry]:
    """Returns the losses that have been restored."""
    since_ms = min((loss.time_ms for loss in losses), default=0)
    job_for = cache(lambda loser: _Restoration(inventory, loser, loser, "", since_ms))
    return [loss for loss in losses if job_for(loss.owner).restored_earlier(loss)]


def entry_to_restore(inventory: Inventory, loss: pb.HistoryEntry) -> pb.HistoryEntry | None:
    """Returns the loss, or for goods that a vendor had no room for, the seller's entry if it is kept."""
    commit = Losses(inventory, loss.owner, loss.time_ms).commit_of(loss) if sales.is_sold(loss) else []
    return sales.sellers_entry(inventory, loss) if sales.is_discarded(loss, commit) else loss


def gained_with(inventory: Inventory, loss: pb.HistoryEntry) -> Counter[str]:
    """Returns what the loss paid for. For a sale, that is the proceeds which undoing it takes back."""
    commit = Losses(inventory, loss.owner, loss.time_ms).commit_of(loss)
    return sales.proceeds_of(commit) if sales.is_sold(loss) else _gains_in(loss, commit)


def _gains_in(loss: pb.HistoryEntry, commit: Sequence[pb.HistoryEntry]) -> Counter[str]:
    """Returns what the transaction gave and did not take again.

    A loss cancels only an earlier gain of the same stack, since an output may be like its input.
    """
    kept: Counter[tuple[str, str]] = Counter()
    for entry in commit if loss.operation not in _NO_TRANSACTION else ():
        stack = entry.item.definition, entry.item.id
        kept[stack] = max(kept[stack] + entry.amount, 0)
    gains: Counter[str] = Counter()
    for (definition, _), count in kept.items():
        gains[definition] += count
    return +gains


def _paid_for(loss: pb.HistoryEntry, commit: Sequence[pb.HistoryEntry]) -> str:
    """Returns in words what the loss's transaction gave its owner, or "" if that was nothing."""
    listed = ", ".join(f"{count:,} × {definition}" for definition, count in _gains_in(loss, commit).items())
    if loss.roll_id:
        return f"roll {loss.roll_id}, which gave {listed or 'nothing'}"
    return listed


def once_key_of(loss: pb.HistoryEntry) -> str:
    return restore_key(loss.owner, loss.id)


@dataclass
class _Restoration:
    inventory: Inventory
    loser: str
    receiver: str
    note: str
    since_ms: int
    """When the earliest of its losses happened."""
    dry_run: bool = False

    def __post_init__(self) -> None:
        self._gains = cache(self._read_gains)
        self.losses = Losses(self.inventory, self.loser, self.since_ms)
        self._giver_of = cache(self._read_giver)

    def _read_gains(self, owner: str, definition: str) -> list[pb.HistoryEntry]:
        """Returns what restores have given the owner since the losses, under any id of the definition."""
        since_ms = max(self.since_ms - CLOCK_MARGIN_MS, 0)
        kinds = pb.HISTORY_KIND_CREATED, pb.HISTORY_KIND_RECEIVED
        return [
            entry
            for name in (
                self._catalog.current_id(definition),
                *self._rules_of(definition).get("renamed_from", ()),
            )
            for entry in self.inventory.history(owner, definition=name, since_ms=since_ms, kinds=kinds)
            if entry.request_id.startswith("restore:")
        ][::-1]

    @cached_property
    def _catalog(self) -> Catalog:
        return self.inventory.get_catalog()

    def _rules_of(self, definition: str) -> Mapping[str, Any]:
        """Returns a definition as the catalog has it now, which may be under another id, or not at all."""
        return self._catalog.items.get(self._catalog.current_id(definition), {})

    def keeper(self, loss: pb.HistoryEntry) -> str:
        """Returns the owner that keeps the once key: the loser, or if that is gone, the item's giver.

        It must not depend on the receiver, or each receiver could be given the item.
        """
        try:
            self.inventory.get(self.loser)
        except OwnerNotFound:
            giver = self._giver_of(loss.item.id)
            if giver != self.receiver:
                advice = f"restore it to {giver!r}, whom it came from" if giver else "create it again first"
                raise NotRestorable(f"{self.loser!r} no longer exists: {advice}") from None
            return giver
        return self.loser

    def _read_giver(self, item_id: str) -> str:
        received = self.inventory.history(self.loser, item_id=item_id, kinds=[pb.HISTORY_KIND_RECEIVED])
        return next((entry.counterparty for entry in received if entry.item.id == item_id), "")

    def unsell(
        self, loss: pb.HistoryEntry, where: Where, lifetime_seconds: float, *, take_proceeds: bool
    ) -> list[Restored]:
        """Gives back all that one sale took, in one transaction, since its proceeds cannot be told apart."""
        sale = [entry for entry in self.losses.commit_of(loss) if entry.operation == "sell"]
        goods = list(filter(sales.is_sold, sale))
        if self.receiver != self.loser:
            raise NotRestorable(f"what was sold can go back only to {self.loser!r}")
        if earlier := {item.id: item for each in goods for item in self.restored_earlier(each)}:
            self._resize_sold(goods, list(earlier.values()))  # That restore may have been cut off.
            raise NotRestorable(f"entry {loss.id} has been restored already")
        for each in goods:
            if objection := self.sign_of_life(each):
                raise NotRestorable(objection)
        at_vendor = sales.vendors_entries(self.inventory, goods)
        if untraced := sales.untraced(goods, at_vendor):
            raise NotRestorable(
                f"the history of {loss.counterparty!r} no longer tells what became of item {untraced[0]}"
            )
        taken = sales.stocked(goods, at_vendor)
        if taken and lifetime_seconds:
            raise NotRestorable(
                f"--lifetime is for new items, and what {loss.counterparty!r} has stocked comes back as it is"
            )
        destroyed = [each for each in (*goods, *at_vendor) if each.kind in trail.LOSSES]
        made = likeness.put_together(destroyed, lifetime_seconds)
        operations = sales.repayments(sale) if take_proceeds else []
        operations += [ops.add_items(made, to=where, on_no_room="overflow")] if made else []
        if taken:
            operations.append(
                ops.exchange(take=taken, take_to=where, on_no_room="overflow", authority="server")
            )
        try:
            outcome = self._apply(goods[0], self.loser, operations, loss.counterparty if taken else "")
        except AlreadyApplied:
            raise NotRestorable(f"entry {loss.id} has been restored already") from None
        except (ItemNotFound, NotEnough) as lack:
            who = self.loser if take_proceeds and lack.operation != len(operations) - 1 else loss.counterparty
            raise NotRestorable(f"{who!r} no longer has what it got from the sale: {lack.message}") from None
        landed = {part.item_id for each in outcome.results for part in each.landed}
        stacks = [*outcome.delta.added, *(item for item in outcome.delta.changed if item.id in landed)]
        self._resize_sold(goods, stacks)
        now = self._catalog.current_id
        return [
            Restored(
                each, self.loser, [item for item in stacks if item.definition == now(each.item.definition)]
            )
            for each in goods
        ]

    def _apply(
        self, loss: pb.HistoryEntry, owner: str, operations: Sequence[Operation], counterparty: str
    ) -> Outcome:
        key = once_key_of(loss)
        return self.inventory.apply(
            owner,
            *operations,
            counterparty=counterparty,
            server_act=True,
            dry_run=self.dry_run,
            once_key=key,
            request_id=f"{key}:{calls.new_request_id()}",
            note=self.note or f"restores entry {loss.id} of {loss.owner}",
        )

    def sign_of_life(self, loss: pb.HistoryEntry) -> str:
        """Returns why the lost or sold item may be back already, or else ""."""
        is_single = self._rules_of(loss.item.definition).get("max_stack", 1) == 1
        was_whole = loss.kind in trail.LOSSES and (loss.operation in SWEEPING or is_single)
        return self.losses.sign_of_life(loss, was_whole=was_whole)

    def with_contents(
        self, loss: pb.HistoryEntry, where: Where, keeper: str, lifetime_seconds: float = 0
    ) -> Iterator[Restored]:
        stacks = self.restored_earlier(loss)
        if not stacks and (stacks := self._give(loss, where, keeper, lifetime_seconds)):
            yield Restored(loss, self.receiver, stacks)
        if stacks:
            self._resize(loss, stacks[0])
        for inner in self.losses.inside(loss):
            if not self.sign_of_life(inner):
                spot = Position()
                spot.CopyFrom(inner.item.position)
                spot.container = ops.inside(stacks[0], likeness.name_of(spot.container)) if stacks else ""
                yield from self.with_contents(inner, spot if spot.container else None, keeper)

    def _resize(self, loss: pb.HistoryEntry, bag: Item) -> None:
        """Gives a restored bag the sizes that it was lost with, once. It may have left, or changed."""
        if self.dry_run or not bag.contents:
            return
        for name, change in likeness.resizings(loss, bag, self._rules_of(bag.definition)).items():
            suffix = "" if name == MAIN_CONTAINER else f":{hashlib.sha256(name.encode()).hexdigest()[:12]}"
            with contextlib.suppress(AlreadyApplied, ContainerNotFound, WrongContainerKind):
                key = f"{once_key_of(loss)}:size{suffix}"
                self.inventory.apply(self.receiver, change, once_key=key, note=self.note)

    def _resize_sold(self, goods: Sequence[pb.HistoryEntry], returned: Sequence[Item]) -> None:
        """Resizes the bags that came back as new items. Those from the vendor's stock have kept their ids."""
        sold_ids, returned_ids = {each.item.id for each in goods}, {item.id for item in returned}
        remade = [deepcopy(each) for each in goods if each.item.contents and each.item.id not in returned_ids]
        for each in remade:
            each.item.definition = self._catalog.current_id(each.item.definition)
        # Ids from one transaction differ only in a counter.
        new = sorted((item for item in returned if item.id not in sold_ids), key=lambda i: (len(i.id), i.id))
        for loss, bag in likeness.paired(remade, new):
            self._resize(loss, bag)

    def restored_earlier(self, loss: pb.HistoryEntry) -> list[Item]:
        """Returns the stacks that an earlier restore gave, from history, which outlasts once keys."""
        keyed = [loss]
        if sales.is_sold(loss):  # A whole sale is restored under the key of its first entry.
            keyed.append(next(filter(sales.is_sold, self.losses.commit_of(loss)), loss))
        prefixes = tuple(f"{once_key_of(each)}:" for each in keyed)
        for owner in filter(None, (self.loser, self._giver_of(loss.item.id))):
            gains = self._gains(owner, loss.item.definition)
            if stacks := [entry.item for entry in gains if entry.request_id.startswith(prefixes)]:
                return stacks
        return []

    def _give(self, loss: pb.HistoryEntry, where: Where, keeper: str, lifetime_seconds: float) -> list[Item]:
        """Gives the lost item, and returns its stacks: none if another caller has just restored it."""
        direct = keeper == self.receiver
        new = likeness.like(loss, lifetime_seconds)
        operations = (
            [ops.add_items([new], to=where, on_no_room="overflow")] if direct else _handing(new, where)
        )
        try:
            outcome = self._apply(loss, keeper, operations, "" if direct else self.receiver)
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
