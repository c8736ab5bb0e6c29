"""`haversack odds`."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any

import typer

from haversack_loot.messages import eligible_entries
from haversack_loot.odds import Modified, Odds, Outcome, odds_of
from haversack_loot.tables.counters import changes_for
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.ruleset import Plan, joined
from haversack_loot.tables.schema import Entry
from haversack_tools.commands.loot import options
from haversack_tools.commands.packs import PackPath
from haversack_tools.odds.disclosure import Answer, valid_until, write_csv
from haversack_tools.odds.terms import price_of, terms_of
from haversack_tools.odds.workbench import Workbench
from haversack_tools.pack import load_pack
from haversack_tools.text.figures import describe, estimate_notice, label, number, one_in, percent
from haversack_tools.text.terminal import CommandFailed, out, plain_table, print_json, print_table
from haversack_tools.text.unknown_names import unknown

ODDS_COLUMNS = ("At least one", "That is", "Mean count")
FRESH = "For a player who has reached no limit, and whose boxes are full."


def odds(
    pack: PackPath,
    table: Annotated[str | None, typer.Argument(metavar="TABLE", help=options.ORIGIN_HELP)] = None,
    level: options.Level = None,
    tags: options.Tags = None,
    quantity: options.Quantity = 1,
    luck: options.Luck = 0,
    guaranteed: options.Guaranteed = False,
    at: options.At = None,
    item_tags: options.ItemTags = None,
    source: options.AsSource = False,
    levels: Annotated[str | None, typer.Option(metavar="1-60", help="Sweep these levels.")] = None,
    item: Annotated[str | None, typer.Option(help="Only this item. Without TABLE: what drops it?")] = None,
    pity: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COUNTER=N", help="Give the next draw's odds for these counters of pity, limits or boxes."
        ),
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
    context = options.context_of(level, tags, quantity, luck, guaranteed, at)
    sweep = options.parse_levels(levels) if levels else [context.level]
    counters = options.parse_counters(pity) if pity else None

    bench = Workbench(load_pack(pack, to_publish=False))
    if item is not None:
        bench.require_item(item)
    if table is None:
        origins = [origin for origin in bench.origins if bench.can_name(origin, item or "")]
    else:
        origins = [bench.origin(table, as_source=source)]
    plans = [(o, each, bench.plan(o, replace(context, level=each))) for o in origins for each in sweep]
    needs, tags_of = joined(bench.ruleset.needs(plan) for _, _, plan in plans), bench.tagger(item_tags)
    if strangers := sorted(set(counters or ()) - needs.pity - needs.limits):
        raise unknown("pity counter", strangers[0], needs.pity | needs.limits)
    counters = counters and changes_for(counters, bench.ruleset.limits, context.time_ms or bench.now_ms)
    answers = [
        Answer(o, each, plan, _only(item, odds_of(bench.ruleset, plan, counters, tags_of=tags_of)))
        for o, each, plan in plans
    ]

    if as_csv:
        write_csv(sys.stdout, bench, answers, name_origins=table is None)
    elif as_json:
        document = _as_json(answers, by_origin=table is None, by_level=bool(levels))
        print_json(document | (_entries_json(bench, answers[0].plan, counters) if entries else {}))
    else:
        if table is None:
            _print_droppers(bench, answers, item or "")
        elif levels:
            _print_sweep(answers)
        else:
            _print_one(answers[0])
            _print_terms(bench, answers[0])
        if entries:
            _print_entries(bench, answers[0].plan, counters)
        if needs.pity:
            out.print("With pity: " + ("the next draw." if counters else "the rates in the long run."))
        if needs.limits and not counters:
            out.print(FRESH)
        if estimates := [answer.odds.estimated_from for answer in answers if answer.odds.estimated_from]:
            out.print(estimate_notice(min(estimates)))


def _only(item: str | None, found: Odds) -> Odds:
    if item is None:
        return found
    modifiers = {key: each for key, each in found.modifiers.items() if key.item == item}
    return replace(found, items={item: found.of(item)}, modifiers=modifiers)


def _cells(found: Odds, outcome: Outcome) -> list[str]:
    chance, mean = found.of(outcome)
    about = "~" if found.estimated_from else ""
    return [about + percent(chance), one_in(chance), about + number(mean)]


def _rows(found: Odds) -> Iterator[list[str]]:
    for outcome in found.outcomes:
        share = (
            f" ({percent(found.share_of(outcome))} of them)"
            if isinstance(outcome, Modified) and outcome.item
            else ""
        )
        yield [label(outcome) + share, *_cells(found, outcome)]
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


def _print_terms(bench: Workbench, answer: Answer) -> None:
    terms, outcomes_by_terms = terms_of(bench.ruleset, answer.plan), defaultdict(list)
    for outcome in filter(terms.__contains__, answer.odds.outcomes):
        outcomes_by_terms[terms[outcome]].append(label(outcome))
    for text, outcomes in outcomes_by_terms.items():
        out.print(f"{', '.join(outcomes)}: {text}", soft_wrap=True)
    if answer.plan.cost:
        out.print(f"A draw costs {price_of(answer.plan.cost)}.", soft_wrap=True)
    if until := valid_until(bench, answer.plan):
        out.print(f"These odds hold until {until}.")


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
    needs += [f"a time from {time_as_text(entry.since)}"] if entry.since else []
    needs += [f"a time before {time_as_text(entry.until)}"] if entry.until else []
    return ", ".join(needs + [f"no tag {tag}" for tag in entry.forbidden_tags])


def _entries_json(bench: Workbench, plan: Plan, counters: Mapping[str, int] | None) -> dict[str, Any]:
    listed = [
        (
            {key: name for key in ("item", "table", "modifier") if (name := getattr(entry, key))}
            or {"nothing": True}
        )
        | {"weight": entry.weight, "chance": entry.chance}
        for entry in eligible_entries(bench.ruleset, plan, counters or {})
    ]
    return {"entries": listed, "total_weight": sum(entry["weight"] for entry in listed)}


def _print_entries(bench: Workbench, plan: Plan, counters: Mapping[str, int] | None) -> None:
    entries = eligible_entries(bench.ruleset, plan, counters or {})
    total = sum(entry.weight for entry in entries)
    columns = ["Weight", "Share of a pick", "Chance once picked"] if total else ["Chance when tried"]
    table = plain_table(["Eligible entry"], columns)
    for entry in entries:
        name = entry.item or entry.modifier or (f"table {entry.table}" if entry.table else "(nothing)")
        weight = (number(entry.weight, 6), percent(entry.weight / total)) if total else ()
        table.add_row(name, *weight, percent(entry.chance))
    if total:
        table.add_row("(total)", number(total, 6))
    out.print()
    print_table(table)


def odds_json(found: Odds) -> dict[str, Any]:
    document = {
        "items": {item: each._asdict() for item, each in found.items.items()},
        "nothing": found.nothing,
    }
    if_any = {
        "tags": {tag: each._asdict() for tag, each in found.tags.items()},
        "modifiers": [
            key._asdict() | {"chance": each.chance, "share": found.share_of(key)}
            for key, each in found.modifiers.items()
        ],
        "estimated_from": found.estimated_from,
    }
    return document | {key: value for key, value in if_any.items() if value}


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
