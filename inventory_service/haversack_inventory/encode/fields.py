"""Encodes the parts of operations, such as lots and positions. It checks their form; Lua does the rest."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from haversack import limits
from haversack.errors import InvalidRequest, LimitExceeded
from haversack.v1 import operations_pb2 as pb
from haversack.v1 import state_pb2
from haversack_kit import checks
from haversack_kit.content import attributes

LuaTable = dict[str, Any]

_POLICIES = {
    pb.NO_ROOM_POLICY_UNSPECIFIED: None,
    pb.NO_ROOM_POLICY_REFUSE: None,
    pb.NO_ROOM_POLICY_OVERFLOW: "overflow",
    pb.NO_ROOM_POLICY_PARTIAL: "partial",
}


def table(**fields: Any) -> LuaTable:
    """Returns the fields that are not None, so that a field added later changes no fingerprint."""
    return {name: value for name, value in fields.items() if value is not None}


def optional(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def optional_id(value: str, field: str) -> str | None:
    return checks.identifier(value, field) if value else None


def optional_count(message: Any, field: str, prefix: str = "") -> int | None:
    return checks.count(getattr(message, field), prefix + field) if message.HasField(field) else None


def duration(seconds: float, field: str) -> int | None:
    return checks.milliseconds(seconds, field) if seconds else None


def container_ids(values: Sequence[str], field: str) -> list[str] | None:
    return checks.identifiers(values, field, limits.CONTAINERS_IN_OWNER) if values else None


def choice(value: int, choices: dict[Any, str | None], field: str) -> str | None:
    if value not in choices:
        raise InvalidRequest(f"{field} has the unknown value {value}")
    return choices[value]


def policy(value: int, field: str, *, partial_allowed: bool) -> str | None:
    name = choice(value, _POLICIES, field)
    if name == "partial" and not partial_allowed:
        raise InvalidRequest(
            f"{field} cannot be partial: that is for what add, transfer or exchange receives"
        )
    return name


def point(value: state_pb2.Point, field: str) -> list[float]:
    checks.point(value, field)
    return [value.x, value.y, value.z, value.yaw]


def position(value: state_pb2.Position, field: str, *, needs_spot: bool = False) -> LuaTable:
    encoded: LuaTable = {"container": checks.identifier(value.container, f"{field}.container")}
    match value.WhichOneof("spot"):
        case "cell":
            cell = value.cell
            if not 0 <= cell.rotation <= 3:
                raise InvalidRequest(
                    f"{field}.cell.rotation counts quarter turns, 0 to 3, not {cell.rotation}"
                )
            encoded["spot"] = {"x": cell.x, "y": cell.y, "rotation": cell.rotation}
        case "slot":
            encoded["spot"] = {"slot": checks.identifier(value.slot, f"{field}.slot")}
        case "index":
            encoded["spot"] = {"index": value.index}
        case "point":
            encoded["spot"] = {"point": point(value.point, f"{field}.point")}
        case _ if needs_spot:
            raise InvalidRequest(f"{field} needs a cell, a slot or an index")
    return encoded


def optional_position(message: Any, field: str, prefix: str = "") -> LuaTable | None:
    return position(getattr(message, field), prefix + field) if message.HasField(field) else None


def item_ref(value: pb.ItemRef, field: str, earlier_operations: int) -> LuaTable:
    """Encodes an item reference. It may point back to `earlier_operations`: 0 in the counterparty."""
    encoded: LuaTable
    match value.WhichOneof("item"):
        case "id":
            encoded = {"id": checks.identifier(value.id, f"{field}.id")}
        case "made_by":
            if value.made_by >= earlier_operations:
                raise InvalidRequest(f"{field}.made_by must name an earlier operation on the same owner")
            encoded = {"made_by": value.made_by}
        case "active_in":
            encoded = table(hotbar=optional_id(value.active_in, f"{field}.active_in"))
        case "in_slot":
            encoded = {"in_slot": position(value.in_slot, f"{field}.in_slot", needs_spot=True)}
        case _:
            raise InvalidRequest(f"{field} names no item")
    if value.HasField("expected_position"):
        encoded["expected_position"] = position(value.expected_position, f"{field}.expected_position")
    if value.HasField("expected_count"):
        encoded["expected_count"] = checks.count(value.expected_count, f"{field}.expected_count")
    if value.HasField("expected_revision"):
        encoded["expected_revision"] = value.expected_revision
    return encoded


def lot(value: pb.Lot, field: str, earlier_operations: int) -> LuaTable:
    selector = value.WhichOneof("selector")
    if selector is None:
        raise InvalidRequest(f"{field} selects nothing")
    encoded = table(
        count=optional_count(value, "count", f"{field}."),
        containers=container_ids(value.containers, f"{field}.containers"),
    )
    if selector == "item":
        encoded["item"] = item_ref(value.item, f"{field}.item", earlier_operations)
    else:
        check = checks.tag if selector == "tag" else checks.identifier
        encoded[selector] = check(getattr(value, selector), f"{field}.{selector}")
    if value.containers and selector in ("item", "container"):
        raise InvalidRequest(f"{field}.containers goes with a definition or a tag")
    return encoded


def drop_terms(value: pb.DropTerms, field: str) -> LuaTable:
    return table(
        reserved_for=checks.identifiers(value.reserved_for, f"{field}.reserved_for", limits.RESERVED_FOR)
        or None,
        reserved_ms=duration(value.reserved_seconds, f"{field}.reserved_seconds"),
        lifetime_ms=duration(value.lifetime_seconds, f"{field}.lifetime_seconds"),
    )


def destination(value: pb.Destination, field: str, *, partial_allowed: bool = False) -> LuaTable:
    if value.containers and value.HasField("at"):
        raise InvalidRequest(f"{field} takes containers or a position, not both")
    chosen = policy(value.on_no_room, f"{field}.on_no_room", partial_allowed=partial_allowed)
    if value.only_matching and (not partial_allowed or chosen == "overflow"):
        raise InvalidRequest(f"{field}.only_matching needs the partial policy")
    return table(
        containers=container_ids(value.containers, f"{field}.containers"),
        at=optional_position(value, "at", f"{field}."),
        policy="partial" if value.only_matching else chosen,
        only_matching=value.only_matching or None,
        drop=drop_terms(value.drop, f"{field}.drop") or None,
    )


def new_item(value: pb.NewItem, field: str, depth: int = 0) -> LuaTable:
    if depth > limits.BAG_DEPTH:
        raise LimitExceeded(f"bags nest at most {limits.BAG_DEPTH} deep")
    if value.move_to and not value.lifetime_seconds:
        raise InvalidRequest(f"{field}.move_to needs lifetime_seconds")
    contents = checks.at_most(value.contents, f"{field}.contents", limits.CREATED_IN_TRANSACTION)
    return table(
        definition=checks.identifier(value.definition, f"{field}.definition"),
        count=optional_count(value, "count", f"{field}.") or 1,
        level=checks.integer(value.level or 1, f"{field}.level", 1, limits.LEVEL),
        attributes=attributes.encode(value.attributes, f"{field}.attributes") if value.attributes else None,
        bound=value.bound or None,
        lifetime_ms=duration(value.lifetime_seconds, f"{field}.lifetime_seconds"),
        at=optional_position(value, "at", f"{field}."),
        contents=[new_item(each, f"{field}.contents[{n}]", depth + 1) for n, each in enumerate(contents)]
        or None,
        move_to=optional_id(value.move_to, f"{field}.move_to"),
    )


def with_contents(new_items: Iterable[LuaTable]) -> Iterator[LuaTable]:
    """Yields encoded new items, and all that they are made with."""
    for new in new_items:
        yield new
        yield from with_contents(new.get("contents", ()))


def reach(message: pb.ExchangeOperation | pb.EventOperation) -> LuaTable | None:
    if not message.HasField("reach"):
        return None
    return {
        "origin": point(message.reach.origin, "reach.origin"),
        "distance": checks.number(message.reach.distance, "reach.distance", limits.COORDINATE),
    }
