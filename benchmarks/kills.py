"""Kill → drop → pickup as a load, and the check of each answer."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import cycle
from typing import NamedTuple

from benchmarks.load import WrongAnswer
from benchmarks.moves import BATCH
from haversack import calls
from haversack.v1 import loot_pb2 as pb
from haversack.v1.state_pb2 import Item

Method = Callable[[bytes], Awaitable[bytes]]


class Find(NamedTuple):
    player: str
    zone: str
    drop: Item


class Hunter:
    """Each kill names its player and has a once key. It drops one stack, which that player picks up.

    `method` gives a bare call of the loot service by its name.
    """

    def __init__(
        self,
        method: Callable[[str], Method],
        players: Iterable[str],
        zones: Iterable[str],
        table: str = "monster",
    ) -> None:
        self._table = table
        self._players, self._zones = cycle(players), cycle(zones)
        self._batch_drop = method("BatchDrop")
        self._batch_pickup = method("BatchPickup")

    async def kill_and_loot(self, kills: int = BATCH) -> int:
        return await self.pick_up(await self._kill(kills))

    async def _kill(self, kills: int) -> list[Find]:
        request = pb.BatchDropRequest()
        for _ in range(kills):
            death = calls.new_request_id()
            drop = request.drops.add(
                zone=next(self._zones), player=next(self._players), request_id=death, once_key=death
            )
            drop.origin.table, drop.context.level, drop.scatter.origin.x = self._table, 12, 500
        response = pb.BatchDropResponse.FromString(await self._batch_drop(request.SerializeToString()))
        return [
            Find(drop.player, drop.zone, _the_drop(result))
            for drop, result in zip(request.drops, response.results, strict=True)
        ]

    async def pick_up(self, finds: Sequence[Find]) -> int:
        request = pb.BatchPickupRequest()
        for player, zone, drop in finds:
            request.pickups.add(player=player, zone=zone, item_id=drop.id, request_id=calls.new_request_id())
        response = pb.BatchPickupResponse.FromString(await self._batch_pickup(request.SerializeToString()))
        for (_, _, drop), result in zip(finds, response.results, strict=True):
            outcome = result.pickup.outcome
            left_the_ground = outcome.counterparty_delta.removed == [drop.id]
            if result.pickup.picked_up != drop.count or outcome.replayed or not left_the_ground:
                raise WrongAnswer(f"picking up {drop.id} gave: {result}")
        return len(finds)


def _the_drop(result: pb.BatchDropResult) -> Item:
    """What landed must be what a new roll gave."""
    answer = result.drop
    delivered = [roll for roll in answer.rolls if roll.status == pb.ROLL_STATUS_DELIVERED]
    rolled = [(item.definition, item.count) for roll in delivered for item in roll.results[0].items]
    if (
        answer.replayed
        or len(rolled) != 1
        or rolled != [(item.definition, item.count) for item in answer.drops]
    ):
        raise WrongAnswer(f"a kill gave: {result}")
    return answer.drops[0]
