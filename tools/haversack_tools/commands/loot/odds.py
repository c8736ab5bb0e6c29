"""`haversack odds`."""

import csv
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Any

import typer

from haversack_loot.odds import Odds, odds_of
from haversack_loot.tables.ruleset import Plan
from haversack_loot.tables.schema import Entry
from haversack_tools.commands.loot import options
from haversack_tools.commands.loot.workbench import Origin, Workbench, unknown
from haversack_tools.commands.packs import PackPath
from haversack_tools.pack.sheets.csv_text import csv_safe
from haversack_tools.text.figures import describe, estimate_notice, number, one_in, percent
from haversack_tools.text.terminal import CommandFailed, out, plain_table, print_json, print_table

ODDS_COLUMNS = ("At least one", "That is", "Mean count")


@dataclass(frozen=True)
class Answer:
    """The odds of one origin at one level."""

    origin: Origin
    level: int
    plan: Plan
    odds: Odds


def odds(
    pack: PackPath,
    table: Annotated[str | None, typer.Argument(metavar="TABLE", help=options.ORIGIN_HELP)] = None,
    level: options.Level = None,
    tags: options.Tags = None,
    quantity: options.Quantity = 1,
    luck: options.Luck = 0,
    guaranteed: options.Guaranteed = False,
    source: options.AsSource = False,
    levels: Annotated[str | None, typer.Option(metavar="1-60", help="Sweep these levels.")] = None,
    item: Annotated[str | None, typer.Option(help="Only this item. Without TABLE: what drops it?")] = None,
    pity: Annotated[
        list[str] | None,
        typer.Option(metavar="COUNTER=MISSES", help="Give the next draw's odds, not the long run's."),
    ] = None,
    entries: Annotated[
        bool, typer.Option("--entries", help="List the eligible entries and weights.")
    ] = False,
    as_json: options.AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a disclosure table.")] = False,
) -> None:
    """Compute each item's chance of at least one, and its mean count."""
    if table is None and item is None:
        raise CommandFailed("name a TABLE, or ask what drops an item with --item")
    if (as_json and as_csv) or (level and levels):
        raise CommandFailed("give only one of " + ("--level and --levels" if levels else "--json and --csv"))
    if entries and (table is None or levels or as_csv):
        raise CommandFailed("--entries is for one TABLE at one level, as text or --json")
    context = options.context_of(level, tags, quantity, luck, guaranteed)
    sweep = options.parse_levels(levels) if levels else [context.level]
    misses = options.parse_counters(pity) if pity else None

    bench = Workbench(pack)
    if item is not None:
        bench.require_item(item)
    if table is None:
        origins = [origin for origin in bench.origins if bench.can_name(origin, item or "")]
    else:
        origins = [bench.origin(table, as_source=source)]
    plans = [(o, at, bench.plan(o, replace(context, level=at))) for o in origins for at in sweep]
    counters = {counter for _, _, plan in plans for counter in bench.ruleset.counters(plan)}
    if strangers := sorted(set(misses or ()) - counters):
        raise unknown("pity counter", strangers[0], counters)
    answers = [
        Answer(o, at, plan, _only(item, odds_of(bench.ruleset, plan, misses))) for o, at, plan in plans
    ]

    if as_csv:
        _write_csv(bench, answers, name_origins=table is None)
    elif as_json:
        document = _as_json(answers, by_origin=table is None, by_level=bool(levels))
        print_json(document | (_entries_json(bench, answers[0].plan) if entries else {}))
    else:
        if table is None:
            _print_droppers(bench, answers, item or "")
        elif levels:
            _print_sweep(answers)
        else:
            _print_one(answers[0])
        if entries:
            _print_entries(bench, answers[0].plan)
        if counters:
            out.print("With pity: " + ("the next draw." if misses else "the rates in the long run."))
        if estimates := [answer.odds.estimated_from for answer in answers if answer.odds.estimated_from]:
            out.print(estimate_notice(min(estimates)))


def _only(item: str | None, found: Odds) -> Odds:
    return found if item is None else replace(found, items={item: found.of(item)})


def _cells(found: Odds, item: str) -> list[str]:
    chance, mean = found.of(item)
    about = "~" if found.estimated_from else ""
    return [about + percent(chance), one_in(chance), about + number(mean)]


def _rows(found: Odds) -> Iterator[list[str]]:
    for item in found.items:
        yield [item, *_cells(found, item)]
    if found.nothing:
        yield ["(nothing at all)", percent(found.nothing), one_in(found.nothing), ""]


def _bands(answers: Sequence[Answer]) -> Iterator[tuple[str, Answer]]:
    """Joins neighbouring levels at which an origin's odds are the same."""
    for _, same in groupby(answers, key=lambda answer: (answer.origin, answer.odds)):
        first, *others = same
        yield f"{first.level}-{others[-1].level}" if others else str(first.level), first


