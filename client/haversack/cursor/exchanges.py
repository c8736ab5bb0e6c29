"""Moves between the player and a chest, a corpse or the ground. Follows the service's lua/exchange/."""

import math

from haversack import errors, ops
from haversack.cursor import placing, room
from haversack.cursor.making import received
from haversack.cursor.placing import Landing
from haversack.cursor.resolution import Action, Resolution
from haversack.cursor.sketch import Sketch, portion
from haversack.v1 import state_pb2 as pb
from haversack.v1.operations_pb2 import DropTerms, Reach
from haversack.v1.state_pb2 import Item, Position
from haversack.view import InventoryView


def take(
    player: InventoryView,
    source: InventoryView,
    item: Item,
    to: Position,
    reach: Reach | None,
    now_ms: int,
    most: int | None = None,
) -> Resolution:
    """Takes as many of the stack as fit, up to `most`."""

    def taking(count: int | None) -> Resolution:
        operation = ops.exchange(take=ops.lot(ops.as_seen(item), count), take_to=to, reach=reach)
        return Resolution(Action.TAKE, item, operation, source.owner, to=to)

    try:
        outermost = _outermost_item(source, item)
        container = source.containers[outermost.position.container]
        _check_access(container.spec.withdraw, player, f"take from {container.id} of {source.owner}")
        _check_drop(outermost, source.rules(item).name, player, reach, now_ms)
        check_may_leave(source, item)
        return taking(_land_what_fits(player, portion(item, most), source, to))
    except errors.Refused as refusal:
        return taking(most).rejected(refusal)


def give(
    player: InventoryView, target: InventoryView, item: Item, to: Position, most: int | None = None
) -> Resolution:
    """Gives as many of the stack as fit, up to `most`."""
    try:
        check_may_leave(player, item)
        container = target.outermost(Sketch(target).container(to.container).id)
        _check_access(container.spec.deposit, player, f"put items in {container.id} of {target.owner}")
        return giving(item, target.owner, to, count=_land_what_fits(target, portion(item, most), player, to))
    except errors.Refused as refusal:
        return giving(item, target.owner, to, count=most).rejected(refusal)


def giving(
    item: Item, receiver: str, to: Position, *, count: int | None = None, terms: DropTerms | None = None
) -> Resolution:
    """Resolves a gift or a drop without checking for room, so the receiver need not be in view."""
    operation = ops.exchange(give=ops.lot(ops.as_seen(item), count), give_to=to, drop=terms)
    return Resolution(Action.DROP if to.HasField("point") else Action.GIVE, item, operation, receiver)


def check_may_leave(owner: InventoryView, item: Item) -> None:
    for each in (item, *owner.inside(item)):
        if each.bound:
            raise errors.ItemBound(f"{owner.rules(each).name} is bound to {owner.owner}")
    room.check_not_waiting(Sketch(owner), item)


def _land_what_fits(receiver: InventoryView, item: Item, source: InventoryView, to: Position) -> int:
    """Returns how many of the stack would fit in the receiver. Raises the refusal if none would."""
    sketch = Sketch(receiver)
    sketch.bring_in(item, source)
    landing = Landing(sketch, received(sketch, item))
    try:
        landing.at(to)
    except errors.Refused:
        if not landing.landed:
            raise
    return landing.landed


def _outermost_item(view: InventoryView, item: Item) -> Item:
    bag = view.item(view.containers[item.position.container].bag)
    return _outermost_item(view, bag) if bag else item


def _check_access(access: pb.Access, player: InventoryView, deed: str) -> None:
    is_member = access.mode == pb.ACCESS_MODE_MEMBERS and player.owner in access.members
    if access.mode != pb.ACCESS_MODE_OPEN and not is_member:
        raise errors.AccessDenied(f"{player.owner} may not {deed}")


def _check_drop(drop: Item, name: str, player: InventoryView, reach: Reach | None, now_ms: int) -> None:
    if placing.reservation(drop, now_ms) and player.owner not in drop.reserved_for:
        raise errors.Reserved(f"{name} is reserved for others")
    if reach and drop.position.HasField("point"):
        here, there = reach.origin, drop.position.point
        if math.dist((here.x, here.y, here.z), (there.x, there.y, there.z)) > reach.distance:
            raise errors.OutOfReach(f"{name} is out of reach")
