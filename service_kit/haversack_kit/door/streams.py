"""Serves a streaming method over a WebSocket. docs/http.md has the frames."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import WSMsgType, web

from haversack import errors, limits
from haversack_kit.door.wire import CallFailed, HttpCall, from_json, refused_by, to_json, turn_away
from haversack_kit.server.current_call import LARGE_BYTES
from haversack_kit.server.handlers import Handler

END = "end"
PATIENCES_BETWEEN_PINGS = 6


async def serve(handler: Handler, call: HttpCall) -> web.StreamResponse:
    """A refusal is always a frame, because engines do not show the answer to a handshake that fails."""
    failure = None
    try:
        call.admit(handler)
    except CallFailed as stranger:
        failure = stranger
    patience = call.socket.patience_seconds
    frames = web.WebSocketResponse(
        timeout=patience,
        heartbeat=patience * PATIENCES_BETWEEN_PINGS,
        compress=False,
        max_msg_size=LARGE_BYTES if failure else limits.REQUEST_BYTES + 1,
    )
    if not frames.can_prepare(call.request):
        return turn_away(
            426, f"{handler.name} is a stream; open a WebSocket to this path", Upgrade="websocket"
        )
    call.socket.allow_for(0)
    await frames.prepare(call.request)
    failure = failure or await _Stream(handler, call, frames).run()
    call.socket.allow_for(0)
    if not frames.closed:
        await frames.send_str(json.dumps({"error": failure.body} if failure else {END: True}))
        await frames.close()
    return frames


class _Stream:
    def __init__(self, handler: Handler, call: HttpCall, frames: web.WebSocketResponse) -> None:
        self._handler = handler
        self._call = call
        self._frames = frames
        self._received: asyncio.Queue[bytes | str] = asyncio.Queue(1)
        self._is_json = False
        call.write = self._write

    async def run(self) -> CallFailed | None:
        """Runs the call until it ends or its caller goes. Returns its failure, if it has one."""
        calling, reading = asyncio.create_task(self._serve()), asyncio.create_task(self._read())
        try:
            await asyncio.wait((calling, reading), return_when=asyncio.FIRST_COMPLETED)
            if calling.done() and not calling.cancelled():
                calling.result()
        except CallFailed as failure:
            return failure
        finally:
            for task in (calling, reading):
                task.cancel()
            await asyncio.gather(calling, reading, return_exceptions=True)
        return None

    async def _read(self) -> None:
        """Goes on after the last request, since it also takes the answers to pings, and the closing."""
        wants_more = True
        async for frame in self._frames:
            if wants_more and frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                wants_more = self._handler.method.client_streaming and frame.data != END
                await self._received.put(frame.data)

    async def _requests(self) -> AsyncIterator[bytes]:
        while (data := await self._received.get()) != END:
            self._is_json = isinstance(data, str)
            yield await from_json(self._handler, data) if isinstance(data, str) else data

    async def _serve(self) -> None:
        handler, requests = self._handler, self._requests()
        context: Any = self._call
        sent = requests if handler.method.client_streaming else await anext(requests, None)
        if sent is None:
            raise refused_by(handler, errors.InvalidRequest("the first frame must be the request"))
        self._call.socket.allow(None)
        if (answer := await handler.handle(sent, context)) is not None:
            await self._write(answer)

    async def _write(self, message: bytes) -> None:
        text = await to_json(self._handler, message) if self._is_json else None
        self._call.socket.allow_for(len(text or message))
        try:
            await (
                self._frames.send_str(f'{{"message": {text}}}') if text else self._frames.send_bytes(message)
            )
        except ConnectionError:
            raise asyncio.CancelledError from None  # As gRPC ends a call whose caller has gone.
        self._call.socket.allow(None)
