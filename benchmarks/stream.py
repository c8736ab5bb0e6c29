"""A bare `StreamApply`, used as a game server would: transactions that wait share the next message."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from benchmarks.load import WrongAnswer
from benchmarks.moves import Mover
from benchmarks.stack import CALL_SECONDS, Stack
from haversack.v1 import inventory_pb2 as pb


class MoveStream:
    def __init__(self, stack: Stack, mover: Mover) -> None:
        self.call = stack.open_stream("inventory", "StreamApply")
        self._mover = mover
        self._tags = count(1)
        self._message = pb.StreamApplyRequest()
        self._has_entries = asyncio.Event()
        self._awaited: dict[int, asyncio.Future[pb.StreamedResult]] = {}

    async def step(self) -> int:
        move, tag = self._mover.next_move(), next(self._tags)
        move.write_to(self._message.entries.add(tag=tag, timeout_ms=CALL_SECONDS * 1000).transaction)
        self._has_entries.set()
        answer = self._awaited[tag] = asyncio.get_running_loop().create_future()
        move.check((await answer).outcome)
        return 1

    async def keep_writing(self) -> None:
        while await self._has_entries.wait():
            self._has_entries.clear()
            message, self._message = self._message, pb.StreamApplyRequest()
            await self.call.write(message.SerializeToString())

    async def keep_reading(self) -> None:
        async for message in self.call:
            for result in pb.StreamApplyResponse.FromString(message).results:
                self._awaited.pop(result.tag).set_result(result)
        raise WrongAnswer("the stream ended")


@asynccontextmanager
async def streaming(stack: Stack, mover: Mover) -> AsyncIterator[MoveStream]:
    stream = MoveStream(stack, mover)
    async with asyncio.TaskGroup() as group:
        tasks = group.create_task(stream.keep_writing()), group.create_task(stream.keep_reading())
        yield stream
        for task in tasks:
            task.cancel()
    stream.call.cancel()
