"""Decides what a click or a drag means. docs/cursor.md has the same as a table."""

from dataclasses import dataclass
from typing import Literal

from haversack import errors
from haversack.catalog import Catalog
from haversack.cursor import exchanges, moves, placing, spots, vendors
from haversack.cursor.resolution import Action, Resolution, rejection
from haversack.cursor.sketch import Sketch
from haversack.v1 import state_pb2 as pb
from haversack.v1.operations_pb2 import Reach
from haversack.v1.state_pb2 import Item, Position
from haversack.view import InventoryView


@dataclass(frozen=True)
class Gesture:
    kind: Literal["click", "drag"]
    item: str
    """The id of the item that is held or dragged. Empty for a click with nothing on the cursor."""
    to: Position
    """For a grid, where the top left of the item would be, and its rotation."""
    from_owner: str = ""
    """Whose item it is. Empty means the player's."""
    to_owner: str = ""
    """Whose container it is. Empty means the player's."""
    reach: Reach | None = None
    """Limits what can be dragged off the ground."""
    count: int = 0
    """How many of the stack are held or dragged. 0 means all."""


def resolve(
    gesture: Gesture,
    player: InventoryView,
    other: InventoryView | None = None,
    *,
    catalog: Catalog | None = None,
    now_ms: int = 0,
) -> Resolution:
    """What the gesture would do, or why the server would refuse it.

    `other` is the second owner that the gesture names, if it names one. A vendor needs the `catalog`.
    `now_ms` is the Unix time, by which the reservation of a drop has lapsed or not.
    """
    views = {"": player, player.owner: player} | ({other.owner: other} if other else {})
    source, target = views.get(gesture.from_owner), views.get(gesture.to_owner)
    if source is None or target is None:
        missing = gesture.to_owner if source else gesture.from_owner
        return rejection(errors.OwnerNotFound(f"{missing} does not exist, or is not followed"))
    if not gesture.item:
        return _pick_up(player, target, gesture.to)
    item = source.item(gesture.item)
    if item is None:
        return rejection(errors.ItemNotFound(f"{source.owner} has no such item"))

    count = gesture.count if 0 < gesture.count < item.count else None
    if source is player and target is player:
        return _rearrange(player, item, count, gesture)
    if source is not player and (gesture.kind == "click" or target is not player):
        return _not_the_players(source)
    if source is player and target.info.vendor:
        move = vendors.sell(player, target, item, _required(catalog), count)
    elif source is player:
        move = exchanges.give(player, target, item, gesture.to, count)
    elif source.info.vendor:
        move = vendors.buy(player, source, item, gesture.to, _required(catalog), count)
    else:
        move = exchanges.take(player, source, item, gesture.to, gesture.reach, now_ms, count)
    frozen = [each.owner for each in (player, source, target) if each.info.HasField("frozen")]
    return move.rejected(errors.OwnerFrozen(f"{frozen[0]} is frozen")) if frozen else move


def _pick_up(player: InventoryView, owner: InventoryView, at: Position) -> Resolution:
    if owner is not player:
        return _not_the_players(owner)
    item = _item_under(player, at)
    return Resolution(Action.PICK_UP, item) if item else rejection(errors.ItemNotFound("nothing is there"))


def _item_under(view: InventoryView, at: Position) -> Item | None:
    match at.WhichOneof("spot"):
        case "cell":
            return view.item_at(at.container, at.cell.x, at.cell.y)
        case "slot":
            return view.item_in_slot(at.container, at.slot)
        case "index":
            return view.item_in_slot(at.container, at.index)
    return None


def _rearrange(view: InventoryView, item: Item, count: int | None, gesture: Gesture) -> Resolution:
    to, sketch = gesture.to, Sketch(view)
    container = view.containers.get(to.container)
    if container is None or not spots.suits_kind(to, container):
        return moves.place(view, item, to)
    occupants = spots.covered(sketch, item, to)
    if len(occupants) <= 1 and (stacks := placing.stacks_to_top_up(sketch, item, to)):
        return moves.merge(view, item, stacks[0], count)
    if count:
        return moves.split(view, item, count, to)
    if container.spec.kind == pb.CONTAINER_KIND_EQUIPMENT:
        return moves.equip(view, item, to.slot, container.id)
    if len(occupants) == 1 and moves.slots_in(view, occupants[0], item):
        return moves.attach(view, item, occupants[0])
    if len(occupants) != 1:
        return moves.place(view, item, to)
    if gesture.kind == "click":
        return moves.displace(view, item, occupants[0], to)
    return moves.swap(view, item, occupants[0])


def _not_the_players(owner: InventoryView) -> Resolution:
    return rejection(errors.AccessDenied(f"the items of {owner.owner} can only be dragged out"))


def _required(catalog: Catalog | None) -> Catalog:
    if catalog is None:
        raise ValueError("a vendor's prices are in the catalog: pass catalog=inventory.get_catalog()")
    return catalog
