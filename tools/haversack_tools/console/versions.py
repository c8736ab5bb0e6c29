"""The content's versions, and the difference between any two."""

import heapq

from haversack import Inventory, Loot
from haversack_loot.tables.context import Context
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Version
from haversack_tools.console.published import pack_at
from haversack_tools.odds.changes import OddsChange, odds_changes
from haversack_tools.odds.workbench import Workbench
from haversack_tools.pack.content_changes import Change
from haversack_tools.pack.key_changes import as_text, key_changes, plain
from haversack_tools.pack.review import Review
from haversack_tools.text.figures import describe, number, percent


class Sides(Form):
    """0 stands for no version, as before the first publish."""

    old_catalog: Version = 0
    old_tables: Version = 0
    new_catalog: Version = 0
    new_tables: Version = 0


def listed(visitor: Visitor, form: Form) -> Json:
    """Lists each publish, newest first, with the two versions that were live after it."""
    with visitor.connect(Inventory) as inventory, visitor.connect(Loot) as loot:
        parts = {"catalog": list(inventory.versions()), "tables": list(loot.versions())}
    live, rows = {"catalog": 0, "tables": 0}, list[Json]()
    published = [[(part, each) for each in publications] for part, publications in parts.items()]
    for part, each in heapq.merge(*published, key=lambda pair: pair[1].time_ms):
        live[part] = each.version
        rows.append(
            {
                "part": part,
                "time_ms": each.time_ms,
                "by": each.caller,
                "origin": each.origin,
                "note": each.note,
            }
            | live
        )
    return {"versions": rows[::-1]}


def difference(visitor: Visitor, form: Sides) -> Json:
    old = pack_at(visitor, form.old_catalog or None, form.old_tables or None)
    new = pack_at(visitor, form.new_catalog or None, form.new_tables or None)
    review = Review(old, new)
    # With nothing before it, every table is new, and the odds page tells of each.
    moved = (
        odds_changes([Workbench(old), Workbench(new)], None, Context(), None, vary_level=True)
        if form.old_tables
        else []
    )
    return {
        "changes": [_change_json(change, name) for change in review.changes for name in change.names],
        "effects": [each._asdict() for each in review.effects],
        "loops": review.loops,
        "odds": [row for change in moved for row in _odds_json(change)],
    }


def _change_json(change: Change, name: str) -> Json:
    old, new = change.versions.get(name, (None, None))
    keys = key_changes(old, new) if change.verb == "changes" else ()
    return {
        "verb": change.verb,
        "kind": change.kind,
        "name": name,
        "keys": [(each.path, as_text(each.old), as_text(each.new)) for each in keys],
        "whole": as_text(plain(new)) if change.verb == "adds" and new else "",
    }


def _odds_json(change: OddsChange) -> list[Json]:
    moves = [
        {
            "outcome": move.item,
            "context": describe(move.context) + " (estimate)" * move.estimated,
            "chance": (percent(move.old.chance), percent(move.new.chance)),
            "mean": (number(move.old.mean), number(move.new.mean)),
        }
        for move in change.moves
    ]
    terms = [{"outcome": name, "terms": pair} for name, pair in change.terms.items()]
    return [change.origin._asdict() | each for each in [*moves, *terms]]
