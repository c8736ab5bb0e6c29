"""Turns plain Python values into the messages that operations are made of.

A message that is passed to a constructor is copied, so the most used ones are filled in place.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from haversack.arguments import checked
from haversack.v1 import operations_pb2 as pb
from haversack.v1.state_pb2 import AttributeValue, ContainerSpec, Item, Point, Position

Value: TypeAlias = int | float | str | bool
ItemLike: TypeAlias = str | Item | pb.ItemRef
"""An item's id, an item from a snapshot or a mirror, or a reference."""
LotLike: TypeAlias = ItemLike | pb.Lot
Where: TypeAlias = str | Sequence[str] | Position | None
"""A container, containers in order of preference, an exact position, or None for the owner's defaults."""
OnNoRoom: TypeAlias = Literal["refuse", "overflow", "partial"]

DEFAULT_GRID_SIZE = (14, 8)
MAIN_CONTAINER = "contents"
"""The name of the container that a definition's `container` key gives it."""
SLOTS_ATTRIBUTE = "slots"
"""The integer attribute that opens an item's closed slots."""


@checked
def cell(container: str, x: int, y: int, rotation: int = 0) -> Position:
    """A place in a grid. `rotation` counts clockwise quarter turns."""
    place = Position(container=container)
    spot = place.cell
    spot.x, spot.y, spot.rotation = x, y, rotation
    return place


@checked
def slot(container: str, name_or_number: str | int) -> Position:
    """A named equipment slot, or a numbered hotbar slot."""
    if isinstance(name_or_number, str):
        return Position(container=container, slot=name_or_number)
    return Position(container=container, index=name_or_number)


@checked
def point(container: str, x: float, y: float, z: float = 0, yaw: float = 0) -> Position:
    """A place on the ground."""
    return Position(container=container, point=Point(x=x, y=y, z=z, yaw=yaw))


@checked
def ref(
    item: ItemLike, *, at: Position | None = None, count: int | None = None, revision: int | None = None
) -> pb.ItemRef:
    """A reference, which refuses the transaction unless the item is `at`, holds `count` or has `revision`."""
    reference = pb.ItemRef(expected_position=at, expected_count=count, expected_revision=revision)
    refer_to(item, reference)
    return reference


def item_id(item: Item | str) -> str:
    return item if isinstance(item, str) else item.id


def refer_to(item: ItemLike, reference: pb.ItemRef) -> None:
    if isinstance(item, str):
        reference.id = item
    elif isinstance(item, pb.ItemRef):
        reference.SetInParent()
        reference.MergeFrom(item)
    else:
        reference.id = item.id


@checked
def as_seen(item: Item) -> pb.ItemRef:
    """The item, provided that it still has this position and count."""
    return ref(item, at=item.position, count=item.count)


@checked
def unchanged(item: Item) -> pb.ItemRef:
    """The item, provided that nothing about it, or inside it, has changed."""
    return ref(item, revision=item.revision)


@checked
def made_by(operation_index: int) -> pb.ItemRef:
    """The last stack that an earlier operation of the same transaction landed."""
    return pb.ItemRef(made_by=operation_index)


@checked
def inside(item: ItemLike, container: str = MAIN_CONTAINER) -> str:
    """The id of one of an item's containers, by its name. The item may be `made_by` an earlier operation."""
    reference = ref(item)
    if reference.WhichOneof("item") not in ("id", "made_by"):
        raise ValueError("name the item by its id, or as made_by an operation")
    start = f"@{reference.id}" if reference.id else f"@#{reference.made_by}"
    return start if container == MAIN_CONTAINER else f"{start}/{container}"


@checked
def active_item(hotbar: str = "") -> pb.ItemRef:
    return pb.ItemRef(active_in=hotbar)


@checked
def in_slot(container: str, name_or_number: str | int) -> pb.ItemRef:
    return pb.ItemRef(in_slot=slot(container, name_or_number))


@checked
def lot(selection: LotLike, count: int | None = None) -> pb.Lot:
    """One item as a lot: all of it, or `count` from its stack."""
    selected = pb.Lot()
    if isinstance(selection, pb.Lot):
        selected.CopyFrom(selection)
    else:
        refer_to(selection, selected.item)
    if count is not None:
        selected.count = count
    return selected


def lots(selections: LotLike | Iterable[LotLike]) -> list[pb.Lot]:
    if isinstance(selections, str | Item | pb.ItemRef | pb.Lot):
        return [lot(selections)]
    return [lot(selection) for selection in selections]


