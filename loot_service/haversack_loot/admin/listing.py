"""Lists the rolls that need a person: those in doubt, and those that have been pending for too long."""

import asyncio

from haversack.v1 import loot_pb2 as pb
from haversack_loot.storage.log import without_result
from haversack_loot.storage.stores import Stores


async def troubled_rolls(stores: Stores, stuck_ms: int, token: str) -> tuple[list[pb.RollRecord], str]:
    """Returns a page of them, without their results, and the next page's token."""
    named, next_token = await stores.scans.pending_and_doubted(token)
    stuck_before_ms = await stores.scans.now_ms() - stuck_ms
    records = await asyncio.gather(*(stores.log.read(*each) for each in named))
    rolls = [stored.roll for stored in records if stored]
    return [without_result(roll) for roll in rolls if _needs_a_person(roll, stuck_before_ms)], next_token


def _needs_a_person(roll: pb.RollRecord, stuck_before_ms: int) -> bool:
    stuck = roll.status == pb.ROLL_STATUS_PENDING and roll.recorded_at_ms <= stuck_before_ms
    return stuck or roll.status == pb.ROLL_STATUS_IN_DOUBT
