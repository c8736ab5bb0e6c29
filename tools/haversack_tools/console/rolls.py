"""A roll log, and rolling one of its entries again."""

from collections.abc import Iterable

from haversack import Loot
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack.v1.ledger_pb2 import Gap
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, IdOrNone
from haversack_tools.console.paging import page_of
from haversack_tools.console.pictures import amount_json
from haversack_tools.support.gaps import describe_gap
from haversack_tools.support.replay import roll_again, ruleset_from
from haversack_tools.text.entries import word_for


class LogPage(Form):
    owner: Id
    after: IdOrNone = ""


class OneRoll(Form):
    owner: Id
    roll: Id


def log(visitor: Visitor, form: LogPage) -> Json:
    gaps: list[Gap] = []
    with visitor.connect(Loot) as loot:
        rolls, more = page_of(loot.list_rolls(form.owner, on_gap=gaps.append), form.after)
    return {"rows": [_roll_json(roll) for roll in rolls], "more": more, "gaps": [*map(describe_gap, gaps)]}


def replay(visitor: Visitor, form: OneRoll) -> Json:
    with visitor.connect(Loot) as loot:
        roll = loot.get_roll(form.owner, form.roll)
        if not roll.HasField("seed"):
            raise InvalidRequest("there is nothing to replay: it is a spawn, or its result is hidden")
        results, matches = roll_again(roll, ruleset_from(loot.get_tables(roll.tables_version)))
    return {"matches": matches, "loot": _loot_json(results)}


def _roll_json(roll: pb.RollRecord) -> Json:
    origin = roll.origin.WhichOneof("origin")
    return {
        "id": roll.id,
        "time_ms": roll.recorded_at_ms,
        "kind": word_for(pb.RollKind, roll.kind),
        "status": word_for(pb.RollStatus, roll.status),
        "origin": getattr(roll.origin, origin) if origin else "",
        "level": roll.context.level or 1,
        "receiver": roll.receiver,
        "tables_version": roll.tables_version,
        "seed": str(roll.seed) if roll.HasField("seed") else None,
        "loot": _loot_json(roll.results),
        "refusal": roll.refusal.message,
        "note": roll.note,
    }


def _loot_json(results: Iterable[pb.LootResult]) -> list[Json]:
    return [amount_json(item) for result in results for item in (*result.items, *result.materials)]