@checked
def of(definition: str, count: int | None = None, *, within: str | Sequence[str] = ()) -> pb.Lot:
    """Exactly `count` of a definition, or all there are."""
    return pb.Lot(definition=definition, count=count, containers=names(within))


@checked
def tagged(tag: str, count: int | None = None, *, within: str | Sequence[str] = ()) -> pb.Lot:
    """Exactly `count` of whatever has a tag, or all there are."""
    return pb.Lot(tag=tag, count=count, containers=names(within))


@checked
def everything_in(container: str) -> pb.Lot:
    return pb.Lot(container=container)


@checked
def new_item(
    definition: str,
    count: int = 1,
    *,
    level: int = 1,
    attributes: Mapping[str, Value] | None = None,
    bound: bool = False,
    lifetime_seconds: float = 0,
    at: str | Position | None = None,
    contents: Iterable[pb.NewItem] = (),
    move_to: str = "",
) -> pb.NewItem:
    """Items to create. Among `contents`, `at` names one of the item's own containers, or a place in it."""
    return pb.NewItem(
        definition=definition,
        count=count,
        level=level,
        attributes=attribute_values(attributes),
        bound=bound,
        lifetime_seconds=lifetime_seconds,
        at=None if at is None else position(at),
        contents=contents,
        move_to=move_to,
    )


@checked
def drop_terms(
    *, reserved_for: str | Sequence[str] = (), reserved_seconds: float = 0, lifetime_seconds: float = 0
) -> pb.DropTerms:
    """Who may take a drop, for how long (0: for good), and when it despawns."""
    return pb.DropTerms(
        reserved_for=names(reserved_for), reserved_seconds=reserved_seconds, lifetime_seconds=lifetime_seconds
    )


@checked
def reach(x: float, y: float, z: float = 0, *, distance: float) -> pb.Reach:
    return pb.Reach(origin=Point(x=x, y=y, z=z), distance=distance)


def destination(
    where: Where = None,
    on_no_room: OnNoRoom = "refuse",
    *,
    only_matching: bool = False,
    drop: pb.DropTerms | None = None,
) -> pb.Destination:
    to = pb.Destination(on_no_room=no_room_policy(on_no_room), only_matching=only_matching, drop=drop)
    if isinstance(where, Position):
        to.at.CopyFrom(where)
    elif where:
        to.containers.extend(names(where))
    return to


def no_room_policy(name: OnNoRoom) -> pb.NoRoomPolicy.ValueType:
    if name == "refuse":
        return pb.NO_ROOM_POLICY_UNSPECIFIED
    return pb.NoRoomPolicy.Value(f"NO_ROOM_POLICY_{name.upper()}")


def position(where: str | Position) -> Position:
    return Position(container=where) if isinstance(where, str) else where


def names(one_or_many: str | Sequence[str]) -> Sequence[str]:
    return [one_or_many] if isinstance(one_or_many, str) else one_or_many


def attribute_value(value: Value) -> AttributeValue:
    if isinstance(value, bool):
        return AttributeValue(flag=value)
    if isinstance(value, int):
        return AttributeValue(integer=value)
    if isinstance(value, float):
        return AttributeValue(number=value)
    if value is None:  # protobuf would take it for no value at all.
        raise TypeError("an attribute cannot be None")
    return AttributeValue(text=value)


def attribute_values(attributes: Mapping[str, Value] | None) -> dict[str, AttributeValue]:
    return {name: attribute_value(value) for name, value in (attributes or {}).items()}


def attributes_of(item: Item | pb.NewItem) -> dict[str, Value]:
    """An item's attributes as plain values."""
    return {
        name: getattr(value, value.WhichOneof("value") or "text") for name, value in item.attributes.items()
    }


def as_json(content: Mapping[str, Any] | str) -> str:
    """Returns content as JSON, as compact as the services store it, so that what was published fits again."""
    return (
        content
        if isinstance(content, str)
        else json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    )


def closed_slots(spec: ContainerSpec, holder: Item | None) -> list[str]:
    """The names of the slots that take nothing, in a container of the item `holder`."""
    opened = holder.attributes.get(SLOTS_ATTRIBUTE) if holder else None
    closed = spec.closed_slots - max(opened.integer if opened else 0, 0)
    return [slot.name for slot in spec.slots[-closed:]] if closed > 0 else []
