"""`haversack history`, `trail` and `restore`: what became of an item, and giving it back."""

import json
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

import typer
from google.protobuf import json_format
from google.protobuf.message import Message

from haversack import Inventory, limits
from haversack.v1 import history_pb2 as pb
from haversack.v1.state_pb2 import Item
from haversack_tools.commands.options import DEFAULT_INVENTORY, InventoryAddress
from haversack_tools.commands.support.shared import TIME_HELP, time_in_ms
from haversack_tools.support import restore as restoring
from haversack_tools.support.trail import MOST_STACKS, Trail, follow
from haversack_tools.text.terminal import CommandFailed, out, plain_table, print_json, print_table

ENTRIES_SHOWN = 50
LOSSES_SHOWN = 10

Owner = Annotated[str, typer.Argument(metavar="OWNER", help="It need not exist any more.")]


def history(
    owner: Owner,
    item: Annotated[str, typer.Option(metavar="ID", help="Only this item or stack.")] = "",
    definition: Annotated[str, typer.Option(metavar="ID", help="Only items of this definition.")] = "",
    since: Annotated[str | None, typer.Option(metavar="TIME", help=TIME_HELP)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only what happened before.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, help=f"The default is {ENTRIES_SHOWN}; with --jsonl, all."),
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Export whole entries as JSON Lines.")] = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """List what an owner has gained and lost, newest first."""
    since_ms, until_ms = time_in_ms(since, "--since"), time_in_ms(until, "--until")
    if 0 < until_ms <= since_ms:
        raise CommandFailed("--since must be earlier than --until")
    with Inventory(address) as inventory:
        entries = inventory.history(
            owner, item_id=item, definition=definition, since_ms=since_ms, until_ms=until_ms
        )
        if jsonl:
            for entry in islice(entries, limit):
                print(json.dumps(_as_json(entry)))
            return
        shown = list(islice(entries, limit or ENTRIES_SHOWN))
        has_more = next(entries, None) is not None
    if not shown:
        filtered = item or definition or since or until
        out.print(
            f"The history of {owner} has {'no such entries' if filtered else 'no entries'}.", soft_wrap=True
        )
        return
    _print_entries(shown, with_owner=False)
    if has_more:
        out.print("There are older entries: raise --limit, or filter.")


def trail(
    owner: Owner,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The item's id, as `history` shows it.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """Follow an item across owners, through gives, splits and merges, to where it is now."""
    with Inventory(address) as inventory:
        found = follow(inventory, owner, item)
        if not (found.steps or found.holdings):
            ids = dict.fromkeys(each.item.id for each in islice(inventory.history(owner, definition=item), 5))
            hint = f"; that is a definition, and its latest ids are {', '.join(ids)}" if ids else ""
            raise CommandFailed(f"{owner!r} holds no item {item!r}, and its history has none{hint}")
        conclusions = [] if as_json else _conclusions(inventory, found)
    if as_json:
        holdings = [{"owner": holder, "item": _as_json(held)} for holder, held in found.holdings]
        steps = [_as_json(step) for step in found.steps]
        print_json({"steps": steps, "holdings": holdings, "cold": found.cold, "cut_short": found.cut_short})
        return
    if found.steps:
        _print_entries(found.steps, with_owner=True)
        out.print()
    for line in conclusions:
        out.print(line, soft_wrap=True)


def restore(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Whose history has the loss.")],
    entry: Annotated[str, typer.Argument(metavar="ENTRY", help="The entry's id, or the item's.")],
    to: Annotated[str, typer.Option(metavar="OWNER", help="Give it to another owner.")] = "",
    container: Annotated[str, typer.Option(metavar="ID", help="The default is wherever items land.")] = "",
    note: Annotated[str, typer.Option(metavar="TEXT", help="For the history, such as a ticket.")] = "",
    lifetime: Annotated[
        float,
        typer.Option(
            min=0,
            max=limits.SECONDS,
            metavar="SECONDS",
            show_default=False,
            help="The default is the time that it had left, or else its definition's lifetime.",
        ),
    ] = 0,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """Give a destroyed or expired item back, once. A bag comes with what was in it."""
    with Inventory(address) as inventory:
        try:
            loss = restoring.find_loss(inventory, owner, entry)
            restored = restoring.restore(
                inventory, loss, to=to, container=container, note=note, lifetime_seconds=lifetime
            )
        except restoring.NotRestorable as objection:
            raise CommandFailed(str(objection)) from None
    for lost, receiver, stacks in restored:
        places = ", ".join(f"{stack.id} in {stack.position.container}" for stack in stacks)
        out.print(f"Restored {_amount(lost.item)} to {receiver}: {places}.", soft_wrap=True)


def _conclusions(inventory: Inventory, found: Trail) -> list[str]:
    lines = [
        f"{holder} has {_amount(item)} in {item.position.container} now: {item.id}."
        for holder, item in found.holdings
    ]
    for loss in found.losses[-LOSSES_SHOWN:]:
        command = shlex.join(["haversack", "restore", loss.owner, loss.id])
        back = restoring.restored_as(inventory, loss)
        sequel = f"It was restored as {back[0].id}." if back else f"To give it back: {command}"
        lines.append(f"{loss.owner} lost {_amount(loss.item)} ({_event(loss)}). {sequel}")
    lines += [f"The trail goes cold at {owner}, whose history no longer tells of it." for owner in found.cold]
    if found.cut_short:
        lines.append(f"It spread further than the {MOST_STACKS} stacks that were followed.")
    return lines


def _print_entries(entries: Sequence[pb.HistoryEntry], *, with_owner: bool) -> None:
    table = plain_table(
        ["Time (UTC)", *["Owner"] * with_owner, "Event", "Item", "Item id", "Entry", "Cause"], []
    )
    for entry in entries:
        when = f"{datetime.fromtimestamp(entry.time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}"
        owner = [entry.owner] * with_owner
        table.add_row(
            when, *owner, _event(entry), _amount(entry.item), entry.item.id, entry.id, _cause(entry)
        )
    print_table(table)


def _event(entry: pb.HistoryEntry) -> str:
    return {
        pb.HISTORY_KIND_CREATED: "created",
        pb.HISTORY_KIND_DESTROYED: "destroyed",
        pb.HISTORY_KIND_EXPIRED: "expired",
        pb.HISTORY_KIND_RECEIVED: f"received from {entry.counterparty}",
        pb.HISTORY_KIND_GIVEN: f"given to {entry.counterparty}",
        pb.HISTORY_KIND_SPLIT: f"split from {entry.related_item_id}",
        pb.HISTORY_KIND_MERGED: f"merged into {entry.related_item_id}",
    }.get(entry.kind, "unknown")


def _amount(item: Item) -> str:
    return f"{item.count:,} × {item.definition}" + (f" (level {item.level})" if item.level > 1 else "")


def _cause(entry: pb.HistoryEntry) -> str:
    parts = [
        f"roll {entry.roll_id}" if entry.roll_id else entry.operation,
        entry.caller and f"by {entry.caller}",
        "as the server's act" if entry.server_act else "",
        entry.note and repr(entry.note),  # Quoted, so that a line break in it cannot pass for a row.
    ]
    return " ".join(filter(None, parts))


def _as_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)
