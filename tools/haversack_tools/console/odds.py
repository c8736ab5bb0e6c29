"""The odds of one draw, as the loot service gives them, with the pity curves behind them."""

import io
from itertools import islice

from haversack import Loot, loot_requests
from haversack_loot.messages import read_context
from haversack_loot.odds import Modified, odds_of
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import IdOrNone, RollForm
from haversack_tools.console.pity_curves import MOST_CURVES, Curve, curves_of
from haversack_tools.console.published import pack_at, ruleset_of
from haversack_tools.odds.disclosure import Answer, write_csv
from haversack_tools.odds.terms import price_of, terms_of
from haversack_tools.odds.workbench import Origin, Workbench
from haversack_tools.text import figures


class Question(RollForm):
    player: IdOrNone = ""
    """Whose next draw. Without one, the rates in the long run."""


def of_one_draw(visitor: Visitor, form: Question) -> Json:
    options = form.options()
    with visitor.connect(Loot) as loot:
        odds = loot.get_odds(player=form.player, **options)
        ruleset = ruleset_of(loot.get_tables(odds.tables_version))
    plan = ruleset.plan(form.kind, form.name, read_context(loot_requests.context(options)))
    plan = ruleset.at_time(plan, odds.time_ms)
    terms = terms_of(ruleset, plan)
    return {
        "price": price_of(plan.cost),
        "tables_version": odds.tables_version,
        "context": figures.describe(plan.context),
        "estimate": figures.estimate_notice(odds.estimated_from) if odds.estimated_from else "",
        "items": [
            _chance_json(item.chance)
            | {
                "definition": item.definition,
                "mean": figures.number(item.mean),
                "terms": terms.get(item.definition, ""),
            }
            for item in odds.items
        ],
        "modifiers": [
            _chance_json(each.chance)
            | {
                "name": figures.label(Modified(each.definition, each.name)),
                "share": figures.percent(each.share),
            }
            for each in odds.modifiers
        ],
        "nothing": _chance_json(odds.nothing),
        "curves": [
            _curve_json(curve) | {"misses": odds.pity.get(curve.rule.counter, 0) if form.player else None}
            for curve in islice(curves_of(ruleset, plan), MOST_CURVES)
        ],
    }


def disclosure(visitor: Visitor, form: RollForm) -> Json:
    """Returns the table that `haversack odds --csv` prints."""
    bench, origin = Workbench(pack_at(visitor, 0, 0)), Origin(form.kind, form.name)
    plan = bench.plan(origin, read_context(loot_requests.context(form.options())))
    file = io.StringIO()
    write_csv(
        file, bench, [Answer(origin, form.level, plan, odds_of(bench.ruleset, plan))], name_origins=False
    )
    return {"csv": file.getvalue()}


def _chance_json(chance: float) -> Json:
    return {"chance": chance, "percent": figures.percent(chance), "one_in": figures.one_in(chance)}


def _curve_json(curve: Curve) -> Json:
    return curve.rule.model_dump() | {
        "item": curve.entry.item,
        "table": curve.entry.table,
        "alone": curve.alone,
        "tries": [each._asdict() for each in curve.tries],
    }
