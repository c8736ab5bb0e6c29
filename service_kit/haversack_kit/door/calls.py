"""Serves a unary call in the Connect protocol."""

import asyncio
import re
import time
from typing import Any

import grpc
from aiohttp import web

from haversack import errors, limits
from haversack_kit.door.wire import CallFailed, HttpCall, from_json, refused_by, to_json, too_large, turn_away
from haversack_kit.server.current_call import LARGE_BYTES
from haversack_kit.server.handlers import Handler

JSON, BINARY = "application/json", "application/proto"
TIMEOUT_HEADER = "Connect-Timeout-Ms"


async def serve(handler: Handler, call: HttpCall) -> web.StreamResponse:
    request = call.request
    if request.method != "POST":
        return turn_away(405, f"{handler.name} is called with POST", Allow="POST")
    if (
        request.content_type not in (JSON, BINARY)
        or request.headers.get("Content-Encoding", "identity") != "identity"
    ):
        return turn_away(415, f"send Content-Type: {JSON} or {BINARY}, with no compression")
    try:
        call.admit(handler)
        answer = await _answer(handler, call)
    except CallFailed as failure:
        return failure.as_response()
    return web.Response(body=answer, content_type=request.content_type)


async def _answer(handler: Handler, call: HttpCall) -> bytes:
    is_json, timeout = call.request.content_type == JSON, call.request.headers.get(TIMEOUT_HEADER)
    if timeout is not None and not re.fullmatch("[0-9]{1,10}", timeout):
        raise refused_by(handler, errors.InvalidRequest(f"{TIMEOUT_HEADER} must be a whole number"))
    body = await _read_body(handler, call, limits.JSON_REQUEST_BYTES if is_json else limits.REQUEST_BYTES)
    call.socket.allow(None)
    context: Any = call
    try:
        async with asyncio.timeout(None if timeout is None else int(timeout) / 1000):
            answer = await handler.handle(await from_json(handler, body) if is_json else body, context) or b""
            return (await to_json(handler, answer)).encode() if is_json else answer
    except TimeoutError:
        message = "the call had no answer within its timeout, and may or may not have taken effect"
        raise CallFailed(grpc.StatusCode.DEADLINE_EXCEEDED, message) from None


async def _read_body(handler: Handler, call: HttpCall, limit: int) -> bytes:
    """A large body counts as large bytes while it arrives, and must keep arriving."""
    request, caller, started = call.request, call.peer(), time.monotonic()
    if (request.content_length or 0) > limit:
        raise too_large(handler, limit)
    call.socket.allow_for(0)
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body, held = bytearray(), 0
    try:
        async for part in request.content.iter_any():
            body += part
            if len(body) > limit:
                raise too_large(handler, limit)
            if len(body) > LARGE_BYTES:
                handler.large_bytes.give_back(caller, held)
                held = 0
                handler.large_bytes.require_room(caller)
                handler.large_bytes.take(caller, held := len(body))
                call.socket.allow_for(len(body), time.monotonic() - started)
    except errors.Overloaded as error:
        raise refused_by(handler, error) from None
    except web.RequestPayloadError:
        raise refused_by(handler, errors.InvalidRequest("the body's chunks are malformed")) from None
    finally:
        if held:
            handler.large_bytes.give_back(caller, held)
    return bytes(body)