def _print_one(answer: Answer) -> None:
    out.print(f"One draw of {answer.origin}: {describe(answer.plan.context)}")
    table = plain_table(["Item"], ODDS_COLUMNS)
    for row in _rows(answer.odds):
        table.add_row(*row)
    print_table(table)


def _print_sweep(answers: Sequence[Answer]) -> None:
    out.print(f"One draw of {answers[0].origin}")
    table = plain_table(["Level", "Item"], ODDS_COLUMNS)
    for band, answer in _bands(answers):
        for index, row in enumerate(_rows(answer.odds)):
            table.add_row("" if index else band, *row)
    print_table(table)


def _print_droppers(bench: Workbench, answers: Sequence[Answer], item: str) -> None:
    if not answers:
        out.print(f"Nothing drops {item}.")
        return
    table = plain_table([f"Drops {item}", "Level"], ODDS_COLUMNS)
    for band, answer in _bands(answers):
        fixed_level = answer.plan.context.level != answer.level
        table.add_row(
            str(answer.origin),
            f"{answer.plan.context.level} (fixed)" if fixed_level else band,
            *_cells(answer.odds, item),
        )
    print_table(table)
    idle = {answer.origin: None for answer in answers if not answer.odds.of(item).chance}
    filters = {_filters(e): None for origin in idle for e in bench.entries_of(origin) if e.item == item}
    if idle:
        out.print("Where it reads never, try --levels or --tag.")
    for text in filter(None, filters):
        out.print(f"An entry for it needs: {text}")


def _filters(entry: Entry) -> str:
    needs = [f"level {entry.min_level} or more"] if entry.min_level > 1 else []
    needs += [f"level {entry.max_level} or less"] if entry.max_level else []
    needs += [f"tag {tag}" for tag in entry.required_tags]
    return ", ".join(needs + [f"no tag {tag}" for tag in entry.forbidden_tags])


def _entries_json(bench: Workbench, plan: Plan) -> dict[str, Any]:
    eligible = () if plan.table is None else bench.ruleset.entries(plan.table, plan.context).entries
    listed = [
        entry.model_dump(include={"item", "table", "nothing"}, exclude_defaults=True)
        | {"weight": plan.context.weight_of(entry), "chance": entry.chance}
        for entry in eligible
    ]
    return {"entries": listed, "total_weight": sum(entry["weight"] for entry in listed)}


def _print_entries(bench: Workbench, plan: Plan) -> None:
    listing = _entries_json(bench, plan)
    total = listing["total_weight"]
    table = plain_table(["Eligible entry"], ["Weight", "Share of a pick", "Chance once picked"])
    for entry in listing["entries"]:
        name = entry.get("item") or (f"table {entry['table']}" if "table" in entry else "(nothing)")
        table.add_row(
            name, number(entry["weight"], 6), percent(entry["weight"] / total), percent(entry["chance"])
        )
    table.add_row("(total)", number(total, 6))
    out.print()
    print_table(table)


def odds_json(found: Odds) -> dict[str, Any]:
    document = {
        "items": {item: each._asdict() for item, each in found.items.items()},
        "nothing": found.nothing,
    }
    return document | ({"estimated_from": found.estimated_from} if found.estimated_from else {})


def _as_json(answers: Sequence[Answer], *, by_origin: bool, by_level: bool) -> dict[str, Any]:
    document: dict[str, Any] = {"tables": {}, "sources": {}, "pools": {}} if by_origin else {}
    for answer in answers:
        part = document
        if by_origin:
            part = part[f"{answer.origin.kind}s"].setdefault(answer.origin.name, {})
        if by_level:
            part = part.setdefault("levels", {}).setdefault(str(answer.level), {})
        part.update(odds_json(answer.odds))
    return document


def _write_csv(bench: Workbench, answers: Sequence[Answer], *, name_origins: bool) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    lead = ["origin"] * name_origins
    writer.writerow([*lead, "level", "item", "name", "chance_percent", "one_in", "mean_count", "basis"])
    for answer in answers:
        lead = [str(answer.origin)] * name_origins
        draws = answer.odds.estimated_from
        method = f"estimated from {draws} draws" if draws else "exact"
        if bench.ruleset.counters(answer.plan):
            method += ", with pity"
        for item, (chance, mean) in answer.odds.items.items():
            names = csv_safe(item), csv_safe(bench.display_name(item))
            figures = _plain(100 * chance), _plain(1 / chance) if chance > 1e-300 else "", _plain(mean)
            writer.writerow([*lead, answer.plan.context.level, *names, *figures, method])


def _plain(value: float) -> str:
    return number(value, 8).replace(",", "")
