"""Logged rolls as the page shows them, and rolling one again."""

from collections.abc import Iterable

from haversack import Loot
from haversack.errors import InvalidRequest
from haversack.v1 import loot_pb2 as pb
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id
from haversack_tools.console.pictures import amount_json
from haversack_tools.console.published import ruleset_of
from haversack_tools.support.replay import roll_again
from haversack_tools.text.entries import word_for
from haversack_tools.text.rolls import price_paid


class OneRoll(Form):
    owner: Id
    roll: Id


def replay(visitor: Visitor, form: OneRoll) -> Json:
    with visitor.connect(Loot) as loot:
        roll = loot.get_roll(form.owner, form.roll)
        if not roll.HasField("seed"):
            raise InvalidRequest("there is nothing to replay: it is a spawn, or its result is hidden")
        results, matches = roll_again(roll, ruleset_of(loot.get_tables(roll.tables_version)))
    return {"matches": matches, "loot": loot_json(results)}


def roll_json(roll: pb.RollRecord) -> Json:
    origin = roll.origin.WhichOneof("origin")
    return {
        "type": "roll",
        "origin_kind": origin,
        "id": roll.id,
        "time_ms": roll.recorded_at_ms,
        "kind": word_for(pb.RollKind, roll.kind),
        "status": word_for(pb.RollStatus, roll.status),
        "origin": getattr(roll.origin, origin) if origin else "",
        "level": roll.context.level or 1,
        "receiver": roll.receiver,
        "tables_version": roll.tables_version,
        "seed": str(roll.seed) if roll.HasField("seed") else None,
        "loot": loot_json(roll.results),
        "modifiers": [each.name for result in roll.results for each in result.modifiers],
        "price": price_json(roll),
        "settlement": {"caller": roll.settlement.caller, "note": roll.settlement.note}
        if roll.settlement.time_ms
        else None,
        "refusal": roll.refusal.message,
        "note": roll.note,
    }


def price_json(roll: pb.RollRecord) -> list[Json]:
    return [
        {"definition": lot.definition or lot.tag or lot.item.id, "count": lot.count}
        for lot in price_paid(roll)
    ]


def loot_json(results: Iterable[pb.LootResult]) -> list[Json]:
    return [amount_json(item) for result in results for item in (*result.items, *result.materials)]
