"""What support does to an owner. Each act can be previewed, needs a reason, and takes effect once."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from haversack import Inventory, Loot, errors, limits, ops
from haversack.v1.loot_pb2 import ROLL_KIND_GRANT, ROLL_STATUS_IN_DOUBT
from haversack.v1.operations_pb2 import NewItem, Operation
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Count, Form, Id, IdOrNone, Level, Note
from haversack_tools.console.pictures import amount_json
from haversack_tools.console.rolls import loot_json, price_json, roll_json
from haversack_tools.support import restore as restoring
from haversack_tools.text.attributes import parse_attributes

LEDGER_WAIT_SECONDS = 3


class Act(Form):
    preview: bool = False
    reason: Note = ""

    @model_validator(mode="after")
    def _has_a_reason(self) -> Self:
        if not (self.preview or self.reason):
            raise ValueError("give a reason, such as a ticket")
        return self


class OwnerAct(Act):
    owner: Id
    attempt: Id
    """The id of the open dialog. Confirming again after no answer sends it again, so the act happens once."""


class GivenItem(Form):
    definition: Id
    count: Count = 1
    level: Level = 1
    bound: bool = False
    attributes: str = ""
    """A NAME=VALUE on each line."""

    def new_item(self) -> NewItem:
        attributes = parse_attributes([line.strip() for line in self.attributes.splitlines() if line.strip()])
        return ops.new_item(
            self.definition, self.count, level=self.level, attributes=attributes, bound=self.bound
        )


class Items(Form):
    items: Annotated[list[GivenItem], Field(min_length=1, max_length=20)]
    container: IdOrNone = ""

    def addition(self) -> Operation:
        return ops.add_items(
            [each.new_item() for each in self.items], to=self.container, on_no_room="overflow"
        )


class Gift(OwnerAct, Items):
    once_key: IdOrNone = ""


class Loss(OwnerAct):
    entry: Id
    to: IdOrNone = ""
    undo_sale: bool = False


class Freeze(OwnerAct):
    frozen: bool


class Counter(OwnerAct):
    counter: Annotated[str, Field(min_length=1, max_length=3 * limits.ID_CHARACTERS)]
    count: Annotated[int, Field(ge=0, le=limits.STACK_COUNT)]


class Doubt(OwnerAct):
    roll: Id
    action: Literal["deliver", "dismiss"]


def give(visitor: Visitor, form: Gift) -> Json:
    with visitor.connect(Inventory) as inventory:
        try:
            outcome = inventory.apply(
                form.owner,
                form.addition(),
                once_key=form.once_key or f"console:{form.attempt}",
                note=form.reason,
                server_act=True,
                dry_run=form.preview,
            )
        except errors.AlreadyApplied:
            raise errors.AlreadyApplied(
                f"{form.owner} has been given this already, under the same once key"
            ) from None
    landed = dict.fromkeys((part.definition, part.container) for part in outcome.results[0].landed)
    return _effects(
        _gain(
            amount_json(item),
            form.owner,
            [place for definition, place in landed if definition == item.definition],
        )
        for item in form.addition().add.items
    )


def restore(visitor: Visitor, form: Loss) -> Json:
    with visitor.connect(Inventory) as inventory:
        try:
            loss = restoring.find_loss(inventory, form.owner, form.entry)
            gained = restoring.gained_with(inventory, loss)
            restored = restoring.restore(
                inventory,
                loss,
                to=form.to,
                note=form.reason,
                refund=not form.undo_sale,
                undo_sale=form.undo_sale,
                dry_run=form.preview,
            )
        except restoring.NotRestorable as objection:
            raise errors.RuleBroken(str(objection)) from None
    inner = {container for each in restored for container in each.loss.item.containers}
    effects = [
        _gain(
            amount_json(lost.item),
            receiver,
            ["its bag"]
            if lost.item.position.container in inner
            else [each.position.container for each in stacks],
        )
        for lost, receiver, stacks in restored
    ]
    sign, text = (
        ("-", f"taken back from {form.owner}") if form.undo_sale else ("=", f"stays with {form.owner}")
    )
    effects += [
        {"sign": sign, "item": {"definition": name, "count": count}, "text": text}
        for name, count in gained.items()
    ]
    is_refund = not form.undo_sale and bool(gained or loss.roll_id)
    return _effects(effects, "This is a refund: it paid for something, which is not taken back." * is_refund)


def freeze(visitor: Visitor, form: Freeze) -> Json:
    change = ops.freeze(form.reason or "preview") if form.frozen else ops.unfreeze()
    with visitor.connect(Inventory) as inventory:
        inventory.apply(form.owner, change, note=form.reason, dry_run=form.preview)
    stopped = f"Nothing can enter or leave {form.owner}, but for what staff give or restore."
    return _effects(
        [{"sign": "=", "text": stopped if form.frozen else f"{form.owner} can gain, spend and trade again."}]
    )


def set_counter(visitor: Visitor, form: Counter) -> Json:
    with visitor.connect(Loot) as loot:
        before = loot.get_pity(form.owner).get(form.counter, 0)
        if not form.preview:
            # Hashed, because a counter's name can be longer than a request id.
            request_id = hashlib.sha256(f"{form.attempt}:{form.counter}:{form.count}".encode()).hexdigest()
            loot.set_pity(form.owner, {form.counter: form.count}, request_id=request_id, note=form.reason)
            _wait_for_the_ledger(loot, form.owner, request_id)
    return _effects(
        [{"sign": "=", "text": f"The counter {form.counter} goes from {before:,} to {form.count:,}."}]
    )


def settle(visitor: Visitor, form: Doubt) -> Json:
    with visitor.connect(Loot) as loot:
        answer = loot.settle_roll(
            form.owner, form.roll, None if form.preview else form.action, note=form.reason
        )
    roll = answer.roll
    wanted = "in_doubt" if form.preview else {"deliver": "delivered", "dismiss": "dismissed"}[form.action]
    if (status := roll_json(roll)["status"]) != wanted or roll.settlement.by_history:
        raise errors.RuleBroken(f"this roll is no longer in doubt: it was {status}")
    receiver = roll.receiver if roll.kind == ROLL_KIND_GRANT else roll.player
    effects = [
        *(
            {"sign": "-", "item": each, "text": f"its price, taken from {receiver}"}
            for each in price_json(roll)
        ),
        *(_gain(each, receiver, []) for each in loot_json(roll.results)),
    ]
    if form.action == "dismiss":
        effects = [{"sign": "=", "text": "The roll is closed. Nothing is taken or given."}]
    may_have_arrived = roll.status == ROLL_STATUS_IN_DOUBT and not answer.did_not_arrive
    return _effects(
        effects, "The history does not reach back to it, so it may have arrived." * may_have_arrived
    )


def _wait_for_the_ledger(loot: Loot, player: str, request_id: str) -> None:
    """Waits a little, so that the timeline which the page reads next has the change."""
    deadline, loot.retry = time.monotonic() + LEDGER_WAIT_SECONDS, False
    with suppress(errors.HaversackError):
        while time.monotonic() < deadline and all(
            each.request_id != request_id for each in loot.pity_changes(player)
        ):
            time.sleep(0.1)


def _gain(item: Json, owner: str, containers: list[str]) -> Json:
    places = dict.fromkeys("a bag" if each.startswith("@") else each for each in containers)
    return {
        "sign": "+",
        "item": item,
        "text": f"to {owner}" + (f", in {' and '.join(places)}" if places else ""),
    }


def _effects(effects: Iterable[Json], warning: str = "") -> Json:
    return {"effects": list(effects), "warning": warning}
