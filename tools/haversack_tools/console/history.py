"""History entries as the page shows them, and an item's trail."""

from collections.abc import Sequence

from haversack import Inventory, errors
from haversack.v1 import history_pb2 as pb
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id
from haversack_tools.console.pictures import item_json
from haversack_tools.support import restore as restoring
from haversack_tools.support.gaps import describe_gap
from haversack_tools.support.sales import is_sold
from haversack_tools.support.trail import follow
from haversack_tools.text.entries import event_of, word_for

_DESCRIBED = pb.HISTORY_KIND_CHANGED, pb.HISTORY_KIND_RESIZED, pb.HISTORY_KIND_ROLLED_BACK


class OneItem(Form):
    owner: Id
    item: Id


def trail(visitor: Visitor, form: OneItem) -> Json:
    with visitor.connect(Inventory) as inventory:
        found = follow(inventory, form.owner, form.item)
        if not (found.steps or found.holdings):
            raise errors.ItemNotFound(f"{form.owner} holds no such item, and its history has none")
        return {
            "steps": entries_json(inventory, found.steps),
            "holdings": [{"owner": holder, "item": item_json(item)} for holder, item in found.holdings],
            "cold": found.cold,
            "cut_short": found.cut_short,
            "gaps": [*map(describe_gap, found.gaps)],
        }


def entries_json(inventory: Inventory, entries: Sequence[pb.HistoryEntry]) -> list[Json]:
    """Like `entry_json`, and says which are losses, and which of those have been restored."""
    losses = [entry for entry in entries if restoring.is_restorable(entry)]
    restored = {(loss.owner, loss.id) for loss in restoring.restored_among(inventory, losses)}
    return [
        entry_json(entry)
        | {"lost": restoring.is_restorable(entry), "restored": (entry.owner, entry.id) in restored}
        for entry in entries
    ]


def entry_json(entry: pb.HistoryEntry) -> Json:
    return {
        "type": "entry",
        "id": entry.id,
        "owner": entry.owner,
        "time_ms": entry.time_ms,
        "kind": word_for(pb.HistoryKind, entry.kind),
        "item": item_json(entry.item),
        "counterparty": entry.counterparty,
        "operation": "loot" if entry.roll_id else entry.operation,
        "caller": entry.caller,
        "note": entry.note,
        "sold": is_sold(entry),
        "change": event_of(entry) if entry.kind in _DESCRIBED else "",
    }
