"""Ends the doubt about a roll: by the receiver's history where that shows it, or as a person says."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from enum import Enum, auto

from haversack import calls, errors, ops
from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack.v1.history_pb2 import HistoryEntry
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.ledger_pb2 import Gap
from haversack.v1.operations_pb2 import Operation
from haversack_kit.server.auth import caller_name
from haversack_loot import once_keys
from haversack_loot.delivery import targets
from haversack_loot.delivery.transaction import CLOCK_MARGIN_SECONDS, loot_of, payment_of
from haversack_loot.settings import LootSettings
from haversack_loot.storage.log import StoredRoll
from haversack_loot.storage.stores import Stores

SWEEPS_BETWEEN_LOOKS = 12


class Arrival(Enum):
    SHOWN = auto()
    RULED_OUT = auto()
    UNKNOWN = auto()
    """The history is cut, or may have been erased."""


def beneficiary_of(roll: pb.RollRecord) -> str:
    """Returns who gets a roll that is delivered late. By then a drop's place on the ground means nothing."""
    return roll.receiver if roll.kind == pb.ROLL_KIND_GRANT else roll.player


async def arrival_of(inventory: AsyncInventory, roll: pb.RollRecord) -> Arrival:
    """Looks for the roll's delivery in the history. One that changes nothing has as good as arrived."""
    if not (_price_of(roll) or loot_of(roll) or targets.modifiers_of(roll)):
        return Arrival.SHOWN
    gaps: list[Gap] = []
    since_ms = max(roll.recorded_at_ms - CLOCK_MARGIN_SECONDS * 1000, 0)
    for owner in {roll.receiver, beneficiary_of(roll)} - {""}:
        if await _has_any(inventory.history(owner, roll_id=roll.id, since_ms=since_ms, on_gap=gaps.append)):
            return Arrival.SHOWN
    known = await inventory.get_life(roll.receiver)
    # An erasure leaves no gap, so something must be known of the receiver from before the roll.
    is_unerased = 0 < known.life.created_at_ms <= roll.recorded_at_ms or await _has_any(
        inventory.history(roll.receiver, until_ms=roll.recorded_at_ms + 1)
    )
    return Arrival.RULED_OUT if is_unerased and not gaps else Arrival.UNKNOWN


async def _has_any(entries: AsyncGenerator[HistoryEntry, None]) -> bool:
    async with contextlib.aclosing(entries):
        return await anext(entries, None) is not None


class Doubts:
    def __init__(self, stores: Stores, inventory: AsyncInventory, settings: LootSettings) -> None:
        self._stores = stores
        self._inventory = inventory
        self._settings = settings

    async def run(self) -> None:
        """Settles the rolls in doubt that the history shows to have arrived, looking once for each.

        The history may have been away when a roll was closed.
        """
        asked: set[tuple[str, str]] = set()
        while True:
            await asyncio.sleep(SWEEPS_BETWEEN_LOOKS * self._settings.sweep_seconds)
            with contextlib.suppress(errors.Unavailable):
                doubted = await self._stores.scans.doubted()
                asked &= doubted
                for named in doubted - asked:
                    with contextlib.suppress(errors.Refused):
                        if stored := await self._stores.log.read(*named):
                            await self.settle(stored, pb.SETTLE_ACTION_UNSPECIFIED, "")
                        asked.add(named)

    async def settle(self, stored: StoredRoll, action: int, note: str) -> pb.SettleRollResponse:
        roll = stored.roll
        if roll.status != pb.ROLL_STATUS_IN_DOUBT:
            return pb.SettleRollResponse(roll=stored.public)
        arrival = await arrival_of(self._inventory, roll)
        if arrival is Arrival.SHOWN:
            roll.settlement.by_history = True
        elif action == pb.SETTLE_ACTION_UNSPECIFIED:
            return pb.SettleRollResponse(roll=roll, did_not_arrive=arrival is Arrival.RULED_OUT)
        else:
            roll.settlement.caller, roll.settlement.note = caller_name.get(), note
        if arrival is not Arrival.SHOWN and action == pb.SETTLE_ACTION_DELIVER:
            with contextlib.suppress(errors.AlreadyApplied):
                await self._inventory.submit(await _late_delivery(self._inventory, roll, note))
        if arrival is Arrival.SHOWN or action == pb.SETTLE_ACTION_DELIVER:
            roll.status = pb.ROLL_STATUS_DELIVERED
            roll.ClearField("refusal")
        else:
            roll.status = pb.ROLL_STATUS_DISMISSED
        roll.settlement.time_ms = self._stores.log.now_ms()
        settled = await self._stores.pending.settle(stored, self._settings.recent_ms(roll.kind))
        return pb.SettleRollResponse(roll=settled.roll)


def _price_of(roll: pb.RollRecord) -> list[Operation]:
    """Returns the operations that take the price, without the guards, which were for the roll's moment."""
    return [each for each in payment_of(roll) if each.HasField("remove")]


async def _late_delivery(inventory: AsyncInventory, roll: pb.RollRecord, note: str) -> Transaction:
    """Returns a transaction that takes the roll's price and delivers it, changing a target as it is now.

    Its once key is the roll's own, and lasts for the owner's life.
    """
    if not (owner := beneficiary_of(roll)):
        raise errors.InvalidRequest(f"roll {roll.id} names no player to deliver it to; dismiss it")
    giving = [ops.add_items(loot, on_no_room="overflow")] if (loot := loot_of(roll)) else []
    if roll.target:
        target = await targets.read(inventory, owner, ops.ref(roll.target))
        if isinstance(target, errors.Refused):
            raise target
        giving = [targets.guard(target), *targets.change(target, roll), *giving]
    return Transaction(
        owner=owner,
        request_id=calls.new_request_id(),
        once_key=once_keys.of_roll(roll.id),
        roll_id=roll.id,
        note=note or roll.note,
        server_act=True,  # Support may have frozen the owner while it looks into the ticket.
        on_behalf_of=caller_name.get(),
        operations=[*_price_of(roll), *giving],
    )
