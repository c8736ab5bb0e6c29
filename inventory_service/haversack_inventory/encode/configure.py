"""The `configure` operation. A new container obeys the same schema as one in a pack."""

from pydantic import TypeAdapter, ValidationError

from haversack import limits, values
from haversack.errors import InvalidRequest, LimitExceeded
from haversack.v1 import operations_pb2 as pb
from haversack.v1 import state_pb2
from haversack_inventory.catalog import schema
from haversack_inventory.encode import content, fields
from haversack_inventory.encode.fields import LuaTable, table
from haversack_kit import checks

ACCESS_MODES: dict[int, str | None] = {
    state_pb2.ACCESS_MODE_UNSPECIFIED: None,
    state_pb2.ACCESS_MODE_PRIVATE: "private",
    state_pb2.ACCESS_MODE_OPEN: "open",
    state_pb2.ACCESS_MODE_MEMBERS: "members",
}
KINDS: dict[int, str | None] = {
    number: name.removeprefix("CONTAINER_KIND_").lower()
    for name, number in state_pb2.ContainerKind.items()
    if number
}

_CONTAINERS = TypeAdapter(dict[schema.ContainerId, schema.Container])


def _new_container(new: pb.NewContainer) -> LuaTable:
    spec = new.spec
    if len({slot.name for slot in spec.slots}) < len(spec.slots):
        raise InvalidRequest("add_container.spec.slots has a name twice")
    if spec.closed_slots:
        raise InvalidRequest("add_container.spec.closed_slots is for an item's container")
    default_width, default_height = values.DEFAULT_GRID_SIZE
    described = {
        "kind": fields.choice(spec.kind, KINDS, "add_container.spec.kind"),
        "size": (spec.width or default_width, spec.height or default_height)
        if spec.width or spec.height
        else None,
        "capacity": spec.capacity or None,
        "slots": {
            slot.name: {"accepts": list(slot.accepts), "max_count": slot.max_count or None}
            for slot in spec.slots
        },
        "sealed": spec.sealed,
        "max_count": spec.max_count or None,
        "accepts": list(spec.accepts),
        "rejects": list(spec.rejects),
        "max_weight": spec.max_weight,
        "auto_place": spec.auto_place,
        "auto_rotate": spec.auto_rotate,
        "deposit": fields.choice(spec.deposit.mode, ACCESS_MODES, "add_container.spec.deposit.mode"),
        "withdraw": fields.choice(spec.withdraw.mode, ACCESS_MODES, "add_container.spec.withdraw.mode"),
        "drop_lifetime_seconds": spec.drop_lifetime_seconds,
    }
    try:
        encoded = content.container_spec(_CONTAINERS.validate_python({new.id: described})[new.id])
    except ValidationError as invalid:
        first = invalid.errors()[0]
        refusal = LimitExceeded if first["type"] in ("less_than_equal", "too_long") else InvalidRequest
        raise refusal(f"add_container {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    for direction in ("deposit", "withdraw"):
        listed = getattr(spec, direction).members
        if members := checks.identifiers(listed, f"add_container.spec.{direction}.members", limits.MEMBERS):
            encoded[direction] = encoded.get(direction, {"mode": "private"}) | {"members": members}
    return {"id": new.id, "spec": encoded}


def _resize(change: pb.Resize) -> LuaTable:
    def size(field: str, least: int, most: int) -> int | None:
        value = fields.optional(change, field)
        return None if value is None else checks.integer(value, f"resize.{field}", least, most)

    encoded = table(
        width=size("width", 1, limits.GRID_SIDE),
        height=size("height", 1, limits.GRID_SIDE),
        capacity=size("capacity", 1, limits.ITEMS_IN_OWNER),
    )
    if change.HasField("max_weight"):
        weight = checks.number(change.max_weight, "resize.max_weight", limits.WEIGHT)
        if not weight:  # Elsewhere 0 means no limit, and here it could as well mean no room.
            raise InvalidRequest(f"resize.max_weight must be above 0; {limits.WEIGHT:,} is the highest limit")
        encoded["max_thousandths"] = max(content.thousandths(weight), 1)
    if not encoded:
        raise InvalidRequest("resize changes nothing")
    return encoded | table(
        container=checks.identifier(change.container, "resize.container"),
        policy=fields.policy(change.on_no_room, "resize.on_no_room", partial_allowed=False),
    )


def _set_access(change: pb.SetAccess) -> LuaTable:
    encoded: LuaTable = {"container": checks.identifier(change.container, "access.container")}
    for direction in ("deposit", "withdraw"):
        if (rule := fields.optional(change, direction)) is not None:
            field = f"access.{direction}"
            encoded[direction] = table(
                mode=fields.choice(rule.mode, ACCESS_MODES, f"{field}.mode"),
                add_members=checks.identifiers(rule.add_members, f"{field}.add_members", limits.MEMBERS),
                remove_members=checks.identifiers(
                    rule.remove_members, f"{field}.remove_members", limits.MEMBERS
                ),
            )
    if len(encoded) == 1:
        raise InvalidRequest("access changes neither deposit nor withdraw")
    return encoded


def configure(op: pb.ConfigureOperation) -> LuaTable:
    match op.WhichOneof("change"):
        case "add_container":
            return {"add_container": _new_container(op.add_container)}
        case "remove_container":
            return {"remove_container": checks.identifier(op.remove_container, "remove_container")}
        case "resize":
            return {"resize": _resize(op.resize)}
        case "access":
            return {"access": _set_access(op.access)}
        case "lifetime_seconds":
            return {"lifetime_ms": checks.milliseconds(op.lifetime_seconds, "lifetime_seconds")}
        case "freeze":
            if not op.freeze.strip():
                raise InvalidRequest("a freeze needs a reason")
            return {"freeze": checks.text(op.freeze, "freeze", limits.NOTE_CHARACTERS)}
        case "unfreeze" if op.unfreeze:
            return {"unfreeze": True}
    raise InvalidRequest("configure names no change")
