"""What a mirror tells its listeners, and how that follows from the stream. No I/O."""

from dataclasses import dataclass

from haversack.errors import HaversackError
from haversack.v1.state_pb2 import Delta, Item
from haversack.view import InventoryView


@dataclass(frozen=True)
class Event:
    """The base of all events. A listener for it hears every one."""


@dataclass(frozen=True)
class Disconnected(Event):
    """The stream is lost. The views stay as they were last seen, and the mirror keeps trying.

    It comes once for each outage, and again when the service begins to refuse the stream.
    """

    error: HaversackError
    """`Unavailable` passes by itself. A refusal, such as `Unauthenticated`, needs someone to act."""


@dataclass(frozen=True)
class Reconnected(Event):
    """Every owner is up to date again. The events that were missed have come before it."""


@dataclass(frozen=True)
class CatalogChanged(Event):
    """Another version of the catalog is live. Fetch it outside the listener, with `get_catalog`."""

    version: int


@dataclass(frozen=True)
class OwnerEvent(Event):
    owner: str


@dataclass(frozen=True)
class ItemAdded(OwnerEvent):
    item: Item


@dataclass(frozen=True)
class ItemRemoved(OwnerEvent):
    item: Item
    """As it was last seen."""


@dataclass(frozen=True)
class ItemChanged(OwnerEvent):
    item: Item
    before: Item


@dataclass(frozen=True)
class ContentsChanged(OwnerEvent):
    """An owner's contents changed. It follows the item events of a commit, snapshot or disappearance."""

    view: InventoryView | None
    """None when the owner does not exist."""
    delta: Delta | None
    """None for a snapshot or a disappearance."""


@dataclass(frozen=True)
class NoRoom(OwnerEvent):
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
