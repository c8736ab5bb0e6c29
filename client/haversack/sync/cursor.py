# Generated from aio/cursor.py by `make generate`. Do not edit.
"""One player's cursor: click to hold an item, and click again to put it down."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from haversack import errors, events, values
from haversack.catalog import Catalog
from haversack.cursor import (
    Action,
    Gesture,
    HeldItemChanged,
    Hold,
    Resolution,
    exchanges,
    moves,
    resolve,
    spots,
)
from haversack.cursor.resolution import Guard, guarded, rejection
from haversack.sync.mirror import Mirror
from haversack.transactions import transaction
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import DropTerms, Reach
from haversack.v1.state_pb2 import Item, Position
from haversack.view import InventoryView

log = logging.getLogger("haversack")


@dataclass(frozen=True)
class _Attempt:
    call: tuple[object, ...]
    """The method and its arguments, by which a repeat is recognised."""
    move: Resolution
    transaction: Transaction


class Cursor:
    """Holds one of `owner`'s items without moving it, on a mirror that follows that owner.

    Each move returns its `Resolution` once the mirror shows it. A refusal, foreseen or the server's, is a
    rejection that keeps the hold. After `Unavailable`, make the same call again: it is done at most once.
    Vendors need the `catalog`. A `claim` and a `note` go with every transaction. The `guard` is asked about
    each move that the rules allow, in previews too.
    """

    def __init__(
        self,
        mirror: Mirror,
        owner: str,
        *,
        catalog: Catalog | None = None,
        claim: int = 0,
        note: str = "",
        guard: Guard | None = None,
    ) -> None:
        self.guard = guard
        self.mirror = mirror
        self.owner = owner
        self.catalog = catalog
        self.claim = claim
        self.note = note
        self._hold = Hold()
        self._busy = False
        self._unanswered: _Attempt | None = None
        self._listeners: list[Callable[[HeldItemChanged], object]] = []
        # Guards the state against a mirror that has a thread. It is never held across a call or a wait.
        self._lock = threading.RLock()
        self._stop_following = mirror.on(events.ContentsChanged, self._on_contents_changed)

    def close(self) -> None:
        """Cancels the hold and lets go of the mirror, which stays open."""
        self.cancel()
        with suppress(ValueError):
            self._stop_following()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def held_item(self) -> Item | None:
        """The item that is held, or None."""
        return self._hold.item

    @property
    def held_count(self) -> int:
        """How many are held, which may be only some of the stack."""
        hold = self._hold
        return hold.count or (hold.item.count if hold.item else 0)

    @property
    def is_holding(self) -> bool:
        """Whether an item is held."""
        return self._hold.item is not None

    @property
    def rotation(self) -> int:
        """The clockwise quarter turns with which the held item would be put down."""
        return self._hold.rotation

    @property
    def busy(self) -> bool:
        """True while a move waits for its answer. Another move is rejected until then."""
        return self._busy

    def on_held_item_changed(self, listener: Callable[[HeldItemChanged], object]) -> Callable[[], None]:
        """Calls `listener`, which must not block, when the held item changes. Returns a way to stop that."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def can_pick_up(self, item: Item | str) -> bool:
        """Whether the item can be held, which only the player's own can."""
        return self._own(item) is not None

    def pick_up(self, item: Item | str, count: int | None = None) -> bool:
        """Holds the item, or `count` of it, in place of any other. Sends nothing. False if it cannot."""
        if count is not None and count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        with self._lock:
            if own := self._own(item):
                self._unanswered = None
                self._become(Hold.of(own, count or 0))
            return own is not None

    def rotate(self, quarter_turns: int = 1) -> None:
        """Turns the held item clockwise. Sends nothing."""
        with self._lock:
            self._become(self._hold.turned(quarter_turns))

    def cancel(self) -> None:
        """Empties the cursor. Sends nothing, and does not call back a move that is on its way."""
        with self._lock:
            self._unanswered = None
            self._become(Hold())

    def preview(self, at: str | Position, *, owner: str = "") -> Resolution:
        """Returns what `click` would do, and sends nothing."""
        hold = self._hold
        to = spots.turned(values.position(at), hold.rotation)
        return self._resolve(
            Gesture("click", hold.item.id if hold.item else "", to, to_owner=owner, count=hold.count)
        )

    def preview_drag(
        self,
        item: Item | str,
        to: str | Position,
        *,
        from_owner: str = "",
        to_owner: str = "",
        reach: Reach | None = None,
        count: int = 0,
    ) -> Resolution:
        """Returns what `drag` would do, and sends nothing."""
        return self._resolve(_drag(item, to, from_owner, to_owner, reach, count))

    def click(self, at: str | Position, *, owner: str = "") -> Resolution:
        """Picks up what is there, or puts the held item there in the cursor's rotation.

        `owner` is whose container it is: a vendor buys the held item, and anyone else is given it.
        """
        return self._make(("click", at, owner), lambda: self.preview(at, owner=owner))

    def drag(
        self,
        item: Item | str,
        to: str | Position,
        *,
        from_owner: str = "",
        to_owner: str = "",
        reach: Reach | None = None,
        count: int = 0,
    ) -> Resolution:
        """Moves an item in one gesture, without holding it. It may come from a vendor or a loot grid."""
        gesture = _drag(item, to, from_owner, to_owner, reach, count)
        return self._make(("drag", gesture), lambda: self._resolve(gesture), of_held_item=False)

    def place(self, to: str | Position, *, owner: str = "") -> Resolution:
        """Puts the held item on a free place. In another owner's container it is the same as `click`."""

        def plan(view: InventoryView, held: Item) -> Resolution:
            if owner not in ("", self.owner):
                return self.preview(to, owner=owner)
            at = spots.turned(values.position(to), self.rotation)
            return (
                moves.split(view, held, count, at)
                if (count := self._hold.count)
                else moves.place(view, held, at)
            )

        return self._move_held(("place", to, owner), plan)

    def place_onto(self, occupant: Item | str, at: Position | None = None) -> Resolution:
        """Puts the held item on another, by default at that one's anchor, and holds the other."""

        def plan(view: InventoryView, held: Item) -> Resolution:
            other = _item(view, occupant)
            return moves.displace(view, held, other, spots.turned(at or other.position, self.rotation))

        return self._move_whole(("place_onto", values.item_id(occupant), at), plan)

    def merge_into(self, target: Item | str) -> Resolution:
        """Pours the held stack into another. What does not fit stays on the cursor."""
        return self._move_held(
            ("merge_into", values.item_id(target)),
            lambda view, held: moves.merge(view, held, _item(view, target), self._hold.count or None),
        )

    def equip(self, slot: str = "", *, container: str = "") -> Resolution:
        """Wears the held item. What was in its way goes to a bag, not to the cursor."""
        return self._move_whole(
            ("equip", slot, container), lambda view, held: moves.equip(view, held, slot, container)
        )

    def attach(self, holder: Item | str, slot: str = "") -> Resolution:
        """Makes the held item a part of another. What was in its way goes to a bag."""
        return self._move_whole(
            ("attach", values.item_id(holder), slot),
            lambda view, held: moves.attach(view, held, _item(view, holder), slot),
        )

    def detach(self) -> Resolution:
        """Takes the held part off its item, and puts it where new items go."""
        return self._move_whole(("detach",), moves.detach)

    def drop_to_world(self, zone: str, at: Position, *, terms: DropTerms | None = None) -> Resolution:
        """Drops the held item at an `ops.point` of a zone, which the mirror need not follow."""
        return self._move_held(
            ("drop_to_world", zone, at, terms),
            lambda _, held: exchanges.giving(held, zone, at, count=self._hold.count or None, terms=terms),
        )

    def _own(self, item: Item | str) -> Item | None:
        view = self.mirror.get(self.owner)
        return view.item(values.item_id(item)) if view else None

    def _resolve(self, gesture: Gesture) -> Resolution:
        player = self.mirror.get(self.owner)
        if player is None:
            return rejection(errors.OwnerNotFound(f"{self.owner} does not exist, or is not followed"))
        other = gesture.to_owner if gesture.from_owner in ("", self.owner) else gesture.from_owner
        other_view = None if other == self.owner else self.mirror.get(other)
        move = resolve(gesture, player, other_view, catalog=self.catalog, now_ms=int(time.time() * 1000))
        return guarded(move, self.guard)

    def _move_whole(
        self, call: tuple[object, ...], plan: Callable[[InventoryView, Item], Resolution]
    ) -> Resolution:
        if self._hold.count:
            return rejection(
                errors.NotAccepted("only a whole stack can go there; put the held portion down first")
            )
        return self._move_held(call, plan)

    def _move_held(
        self, call: tuple[object, ...], plan: Callable[[InventoryView, Item], Resolution]
    ) -> Resolution:
        def plan_if_holding() -> Resolution:
            view = self.mirror.get(self.owner)
            if view is None or self._hold.item is None:
                return rejection(errors.ItemNotFound("nothing is held"))
            try:
                return guarded(plan(view, _item(view, self._hold.item)), self.guard)
            except errors.ItemNotFound as gone:
                return rejection(gone)

        return self._make(call, plan_if_holding)

    def _make(
        self, call: tuple[object, ...], plan: Callable[[], Resolution], *, of_held_item: bool = True
    ) -> Resolution:
        with self._lock:
            if self._busy:
                return rejection(errors.ExpectationFailed("the last move has not been answered yet"))
            attempt = self._unanswered
            if attempt is None or attempt.call != call:
                move = plan()
                if move.action is Action.PICK_UP and move.item:
                    self.pick_up(move.item)
                if not move or move.operation is None:
                    return move
                sent = transaction(
                    self.owner,
                    move.operation,
                    counterparty=move.counterparty,
                    claim=self.claim,
                    note=self.note,
                )
                attempt = self._unanswered = _Attempt(call, move, sent)
                if of_held_item:
                    self._hold = self._hold.sending(sent.request_id, move)
            self._busy = True
        try:
            answer = self._send(attempt)
            self._unanswered = None
            return answer
        finally:
            self._busy = False

    def _send(self, attempt: _Attempt) -> Resolution:
        request_id = attempt.transaction.request_id
        try:
            outcome = self.mirror.inventory.submit(attempt.transaction)
        except errors.Refused as refusal:
            with self._lock:
                self._hold = self._hold.refused(request_id)
            if isinstance(refusal, errors.PriceChanged):
                with suppress(errors.Unavailable):
                    self.catalog = self.mirror.inventory.get_catalog()
            return attempt.move.rejected(refusal)
        with self._lock:
            self._hold = self._hold.committed(request_id, outcome.revision)
        self.mirror.wait_for(outcome)
        # A move that changed nothing has no delta to wait for.
        self.mirror.wait_for_revision(self.owner, outcome.revision)
        with self._lock:
            self._become(self._hold.shown(self.mirror.get(self.owner)))
        return attempt.move

    def _on_contents_changed(self, change: events.ContentsChanged) -> None:
        if change.owner == self.owner:
            with self._lock:
                self._become(self._hold.shown(change.view, change.delta.request_id if change.delta else ""))

    def _become(self, hold: Hold) -> None:
        before = self._as_event()
        self._hold = hold
        change = self._as_event()
        if change == before:
            return
        for listener in list(self._listeners):
            if change != self._as_event():
                return  # A listener has changed the hold again, and all have heard of that.
            try:
                listener(change)
            except Exception:
                log.exception("a listener for the held item failed")

    def _as_event(self) -> HeldItemChanged:
        return HeldItemChanged(self.owner, self._hold.item, self._hold.rotation, self._hold.count)


def _drag(
    item: Item | str, to: str | Position, from_owner: str, to_owner: str, reach: Reach | None, count: int
) -> Gesture:
    return Gesture("drag", values.item_id(item), values.position(to), from_owner, to_owner, reach, count)


def _item(view: InventoryView, item: Item | str) -> Item:
    if found := view.item(values.item_id(item)):
        return found
    raise errors.ItemNotFound(f"{view.owner} has no such item")
