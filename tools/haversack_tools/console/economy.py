"""Where items come from and go, who holds them, and how often they drop."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Annotated, Any

from pydantic import Field

from haversack import Inventory, Loot
from haversack.v1.economy_pb2 import EconomyDay
from haversack_kit.ledger import DAY_MS
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, IdOrNone, Ids, OneDefinition, Origin, Time
from haversack_tools.console.history import entry_json
from haversack_tools.support.gaps import ledger_warnings
from haversack_tools.support.rates import strays
from haversack_tools.text.figures import number, percent

BUSIEST = 40
HOLDERS = 10
EVENTS = 25


class Period(Form):
    days: Annotated[int, Field(ge=1, le=366)] = 30
    """Today is the last."""

    def starts_ms(self) -> range:
        today = int(time.time() * 1000) // DAY_MS
        return range((today + 1 - self.days) * DAY_MS, (today + 1) * DAY_MS, DAY_MS)


class Flows(Period):
    ids: Ids
    """One item's, now and earlier."""


class Figure(Form):
    ids: Ids
    day_ms: Time
    sinks: bool = False
    cause: IdOrNone = ""


class Rates(Origin, Period):
    pass


def overview(visitor: Visitor, form: Period) -> Json:
    starts = form.starts_ms()
    with visitor.connect(Inventory) as inventory:
        found = inventory.economy(since_ms=starts[0], busiest=BUSIEST)
    items = []
    for definition, group in groupby(found.days, lambda day: day.definition):
        days = list(group)
        made, lost = (sum(sum(getattr(day, side).values()) for day in days) for side in ("sources", "sinks"))
        sources, sinks = (_commonest(getattr(day, side) for day in days) for side in ("sources", "sinks"))
        figures = {"made": made, "lost": lost, "source": sources, "sink": sinks}
        items.append({"definition": definition, "supply": _supply(days, starts)} | figures)
    return {"items": items, "warnings": ledger_warnings(found.ledger)}


def flows(visitor: Visitor, form: Flows) -> Json:
    """Returns each day's figures, from the item's first day or for a week, whichever is longer."""
    with visitor.connect(Inventory) as inventory:
        answers = [inventory.economy(each) for each in form.ids]
    days = [day for answer in answers for day in answer.days]
    first_ms = min([form.starts_ms()[-7:][0], *(day.day_ms for day in days)])
    starts = [each for each in form.starts_ms() if each >= first_ms]
    supplies = [_supply(answer.days, starts) for answer in answers if answer.days]
    return {
        "days": starts if days else [],
        "sources": _by_cause(days, starts, "sources"),
        "sinks": _by_cause(days, starts, "sinks"),
        "traded": sum(day.traded for day in days if day.day_ms in starts),
        "supply": [sum(each) for each in zip(*supplies, strict=True)],
        "warnings": [each for answer in answers[:1] for each in ledger_warnings(answer.ledger)],
    }


def holders(visitor: Visitor, form: OneDefinition) -> Json:
    with visitor.connect(Inventory) as inventory:
        found = inventory.holders(form.item, limit=HOLDERS, count_all=True)
    largest = [{"owner": each.owner, "count": each.count} for each in found.holdings]
    return {"largest": largest, "owners": found.owners, "total": found.total}


def events(visitor: Visitor, form: Figure) -> Json:
    with visitor.connect(Inventory) as inventory:
        answers = [
            inventory.economy_events(each, form.day_ms, sinks=form.sinks, cause=form.cause, limit=EVENTS)
            for each in form.ids
        ]
    shares = sorted((each for answer in answers for each in answer.owners), key=lambda each: -each.amount)
    entries = sorted(
        (each for answer in answers for each in answer.entries), key=lambda each: -abs(each.amount)
    )
    return {
        "owners": [
            {"owner": each.owner, "count": each.amount, "entries": each.entries} for each in shares[:HOLDERS]
        ],
        "entries": [entry_json(each) for each in entries[:EVENTS]],
    }


def rates(visitor: Visitor, form: Rates) -> Json:
    with visitor.connect(Loot) as loot:
        origin: dict[str, Any] = {form.kind: form.name}
        found = loot.drop_rates(**origin, since_ms=form.starts_ms()[0])
    marked = strays(found)
    items = [
        {
            "definition": each.definition,
            "draws": each.draws,
            "expected": number(each.expected_draws),
            "shares": (seen := each.draws / found.draws, exact := min(each.expected_draws / found.draws, 1)),
            "percents": (percent(seen), percent(exact)),
            "means": (number(each.amount / found.draws), number(each.expected_amount / found.draws)),
            "strays": each.definition in marked,
        }
        for each in sorted(found.items, key=lambda each: each.definition not in marked)
    ]
    notes = {
        f"It leaves out {found.draws_left_out:,} draws in rare contexts.": found.draws_left_out,
        "Some of the odds are estimates.": found.is_estimate,
        "With pity or limits, the odds are long-run rates. New players fall short of them.": found.has_pity,
    }
    warnings = [*filter(notes.get, notes), *ledger_warnings(found.ledger)]
    return {"draws": found.draws, "items": items, "warnings": warnings}


def _supply(days: Sequence[EconomyDay], starts: Sequence[int]) -> list[int]:
    """Returns the supply at the end of each of these days. A day with no figures keeps the one before."""
    opening = days[0].supply - sum(days[0].sources.values()) + sum(days[0].sinks.values())
    earlier = [day.supply for day in days if starts and day.day_ms < starts[0]]
    known = {day.day_ms: day.supply for day in days}
    carried = accumulate(starts, lambda last, start: known.get(start, last), initial=[opening, *earlier][-1])
    return list(carried)[1:]


def _by_cause(days: Sequence[EconomyDay], starts: Sequence[int], side: str) -> list[Json]:
    """Returns a series for each cause, the largest first."""
    series: dict[str, Counter[int]] = {}
    for day in days:
        for cause, amount in getattr(day, side).items():
            series.setdefault(cause, Counter())[day.day_ms] += amount
    listed = {cause: [amounts[each] for each in starts] for cause, amounts in series.items()}
    largest_first = sorted(listed, key=lambda cause: -sum(listed[cause]))
    return [{"cause": cause, "amounts": listed[cause]} for cause in largest_first if any(listed[cause])]


def _commonest(amounts: Iterable[Mapping[str, int]]) -> str:
    totals = sum(map(Counter, map(dict, amounts)), Counter[str]())
    return max(totals, key=totals.__getitem__, default="")
