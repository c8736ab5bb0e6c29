"""Reads the history entries that lua/state/history.lua writes. One of them is a commit, with many events."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgpack

from haversack.v1 import history_pb2 as pb
from haversack_inventory.decode.records import container_spec, fill_item
from haversack_inventory.storage.raw_owner import UNREADABLE
from haversack_kit import checks

KINDS = {name.removeprefix("HISTORY_KIND_").lower(): number for name, number in pb.HistoryKind.items()}
_SIGNS = dict.fromkeys(("created", "received", "adjusted", "renamed"), 1) | dict.fromkeys(
    ("destroyed", "expired", "given", "renamed_away"), -1
)
# A heading may hold more: the owner's life, or what a later release has added.
_ENTRY_FIELDS = frozenset(pb.HistoryEntry.DESCRIPTOR.fields_by_name)

Heading = dict[str, Any]


class Event(NamedTuple):
    kind: str
    item_id: str
    record: Any
    """The item's, or False. An adjustment's has only the definition and a count, which may be negative."""
    related_id: Any = False
    operation: Any = False
    resized_contents: Any = False
    detail: Any = None
    resized_containers: Any = False

    @property
    def definition(self) -> str | None:
        return self.record[0] if self.record else None

    @property
    def amount(self) -> int:
        """By how many it changes the owner's holding."""
        sign = _SIGNS.get(self.kind)
        return sign * int(self.record[1]) if sign and self.record else 0


def heading_of(content: bytes) -> Heading:
    return _split(content)[0]


def _split(content: bytes) -> tuple[Heading, Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=len(content), read_size=len(content))
    unpacker.feed(content)
    return unpacker.unpack(), unpacker


def read_commit(content: bytes) -> tuple[Heading, Iterator[tuple[Event, bytes]]]:
    """Returns the heading, and each event with its *body*: the commit as if it had only that event."""
    heading, unpacker = _split(content)

    def events() -> Iterator[tuple[Event, bytes]]:
        start = unpacker.tell()
        packed_heading = content[:start]
        for event in unpacker:
            end = unpacker.tell()
            yield Event(*event), packed_heading + content[start:end]
            start = end

    copies_records = "ends" in heading or heading.get("operation") in ("import", "balance")
    return heading, _checked(heading, events()) if copies_records else events()


def _checked(heading: Heading, events: Iterator[tuple[Event, bytes]]) -> Iterator[tuple[Event, bytes]]:
    """Gives an event with no item in place of each that has a damaged record.

    Lua copies an owner's records into these commits unread, and one of them must not stop the ledger.
    """
    blank = Event("held" if heading["operation"] == "balance" else "destroyed", "", False)
    stand_in = blank, msgpack.packb(heading) + msgpack.packb(blank[:3])
    try:
        for event, body in events:
            try:
                fill_entry(pb.HistoryEntry(), "", "", {}, event)
                checks.identifier(event.record[0], "a definition")
                if event.kind != "rolled_back":  # It has a trade, and no item.
                    checks.identifier(event.item_id, "an item id")
                    checks.count(event.record[1], "a count")
            except UNREADABLE:
                event, body = stand_in
            yield event, body
    except UNREADABLE:
        yield stand_in  # Where the next event starts is not known.


def adjustment(heading: Heading, definition: str, amount: int) -> tuple[Event, bytes]:
    """Returns an event that only the ledger makes, with its body."""
    event = Event("adjusted", "", [definition, amount])
    return event, msgpack.packb(heading) + msgpack.packb(event[:3])


def rolling_back(trade: pb.Trade) -> bytes:
    """Returns the packed event with which an import undoes its owner's side of a trade."""
    detail = trade.counterparty, trade.request_id, trade.time_ms, trade.given, trade.received
    packed: bytes = msgpack.packb(Event("rolled_back", "", [trade.definition, 0], detail=detail)[:7])
    return packed


def trade_in(event: Event) -> pb.Trade:
    """Returns the trade that an event of `rolling_back` undoes."""
    names = "counterparty", "request_id", "time_ms", "given", "received"
    return pb.Trade(definition=event.record[0], **dict(zip(names, event.detail, strict=True)))


def read_body(body: bytes) -> tuple[Heading, Event]:
    heading, unpacker = _split(body)
    return heading, Event(*unpacker.unpack())


def fill_entry(entry: pb.HistoryEntry, owner: str, entry_id: str, heading: Heading, event: Event) -> None:
    for name, value in heading.items():
        if name in _ENTRY_FIELDS:
            setattr(entry, name, value)
    entry.id, entry.owner, entry.kind, entry.amount = entry_id, owner, KINDS[event.kind], event.amount
    entry.related_item_id = event.related_id or ""
    entry.operation = event.operation or entry.operation
    if event.kind in ("adjusted", "rolled_back"):
        entry.item.definition = event.record[0]
    elif event.record:
        fill_item(entry.item, event.item_id, event.record)
    if event.resized_contents:
        entry.resized_contents.CopyFrom(container_spec(event.resized_contents))
    for name, spec in (event.resized_containers or {}).items():
        entry.resized_containers[name].CopyFrom(container_spec(spec))
    if heading.get("operation") == "import":
        entry.copy_moment = heading.get("life", {}).get("copy_moment", "")
    if event.kind == "changed":
        fill_item(entry.before, event.item_id, event.detail)
    elif event.kind == "rolled_back":
        entry.trade.CopyFrom(trade_in(event))
    elif event.kind == "frozen":
        entry.note = event.detail
    elif event.kind == "resized":
        container, before, after = event.detail
        entry.resizing.CopyFrom(
            pb.Resizing(container=container, before=container_spec(before), after=container_spec(after))
        )
