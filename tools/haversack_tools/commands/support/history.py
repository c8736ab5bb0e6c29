"""`haversack history`, `trail` and `restore`: what became of an item, and giving it back."""

import json
import shlex
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

import typer

from haversack import Inventory, limits
from haversack.v1 import history_pb2 as pb
from haversack_tools.commands.options import DEFAULT_INVENTORY, AsJson, InventoryAddress
from haversack_tools.commands.support.shared import Since, Until, noting_gaps, period_in_ms
from haversack_tools.support import restore as restoring
from haversack_tools.support.gaps import describe_gap
from haversack_tools.support.trail import MOST_STACKS, Trail, follow
from haversack_tools.text.entries import amount_of, as_dict, cause_of, event_of
from haversack_tools.text.terminal import CommandFailed, out, plain_table, print_json, print_table
from haversack_tools.text.times import utc

ENTRIES_SHOWN = 50
LOSSES_SHOWN = 10

Owner = Annotated[str, typer.Argument(metavar="OWNER", help="It need not exist any more.")]


def history(
    owner: Owner,
    item: Annotated[str, typer.Option(metavar="ID", help="Only this item or stack.")] = "",
    definition: Annotated[str, typer.Option(metavar="ID", help="Only items of this definition.")] = "",
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, help=f"The default is {ENTRIES_SHOWN}; with --jsonl, all."),
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Export whole entries as JSON Lines.")] = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """List what an owner has gained, lost and changed, newest first."""
    since_ms, until_ms = period_in_ms(since, until)
    with Inventory(address) as inventory, noting_gaps() as on_gap:
        entries = inventory.history(
            owner, item_id=item, definition=definition, since_ms=since_ms, until_ms=until_ms, on_gap=on_gap
        )
        if jsonl:
            for entry in islice(entries, limit):
                print(json.dumps(as_dict(entry)))
            return
        shown: list[pb.HistoryEntry] = []
        try:
            shown.extend(islice(entries, limit or ENTRIES_SHOWN))
        finally:  # With the database away, the latest entries are still worth seeing.
            if shown:
                _print_entries(shown, with_owner=False)
        if not shown:
            lack = "no such entries" if item or definition or since or until else "no entries"
            out.print(f"The history of {owner} has {lack}.", soft_wrap=True)
        elif next(entries, None):
            out.print("There are older entries: raise --limit, or filter.")


def trail(
    names: Annotated[
        list[str],
        typer.Argument(metavar="[OWNER] ITEM", help="The item's id. With an owner, the trail starts there."),
    ],
    as_json: AsJson = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """Follow an item across owners, through gives, splits and merges, to where it is now."""
    if len(names) > 2:
        raise typer.BadParameter("give an item's id, or an owner and an item's id")
    with Inventory(address) as inventory:
        item = names[-1]
        owner = names[0] if len(names) == 2 else _first_owner(inventory, item)
        found = follow(inventory, owner, item)
        if not (found.steps or found.holdings):
            ids = dict.fromkeys(each.item.id for each in islice(inventory.history(owner, definition=item), 5))
            hint = f"; that is a definition, and its latest ids are {', '.join(ids)}" if ids else ""
            missing = f"{owner!r} holds no item {item!r}, and its history has none{hint}"
            raise CommandFailed(". ".join([missing, *map(describe_gap, found.gaps)]))
        conclusions = [] if as_json else _conclusions(inventory, found)
    if as_json:
        holdings = [{"owner": holder, "item": as_dict(held)} for holder, held in found.holdings]
        steps = [as_dict(step) for step in found.steps]
        print_json(
            {
                "steps": steps,
                "holdings": holdings,
                "cold": found.cold,
                "cut_short": found.cut_short,
                "gaps": [as_dict(gap) for gap in found.gaps],
            }
        )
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
    refund: Annotated[
        bool, typer.Option("--refund", help="Restore what was spent or sold. What it paid for stays.")
    ] = False,
    undo_sale: Annotated[
        bool, typer.Option("--undo-sale", help="Restore all that one sale took, and take its proceeds back.")
    ] = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
) -> None:
    """Give a destroyed, expired or sold item back, once. A bag comes with what was in it."""
    if refund and undo_sale:
        raise typer.BadParameter("give --refund or --undo-sale, not both")
    with Inventory(address) as inventory:
        try:
            loss = restoring.find_loss(inventory, owner, entry)
            restored = restoring.restore(
                inventory,
                loss,
                to=to,
                container=container,
                note=note,
                lifetime_seconds=lifetime,
                refund=refund,
                undo_sale=undo_sale,
            )
        except restoring.NotRestorable as objection:
            raise CommandFailed(str(objection)) from None
    for lost, receiver, stacks in restored:
        places = ", ".join(f"{stack.id} in {stack.position.container}" for stack in stacks)
        out.print(f"Restored {amount_of(lost.item)} to {receiver}: {places}.", soft_wrap=True)


def _first_owner(inventory: Inventory, item: str) -> str:
    found = inventory.find_item(item)
    if not found.first_owner:
        gaps = inventory.get_ledger().gaps
        raise CommandFailed(". ".join([f"the ledger has no item {item!r}", *map(describe_gap, gaps)]))
    return found.first_owner


def _conclusions(inventory: Inventory, found: Trail) -> list[str]:
    lines = [
        f"{holder} has {amount_of(item)} in {item.position.container} now: {item.id}."
        for holder, item in found.holdings
    ]
    for loss in found.losses[-LOSSES_SHOWN:]:
        lines.append(
            f"{loss.owner} lost {amount_of(loss.item)} ({event_of(loss)}). {_sequel(inventory, loss)}"
        )
    lines += [f"The trail goes cold at {owner}, whose history no longer tells of it." for owner in found.cold]
    if found.cut_short:
        lines.append(f"It spread further than the {MOST_STACKS} stacks that were followed.")
    return lines + [f"{describe_gap(gap)}." for gap in found.gaps]


def _sequel(inventory: Inventory, loss: pb.HistoryEntry) -> str:
    if not (entry := restoring.entry_to_restore(inventory, loss)):
        return "It was sold, and the seller's history no longer tells of that."
    if back := restoring.restored_as(inventory, entry):
        return f"It was restored as {back[0].id}."
    return f"To give it back: {shlex.join(['haversack', 'restore', entry.owner, entry.id])}"


def _print_entries(entries: Sequence[pb.HistoryEntry], *, with_owner: bool) -> None:
    table = plain_table(
        ["Time (UTC)", *["Owner"] * with_owner, "Event", "Item", "Item id", "Entry", "Cause"], []
    )
    for entry in entries:
        when, owner = utc(entry.time_ms), [entry.owner] * with_owner
        table.add_row(
            when, *owner, event_of(entry), amount_of(entry.item), entry.item.id, entry.id, cause_of(entry)
        )
    print_table(table)
