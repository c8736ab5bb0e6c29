"""`haversack simulate`."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from haversack_loot.odds import Odds, Sample, before_next_draw, odds_of
from haversack_loot.tables.roller import Roller, new_seed
from haversack_tools.commands.loot import options
from haversack_tools.commands.loot.chart import draw_chart
from haversack_tools.commands.loot.odds import FRESH, odds_json
from haversack_tools.commands.loot.waits import Waits
from haversack_tools.commands.packs import PackPath
from haversack_tools.odds.workbench import Workbench
from haversack_tools.pack import load_pack
from haversack_tools.text.figures import describe, estimate_notice, label, number, percent
from haversack_tools.text.terminal import (
    CommandFailed,
    counted,
    err,
    out,
    plain_table,
    print_json,
    print_table,
)

MOST_DRAWS = 10**9


def simulate(
    pack: PackPath,
    table: Annotated[str, typer.Argument(metavar="TABLE", help=options.ORIGIN_HELP)],
    draws: Annotated[int, typer.Option("--draws", "-n", min=1, max=MOST_DRAWS, help="How many.")] = 100_000,
    seed: Annotated[int | None, typer.Option(min=0, max=2**64 - 1, help="Repeat an earlier run.")] = None,
    level: options.Level = None,
    tags: options.Tags = None,
    quantity: options.Quantity = 1,
    luck: options.Luck = 0,
    guaranteed: options.Guaranteed = False,
    at: options.At = None,
    item_tags: options.ItemTags = None,
    per_player: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MOST_DRAWS,
            metavar="N",
            help="Let limits and boxes run, with a new player every N draws.",
        ),
    ] = None,
    source: options.AsSource = False,
    item: Annotated[
        str | None, typer.Option(help="Count the tries until this item drops. The default is the rarest.")
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Save a chart.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run the real roller for one player, and set its counts beside the exact odds."""
    if chart and chart.suffix.lower() != ".svg":
        raise CommandFailed(f"a chart is an SVG image, so its name must end in .svg: {chart}")
    if chart and not chart.parent.is_dir():
        raise CommandFailed(f"there is no folder {chart.parent} for the chart")
    context = options.context_of(level, tags, quantity, luck, guaranteed, at)
    bench = Workbench(load_pack(pack, to_publish=False))
    origin = bench.origin(table, as_source=source)
    plan = bench.plan(origin, context)
    tags_of = bench.tagger(item_tags)
    exact = odds_of(bench.ruleset, plan, tags_of=tags_of)
    if item is not None:
        bench.require_item(item)
    chased = item or next(reversed(exact.items), "")
    seed = new_seed() if seed is None else seed

    roller, needs = Roller.seeded(bench.ruleset, plan, seed), bench.ruleset.needs(plan)
    waits = Waits(chased, draws_each=min(per_player or 0, draws))
    seen = _run(roller, Sample(tags_of), needs.pity, draws, waits)

    title = f"{counted(draws, 'draw')} of {origin}: {describe(plan.context)}"
    if as_json:
        tries = {"item": chased, "counts": dict(sorted(waits.counts.items()))}
        print_json(
            {
                "draws": draws,
                "seed": str(seed),
                "odds": odds_json(exact),
                "seen": odds_json(seen),
                "tries": tries | ({"players": waits.players} if per_player else {}),
            }
        )
    else:
        out.print(f"{title}; seed {seed}")
        _print_comparison(exact, seen)
        if per_player:
            made = counted(waits.draws_each, "draw")
            out.print(f"Each player made {made}, so the rates may differ from the odds.")
        elif needs.limits:
            out.print(f"{FRESH} --per-player lets them run out.")
        if chased:
            out.print(str(waits), soft_wrap=True)
    if chart:
        chart.write_text(draw_chart(title, exact, seen, waits), "utf-8")
        err.print(f"Saved {chart}")


def _run(roller: Roller, sample: Sample, pity: Collection[str], draws: int, waits: Waits) -> Odds:
    """Makes the draws, adds each to `waits`, and returns the rates seen."""
    for count in track(
        range(1, draws + 1), "Rolling", console=err, transient=True, disable=not err.is_terminal
    ):
        waits.add_draw(is_hit=waits.item in sample.add(roller.draw()))
        if not waits.draws_each:
            before_next_draw(roller, pity, None)
        elif count % waits.draws_each == 0:
            before_next_draw(roller, pity, {})
    return sample.odds()


def _print_comparison(exact: Odds, seen: Odds) -> None:
    draws = seen.estimated_from
    odds_heading = "Estimate" if exact.estimated_from else "Exact"
    table = plain_table(["Item"], ["Draws", "Seen", odds_heading, "Off by", "Mean seen", odds_heading])

    def add(name: str, share: float, chance: float, *means: float) -> None:
        spread = math.sqrt(chance * (1 - chance) / draws)
        off_by = f"{(share - chance) / spread:+.1f}σ" if spread else ""
        table.add_row(
            name, f"{round(share * draws):,}", percent(share), percent(chance), off_by, *map(number, means)
        )

    for each in dict.fromkeys([*exact.outcomes, *seen.outcomes]):
        add(label(each), seen.of(each).chance, exact.of(each).chance, seen.of(each).mean, exact.of(each).mean)
    if exact.nothing or seen.nothing:
        add("(nothing at all)", seen.nothing, exact.nothing)
    print_table(table)
    if exact.estimated_from:
        out.print(estimate_notice(exact.estimated_from))
