"""Game servers that play in turns. A turn ends when every request in it has a known outcome."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from chaos.checker.records import Move, Records
from chaos.fleet import Fleet
from chaos.moves import Moves
from chaos.waiting import until
from haversack.v1 import inventory_pb2, loot_pb2

MOVES_IN_TURN = 100


class Bots:
    def __init__(self, fleet: Fleet, records: Records) -> None:
        self._fleet = fleet
        self._records = records
        self._may_play = asyncio.Event()
        self._may_play.set()
        self._in_turn = 0

    async def play(self, moves: Moves) -> None:
        """Runs one bot until it is cancelled."""
        while True:
            await self._may_play.wait()
            self._in_turn += 1
            await self._take_turn(moves.choose(MOVES_IN_TURN))
            self._in_turn -= 1

    async def rest(self) -> None:
        """Returns when no outcome is unknown. No request is sent from then until `resume`."""
        self._may_play.clear()
        await until(lambda: not self._in_turn, "the bots to get their answers")

    def resume(self) -> None:
        self._may_play.set()

    async def _take_turn(self, moves: Sequence[Move]) -> None:
        def of(kind: type) -> list[Move]:
            return [move for move in moves if isinstance(move.request, kind)]

        inventory, loot = self._fleet.inventory, self._fleet.loot
        transactions = of(inventory_pb2.Transaction)
        await asyncio.gather(
            self._stream(transactions[::2]),
            self._batch(
                inventory.BatchApply,
                lambda some: inventory_pb2.BatchApplyRequest(transactions=some),
                transactions[1::2],
            ),
            self._batch(
                loot.BatchDrop, lambda some: loot_pb2.BatchDropRequest(drops=some), of(loot_pb2.DropRequest)
            ),
            self._batch(
                loot.BatchPickup,
                lambda some: loot_pb2.BatchPickupRequest(pickups=some),
                of(loot_pb2.PickupRequest),
            ),
            *map(self._grant, of(loot_pb2.GrantRequest)),
        )

    async def _batch(self, method: Any, bundle: Callable[[list[Any]], object], moves: Sequence[Move]) -> None:
        if moves:
            answers = await self._fleet.caller.batch(method, bundle, [move.request for move in moves])
            for move, answer in zip(moves, answers, strict=True):
                self._records.add_answer(move, answer)

    async def _stream(self, moves: Sequence[Move]) -> None:
        if moves:
            method, requests = self._fleet.inventory.StreamApply, [move.request for move in moves]
            for move, answer in zip(moves, await self._fleet.caller.stream(method, requests), strict=True):
                self._records.add_answer(move, answer)

    async def _grant(self, move: Move) -> None:
        self._records.add_answer(move, await self._fleet.caller.one(self._fleet.loot.Grant, move.request))
