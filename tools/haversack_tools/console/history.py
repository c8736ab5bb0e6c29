"""An owner's history, an item's trail, and giving a lost item back."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from haversack import Inventory, errors
from haversack.v1 import history_pb2 as pb
from haversack.v1.ledger_pb2 import Gap
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, IdOrNone, Note
from haversack_tools.console.paging import page_of
from haversack_tools.console.pictures import item_json
from haversack_tools.support import restore as restoring
from haversack_tools.support.gaps import describe_gap
from haversack_tools.support.trail import follow
from haversack_tools.text.entries import event_of, word_for

_DESCRIBED = pb.HISTORY_KIND_CHANGED, pb.HISTORY_KIND_RESIZED, pb.HISTORY_KIND_ROLLED_BACK

Time = Annotated[int, Field(ge=0, lt=2**53)]


class HistoryPage(Form):
    owner: Id
    definition: IdOrNone = ""
    since_ms: Time = 0
    until_ms: Time = 0
    after: IdOrNone = ""


class OneItem(Form):
    owner: Id
    item: Id


class Loss(Form):
    owner: Id
    entry: Id
    to: IdOrNone = ""
    note: Note = ""
    spent: Literal["", "refund", "undo_sale"] = ""


def entries(visitor: Visitor, form: HistoryPage) -> Json:
    if 0 < form.until_ms <= form.since_ms:
        raise errors.InvalidRequest("the start of the period must be earlier than its end")
    gaps: list[Gap] = []
    with visitor.connect(Inventory) as inventory:
        history = inventory.history(
            form.owner,
            definition=form.definition,
            since_ms=form.since_ms,
            until_ms=form.until_ms,
            on_gap=gaps.append,
        )
        page, more = page_of(history, form.after)
        return {"rows": _entries_json(inventory, page), "more": more, "gaps": [*map(describe_gap, gaps)]}


def trail(visitor: Visitor, form: OneItem) -> Json:
    with visitor.connect(Inventory) as inventory:
        found = follow(inventory, form.owner, form.item)
        if not (found.steps or found.holdings):
            raise errors.ItemNotFound(f"{form.owner} holds no such item, and its history has none")
        return {
            "steps": _entries_json(inventory, found.steps),
            "holdings": [{"owner": holder, "item": item_json(item)} for holder, item in found.holdings],
            "cold": found.cold,
            "cut_short": found.cut_short,
            "gaps": [*map(describe_gap, found.gaps)],
        }


def restore(visitor: Visitor, form: Loss) -> Json:
    with visitor.connect(Inventory) as inventory:
        try:
            loss = restoring.find_loss(inventory, form.owner, form.entry)
            restored = restoring.restore(
                inventory,
                loss,
                to=form.to,
                note=form.note,
                refund=form.spent == "refund",
                undo_sale=form.spent == "undo_sale",
            )
        except restoring.NotRestorable as objection:
            raise errors.RuleBroken(str(objection)) from None
    return {
        "receiver": restored[0].receiver,
        "stacks": [item_json(stack) for each in restored for stack in each.stacks],
    }


def _entries_json(inventory: Inventory, entries: Sequence[pb.HistoryEntry]) -> list[Json]:
    losses = [entry for entry in entries if restoring.is_restorable(entry)]
    restored = {(loss.owner, loss.id) for loss in restoring.restored_among(inventory, losses)}
    return [
        {
            "id": entry.id,
            "owner": entry.owner,
            "time_ms": entry.time_ms,
            "kind": word_for(pb.HistoryKind, entry.kind),
            "item": item_json(entry.item),
            "counterparty": entry.counterparty,
            "operation": "roll" if entry.roll_id else entry.operation,
            "caller": entry.caller,
            "note": entry.note,
            "server_act": entry.server_act,
            "lost": restoring.is_restorable(entry),
            "change": event_of(entry) if entry.kind in _DESCRIBED else "",
            "restored": (entry.owner, entry.id) in restored,
        }
        for entry in entries
    ]
