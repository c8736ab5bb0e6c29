"""A gRPC proxy that spreads unary calls over replicas, and can lose replies and repeat requests."""

import asyncio
import random
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import grpc

from chaos.calling import open_channel

WRITES = ("Apply", "BatchApply", "BatchDrop", "BatchPickup", "Grant")
LONGEST_CALL_SECONDS = 30
LATE_REPEAT_SECONDS = 0.3


class Mischief(Enum):
    DROP_REPLIES = auto()
    REPEAT_REQUESTS = auto()


class Proxy(grpc.GenericRpcHandler):
    def __init__(self, replicas: Sequence[str], chance: random.Random) -> None:
        self.mischief: Mischief | None = None
        """What it does to about half of the writes."""
        self.victims = 0
        self._chance = chance
        self._channels = [open_channel(address) for address in replicas]
        self._repeats: set[asyncio.Task[None]] = set()
        self._server = grpc.aio.server(handlers=[self], options=[("grpc.so_reuseport", 0)])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    async def __aenter__(self) -> "Proxy":
        await self._server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.stop(None)
        await self.finish_repeats()
        for channel in self._channels:
            await channel.close()

    async def finish_repeats(self) -> None:
        await asyncio.gather(*self._repeats)

    def service(self, handler_call_details: Any) -> Any:
        async def handle(request: bytes, context: Any) -> bytes:
            return await self._forward(handler_call_details.method, request, context)

        is_ours = handler_call_details.method.startswith("/haversack.")  # Not the stream of a health check.
        return grpc.unary_unary_rpc_method_handler(handle) if is_ours else None

    async def _forward(self, method: str, request: bytes, context: Any) -> bytes:
        is_victim = self.mischief and method.rpartition("/")[2] in WRITES and self._chance.random() < 0.5
        mischief = self.mischief if is_victim else None
        if mischief:
            self.victims += 1
        if mischief is Mischief.REPEAT_REQUESTS:
            # One copy races the original, and one comes after its answer.
            for delay in (0, LATE_REPEAT_SECONDS):
                repeat = asyncio.create_task(self._repeat(method, request, delay))
                self._repeats.add(repeat)
                repeat.add_done_callback(self._repeats.discard)
        try:
            reply = await self._send(method, request)
        except grpc.aio.AioRpcError as error:
            if mischief is not Mischief.DROP_REPLIES:
                await context.abort(error.code(), error.details(), tuple(error.trailing_metadata() or ()))
        if mischief is Mischief.DROP_REPLIES:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the proxy lost the reply")
        return reply

    async def _repeat(self, method: str, request: bytes, delay: float) -> None:
        await asyncio.sleep(delay)
        await asyncio.gather(self._send(method, request), return_exceptions=True)

    async def _send(self, method: str, request: bytes) -> bytes:
        call: Any = self._chance.choice(self._channels).unary_unary(method)
        reply: bytes = await call(request, timeout=LONGEST_CALL_SECONDS)
        return reply
