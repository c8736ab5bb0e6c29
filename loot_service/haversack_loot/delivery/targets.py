"""The item that a Grant's modifiers are for: reading it, pinning it, and changing it.

Its new attributes are worked out here, from the item as it was read. The delivery's guard pins that revision,
so the change that follows has nothing left to be refused for.
"""

from collections.abc import Sequence

from haversack import attributes_of, errors, ops
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import ItemRef, Operation
from haversack.v1.state_pb2 import Item
from haversack_loot.messages import read_modifier
from haversack_loot.tables.modifiers import applied


async def read(inventory: AsyncInventory, owner: str, target: ItemRef) -> Item | errors.Refused:
    """Returns the item, or why it cannot be a target."""
    try:
        outcome = await inventory.submit(Transaction(owner=owner, dry_run=True, operations=[_guard(target)]))
    except errors.Refused as refusal:
        refusal.operation = None
        return refusal
    return outcome.results[0].item


def guard(target: Item) -> Operation:
    return _guard(ItemRef(id=target.id, expected_revision=target.revision))


def _guard(target: ItemRef) -> Operation:
    operation = Operation()
    operation.expect.changeable.CopyFrom(target)
    operation.expect.changeable.expected_count = 1
    return operation


def modifiers_of(roll: pb.RollRecord) -> list[pb.Modifier]:
    """Returns those that are for its target."""
    return [each for result in roll.results for each in result.modifiers if not each.HasField("item")]


def may_hold(target: Item, containers: Sequence[str]) -> bool:
    """Whether any of these containers could lie within the target. An id does not say which bag holds it."""
    return bool(target.containers) and any(each.startswith("@") for each in containers)


def change(target: Item, roll: pb.RollRecord) -> list[Operation]:
    """Returns the operation that applies the roll's modifiers, if they do anything."""
    modifiers = [read_modifier(each) for each in modifiers_of(roll)]
    if any(each.destroy for each in modifiers):
        return [ops.remove(target.id, spill=True)]
    before = attributes_of(target)
    after = applied(before, modifiers)
    # By type too, since Python takes 1, 1.0 and True for equal.
    changed = {
        name: v for name, v in after.items() if (v, type(v)) != (before.get(name), type(before.get(name)))
    }
    unset = sorted(before.keys() - after.keys())
    return [ops.update(target.id, set=changed, unset=unset)] if changed or unset else []
