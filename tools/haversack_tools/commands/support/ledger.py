"""`haversack ledger` and `feed`."""

import json
import sys
from typing import Annotated, Any

import typer
from rich.text import Text

from haversack import Inventory, Loot
from haversack.v1 import ledger_pb2 as pb
from haversack.v1.history_pb2 import FeedRecord, HistoryEntry, HistoryKind
from haversack.v1.loot_pb2 import PityChange, RollFeedRecord, RollKind, RollRecord
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    AsJson,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.support.shared import LONG_TIMEOUT_SECONDS
from haversack_tools.support.gaps import describe_gap
from haversack_tools.text.entries import amount_of, as_dict, cause_of, event_of, word_for
from haversack_tools.text.rolls import headline_of, outcome_of
from haversack_tools.text.terminal import CommandFailed, out, print_json
from haversack_tools.text.times import utc

_SOUND = (pb.LEDGER_STATE_NONE, pb.LEDGER_STATE_READY, pb.LEDGER_STATE_OPENING)


def ledger(
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Go on with a database that does not match, and record the gap.")
    ] = False,
    as_json: AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Show how each service's ledger is doing. Fails if one is not being written."""
    with (
        Inventory(inventory_address, timeout=timeout) as inventory,
        Loot(loot_address, timeout=timeout) as loot,
    ):
        clients: dict[str, Inventory | Loot] = {"inventory": inventory, "loot": loot}
        statuses = {
            name: each.adopt_ledger() if adopt else each.get_ledger() for name, each in clients.items()
        }
    if as_json:
        print_json({name: as_dict(status) for name, status in statuses.items()})
    for name, status in () if as_json else statuses.items():
        state = word_for(pb.LedgerState, status.state), "bold green" if status.state in _SOUND else "bold red"
        facts = [status.cause or (status.position and f"position {status.position}")]
        facts.append(f"{status.lag_seconds:,.1f} s behind" if status.state != pb.LEDGER_STATE_NONE else "")
        detail = "; ".join(str(fact) for fact in facts if fact)
        out.print(Text.assemble((f"{name:<9}  ", "bold"), state, f"  {detail}".rstrip()), soft_wrap=True)
        for gap in status.gaps:
            out.print(f"           {describe_gap(gap)}.", soft_wrap=True)
    if any(status.state not in _SOUND for status in statuses.values()):
        raise typer.Exit(1)


def feed(
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print whole records as JSON Lines.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Go on as the game does, until Ctrl-C.")] = False,
    after: Annotated[
        str, typer.Option(metavar="POSITION", help="Start after this position, or this resume token.")
    ] = "",
    rolls: Annotated[bool, typer.Option("--rolls", help="The loot service's feed.")] = False,
    owners: Annotated[
        list[str] | None, typer.Option("--owner", metavar="ID", help="Only this owner.")
    ] = None,
    definitions: Annotated[
        list[str] | None, typer.Option("--definition", metavar="ID", help="Only items of this definition.")
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Only this kind, such as created or grant."),
    ] = None,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    loot_address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Print the ledger in order. Each filter may be repeated."""
    terms: dict[str, Any] = {"follow": follow, "owners": owners or ()}
    is_position = after.isascii() and after.isdigit() and len(after) <= 18
    terms |= {"after_position": int(after)} if is_position else {"resume_token": after}
    terms["kinds"] = [_kind_named(name, RollKind if rolls else HistoryKind) for name in kinds or ()]
    if definitions and rolls:
        raise typer.BadParameter("--definition does not go with --rolls")
    terms |= {} if rolls else {"definitions": definitions or ()}
    client = Loot(loot_address, timeout=timeout) if rolls else Inventory(inventory_address, timeout=timeout)
    with client:
        for batch in client.feed(**terms).batches():
            for record in batch:
                if jsonl:
                    print(json.dumps(as_dict(record)))
                else:
                    out.print(f"{record.position}  {_line(record)}", soft_wrap=True)
            sys.stdout.flush()


def _kind_named(name: str, kinds: Any) -> int:
    known = {word_for(kinds, value): value for value in kinds.values() if value}
    if name not in known:
        raise CommandFailed(f"--kind cannot be {name!r}; choose from {', '.join(known)}")
    return int(known[name])


def _line(record: FeedRecord | RollFeedRecord) -> str:
    field = record.WhichOneof("record") or ""
    undone = "UNDONE: " if field.startswith("undone") else ""
    match each := getattr(record, field, None):
        case HistoryEntry():
            facts = each.owner, event_of(each), amount_of(each.item), cause_of(each)
            return f"{utc(each.time_ms)}  {undone}{'  '.join(filter(None, facts))}"
        case RollRecord():
            return f"{utc(each.recorded_at_ms)}  {undone}{headline_of(each)}: {outcome_of(each)}"
        case PityChange():
            return f"{utc(each.time_ms)}  {undone}pity of {each.player} set to {dict(each.after)}"
        case pb.Publication():
            facts_of_it = [each.caller and f"by {each.caller}", each.note and repr(each.note)]
            event = f"version {each.version} {'lost' if each.undone else 'published'}"
            return " ".join(filter(None, [f"{utc(each.time_ms)}  {event}", *facts_of_it]))
        case pb.Gap():
            return describe_gap(each)
        case str():
            return f"{each} was erased"
    return "a record of a later release"
