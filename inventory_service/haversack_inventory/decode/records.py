"""Builds snapshots and deltas from the records that lua/state/records.lua describes."""

from collections.abc import Sequence
from typing import Any

import msgpack

from haversack.v1 import state_pb2 as pb
from haversack_inventory import layout
from haversack_inventory.encode.fields import LuaTable
from haversack_kit.content import attributes

_INFO_FIELDS = [field.name for field in pb.OwnerInfo.DESCRIPTOR.fields if field.name != "max_weight"]
# The extras that are copied as they are, into the Item field of the same name.
_SCALAR_EXTRAS = {
    field.name
    for field in pb.Item.DESCRIPTOR.fields
    if field.name in layout.ITEM_EXTRAS and not field.is_repeated
}
_CAUSES = dict(pb.Cause.items())
_BINDINGS = {None: pb.BINDING_UNSPECIFIED, "pickup": pb.BINDING_ON_PICKUP, "equip": pb.BINDING_ON_EQUIP}


def fill_delta(message: pb.Delta, owner: str, delta: LuaTable) -> None:
    """Fills in the message from a delta that lua/state/write_set.lua made."""
    message.owner = owner
    message.revision = delta["revision"]
    message.commit_id = delta["commit_id"]
    message.parent_commit_id = delta["parent_commit_id"]
    message.cause = _CAUSES[delta["cause"]]
    message.request_id = delta.get("request_id", "")
    message.note = delta.get("note", "")
    for item_id, record in delta.get("added", ()):
        fill_item(message.added.add(), item_id, record)
    for item_id, record in delta.get("changed", ()):
        fill_item(message.changed.add(), item_id, record)
    if "removed" in delta:
        message.removed.extend(delta["removed"])
    if "containers" in delta:
        message.containers.extend(map(_container, delta["containers"]))
    if "removed_containers" in delta:
        message.removed_containers.extend(delta["removed_containers"])
    for definition, rules in delta.get("definitions", {}).items():
        message.definitions[definition].CopyFrom(item_rules(rules))
    if "info" in delta:
        message.info.CopyFrom(_info(delta["info"]))


def snapshot(owner: str, fields_and_records: Sequence[bytes]) -> pb.Snapshot:
    message = pb.Snapshot(owner=owner)
    items, containers = [], []
    for field, packed in zip(fields_and_records[::2], fields_and_records[1::2], strict=True):
        text = field.decode()
        prefix, name = text[:2], text[2:]
        if prefix == layout.ITEM_PREFIX:
            items.append((name, msgpack.unpackb(packed)))
        elif prefix == layout.CONTAINER_PREFIX:
            containers.append(_container(msgpack.unpackb(packed)))
        elif prefix == layout.HOLDING_PREFIX:
            message.definitions[name].CopyFrom(item_rules(msgpack.unpackb(packed)["rules"]))
        elif text == layout.HEADER:
            header = msgpack.unpackb(packed)
            message.revision, message.commit_id = header["revision"], header["commit_id"]
            message.info.CopyFrom(_info(header))
    message.containers.extend(sorted(containers, key=lambda container: container.id))
    for item_id, record in sorted(items, key=lambda item: item[1][4]):
        fill_item(message.items.add(), item_id, record)
    return message


def fill_item(item: pb.Item, item_id: str, record: Sequence[Any]) -> None:
    position = item.position
    item.id = item_id
    item.definition, item.count, item.level, item.revision, item.arrival = record[:5]
    position.container, spot = record[5:7]
    item.state = pb.ITEM_STATE_STOWED
    if "x" in spot:
        cell = position.cell
        cell.x, cell.y, cell.rotation = spot["x"], spot["y"], spot["rotation"]
    elif "point" in spot:
        point = position.point
        point.x, point.y, point.z, point.yaw = spot["point"]
        item.state = pb.ITEM_STATE_DROPPED
    elif "slot" in spot:
        position.slot = spot["slot"]
        if not position.container.startswith(layout.BAG_PREFIX):  # A part is not worn.
            item.state = pb.ITEM_STATE_EQUIPPED
    elif "index" in spot:
        position.index = spot["index"]
    for field, value in record[7].items() if len(record) > 7 else ():
        if field in _SCALAR_EXTRAS:
            setattr(item, field, value)
        elif field == "attributes":
            for name, text in value.items():
                attributes.decode_into(item.attributes[name], text)
        elif field == "reserved_for":
            item.reserved_for.extend(value)
        elif field == "active":
            item.state = pb.ITEM_STATE_EQUIPPED
    if item.contents:
        item.containers.extend(record[7].get("containers") or [item.contents])


def _info(header: LuaTable) -> pb.OwnerInfo:
    stored = {field: header[field] for field in _INFO_FIELDS if field in header}
    return pb.OwnerInfo(**stored, max_weight=header.get("max_thousandths", 0) / 1000)


def _container(record: LuaTable) -> pb.Container:
    return pb.Container(
        id=record["id"],
        spec=container_spec(record["spec"]),
        bag=record.get("bag", ""),
        blocked=record.get("blocked"),
        active=record.get("active"),
        configured=record.get("configured", False),
    )


def _access(rule: LuaTable | None) -> pb.Access:
    rule = rule or {"mode": "private"}
    return pb.Access(
        mode=pb.AccessMode.Value(f"ACCESS_MODE_{rule['mode'].upper()}"), members=rule.get("members")
    )


def container_spec(spec: LuaTable) -> pb.ContainerSpec:
    return pb.ContainerSpec(
        kind=pb.ContainerKind.Value(f"CONTAINER_KIND_{spec['kind'].upper()}"),
        width=spec.get("width", 0),
        height=spec.get("height", 0),
        capacity=spec.get("capacity", 0),
        slots=spec.get("slots"),
        accepts=spec.get("accepts"),
        rejects=spec.get("rejects"),
        max_weight=spec.get("max_thousandths", 0) / 1000,
        auto_place=spec.get("auto_place", False),
        auto_rotate=spec.get("auto_rotate", False),
        deposit=_access(spec.get("deposit")),
        withdraw=_access(spec.get("withdraw")),
        drop_lifetime_seconds=spec.get("drop_lifetime_ms", 0) / 1000,
        sealed=spec.get("sealed", False),
        max_count=spec.get("max_count", 0),
        closed_slots=spec.get("closed_slots", 0),
    )


def item_rules(rules: LuaTable) -> pb.ItemRules:
    only = [{"name": layout.MAIN_CONTAINER, "spec": rules["container"]}] if "container" in rules else ()
    return pb.ItemRules(
        name=rules["name"],
        width=rules["width"],
        height=rules["height"],
        shape=rules.get("shape"),
        max_stack=rules["max_stack"],
        tags=rules.get("tags"),
        weight=rules.get("thousandths", 0) / 1000,
        stow_only=rules.get("stow_only", False),
        blocks=rules.get("blocks"),
        binds=_BINDINGS[rules.get("binds")],
        notify_on_pickup=rules.get("notify_on_pickup", False),
        lifetime_seconds=rules.get("lifetime_ms", 0) / 1000,
        container=container_spec(rules["container"]) if only else None,
        containers=[
            pb.ItemContainer(name=each["name"], spec=container_spec(each["spec"]))
            for each in rules.get("containers", only)
        ],
        max_owned=rules.get("max_owned", 0),
        max_worn=rules.get("max_worn", 0),
    )
