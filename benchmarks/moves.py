"""`place` as a load: bags whose items hop between two cells, and the check of each answer."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import aiohttp
from google.protobuf import json_format

from benchmarks import empty_server
from benchmarks.load import Step, WrongAnswer
from benchmarks.stack import Stack
from haversack import AsyncInventory, calls, ops
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.state_pb2 import Snapshot

CONTAINER = "bag"
BATCH = 64


class Move(NamedTuple):
    bag: "Bag"
    item_id: str
    x: int
    y: int
    from_y: int
    least_revision: int
    request_id: str

    def write_to(self, transaction: pb.Transaction) -> None:
        transaction.owner, transaction.request_id = self.bag.owner, self.request_id
        place = transaction.operations.add().place
        place.item.id, place.to.container = self.item_id, CONTAINER
        cell = place.to.cell
        cell.x, cell.y = self.x, self.y

    def check(self, outcome: pb.Outcome) -> None:
        """It must be a new commit that moved this item to this cell, and nothing else."""
        changed = [(item.id, item.position.cell.x, item.position.cell.y) for item in outcome.delta.changed]
        is_new = not outcome.replayed and self.least_revision <= outcome.revision <= self.bag.revision_asked
        if changed != [(self.item_id, self.x, self.y)] or not is_new:
            raise WrongAnswer(f"moving {self.item_id} to ({self.x}, {self.y}) gave: {outcome}")
        self.bag.revision_answered += 1
        self.bag.hops.append((self.item_id, self.x, self.from_y, self.y))


class Bag:
    """An owner whose items lie in the upper rows of its grid. Each hops to the free rows below, and back."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.owner = snapshot.owner
        self.revision_asked = self.revision_answered = snapshot.revision
        height = next(each.spec.height for each in snapshot.containers if each.id == CONTAINER)
        cells = [
            (item, item.position.cell) for item in snapshot.items if item.position.container == CONTAINER
        ]
        bottoms = [cell.y + snapshot.definitions[item.definition].height for item, cell in cells]
        rows_in_use = max(bottoms)
        self.hops = deque(
            (item.id, cell.x, cell.y + rows_in_use, cell.y)
            for (item, cell), bottom in zip(cells, bottoms, strict=True)
            if bottom + rows_in_use <= height
        )

    def next_move(self) -> Move:
        self.revision_asked += 1
        return Move(self, *self.hops.popleft(), self.revision_answered + 1, calls.new_request_id())


class Mover:
    """Takes the bags in turn, so that the transactions of a batch are independent."""

    def __init__(self, stack: Stack, bags: Iterable[Bag]) -> None:
        self._bags = deque(bags)
        self._nothing = stack.method("empty", empty_server.METHOD)
        self._apply = stack.method("inventory", "Apply")
        self._batch_apply = stack.method("inventory", "BatchApply")

    def next_move(self) -> Move:
        self._bags.rotate(-1)
        return self._bags[0].next_move()

    async def call_the_empty_handler(self) -> int:
        """Sends what `apply` would, to a server that does not read it."""
        bag, request = self._bags[0], pb.ApplyRequest()
        Move(bag, *bag.hops[0], 0, calls.new_request_id()).write_to(request.transaction)
        if reply := await self._nothing(request.SerializeToString()):
            raise WrongAnswer(f"the empty handler gave {reply!r}")
        return 1

    async def apply(self) -> int:
        move, request = self.next_move(), pb.ApplyRequest()
        move.write_to(request.transaction)
        move.check(pb.ApplyResponse.FromString(await self._apply(request.SerializeToString())).outcome)
        return 1

    def by_http(self, client: aiohttp.ClientSession, *, as_json: bool) -> Step:
        """A step that calls `Apply` through the HTTP door."""
        path = f"/{AsyncInventory.service}/Apply"
        headers = {"content-type": "application/json" if as_json else "application/proto"}

        async def step() -> int:
            move, request, answer = self.next_move(), pb.ApplyRequest(), pb.ApplyResponse()
            move.write_to(request.transaction)
            body = json_format.MessageToJson(request, indent=None) if as_json else request.SerializeToString()
            async with client.post(path, data=body, headers=headers, raise_for_status=True) as response:
                received = await response.read()
            move.check(
                (json_format.Parse(received, answer) if as_json else answer.FromString(received)).outcome
            )
            return 1

        return step

    async def batch_apply(self, size: int = BATCH) -> int:
        return await self.make([self.next_move() for _ in range(size)])

    async def make(self, moves: list[Move]) -> int:
        request = pb.BatchApplyRequest()
        for move in moves:
            move.write_to(request.transactions.add())
        response = pb.BatchApplyResponse.FromString(await self._batch_apply(request.SerializeToString()))
        for move, result in zip(moves, response.results, strict=True):
            if result.HasField("refusal"):
                raise WrongAnswer(f"a move was refused: {result.refusal}")
            move.check(result.outcome)
        return len(moves)

    def through(self, client: AsyncInventory) -> Step:
        """A step that calls the SDK as a game would."""

        async def step() -> int:
            move = self.next_move()
            place = ops.place(move.item_id, ops.cell(CONTAINER, move.x, move.y))
            move.check(await client.apply(move.bag.owner, place))
            return 1

        return step
