"""History entries and items as people read them."""

from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from haversack import attributes_of
from haversack.v1 import history_pb2 as pb
from haversack.v1.state_pb2 import ContainerSpec, Item


def as_dict(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def word_for(enum: Any, value: int) -> str:
    """Returns an enum value's name without its two-word prefix: "in_doubt" for ROLL_STATUS_IN_DOUBT."""
    return str(enum.Name(value)).lower().split("_", 2)[2] if value in enum.values() else "unknown"


def event_of(entry: pb.HistoryEntry) -> str:
    match entry.kind:
        case pb.HISTORY_KIND_CHANGED:
            return f"changed {_differences(_facts_of(entry.before), _facts_of(entry.item))}"
        case pb.HISTORY_KIND_RESIZED:
            sizes = _size_of(entry.resizing.before), _size_of(entry.resizing.after)
            return f"resized {entry.resizing.container}: {_differences(*sizes)}"
    return {
        pb.HISTORY_KIND_CREATED: "created",
        pb.HISTORY_KIND_DESTROYED: "destroyed",
        pb.HISTORY_KIND_EXPIRED: "expired",
        pb.HISTORY_KIND_RECEIVED: f"received from {entry.counterparty}",
        pb.HISTORY_KIND_GIVEN: f"given to {entry.counterparty}",
        pb.HISTORY_KIND_SPLIT: f"split from {entry.related_item_id}",
        pb.HISTORY_KIND_MERGED: f"merged into {entry.related_item_id}",
        pb.HISTORY_KIND_HELD: "held",
        pb.HISTORY_KIND_RENAMED_AWAY: "renamed from this id",
        pb.HISTORY_KIND_RENAMED: "renamed to this id",
        pb.HISTORY_KIND_FROZEN: "frozen",
        pb.HISTORY_KIND_UNFROZEN: "unfrozen",
        pb.HISTORY_KIND_ADJUSTED: f"adjusted by {entry.amount:+,}",
        pb.HISTORY_KIND_ROLLED_BACK: f"trade with {entry.trade.counterparty} rolled back",
    }.get(entry.kind, "unknown")


def amount_of(item: Item) -> str:
    """An entry may have no item, or only a definition."""
    if not item.count:
        return item.definition
    return f"{item.count:,} × {item.definition}" + (f" (level {item.level})" if item.level > 1 else "")


def cause_of(entry: pb.HistoryEntry) -> str:
    parts = [
        f"roll {entry.roll_id}" if entry.roll_id else entry.operation,
        entry.caller and f"by {entry.caller}",
        "as the server's act" if entry.server_act else "",
        entry.note and repr(entry.note),  # Quoted, so that a line break in it cannot pass for a row.
    ]
    return " ".join(filter(None, parts))


def _facts_of(item: Item) -> dict[str, Any]:
    apart = ("id", "position", "revision", "attributes")
    fields = {field.name: value for field, value in item.ListFields() if field.name not in apart}
    return {"bound": False} | fields | attributes_of(item)


def _size_of(spec: ContainerSpec) -> dict[str, Any]:
    return {name: getattr(spec, name) for name in ("width", "height", "capacity", "max_weight")}


def _differences(before: dict[str, Any], after: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        return "none" if value is None else " ".join(repr(value).split())

    names = [name for name in before | after if before.get(name) != after.get(name)]
    return ", ".join(f"{name} {shown(before.get(name))} -> {shown(after.get(name))}" for name in names)
