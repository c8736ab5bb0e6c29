"""Delivers pending rolls and closes them. Any number of replicas may work on one roll: it arrives once."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from prometheus_client import Counter

from haversack import errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_kit.server import logs
from haversack_loot import once_keys
from haversack_loot.delivery.doubts import Arrival, arrival_of
from haversack_loot.delivery.transaction import (
    FIRST_DELIVERY_MARGIN_MS,
    delivered,
    objected_to,
    refused,
    to_send,
)
from haversack_loot.storage.log import Delivery, StoredRoll
from haversack_loot.storage.pending import Blocked
from haversack_loot.storage.stores import Stores

log = logging.getLogger(__name__)

T = TypeVar("T")

# Each try after the first follows another of the player's rolls, made through another replica.
MOST_TRIES = 1000
LIFE_IS_OVER = 0
"""A roll's `receiver_created_at_ms` when the receiver was gone before that was learnt."""

ROLLS_IN_DOUBT = Counter("haversack_rolls_in_doubt", "Rolls whose delivery could not be confirmed.")


class Deliverer:
    def __init__(self, stores: Stores, inventory: AsyncInventory) -> None:
        self._stores = stores
        self._inventory = inventory

    async def deliver(self, stored: StoredRoll) -> StoredRoll:
        """Returns the roll closed, as delivered, voided or in doubt. On `Unavailable` it stays pending."""
        if stored.delivery is None:
            return stored
        if stored.roll.HasField("refusal"):
            return await self._stores.pending.close(stored, objected_to(stored.roll), None)
        transaction = to_send(stored)
        # Whichever call or sweep finishes the roll, the logs name the call that made it.
        with logs.Traced(transaction.trace_id):
            roll, answer = await self._send(stored.roll, transaction)
            if roll.status != pb.ROLL_STATUS_VOIDED:
                if not answer:
                    roll.receiver_created_at_ms = await self._life_of(roll)
                # A roll in doubt uses its once key too, and format 1's transactions do not carry theirs.
                is_in_doubt = roll.status == pb.ROLL_STATUS_IN_DOUBT
                if roll.once_key and (is_in_doubt or not transaction.HasField("shared_once_key")):
                    await self._use_once_key(roll, stored.delivery)
            if roll.status == pb.ROLL_STATUS_IN_DOUBT and await self._has_arrived(roll):
                roll.status = pb.ROLL_STATUS_DELIVERED
                roll.ClearField("refusal")
            if roll.status == pb.ROLL_STATUS_IN_DOUBT:
                facts = {"roll": roll.id, "owner": stored.owner, "cause": roll.refusal.message}
                ROLLS_IN_DOUBT.inc()
                log.warning("a roll is in doubt", extra=facts)
            return await self._stores.pending.close(stored, roll, answer)

    async def clear(self, owner: str, roll_id: str, stored: StoredRoll | None) -> None:
        """Delivers a roll that is listed as pending, or takes it off the list if its record is gone."""
        if stored and stored.delivery:
            await self.deliver(stored)
        else:
            await self._stores.pending.abandon(owner, roll_id)

    async def unblocked(self, player: str, attempt: Callable[[], Awaitable[T | Blocked]]) -> T:
        """Returns the result of `attempt`, first delivering any of the player's rolls that blocks it."""
        for _ in range(MOST_TRIES):
            result = await attempt()
            if not isinstance(result, Blocked):
                return result
            if roll_id := result.pending_roll_id:
                await self.clear(player, roll_id, await self._stores.log.read(player, roll_id))
        raise errors.Unavailable(f"{player!r} has too many rolls under way; try again")

    async def _send(
        self, pending: pb.RollRecord, transaction: Transaction
    ) -> tuple[pb.RollRecord, Outcome | None]:
        """Returns the roll with its new status, and the inventory's answer if it still has one."""
        try:
            answer = await self._inventory.submit(transaction)
        except errors.AlreadyApplied:  # The roll's own once key: an earlier attempt got through.
            answer = None
        except errors.NewerFormat:
            raise  # It says nothing about an earlier attempt, and a newer release will get through.
        except errors.Refused as refusal:
            return refused(pending, refusal), None
        return delivered(pending, answer), answer

    async def _has_arrived(self, roll: pb.RollRecord) -> bool:
        """If the history cannot answer now, doubts.py asks it later."""
        try:
            return await arrival_of(self._inventory, roll) is Arrival.SHOWN
        except errors.HaversackError:
            return False

    async def _use_once_key(self, roll: pb.RollRecord, delivery: Delivery) -> None:
        if roll.receiver_created_at_ms != LIFE_IS_OVER:
            call_id = roll.id.partition(".")[0]
            key = once_keys.shared_key(roll.kind, roll.once_key, call_id, delivery.once_ms, delivery.keep_ms)
            await once_keys.use(self._inventory, roll.receiver, roll.receiver_created_at_ms, key)

    async def _life_of(self, roll: pb.RollRecord) -> int:
        """Returns when the receiver that the roll was for was created, where no answer says so."""
        if isinstance(errors.from_refusal(roll.refusal), errors.OwnerRecreated):
            return LIFE_IS_OVER
        created_at_ms = await once_keys.created_at_ms(self._inventory, roll.receiver)
        if created_at_ms is None or created_at_ms > roll.recorded_at_ms + FIRST_DELIVERY_MARGIN_MS:
            return LIFE_IS_OVER
        return created_at_ms
