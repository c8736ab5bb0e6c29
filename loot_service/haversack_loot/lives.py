"""Tells the lives of an owner's id apart, each by when it began."""

from typing import NamedTuple, Self

from haversack.aio.inventory import AsyncInventory
from haversack.v1.inventory_pb2 import GetLifeResponse
from haversack.v1.operations_pb2 import OperationResult

# In place of a time of creation.
ENDED = 0
"""A life that was over before this service learnt when it began."""
UNKNOWN = 1
"""What an earlier release left. It may be any life, so its once keys hold in all of them."""


class Life(NamedTuple):
    created_at_ms: int
    expires_at_ms: int
    """0 means never."""

    @classmethod
    def in_result(cls, of_expect: OperationResult) -> Self:
        return cls(of_expect.owner_created_at_ms or UNKNOWN, of_expect.owner_expires_at_ms)

    @classmethod
    def under_way(cls, known: GetLifeResponse) -> Self | None:
        life = known.life
        exists = known.HasField("life") and not life.ended_at_ms
        return cls(life.created_at_ms, life.expires_at_ms) if exists else None

    def is_other_than(self, created_at_ms: int) -> bool:
        return created_at_ms != self.created_at_ms and UNKNOWN not in (created_at_ms, self.created_at_ms)


async def life_of(inventory: AsyncInventory, owner: str) -> Life | None:
    """None if there is no such owner."""
    return Life.under_way(await inventory.get_life(owner))
