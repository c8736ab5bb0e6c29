"""The disclosure table: odds with their terms, as CSV."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from haversack_loot.odds import Odds
from haversack_loot.tables.fields import time_as_text
from haversack_loot.tables.ruleset import Plan
from haversack_tools.odds.terms import terms_of
from haversack_tools.odds.workbench import Origin, Workbench
from haversack_tools.pack.sheets.csv_text import csv_safe
from haversack_tools.text.figures import label, number


@dataclass(frozen=True)
class Answer:
    """The odds of one origin at one level."""

    origin: Origin
    level: int
    plan: Plan
    odds: Odds


def valid_until(bench: Workbench, plan: Plan) -> str:
    until_ms = bench.ruleset.needs(plan).windows_until(plan.context.time_ms)
    return time_as_text(until_ms) if until_ms else ""


def write_csv(file: TextIO, bench: Workbench, answers: Sequence[Answer], *, name_origins: bool) -> None:
    writer = csv.writer(file, lineterminator="\n")
    lead = ["origin"] * name_origins
    figures = ["chance_percent", "one_in", "mean_count"]
    writer.writerow([*lead, "level", "item", "name", *figures, "basis", "terms", "valid_until"])
    for answer in answers:
        plan, draws = answer.plan, answer.odds.estimated_from
        lead, needs = [csv_safe(str(answer.origin))] * name_origins, bench.ruleset.needs(plan)
        method = f"estimated from {draws} draws" if draws else "exact"
        method += ", with pity" * bool(needs.pity) + ", with limits" * bool(needs.limits)
        terms, until = terms_of(bench.ruleset, plan), valid_until(bench, plan)
        for outcome in answer.odds.outcomes:
            chance, mean = answer.odds.of(outcome)
            shown = bench.display_name(outcome) if isinstance(outcome, str) else label(outcome)
            figures = [_plain(100 * chance), _plain(1 / chance) if chance > 1e-300 else "", _plain(mean)]
            names = csv_safe(label(outcome)), csv_safe(shown)
            writer.writerow(
                [*lead, plan.context.level, *names, *figures, method, csv_safe(terms.get(outcome, "")), until]
            )


def _plain(value: float) -> str:
    return number(value, 8).replace(",", "")
