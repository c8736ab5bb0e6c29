"""`haversack rolls`, `replay`, `settle` and `pity`: what a running loot service knows about a player."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer
from google.protobuf import json_format

from haversack import Loot, limits
from haversack.errors import ContentNotFound
from haversack.v1 import loot_pb2 as pb
from haversack_loot.tables.counters import is_time
from haversack_loot.tables.ruleset import Ruleset
from haversack_tools.commands.loot import options
from haversack_tools.commands.options import DEFAULT_LOOT, AsJson, LootAddress
from haversack_tools.commands.support.shared import noting_gaps
from haversack_tools.support.replay import roll_again, ruleset_from
from haversack_tools.text.entries import as_dict
from haversack_tools.text.rolls import headline_of, loot_of, meaning_of, outcome_of
from haversack_tools.text.terminal import CommandFailed, counted, out, plain_table, print_table
from haversack_tools.text.times import moment

OWNER_HELP = "A player; or a zone, for drops that named no player."
ROLLS_SHOWN = 20


def rolls(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help=OWNER_HELP)],
    kind: Annotated[Literal["drop", "spawn", "grant"] | None, typer.Option(help="Only this kind.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**9, help=f"At most this many. The default is {ROLLS_SHOWN}; with --jsonl, all."
        ),
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Export whole records as JSON Lines.")] = False,
    address: LootAddress = DEFAULT_LOOT,
) -> None:
    """List a roll log, newest first."""
    with Loot(address) as loot, noting_gaps() as on_gap:
        shown = 0
        for roll in islice(
            loot.list_rolls(owner, kind=kind, on_gap=on_gap), limit or (None if jsonl else ROLLS_SHOWN)
        ):
            shown += 1
            if jsonl:
                print(json.dumps(as_dict(roll)))
            else:
                _print_roll(roll)
        if not (shown or jsonl):
            out.print(f"The log of {owner} has no rolls.")


def settle(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help=OWNER_HELP)],
    roll_id: Annotated[str, typer.Argument(metavar="ROLL", help="Its id, as `audit` or `rolls` shows it.")],
    deliver: Annotated[bool, typer.Option("--deliver", help="Take its price, and give its result.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Close it, and give nothing.")] = False,
    note: Annotated[str, typer.Option(metavar="TEXT", help="For the log, such as a ticket.")] = "",
    address: LootAddress = DEFAULT_LOOT,
) -> None:
    """End a roll's doubt. If the history shows that it arrived, nothing more is given."""
    if deliver and dismiss:
        raise typer.BadParameter("give --deliver or --dismiss, not both")
    with Loot(address) as loot:
        action: Literal["deliver", "dismiss"] | None = (
            "deliver" if deliver else "dismiss" if dismiss else None
        )
        answer = loot.settle_roll(owner, roll_id, action, note=note)
    _print_roll(answer.roll)
    if answer.roll.status == pb.ROLL_STATUS_IN_DOUBT:
        known = (
            "it did not arrive"
            if answer.did_not_arrive
            else "the history does not reach back to it, so it may have arrived"
        )
        raise CommandFailed(f"{known}; pass --deliver or --dismiss")
    if deliver and answer.roll.status != pb.ROLL_STATUS_DELIVERED:
        raise CommandFailed("it is not in doubt, so nothing was delivered")


def replay(
    owner: Annotated[str | None, typer.Argument(metavar="OWNER", help=OWNER_HELP)] = None,
    roll_id: Annotated[
        str | None, typer.Argument(metavar="ROLL", help="The default is the whole log.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="Replay an export of `haversack rolls --jsonl`.")] = None,
    address: LootAddress = DEFAULT_LOOT,
) -> None:
    """Roll logged rolls again, from their seeds and tables versions, and check that they match."""
    if (owner is None) == (file is None):
        raise CommandFailed("give either an OWNER or --file")
    with Loot(address) as loot, noting_gaps() as on_gap:

        @cache
        def ruleset_of(version: int) -> Ruleset:
            return ruleset_from(loot.get_tables(version))

        log: Iterable[pb.RollRecord]
        if owner is None:
            assert file
            log = _read_export(file)
        else:
            log = [loot.get_roll(owner, roll_id)] if roll_id else loot.list_rolls(owner, on_gap=on_gap)
        verdicts = Counter(_replay(roll, ruleset_of) for roll in log)
    if not verdicts:
        raise CommandFailed("there are no rolls to replay")
    summary = (
        f"{verdicts[True]:,} matched, {verdicts[False]:,} differed, {verdicts[None]:,} had nothing to replay"
    )
    if verdicts[False]:
        raise CommandFailed(summary)
    out.print(f"{counted(verdicts.total(), 'roll')}: {summary}.")


def pity(
    player: Annotated[str, typer.Argument(metavar="PLAYER")],
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="COUNTER=N", help="Counters to set. box:TABLE=0 fills a box."),
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the ledger.")] = "",
    as_json: AsJson = False,
    address: LootAddress = DEFAULT_LOOT,
) -> None:
    """Show a player's counters of pity, limits and boxes, or set some."""
    wanted = options.parse_counters(changes or ())
    with Loot(address) as loot:
        counters = dict(
            sorted((loot.set_pity(player, wanted, note=note) if wanted else loot.get_pity(player)).items())
        )
    if as_json:
        print(json.dumps(counters))
    elif not counters:
        out.print(f"All of {player}'s counters are at 0.")
    else:
        table = plain_table(["Counter", "Counts"], ["So far"])
        for counter, count in counters.items():
            if not is_time(counter):
                table.add_row(counter, meaning_of(counter, counters), f"{count:,}")
        print_table(table)


def _print_roll(roll: pb.RollRecord) -> None:
    out.print(f"{roll.id}  {moment(roll.recorded_at_ms)}  {headline_of(roll)}", soft_wrap=True)
    out.print(f"    {outcome_of(roll)}", soft_wrap=True)


def _replay(roll: pb.RollRecord, ruleset_of: Callable[[int], Ruleset]) -> bool | None:
    """Replays a roll, and returns whether it matches the log: None for a spawn or a hidden result."""
    if not roll.HasField("seed"):
        out.print(f"{roll.id}  skipped: {headline_of(roll)}", soft_wrap=True)
        return None
    ruleset = ruleset_of(roll.tables_version)
    try:
        results, matches = roll_again(roll, ruleset)
    except ContentNotFound as missing:
        raise CommandFailed(
            f"roll {roll.id}: in tables version {roll.tables_version}, {missing.message}"
        ) from None
    facts = f"seed {roll.seed}, tables version {roll.tables_version}"
    out.print(f"{roll.id}  {'matches' if matches else 'DIFFERS'} ({facts})", soft_wrap=True)
    out.print(f"    logged:   {loot_of(roll.results)}", soft_wrap=True)
    out.print(f"    replayed: {loot_of(results)}", soft_wrap=True)
    return matches


def _read_export(file: Path) -> Iterator[pb.RollRecord]:
    with file.open("rb") as export:
        for number, line in enumerate(iter(lambda: export.readline(limits.REQUEST_BYTES), b""), start=1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    roll = json_format.Parse(text, pb.RollRecord())
                    if not roll.id:
                        raise json_format.ParseError("it has no id")
                    yield roll
            except (UnicodeDecodeError, json_format.ParseError) as error:
                raise CommandFailed(f"{file}:{number}: not a roll record: {error}") from None
