"""Delivers recorded rolls. Any number of couriers may work on one roll: it arrives once."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from prometheus_client import Counter, Gauge

from haversack import calls, errors
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_kit.server import logs
from haversack_loot.lives import ENDED, UNKNOWN, Life, life_of
from haversack_loot.storage.library import in_ms
from haversack_loot.storage.log import Busy, Delivery, RollLog, StoredRoll, without_result
from haversack_loot.storage.receipts import Tickets

log = logging.getLogger(__name__)

T = TypeVar("T")

# The once key must outlast the deadline, even if the two are judged by different Redis servers' clocks.
CLOCK_MARGIN_SECONDS = 60
# By a clock that is ahead, a chest made just before its roll looks re-created since. A first delivery can
# afford the benefit of the doubt: any other that has overtaken it has left a receipt.
FIRST_DELIVERY_MARGIN_MS = 5000

PENDING_ROLLS = Gauge("haversack_pending_rolls", "Rolls recorded and not yet delivered, at the last sweep.")
ROLLS_IN_DOUBT = Counter("haversack_rolls_in_doubt", "Rolls whose delivery could not be confirmed.")

_PAST_KNOWING = (errors.TooLate, errors.OwnerRecreated)
_BAD_REQUEST = (errors.BadRequest, errors.OwnerNotFound, errors.StaleClaim)


class Courier:
    def __init__(self, rolls: RollLog, tickets: Tickets, inventory: AsyncInventory) -> None:
        self._rolls = rolls
        self._tickets = tickets
        self._inventory = inventory

    async def settle(self, stored: StoredRoll) -> StoredRoll:
        """Delivers a pending roll and marks it. If the outcome is unknown it stays pending."""
        delivery = stored.delivery
        if delivery is None:
            return stored
        transaction = _transaction(stored.roll, delivery, stored.is_new)
        # Whichever call or sweep finishes the roll, the logs name the call that made it.
        with logs.Traced(transaction.trace_id):
            roll, answer = await self._deliver(stored.roll, transaction)
            if roll.status != pb.ROLL_STATUS_VOIDED:
                life = (
                    Life.in_result(answer.results[len(roll.cost)]) if answer else await self._life_for(roll)
                )
                _note_life(roll, life)
                if life and _outlasts_its_ticket(roll, delivery, life):
                    await self._tickets.spend(roll, life, delivery.once_ms, delivery.keep_ms)
            if roll.status == pb.ROLL_STATUS_IN_DOUBT:
                facts = {"roll": roll.id, "owner": stored.owner, "cause": roll.refusal.message}
                ROLLS_IN_DOUBT.inc()
                log.warning("a roll is in doubt", extra=facts)
            return await self._rolls.mark(stored, roll, answer)

    async def in_turn(self, player: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Runs `attempt`, settling whichever of the player's rolls stands in its way."""
        while True:
            try:
                return await attempt()
            except Busy as busy:
                stored = await self._rolls.read(player, busy.roll_id)
                await self._settle_or_abandon(player, busy.roll_id, stored)

    async def sweep(self, every_seconds: float) -> None:
        """Finishes what a crashed or cut-off replica left pending, for as long as the service runs."""
        while True:
            with contextlib.suppress(errors.Unavailable):
                while overdue := await self._rolls.overdue(in_ms(every_seconds)):
                    if not any(await asyncio.gather(*(self._sweep_one(*each) for each in overdue))):
                        break
                PENDING_ROLLS.set(await self._rolls.count_pending())
            await asyncio.sleep(every_seconds)

    async def _sweep_one(self, owner: str, roll_id: str) -> bool:
        """Runs in a task of its own."""
        try:
            stored = await self._rolls.read(owner, roll_id)
            if stored and stored.delivery:
                calls.trace_id.set(_transaction(stored.roll, stored.delivery, is_first=False).trace_id)
            await self._settle_or_abandon(owner, roll_id, stored)
        except errors.Unavailable:
            return False
        except errors.HaversackError as error:
            log.error("a roll stays pending", extra={"roll": roll_id, "owner": owner}, exc_info=error)
            return False
        return True

    async def _settle_or_abandon(self, owner: str, roll_id: str, stored: StoredRoll | None) -> None:
        if stored and stored.delivery:
            await self.settle(stored)
        else:
            await self._rolls.abandon(owner, roll_id)

    async def _life_for(self, roll: pb.RollRecord) -> Life | None:
        """When no answer tells it: the life of the receiver that the roll was for, unless that is over."""
        if isinstance(errors.from_refusal(roll.refusal), errors.OwnerRecreated):
            return None
        life = await life_of(self._inventory, roll.receiver)
        return life if life and life.created_at_ms <= roll.recorded_at_ms + FIRST_DELIVERY_MARGIN_MS else None

    async def _deliver(
        self, pending: pb.RollRecord, transaction: Transaction
    ) -> tuple[pb.RollRecord, Outcome | None]:
        try:
            answer = await self._inventory.submit(transaction)
        except errors.AlreadyApplied:
            answer = None
        except errors.NewerFormat:
            raise  # It says nothing about an earlier attempt, and a newer release will get through.
        except errors.Refused as refusal:
            return _refused(pending, refusal), None
        return _with_status(pending, pb.ROLL_STATUS_DELIVERED), answer


