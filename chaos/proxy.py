"""A gRPC proxy that spreads calls and streams over replicas, and can lose replies and repeat requests."""

import asyncio
import random
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Any

import grpc

from chaos.calling import open_channel

WRITES = ("Apply", "BatchApply", "StreamApply", "BatchDrop", "BatchPickup", "Grant")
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
        method = handler_call_details.method
        if method.endswith("/StreamApply"):
            return grpc.stream_stream_rpc_method_handler(partial(self._forward_stream, method))
        is_ours = method.startswith("/haversack.")  # Not the stream of a health check.
        return grpc.unary_unary_rpc_method_handler(partial(self._forward, method)) if is_ours else None

    def _choose_mischief(self, method: str, request: bytes) -> Mischief | None:
        """Returns what is done to this request, and starts any repeats of it."""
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
        return mischief

    async def _forward(self, method: str, request: bytes, context: Any) -> bytes:
        mischief = self._choose_mischief(method, request)
        try:
            reply = await self._send(method, request)
        except grpc.aio.AioRpcError as error:
            if mischief is not Mischief.DROP_REPLIES:
                await context.abort(error.code(), error.details(), tuple(error.trailing_metadata() or ()))
        if mischief is Mischief.DROP_REPLIES:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the proxy lost the reply")
        return reply

    async def _forward_stream(self, method: str, messages: AsyncIterator[bytes], context: Any) -> None:
        """A lost reply takes the stream with it, and the answers that would have followed."""
        call = self._open_stream(method)
        loses_a_reply = False

        async def send() -> None:
            nonlocal loses_a_reply
            with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
                async for message in messages:
                    loses_a_reply |= self._choose_mischief(method, message) is Mischief.DROP_REPLIES
                    await call.write(message)
                await call.done_writing()

        sending = asyncio.create_task(send())
        try:
            await context.send_initial_metadata(tuple(await call.initial_metadata()))
            async for reply in call:
                if loses_a_reply:
                    await context.abort(grpc.StatusCode.UNAVAILABLE, "the proxy lost the reply")
                await context.write(reply)
        except grpc.aio.AioRpcError as error:
            await context.abort(error.code(), error.details(), tuple(error.trailing_metadata() or ()))
        except grpc.aio.InternalError:
            pass  # The caller has gone.
        finally:
            sending.cancel()
            call.cancel()

    async def _repeat(self, method: str, request: bytes, delay: float) -> None:
        await asyncio.sleep(delay)
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            if method.endswith("/StreamApply"):
                call = self._open_stream(method)
                await call.write(request)
                await call.done_writing()
                async for _ in call:
                    pass
            else:
                await self._send(method, request)

    def _open_stream(self, method: str) -> Any:
        return self._chance.choice(self._channels).stream_stream(method)(timeout=LONGEST_CALL_SECONDS)

    async def _send(self, method: str, request: bytes) -> bytes:
        call: Any = self._chance.choice(self._channels).unary_unary(method)
        reply: bytes = await call(request, timeout=LONGEST_CALL_SECONDS)
        return reply
