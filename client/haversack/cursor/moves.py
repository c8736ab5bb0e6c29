"""Moves inside the player's own inventory. Each builds its operation, and rehearses its namesake in Lua."""

import copy
import time
from dataclasses import replace

from haversack import errors, ops
from haversack.cursor import placing, room, spots
from haversack.cursor.resolution import Action, Resolution, rejection
from haversack.cursor.sketch import Sketch, portion
from haversack.geometry import footprint
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Container, Item, Position
from haversack.view import InventoryView


def place(view: InventoryView, item: Item, to: Position) -> Resolution:
    action = Action.DETACH if is_part(view, item) else Action.PLACE
    move, sketch = Resolution(action, item, ops.place(ops.as_seen(item), to), to=to), Sketch(view)
    try:
        sketch.lift(item)
        placing.put_down(sketch, item, to)
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def split(view: InventoryView, item: Item, count: int, to: Position) -> Resolution:
    move, sketch = (
        Resolution(Action.SPLIT, item, ops.split(ops.as_seen(item), count, to), to=to),
        Sketch(view),
    )
    try:
        _split_off(sketch, item, count, to)
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def merge(view: InventoryView, item: Item, target: Item, at_most: int | None = None) -> Resolution:
    operation = ops.merge(ops.as_seen(item), ops.as_seen(target), at_most=at_most)
    move, sketch = (
        Resolution(Action.MERGE, item, operation, occupant=target, to=target.position),
        Sketch(view),
    )
    try:
        _check_distinct(sketch, item, target)
        if not placing.stack_together(sketch, item, target):
            raise errors.NotStackable(f"{sketch.name(item)} does not stack with that {sketch.name(target)}")
        are_drops = item.position.HasField("point") and target.position.HasField("point")
        now_ms = round(time.time() * 1000)
        if are_drops and placing.reservation(item, now_ms) != placing.reservation(target, now_ms):
            raise errors.NotStackable(f"the two drops of {sketch.name(item)} are reserved differently")
        count = min(at_most or item.count, item.count, placing.room_for(sketch, item, target))
        if not count:
            raise errors.StackFull(f"that stack of {sketch.name(target)} is full")
        _pour(sketch, item, target, count)
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def displace(view: InventoryView, item: Item, occupant: Item, to: Position) -> Resolution:
    operation = ops.displace(ops.as_seen(item), ops.as_seen(occupant), to)
    move, sketch = Resolution(Action.DISPLACE, item, operation, occupant=occupant, to=to), Sketch(view)
    try:
        _check_distinct(sketch, item, occupant)
        if not spots.suits_kind(to, sketch.container(to.container)):
            spots.check_exists(sketch, item, to)
        if occupant not in spots.covered(sketch, item, to):
            raise errors.NotCovering(f"{sketch.name(item)} would not cover {sketch.name(occupant)} there")
        sketch.lift(item)
        sketch.lift(occupant)
        placing.put_down(sketch, item, to)
        try:
            placing.put_down(sketch, occupant, spots.anchor_for(occupant, item))
        except errors.Refused:
            placing.put_down(sketch, occupant, Position(container=item.position.container))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def swap(view: InventoryView, item: Item, occupant: Item) -> Resolution:
    operation = ops.swap(ops.as_seen(item), ops.as_seen(occupant))
    move, sketch = (
        Resolution(Action.SWAP, item, operation, occupant=occupant, to=occupant.position),
        Sketch(view),
    )
    try:
        sketch.lift(item)
        sketch.lift(occupant)
        placing.put_down(sketch, item, spots.anchor_for(item, occupant))
        placing.put_down(sketch, occupant, spots.anchor_for(occupant, item))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def equip(view: InventoryView, item: Item, slot: str = "", container: str = "") -> Resolution:
    """Wears the item, or with an item's container attaches it there."""
    operation = ops.equip(ops.as_seen(item), slot, container=container)
    move, sketch = (
        Resolution(Action.ATTACH if container.startswith("@") else Action.EQUIP, item, operation),
        Sketch(view),
    )
    try:
        equipment = _equipment(sketch, container)
        slot = slot or (item.position.slot if item.position.container == equipment.id else "")
        if stack := _top_up(sketch, item, equipment, slot):
            return replace(move, occupant=stack, to=stack.position)
        sketch.lift(item)
        to = ops.slot(equipment.id, slot or _choose_slot(sketch, item, equipment))
        move = replace(move, to=to)
        spots.check_wearable(sketch, item, to)
        # Asked before anything comes off, because what is lifted is not counted as owned.
        ownable, too_many = room.ownable_in(sketch, item, item.count, equipment)
        if too_many and not ownable:
            raise too_many
        evicted = spots.in_the_way(sketch, item, to)
        for worn in evicted:
            sketch.lift(worn)
        count, _ = room.allowed_at(sketch, item, ownable, to)
        if 0 < count < item.count and item.position.container != equipment.id:
            _split_off(sketch, item, count, to)
        else:
            placing.put_down(sketch, item, to)
        for worn in sorted(evicted, key=lambda each: -len(footprint(sketch.rules(each)))):
            placing.Landing(sketch, worn).into(_homes_for_evicted(sketch, item.position.container))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def attach(view: InventoryView, part: Item, holder: Item, slot: str = "") -> Resolution:
    """Attaches the part to the first of an item's containers that has that slot, or any that takes it."""
    if container := slots_in(view, holder, part, slot):
        return equip(view, part, slot, container)
    return rejection(errors.NotAccepted(f"{view.rules(holder).name} has no slot for {view.rules(part).name}"))


