"""`haversack diff`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from haversack_loot.odds import ItemOdds, Odds, odds_of
from haversack_loot.tables.context import Context
from haversack_loot.tables.references import lineage
from haversack_loot.tables.schema import Entry
from haversack_tools.commands.loot import options
from haversack_tools.commands.loot.workbench import Origin, Workbench, unknown
from haversack_tools.text.figures import describe, number, percent
from haversack_tools.text.terminal import counted, out, plain_table, print_json, print_table

MOST_CONTEXTS = 400
NO_DROPS = Odds({}, nothing=1)


@dataclass(frozen=True)
class Move:
    """How one item's odds differ, in one context."""

    item: str
    context: Context
    old: ItemOdds
    new: ItemOdds
    estimated: bool

    @property
    def size(self) -> tuple[float, float]:
        # Rounding lets the plainest context win a tie.
        return round(abs(self.new.chance - self.old.chance), 12), round(
            abs(self.new.mean - self.old.mean), 12
        )


@dataclass(frozen=True)
class Change:
    origin: Origin
    status: str
    contexts: int
    moves: list[Move]


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The pack before the change.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The pack after it.")],
    table: Annotated[
        str | None, typer.Argument(metavar="TABLE", help="Only this table, source or pool.")
    ] = None,
    level: options.Level = None,
    tags: options.Tags = None,
    quantity: options.Quantity = 1,
    luck: options.Luck = 0,
    guaranteed: options.Guaranteed = False,
    as_json: options.AsJson = False,
) -> None:
    """Show how a change moves the odds.

    Without --level and --tag it tries the levels and tags that the entries' filters name, and shows each item
    where it moves most.
    """
    given = options.context_of(level, tags, quantity, luck, guaranteed)
    benches = Workbench(old), Workbench(new)
    origins = list(dict.fromkeys(benches[1].origins + benches[0].origins))
    wanted = [origin for origin in origins if table in (None, origin.name)]
    if table is not None and not wanted:
        raise unknown("table, source or pool", table, [origin.name for origin in origins])
    changes = []
    for origin in wanted:
        before, after = (_definition(bench, origin) for bench in benches)
        if before != after:
            entries = [e for bench in benches if origin in bench.origins for e in bench.entries_of(origin)]
            contexts = _contexts(entries, given, vary_level=level is None, vary_tags=not tags)
            status = "added" if before is None else "removed" if after is None else "changed"
            changes.append(Change(origin, status, len(contexts), _largest_moves(benches, origin, contexts)))
    if as_json:
        print_json({"changes": [_as_json(change) for change in changes]})
    elif not changes:
        out.print("No odds change.")
    else:
        for change in changes:
            _print(change)


def _definition(bench: Workbench, origin: Origin) -> object:
    """Returns all the content that the origin's odds depend on, or None if the pack lacks the origin."""
    if origin not in bench.origins:
        return None
    tables = bench.ruleset.tables
    used = {
        ancestor: tables[ancestor] for name in bench.tables_of(origin) for ancestor in lineage(tables, name)
    }
    return bench.ruleset.plan(*origin, Context()), used


def _contexts(
    entries: Sequence[Entry], given: Context, *, vary_level: bool, vary_tags: bool
) -> list[Context]:
    levels, tag_sets = {given.level}, {given.tags}
    for entry in entries:
        if vary_level:
            levels |= {max(1, entry.min_level), entry.max_level + 1}
        if vary_tags:
            tag_sets |= {tuple(sorted(entry.required_tags)), *((tag,) for tag in entry.forbidden_tags)}
    pairs = [(tags, level) for tags in sorted(tag_sets) for level in sorted(levels)]
    spread = pairs[:: math.ceil(len(pairs) / MOST_CONTEXTS)]
    return [replace(given, level=level, tags=tags) for tags, level in spread]


def _largest_moves(benches: Sequence[Workbench], origin: Origin, contexts: Sequence[Context]) -> list[Move]:
    largest: dict[str, Move] = {}
    for context in contexts:
        plans = {bench: bench.plan(origin, context) for bench in benches if origin in bench.origins}
        old, new = (odds_of(bench.ruleset, plans[bench]) if bench in plans else NO_DROPS for bench in benches)
        in_effect = list(plans.values())[-1].context  # A source may have set the level and added tags.
        for item in new.items | old.items:
            if not all(map(math.isclose, old.of(item), new.of(item))):
                estimated = bool(old.estimated_from or new.estimated_from)
                move = Move(item, in_effect, old.of(item), new.of(item), estimated)
                if item not in largest or move.size > largest[item].size:
                    largest[item] = move
    return sorted(largest.values(), key=lambda move: move.size, reverse=True)


def _print(change: Change) -> None:
    heading = f"{change.origin}: {change.status}"
    if not change.moves:
        out.print(f"{heading}, but no odds move in the {counted(change.contexts, 'context')} tried.\n")
        return
    out.print(f"{heading} ({counted(change.contexts, 'context')} tried)")
    table = plain_table(["Item", "Moves most at"], ["At least one", "Mean count"])
    for move in change.moves:
        table.add_row(
            move.item,
            describe(move.context) + (" (estimate)" if move.estimated else ""),
            f"{percent(move.old.chance)} → {percent(move.new.chance)}",
            f"{number(move.old.mean)} → {number(move.new.mean)}",
        )
    print_table(table)
    out.print()


def _as_json(change: Change) -> dict[str, Any]:
    items = {
        move.item: {
            "old": move.old._asdict(),
            "new": move.new._asdict(),
            "level": move.context.level,
            "tags": move.context.tags,
            "estimated": move.estimated,
        }
        for move in change.moves
    }
    return {change.origin.kind: change.origin.name, "status": change.status, "items": items}
