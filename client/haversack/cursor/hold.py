"""The cursor's state machine. Each step returns a new state, so any thread may read one."""

from dataclasses import dataclass, replace

from haversack.cursor.resolution import Action, Resolution
from haversack.events import OwnerEvent
from haversack.v1.state_pb2 import Item
from haversack.view import InventoryView


@dataclass(frozen=True)
class HeldItemChanged(OwnerEvent):
    """Something was picked up, put down, handed over or turned, or the held item itself changed."""

    item: Item | None
    rotation: int
    count: int = 0
    """How many are held, if that is only some of the stack."""


@dataclass(frozen=True)
class _Sent:
    request_id: str
    hold_next: str
    """The id of what the cursor holds once this commits, if that item is then still there."""
    revision: int | None = None
    """The revision that shows it, once the server has said that it committed."""

    def is_shown_by(self, view: InventoryView, request_id: str) -> bool:
        return request_id == self.request_id or (self.revision is not None and view.revision >= self.revision)


@dataclass(frozen=True)
class Hold:
    """The cursor's state: the held item, its rotation, and any move under way. `Hold()` is empty."""

    item: Item | None = None
    """It never leaves its container: its position is where it is if the hold is cancelled."""
    rotation: int = 0
    sent: _Sent | None = None
    count: int = 0
    """How many are held, if that is only some of the stack. Otherwise 0."""

    @staticmethod
    def of(item: Item | None, count: int = 0) -> "Hold":
        return (
            Hold(item, item.position.cell.rotation, count=count if count < item.count else 0)
            if item
            else Hold()
        )

    def turned(self, quarter_turns: int) -> "Hold":
        return replace(self, rotation=(self.rotation + quarter_turns) % 4) if self.item else self

    def sending(self, request_id: str, move: Resolution) -> "Hold":
        # After any other move the item is either gone, or its remainder stays on the cursor.
        ends_the_hold = self.count or move.action in (
            Action.PLACE,
            Action.EQUIP,
            Action.ATTACH,
            Action.DETACH,
        )
        successor = move.occupant if move.action is Action.DISPLACE else None if ends_the_hold else move.item
        return replace(self, sent=_Sent(request_id, successor.id if successor else ""))

    def refused(self, request_id: str) -> "Hold":
        return replace(self, sent=None) if self.sent and self.sent.request_id == request_id else self

    def committed(self, request_id: str, revision: int) -> "Hold":
        """Notes the revision at which the sent move committed. The held item changes once a view shows it."""
        if self.sent and self.sent.request_id == request_id:
            return replace(self, sent=replace(self.sent, revision=revision))
        return self

    def shown(self, view: InventoryView | None, request_id: str = "") -> "Hold":
        """Returns the hold as of the owner's latest view.

        `request_id` is that of the delta that led to it.
        """
        if view is None:
            return Hold()
        sent, held = self.sent, self.item.id if self.item else ""
        if sent and sent.is_shown_by(view, request_id):
            successor = view.item(sent.hold_next)
            return (
                Hold(successor, self.rotation) if successor and successor.id == held else Hold.of(successor)
            )
        item = view.item(held)
        count = self.count if item and self.count < item.count else 0
        return Hold(item, self.rotation if item else 0, sent, count)
