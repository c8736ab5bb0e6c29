"""`haversack diff`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from haversack import Inventory, Loot
from haversack.errors import NoLedger
from haversack.v1.inventory_pb2 import ListHoldersResponse
from haversack_tools.commands.loot import options
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.support.shared import LONG_TIMEOUT_SECONDS, warn_of_ledger
from haversack_tools.odds.changes import OddsChange, change_as_json, odds_changes
from haversack_tools.odds.workbench import Workbench
from haversack_tools.pack import Pack, load_pack
from haversack_tools.pack.content_changes import Change
from haversack_tools.pack.effects import Effect
from haversack_tools.pack.key_changes import as_text, key_changes, plain
from haversack_tools.pack.review import Review
from haversack_tools.pack.stored import read_stored
from haversack_tools.text.figures import describe, number, percent
from haversack_tools.text.owner_picture import one_line
from haversack_tools.text.terminal import (
    CommandFailed,
    counted,
    err,
    out,
    plain_table,
    print_json,
    print_table,
)

LIVE = "@live"
LONGEST_LINE = 300

_VERSIONS = re.compile(r"@(?:live|(?=.)(?:catalog=([1-9]\d{0,17}))?(?:(?(1),)tables=([1-9]\d{0,17}))?)")
_SIDE_HELP = "A pack, @live, or versions such as @catalog=3,tables=5."

Holders = dict[str, ListHoldersResponse]


def diff(
    old: Annotated[
        str, typer.Argument(metavar="OLD", help=f"{_SIDE_HELP} Alone, it is NEW, and OLD is @live.")
    ],
    new: Annotated[str | None, typer.Argument(metavar="NEW", help=_SIDE_HELP)] = None,
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="Only the odds of this table, source or pool.")
    ] = None,
    level: options.Level = None,
    tags: options.Tags = None,
    quantity: options.Quantity = 1,
    luck: options.Luck = 0,
    guaranteed: options.Guaranteed = False,
    at: options.At = None,
    item_tags: options.ItemTags = None,
    as_json: options.AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Show what a change does to the content, to what players own, and to the odds.

    Without --level, --tag and --at it tries the levels and tags that the entries' filters name, and the times
    at which windows are yet to open or close. It shows each item where it moves most.
    """
    given = options.context_of(level, tags, quantity, luck, guaranteed, at)
    sides = (old, new) if new else (LIVE, old)
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        before, after = (_pack_of(side, inventory, loot) for side in sides)
        review = Review(before, after) if table is None else None
        holders = _holders(review.effects, inventory) if review and any(map(_is_stored, sides)) else {}
    benches = Workbench(before), Workbench(after)
    odds = odds_changes(benches, table, given, item_tags, vary_level=level is None)
    if as_json:
        print_json(
            {"changes": list(map(change_as_json, odds))} | (_review_json(review, holders) if review else {})
        )
        return
    if review:
        _print_review(review, holders)
    for change in odds:
        _print_change(change)
    if not odds:
        out.print("No odds change.")


def _print_review(review: Review, holders: Holders) -> None:
    _print_part("Content", [line for change in review.changes for line in _lines_of(change)])
    _print_part("New loops", review.loops, "red")
    owned = [f"{each.kind} {each.name}{_held(each, holders)}: {each.text}" for each in review.effects]
    _print_part("What players own", owned)


def _review_json(review: Review, holders: Holders) -> dict[str, Any]:
    content = [
        {"verb": change.verb, "kind": change.kind, "name": name} | _details(change, name)
        for change in review.changes
        for name in change.names
    ]
    owned = [
        each._asdict() | ({"owners": held.owners, "total": held.total} if held else {})
        for each in review.effects
        for held in [holders.get(each.name) if each.kind == "item" else None]
    ]
    return {"content": content, "loops": review.loops, "owned": owned}


def _details(change: Change, name: str) -> dict[str, Any]:
    old, new = change.versions.get(name, (None, None))
    if change.verb == "changes":
        return {"keys": {each.path: {"old": each.old, "new": each.new} for each in key_changes(old, new)}}
    return {"new": plain(new)} if change.verb == "adds" and new else {}


def _is_stored(side: str) -> bool:
    return side.startswith("@") and not Path(side).exists()


def _pack_of(side: str, inventory: Inventory, loot: Loot) -> Pack:
    if not _is_stored(side):
        return load_pack(Path(side), to_publish=False)
    if not (versions := _VERSIONS.fullmatch(side)):
        raise CommandFailed(f"expected a pack, {LIVE}, or versions such as @catalog=3,tables=5, not {side!r}")
    return read_stored(inventory, loot, int(versions[1] or 0), int(versions[2] or 0)).pack


def _holders(effects: list[Effect], inventory: Inventory) -> Holders:
    items = dict.fromkeys(each.name for each in effects if each.kind == "item")
    with suppress(NoLedger):
        holders = {item: inventory.holders(item, limit=1, count_all=True) for item in items}
        for answer in list(holders.values())[-1:]:
            warn_of_ledger(answer.ledger)
        return holders
    err.print("The game keeps no ledger, so there are no counts of what players own.")
    return {}


def _held(effect: Effect, holders: Holders) -> str:
    if effect.kind != "item" or not (held := holders.get(effect.name)):
        return ""
    return (
        f" ({held.total:,} held by {counted(held.owners, 'owner')})" if held.owners else " (nobody holds any)"
    )


def _lines_of(change: Change) -> list[str]:
    lines = []
    for name in change.names:
        old, new = change.versions.get(name, (None, None))
        what = f"{change.verb} {change.kind} {name}"
        if change.verb == "changes":
            lines += [what, *(f"  {each}" for each in key_changes(old, new))]
        else:
            lines.append(f"{what}: {as_text(plain(new))}" if change.verb == "adds" and new else what)
    return [line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines]


def _print_part(heading: str, lines: list[str], style: str = "") -> None:
    if lines:
        out.print(heading, style="bold")
        out.print(Text("".join(f"  {one_line(line)}\n" for line in lines), style), soft_wrap=True)


def _print_change(change: OddsChange) -> None:
    heading = f"{change.origin}: {change.status}"
    if change.moves:
        out.print(f"{heading} ({counted(change.contexts, 'context')} tried)")
        _print_moves(change)
    else:
        out.print(f"{heading}, but no odds move in the {counted(change.contexts, 'context')} tried.")
    for name, (old, new) in change.terms.items():
        out.print(f"{name}: {old or 'none'} → {new or 'none'}", soft_wrap=True)
    out.print()


def _print_moves(change: OddsChange) -> None:
    table = plain_table(["Item", "Moves most at"], ["At least one", "Mean count"])
    for move in change.moves:
        table.add_row(
            move.item,
            describe(move.context) + (" (estimate)" if move.estimated else ""),
            f"{percent(move.old.chance)} → {percent(move.new.chance)}",
            f"{number(move.old.mean)} → {number(move.new.mean)}",
        )
    print_table(table)
