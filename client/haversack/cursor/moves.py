"""Moves inside the player's own inventory. Each builds its operation, and rehearses its namesake in Lua."""

from haversack import errors, ops
from haversack.cursor import placing, spots
from haversack.cursor.resolution import Action, Resolution
from haversack.cursor.sketch import Sketch
from haversack.geometry import footprint
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Container, Item, Position
from haversack.view import InventoryView


def place(view: InventoryView, item: Item, to: Position) -> Resolution:
    move, sketch = Resolution(Action.PLACE, item, ops.place(ops.as_seen(item), to)), Sketch(view)
    try:
        sketch.lift(item)
        placing.put_down(sketch, item, to)
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def merge(view: InventoryView, item: Item, target: Item) -> Resolution:
    operation = ops.merge(ops.as_seen(item), ops.as_seen(target))
    move, sketch = Resolution(Action.MERGE, item, operation, occupant=target), Sketch(view)
    try:
        _check_distinct(sketch, item, target)
        if not placing.stack_together(sketch, item, target):
            raise errors.NotStackable(f"{sketch.name(item)} does not stack with that {sketch.name(target)}")
        count = min(item.count, placing.room_for(sketch, item, target))
        if not count:
            raise errors.StackFull(f"that stack of {sketch.name(target)} is full")
        container = sketch.container(target.position.container)
        if container.id != item.position.container:
            placing.check_welcome(sketch, item, container)
        sketch.change_count(item, -count)
        placing.check_weight(sketch, item, count, container)
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def displace(view: InventoryView, item: Item, occupant: Item, to: Position) -> Resolution:
    operation = ops.displace(ops.as_seen(item), ops.as_seen(occupant), to)
    move, sketch = Resolution(Action.DISPLACE, item, operation, occupant=occupant), Sketch(view)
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
    move, sketch = Resolution(Action.SWAP, item, operation, occupant=occupant), Sketch(view)
    try:
        sketch.lift(item)
        sketch.lift(occupant)
        placing.put_down(sketch, item, spots.anchor_for(item, occupant))
        placing.put_down(sketch, occupant, spots.anchor_for(occupant, item))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


def equip(view: InventoryView, item: Item, slot: str = "", container: str = "") -> Resolution:
    operation = ops.equip(ops.as_seen(item), slot, container=container)
    move, sketch = Resolution(Action.EQUIP, item, operation), Sketch(view)
    try:
        equipment = _equipment(sketch, container)
        sketch.lift(item)
        to = ops.slot(equipment.id, slot or _choose_slot(sketch, item, equipment))
        spots.check_wearable(sketch, item, to)
        evicted = spots.in_the_way(sketch, item, to)
        for worn in evicted:
            sketch.lift(worn)
        placing.put_down(sketch, item, to)
        for worn in sorted(evicted, key=lambda each: -len(footprint(sketch.rules(each)))):
            placing.Landing(sketch, worn).into(_homes_for_evicted(view, item.position.container))
    except errors.Refused as refusal:
        return move.rejected(refusal)
    return move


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
    if item.position.container == equipment.id:
        return item.position.slot
    try:
        return spots.require_free(sketch, item, Position(container=equipment.id)).slot
    except errors.NoRoom:
        return spots.slots_for(sketch, item, equipment)[0]


def _homes_for_evicted(view: InventoryView, origin: str) -> list[str]:
    first = [] if view.containers[origin].spec.kind == pb.CONTAINER_KIND_GROUND else [origin]
    homes = first + [name for name in placing.default_containers(view) if name != origin]
    return [name for name in homes if view.containers[name].spec.kind != pb.CONTAINER_KIND_EQUIPMENT]