def _transaction(pending: pb.RollRecord, delivery: Delivery, is_first: bool) -> Transaction:
    transaction = Transaction.FromString(delivery.transaction)
    transaction.roll_id = pending.id
    transaction.trace_id = transaction.trace_id or pending.request_id
    transaction.issued_at_ms = pending.recorded_at_ms + (FIRST_DELIVERY_MARGIN_MS if is_first else 0)
    transaction.deadline_ms = pending.recorded_at_ms + delivery.window_ms
    transaction.once_key_seconds = delivery.window_ms / 1000 + CLOCK_MARGIN_SECONDS
    return transaction


def _note_life(roll: pb.RollRecord, life: Life | None) -> None:
    if life is None:
        roll.receiver_created_at_ms = ENDED
    elif life.created_at_ms != UNKNOWN:
        roll.receiver_created_at_ms = life.created_at_ms


def _outlasts_its_ticket(roll: pb.RollRecord, delivery: Delivery, life: Life) -> bool:
    """A zone that lasts for ever would gather its kills' once keys without bound."""
    return bool(roll.once_key and (roll.kind == pb.ROLL_KIND_GRANT or delivery.once_ms or life.expires_at_ms))


def _refused(pending: pb.RollRecord, refusal: errors.Refused) -> pb.RollRecord:
    if _voids(pending, refusal):
        roll = _with_status(without_result(pending), pb.ROLL_STATUS_VOIDED)
    else:
        roll = _with_status(pending, pb.ROLL_STATUS_IN_DOUBT)
    roll.refusal.CopyFrom(refusal.to_refusal())
    if roll.refusal.operation >= len(roll.cost):  # The caller knows of no other operations.
        roll.refusal.ClearField("operation")
    return roll


def _voids(roll: pb.RollRecord, refusal: errors.Refused) -> bool:
    """Only a refusal in which the result had no part may undo a roll, or a player could choose results."""
    if isinstance(refusal, _PAST_KNOWING):
        return False
    headroom_guard = len(roll.cost)
    at_a_guard = refusal.operation is not None and refusal.operation <= headroom_guard
    nothing_was_rolled = roll.kind == pb.ROLL_KIND_SPAWN
    return at_a_guard or nothing_was_rolled or isinstance(refusal, _BAD_REQUEST)


def _with_status(roll: pb.RollRecord, status: pb.RollStatus.ValueType) -> pb.RollRecord:
    changed = pb.RollRecord()
    changed.CopyFrom(roll)
    changed.status = status
    return changed
