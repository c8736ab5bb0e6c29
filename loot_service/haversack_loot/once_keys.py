"""Callers' once keys. The inventory keeps them, so they commit with the loot and end with the owner."""

import contextlib

from haversack import calls, errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import SharedOnceKey, Transaction
from haversack_loot.orders import Order

# Stored in the inventory's keys. Each kind of call has keys of its own.
_SCOPES = {pb.ROLL_KIND_DROP: "drop", pb.ROLL_KIND_SPAWN: "spawn", pb.ROLL_KIND_GRANT: "grant"}


def of_roll(roll_id: str) -> str:
    """Returns a roll's own once key, which its delivery carries. The inventory stores it."""
    return f"roll:{roll_id}"


def shared_key(
    kind: pb.RollKind.ValueType, key: str, call_id: str, once_ms: int, recent_ms: int
) -> SharedOnceKey:
    """Returns the key as a delivery carries it. With no `once_ms`, it lasts for the receiver's life.

    In a zone with no lifetime it lasts only for `recent_ms`, since the keys of its kills would pile up.
    """
    shared = SharedOnceKey(scope=_SCOPES[kind], key=key, call_id=call_id, seconds=once_ms / 1000)
    if kind != pb.ROLL_KIND_GRANT:
        shared.seconds_without_lifetime = recent_ms / 1000
    return shared


def _using_only(owner: str, key: SharedOnceKey) -> Transaction:
    """Returns a transaction that uses the key, and neither changes an item nor depends on one."""
    transaction = Transaction(owner=owner, request_id=calls.new_request_id(), shared_once_key=key)
    transaction.operations.add().expect.lacks.item.id = "no item"
    return transaction


async def use(inventory: AsyncInventory, owner: str, created_at_ms: int, key: SharedOnceKey) -> None:
    """Uses a key without any loot, unless it is taken or the life that began at this time is over."""
    transaction = _using_only(owner, key)
    transaction.issued_at_ms = created_at_ms
    with contextlib.suppress(errors.OnceKeyTaken, errors.OwnerRecreated, errors.OwnerNotFound):
        await inventory.submit(transaction)


async def refuse_if_used(inventory: AsyncInventory, order: Order) -> None:
    """Raises `AlreadyApplied` if the order has a once key that some call has used."""
    if not order.once_key:
        return
    transaction = _using_only(order.receiver, shared_key(order.kind, order.once_key, "no call", 0, 0))
    transaction.dry_run = True
    try:
        await inventory.submit(transaction)
    except errors.Refused as refusal:
        if isinstance(refusal, errors.OnceKeyTaken):
            raise already_used(order.receiver, order.once_key) from None


def already_used(owner: str, key: str) -> errors.AlreadyApplied:
    return errors.AlreadyApplied(f"once key {key!r} has been used for {owner!r}")


async def created_at_ms(inventory: AsyncInventory, owner: str) -> int | None:
    """Returns when the owner's present life began, or None if there is no such owner now."""
    known = await inventory.get_life(owner, living_only=True)
    return known.life.created_at_ms if known.HasField("life") else None
