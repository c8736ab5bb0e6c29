"""`haversack rolls`, `replay` and `pity`: what a running loot service knows about a player."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer
from google.protobuf import json_format
from google.protobuf.descriptor import EnumValueDescriptor

from haversack import Loot, limits
from haversack.errors import ContentNotFound
from haversack.v1 import loot_pb2 as pb
from haversack_loot.tables.ruleset import Ruleset
from haversack_tools.commands.loot import options
from haversack_tools.commands.options import DEFAULT_LOOT, LootAddress
from haversack_tools.support.replay import roll_again, ruleset_from
from haversack_tools.text.terminal import CommandFailed, counted, out, plain_table, print_table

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
    with Loot(address) as loot:
        log = islice(loot.list_rolls(owner, kind=kind), limit or (None if jsonl else ROLLS_SHOWN))
        if jsonl:
            for roll in log:
                print(json.dumps(json_format.MessageToDict(roll, preserving_proto_field_name=True)))
            return
        shown = list(log)
    for roll in shown:
        when = datetime.fromtimestamp(roll.recorded_at_ms / 1000, UTC)
        out.print(f"{roll.id}  {when:%Y-%m-%d %H:%M:%S} UTC  {_headline(roll)}", soft_wrap=True)
        out.print(f"    {_outcome(roll)}", soft_wrap=True)
    if not shown:
        out.print(f"The log of {owner} has no rolls.")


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
    with Loot(address) as loot:

        @cache
        def ruleset_of(version: int) -> Ruleset:
            return ruleset_from(loot.get_tables(version))

        log: Iterable[pb.RollRecord]
        if owner is None:
            assert file
            log = _read_export(file)
        else:
            log = [loot.get_roll(owner, roll_id)] if roll_id else loot.list_rolls(owner)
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
        list[str] | None, typer.Argument(metavar="COUNTER=MISSES", help="Counters to set.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    address: LootAddress = DEFAULT_LOOT,
) -> None:
    """Show a player's pity counters, or set some."""
    wanted = options.parse_counters(changes or ())
    with Loot(address) as loot:
        counters = dict(sorted((loot.set_pity(player, wanted) if wanted else loot.get_pity(player)).items()))
    if as_json:
        print(json.dumps(counters))
    elif not counters:
        out.print(f"All of {player}'s counters are at 0.")
    else:
        table = plain_table(["Counter"], ["Misses since the last hit"])
        for counter, misses in counters.items():
            table.add_row(counter, f"{misses:,}")
        print_table(table)


def _replay(roll: pb.RollRecord, ruleset_of: Callable[[int], Ruleset]) -> bool | None:
    """Replays a roll, and returns whether it matches the log: None for a spawn or a hidden result."""
    if not roll.HasField("seed"):
        out.print(f"{roll.id}  skipped: {_headline(roll)}", soft_wrap=True)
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
    out.print(f"    logged:   {_loot(roll.results)}", soft_wrap=True)
    out.print(f"    replayed: {_loot(results)}", soft_wrap=True)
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


def _headline(roll: pb.RollRecord) -> str:
    words = [_word(pb.RollKind.DESCRIPTOR.values_by_number.get(roll.kind))]
    if kind := roll.origin.WhichOneof("origin"):
        words.append(f"of {kind} {getattr(roll.origin, kind)}")
    status = _word(pb.RollStatus.DESCRIPTOR.values_by_number.get(roll.status))
    return f"{' '.join(words)} to {roll.receiver}, {status}"


def _word(value: EnumValueDescriptor | None) -> str:
    """Returns an enum value's name in plain words: "in doubt" for ROLL_STATUS_IN_DOUBT."""
    return " ".join(value.name.lower().split("_")[2:]) if value else "unknown"


def _outcome(roll: pb.RollRecord) -> str:
    parts = [_loot(roll.results)] if roll.results else []
    if roll.HasField("refusal"):
        parts.append(f"refused: {roll.refusal.message}")
    return "; ".join(parts) or "on its way"


def _loot(results: Sequence[pb.LootResult]) -> str:
    items = [item for result in results for item in (*result.items, *result.materials)]
    return ", ".join(f"{item.count or 1:,} × {item.definition}" for item in items) or "nothing"
