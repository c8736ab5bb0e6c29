"""The commands that look at owners: show and watch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from queue import SimpleQueue
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict
from rich.text import Text

from haversack import Inventory, InventoryView, Mirror
from haversack.calls import DEFAULT_TIMEOUT_SECONDS
from haversack.errors import NotAllowed, Refused
from haversack.events import ContentsChanged, Disconnected, Event, Reconnected
from haversack.v1.inventory_pb2 import WatchEvent
from haversack_tools.commands.options import DEFAULT_INVENTORY, InventoryAddress, Timeout
from haversack_tools.text.change_lines import change_lines
from haversack_tools.text.owner_picture import OwnerPicture
from haversack_tools.text.terminal import err, out, print_json


def show(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="A player, a chest, a zone.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the snapshot as proto JSON.")] = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Draw everything that an owner holds."""
    with Inventory(inventory_address, timeout=timeout) as inventory:
        snapshot = inventory.get(owner)
    if as_json:
        print_json(MessageToDict(snapshot))
    else:
        out.print(OwnerPicture(InventoryView.from_snapshot(snapshot)))


def watch(
    owners: Annotated[list[str], typer.Argument(metavar="OWNER", help="They need not exist yet.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a WatchEvent a line, in proto JSON.")
    ] = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Print owners' changes as they happen, until Ctrl-C."""
    views: dict[str, InventoryView | None] = {}
    with suppress(KeyboardInterrupt), Inventory(inventory_address, timeout=timeout) as inventory:
        for change in _changes(inventory, owners):
            if as_json:
                print(json.dumps(MessageToDict(_watch_event(change))), flush=True)
                continue
            heading, *rest = change_lines(change.owner, views.get(change.owner), change.view, change.delta)
            for line in (Text.assemble((f"{datetime.now(UTC):%H:%M:%S} ", "dim"), heading), *rest):
                out.print(line, soft_wrap=True)
            views[change.owner] = change.view


def _changes(inventory: Inventory, owners: Sequence[str]) -> Iterator[ContentsChanged]:
    """Yields the absent owners, then the others' states in the order given, then every change."""
    # The mirror's listeners must not block, and a terminal or a pipe can.
    queue: SimpleQueue[Event] = SimpleQueue()
    mirror = Mirror(inventory, owners)
    mirror.on(Event, queue.put)
    with mirror:
        changes = _contents_changes(queue, inventory.address)
        places = {owner: place for place, owner in enumerate(dict.fromkeys(owners))}
        absent = [owner for owner in places if mirror.get(owner) is None]
        yield from (ContentsChanged(owner, None, None) for owner in absent)
        opening, awaited = [], places.keys() - absent
        while awaited:  # Snapshots come in any order.
            opening.append(next(changes))
            awaited.discard(opening[-1].owner)
        yield from sorted(opening, key=lambda change: places[change.owner])
        yield from changes


def _contents_changes(queue: SimpleQueue[Event], address: str) -> Iterator[ContentsChanged]:
    while True:
        match queue.get():
            case ContentsChanged() as change:
                yield change
            case Disconnected(error=Refused() | NotAllowed() as refusal):
                raise refusal
            case Disconnected():  # Silence must not look like an owner at rest.
                err.print(f"Lost {address}; reconnecting.")
            case Reconnected():
                err.print("Connected again.")


def _watch_event(change: ContentsChanged) -> WatchEvent:
    if change.delta is not None:
        return WatchEvent(delta=change.delta)
    return WatchEvent(snapshot=change.view.to_snapshot()) if change.view else WatchEvent(absent=change.owner)