def detach(view: InventoryView, part: Item) -> Resolution:
    """Takes a part off, and lands it where new items go."""
    move, sketch = Resolution(Action.DETACH, part, ops.unequip(ops.as_seen(part))), Sketch(view)
    if not is_part(view, part):
        return rejection(errors.WrongContainerKind(f"{sketch.name(part)} is not attached to anything"))
    try:
        sketch.lift(part)
        placing.Landing(sketch, part).into(placing.default_containers(sketch))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def is_part(view: InventoryView, item: Item) -> bool:
    return item.position.HasField("slot") and bool(view.containers[item.position.container].bag)


def slots_in(view: InventoryView, holder: Item, part: Item, slot: str = "") -> str:
    """Returns the id of the holder's first container with a slot, or that slot, for the part; or else ""."""
    for name in holder.containers if holder.id != part.id else ():
        if (suitable := spots.slots_for(Sketch(view), part, view.containers[name])) and slot in (
            "",
            *suitable,
        ):
            return name
    return ""


def _split_off(sketch: Sketch, item: Item, count: int, to: Position) -> None:
    moved = portion(item, count)
    sketch.change_count(item, -count)
    placing.check_welcome(sketch, moved, sketch.container(to.container))
    position = spots.require_free(sketch, sketch.make(moved, count), to)
    room.require_room(sketch, moved, count, position)
    sketch.put_new(moved, count, position)


def _pour(sketch: Sketch, item: Item, target: Item, count: int) -> None:
    container = sketch.container(target.position.container)
    if container.id != item.position.container:
        placing.check_welcome(sketch, item, container)
    sketch.change_count(item, -count)
    room.require_room(sketch, item, count, target.position, target)


def _top_up(sketch: Sketch, item: Item, equipment: Container, slot: str) -> Item | None:
    """Pours the item into an alike stack in the equipment, or in that slot, and returns the stack."""
    as_worn = copy.copy(item)
    as_worn.bound |= not equipment.bag and sketch.rules(item).binds == pb.BINDING_ON_EQUIP
    for stack in sketch.view.items(equipment.id):
        if stack.id != item.id and slot in ("", stack.position.slot):
            wanted = min(item.count, placing.room_for(sketch, as_worn, stack))
            if count := room.allowed_at(sketch, item, wanted, stack.position, stack)[0]:
                _pour(sketch, item, stack, count)
                return stack
    return None


def _check_distinct(sketch: Sketch, item: Item, other: Item) -> None:
    if item.id == other.id:
        raise errors.SameItem(f"both are the same {sketch.name(item)}")


def _equipment(sketch: Sketch, name: str) -> Container:
    for container in map(sketch.container, [name] if name else sketch.view.info.containers):
        if container.spec.kind == pb.CONTAINER_KIND_EQUIPMENT:
            return container
    if name:
        raise errors.WrongContainerKind(f"{name} is not equipment")
    raise errors.ContainerNotFound(f"{sketch.view.owner} has no equipment")


def _choose_slot(sketch: Sketch, item: Item, equipment: Container) -> str:
    try:
        return spots.require_free(sketch, item, Position(container=equipment.id)).slot
    except errors.NoRoom:
        return spots.slots_for(sketch, item, equipment)[0]


def _homes_for_evicted(sketch: Sketch, origin: str) -> list[str]:
    spec = sketch.container(origin).spec
    first = [] if spec.slots or spec.kind == pb.CONTAINER_KIND_GROUND else [origin]
    defaults = map(sketch.container, placing.default_containers(sketch))
    return first + [each.id for each in defaults if each.id != origin and (each.bag or not each.spec.slots)]
