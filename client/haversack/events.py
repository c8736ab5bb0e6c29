"""What a mirror tells its listeners, and how that follows from the stream. No I/O."""

from dataclasses import dataclass

from haversack.errors import HaversackError
from haversack.v1.state_pb2 import Delta, Item
from haversack.view import InventoryView


@dataclass(frozen=True)
class Event:
    owner: str


@dataclass(frozen=True)
class ItemAdded(Event):
    item: Item


@dataclass(frozen=True)
class ItemRemoved(Event):
    item: Item
    """As it was last seen."""


@dataclass(frozen=True)
class ItemChanged(Event):
    item: Item
    before: Item


@dataclass(frozen=True)
class ContentsChanged(Event):
    """Follows the item events of each commit, snapshot or disappearance."""

    view: InventoryView | None
    """None when the owner does not exist."""
    delta: Delta | None
    """None for a snapshot or a disappearance."""


@dataclass(frozen=True)
class NoRoom(Event):
    """One of this process's own calls was refused for lack of room. Other watchers hear nothing."""

    error: HaversackError


def between(
    owner: str, old: InventoryView | None, new: InventoryView | None, delta: Delta | None
) -> list[Event]:
    """The events that lead from one view to the next. Across a snapshot, they are the difference."""
    before = old.items_by_id if old else {}
    after = new.items_by_id if new else {}
    if delta is None:
        ids = list({**before, **after})
    else:
        ids = [*delta.removed, *(item.id for item in (*delta.added, *delta.changed))]
    events: list[Event] = []
    for item_id in ids:
        if item_id not in after:
            events.append(ItemRemoved(owner, before[item_id]))
        elif item_id not in before:
            events.append(ItemAdded(owner, after[item_id]))
        elif before[item_id] != after[item_id]:
            events.append(ItemChanged(owner, after[item_id], before[item_id]))
    return [*events, ContentsChanged(owner, new, delta)]
