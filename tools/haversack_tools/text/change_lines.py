"""Puts the step from one view of an owner to the next into lines of text."""

from collections.abc import Iterator

from rich.text import Text

from haversack import InventoryView, events
from haversack.v1 import state_pb2 as pb
from haversack_tools.text.drawing import describe
from haversack_tools.text.owner_picture import details, headline, one_line, place

_CAUSES = {
    pb.CAUSE_SERVER_ACT: "the server's act",
    pb.CAUSE_EXPIRY: "expiry",
    pb.CAUSE_REFIT: "new content",
    pb.CAUSE_RESTOCK: "restock",
}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


def change_lines(
    owner: str, old: InventoryView | None, new: InventoryView | None, delta: pb.Delta | None
) -> Iterator[Text]:
    """A heading, and then a line for each change. Without a delta, `new` came as a snapshot."""
    yield Text.assemble((owner, "bold"), f": {one_line(_heading(new, delta))}")
    if old and new:
        for sign, words in (*_item_changes(old, new, delta), *_container_changes(old, new)):
            yield Text.assemble("  ", (sign, _COLOURS[sign]), f" {one_line(words)}")


def _heading(new: InventoryView | None, delta: pb.Delta | None) -> str:
    if new is None:
        return "does not exist"
    if delta is None:
        return headline(new)
    request = delta.request_id and f"request {delta.request_id}"
    note = delta.note and f'note "{delta.note}"'
    return ", ".join(filter(None, (f"revision {delta.revision}", _CAUSES.get(delta.cause), request, note)))


def _item_changes(
    old: InventoryView, new: InventoryView, delta: pb.Delta | None
) -> Iterator[tuple[str, str]]:
    for event in events.between(new.owner, old, new, delta):
        if isinstance(event, events.ItemAdded):
            item = event.item
            yield "+", ", ".join([f"{describe(new, item)} in {place(item.position)}", *details(item)])
        elif isinstance(event, events.ItemRemoved):
            yield "-", f"{describe(old, event.item)} from {place(event.item.position)}"
        elif isinstance(event, events.ItemChanged) and (differences := _differences(event)):
            yield "~", f"{describe(new, event.item)}: {differences}"


def _differences(change: events.ItemChanged) -> str:
    """Describes how an item changed. Returns "" for a bag whose contents alone have changed."""
    aspects = [
        (item.definition, f"{item.count:,}", place(item.position), ", ".join(details(item)) or "plain")
        for item in (change.before, change.item)
    ]
    return "; ".join(f"{was} -> {now}" for was, now in zip(*aspects, strict=True) if was != now)


def _container_changes(old: InventoryView, new: InventoryView) -> Iterator[tuple[str, str]]:
    """Yields a sign and a line for each change to the containers, the claim, the lifetime and a freeze.

    A bag's container is left out when it comes or goes, as the bag's own line tells that.
    """
    for name, container in {**old.containers, **new.containers}.items():
        if name in old.containers and name in new.containers:
            if old.containers[name].spec != container.spec:
                yield "~", f"container {name}: new size or rules"
        elif not container.bag:
            yield "+" if name in new.containers else "-", f"container {name}"
    if old.info.claim != new.info.claim:
        yield "~", f"claim: {old.info.claim} -> {new.info.claim}"
    if old.info.expires_at_ms != new.info.expires_at_ms:
        yield "~", f"lifetime: {headline(new)}"
    if old.info.frozen != new.info.frozen:
        yield "~", f"frozen for {new.info.frozen.reason!r}" if new.info.HasField("frozen") else "unfrozen"
