"""Where in a container an item can lie. Follows the service's lua/kinds/."""

from collections.abc import Iterable, Iterator

from haversack import errors, values
from haversack.cursor.sketch import Sketch
from haversack.geometry import Coordinates, footprint
from haversack.tags import has_any_tag
from haversack.v1 import state_pb2 as pb
from haversack.v1.state_pb2 import Container, Item, Position

Space = Coordinates | str | int
"""A cell, an equipment slot or a hotbar slot."""

_SPOT_OF_KIND = {
    pb.CONTAINER_KIND_GRID: "cell",
    pb.CONTAINER_KIND_EQUIPMENT: "slot",
    pb.CONTAINER_KIND_HOTBAR: "index",
    pb.CONTAINER_KIND_GROUND: "point",
}


def has_spot(position: Position) -> bool:
    return position.WhichOneof("spot") is not None


def suits_kind(position: Position, container: Container) -> bool:
    """Whether the container has this kind of spot. A position with no spot suits every container."""
    return position.WhichOneof("spot") in (None, _SPOT_OF_KIND.get(container.spec.kind))


def anchor_for(item: Item, other: Item) -> Position:
    """Returns the position of `other`, with the rotation of `item`."""
    return turned(other.position, item.position.cell.rotation)


def turned(position: Position, rotation: int) -> Position:
    if not position.HasField("cell"):
        return position
    return values.cell(position.container, position.cell.x, position.cell.y, rotation)


def covered(sketch: Sketch, item: Item, at: Position) -> list[Item]:
    """The other items that this one would lie on."""
    spaces = set(_spaces(sketch, item, at))
    return [
        other
        for other in sketch.items_in(at.container)
        if other.id != item.id and not spaces.isdisjoint(_spaces(sketch, other, other.position))
    ]


def in_the_way(sketch: Sketch, item: Item, at: Position) -> list[Item]:
    """Returns the items that this one would cover, and in equipment those it would block or be blocked by."""
    taken = _taken(sketch, at.container)
    return list(
        {taken[space].id: taken[space] for space in _needs(sketch, item, at) if space in taken}.values()
    )


def check_exists(sketch: Sketch, item: Item, at: Position) -> None:
    container = sketch.container(at.container)
    if not suits_kind(at, container):
        raise errors.InvalidPosition(f"{sketch.label(container)} has no such position")
    if not _is_inside(container, _spaces(sketch, item, at)):
        problem = f"{sketch.name(item)} would stick out of" if at.HasField("cell") else "no such slot in"
        raise errors.InvalidPosition(f"{problem} {sketch.label(container)}")


def check_wearable(sketch: Sketch, item: Item, at: Position) -> None:
    """Raises a refusal unless the slot would take the item if nothing else were worn."""
    check_exists(sketch, item, at)
    if at.slot not in slots_for(sketch, item, sketch.container(at.container)):
        raise errors.NotAccepted(f"{at.slot} does not take {sketch.name(item)}")


def slots_for(sketch: Sketch, item: Item, equipment: Container) -> list[str]:
    rules = sketch.rules(item)
    closed = values.closed_slots(equipment.spec, sketch.bag_of(equipment))
    return [
        slot.name
        for slot in equipment.spec.slots
        if (equipment.bag or not rules.stow_only)
        and slot.name not in (*rules.blocks, *closed)
        and (not slot.accepts or has_any_tag(rules.tags, slot.accepts))
    ]


def require_free(sketch: Sketch, item: Item, at: Position) -> Position:
    """Returns the position, or without a spot the container's first free place. Raises if none is free."""
    container = sketch.container(at.container)
    if not has_spot(at):
        if container.spec.kind == pb.CONTAINER_KIND_GROUND:
            raise errors.InvalidPosition(f"{sketch.name(item)} needs a point on {container.id}")
        if found := _first_free(sketch, item, container):
            return found
        if container.spec.kind == pb.CONTAINER_KIND_EQUIPMENT and not slots_for(sketch, item, container):
            raise errors.NotAccepted(f"no slot of {sketch.label(container)} takes {sketch.name(item)}")
        raise errors.NoRoom(f"no room for {sketch.name(item)} in {sketch.label(container)}")
    check_exists(sketch, item, at)
    if at.HasField("slot"):
        check_wearable(sketch, item, at)
    if others := in_the_way(sketch, item, at):
        names = " and ".join(map(sketch.name, others))
        raise errors.Occupied(f"{names} {'is' if len(others) == 1 else 'are'} in the way")
    return at


def _first_free(sketch: Sketch, item: Item, container: Container) -> Position | None:
    taken = _taken(sketch, container.id).keys()
    places = _places(sketch, item, container)
    return next((at for at in places if taken.isdisjoint(_needs(sketch, item, at))), None)


def _places(sketch: Sketch, item: Item, container: Container) -> Iterator[Position]:
    """Every place that could hold the item if it were free, in the order of the search."""
    spec, rules = container.spec, sketch.rules(item)
    match spec.kind:
        case pb.CONTAINER_KIND_GRID:
            turns = (0, 1, 2, 3) if spec.auto_rotate else (0,)
            for rotation in dict.fromkeys((item.position.cell.rotation, *turns)):
                width, height = (rules.height, rules.width) if rotation % 2 else (rules.width, rules.height)
                for y in range(spec.height - height + 1):
                    for x in range(spec.width - width + 1):
                        yield values.cell(container.id, x, y, rotation)
        case pb.CONTAINER_KIND_EQUIPMENT:
            yield from (values.slot(container.id, name) for name in slots_for(sketch, item, container))
        case pb.CONTAINER_KIND_HOTBAR:
            yield from (values.slot(container.id, index) for index in range(spec.capacity))
        case pb.CONTAINER_KIND_LIST if (
            not spec.capacity or len(sketch.items_in(container.id)) < spec.capacity
        ):
            yield Position(container=container.id)


def _spaces(sketch: Sketch, item: Item, at: Position) -> list[Space]:
    match at.WhichOneof("spot"):
        case "cell":
            return [*footprint(sketch.rules(item), at.cell.x, at.cell.y, at.cell.rotation)]
        case "slot":
            return [at.slot]
        case "index":
            return [at.index]
    return []


def _needs(sketch: Sketch, item: Item, at: Position) -> list[Space]:
    """Returns the spaces that the item would lie on, and the slots that it would block."""
    spaces = _spaces(sketch, item, at)
    if at.HasField("slot"):
        slots = {slot.name for slot in sketch.container(at.container).spec.slots}
        spaces += [name for name in sketch.rules(item).blocks if name in slots]
    return spaces


def _taken(sketch: Sketch, container_id: str) -> dict[Space, Item]:
    items = sketch.items_in(container_id)
    return {space: item for item in items for space in _needs(sketch, item, item.position)}


def _is_inside(container: Container, spaces: Iterable[Space]) -> bool:
    spec = container.spec

    def exists(space: Space) -> bool:
        if isinstance(space, str):
            return any(slot.name == space for slot in spec.slots)
        if isinstance(space, int):
            return 0 <= space < spec.capacity
        return 0 <= space[0] < spec.width and 0 <= space[1] < spec.height

    return all(map(exists, spaces))
