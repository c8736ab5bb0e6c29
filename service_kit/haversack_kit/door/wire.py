"""One HTTP request as a handler sees it, and how messages and refusals are written in JSON."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NoReturn, TypeVar

import grpc
from aiohttp import web
from google.protobuf import json_format, message_factory
from google.rpc import status_pb2

from haversack import errors, limits
from haversack_kit.door.sockets import Socket
from haversack_kit.server.current_call import LARGE_BYTES
from haversack_kit.server.handlers import Handler
from haversack_kit.server.statuses import DETAILS_KEY, Trailers, ending_of
from haversack_kit.server.turns import turn

Result = TypeVar("Result")

# As the Connect protocol has them. Any other code is 500.
_STATUSES = {
    **dict.fromkeys(["invalid_argument", "failed_precondition", "out_of_range"], 400),
    **dict.fromkeys(["already_exists", "aborted"], 409),
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "resource_exhausted": 429,
    "unavailable": 503,
    "deadline_exceeded": 504,
}


class CallFailed(Exception):
    """A call's ending with a status other than OK."""

    def __init__(self, code: grpc.StatusCode, message: str, trailers: Trailers = ()) -> None:
        super().__init__(message)
        self.headers = {key: value for key, value in trailers if isinstance(value, str)}
        self.body: dict[str, Any] = {"code": code.name.lower(), "message": message}
        for key, value in trailers:
            if key != DETAILS_KEY:
                name = key.removeprefix("haversack-")
                self.body[name] = int(value) if key == errors.OPERATION_KEY else value
            elif isinstance(value, bytes):
                self.body["details"] = [
                    {"type": each.TypeName(), "value": base64.b64encode(each.value).decode().rstrip("=")}
                    for each in status_pb2.Status.FromString(value).details
                ]

    def as_response(self) -> web.Response:
        return web.json_response(
            self.body, status=_STATUSES.get(self.body["code"], 500), headers=self.headers
        )


def refusal(error: errors.HaversackError) -> web.Response:
    return CallFailed(*ending_of(error)).as_response()


def turn_away(status: int, message: str, **headers: str) -> web.Response:
    """Returns the answer to a request that is no call of this service."""
    response = refusal(errors.InvalidRequest(message))
    response.set_status(status)
    response.headers.update(headers)
    return response


class HttpCall:
    """It stands in for gRPC's context of a call. `write` is set for a stream."""

    write: Callable[[bytes], Awaitable[None]]

    def __init__(self, request: web.BaseRequest, socket: Socket) -> None:
        self.request = request
        self.socket = socket
        # gRPC's headers are ASCII, and the handlers count on that.
        self._headers = {
            name.lower().decode(): value.decode("ascii", "backslashreplace")
            for name, value in request.raw_headers
        }
        self._when_done: list[Callable[[object], None]] = []
        self._is_admitted = False

    def invocation_metadata(self) -> dict[str, str]:
        return self._headers

    def peer(self) -> str:
        """HTTP/1.1 takes a connection for each call under way, so here a caller is a host."""
        return f"http:{self.request.remote}"

    def add_done_callback(self, callback: Callable[[object], None]) -> None:
        self._when_done.append(callback)

    async def send_initial_metadata(self, metadata: Sequence[tuple[str, str]]) -> None:
        """A WebSocket's handshake has been answered by then."""

    async def abort(self, code: grpc.StatusCode, message: str, trailers: Trailers) -> NoReturn:
        raise CallFailed(code, message, trailers)

    def admit(self, handler: Handler) -> None:
        """Refuses a caller who may not make this call, before anything is read from it."""
        try:
            handler.identify(self._headers)
        except errors.NotAllowed as error:
            raise refused_by(handler, error) from None
        self._is_admitted = self.socket.is_known = True

    async def send(self, response: web.StreamResponse) -> None:
        if not self._is_admitted:
            response.force_close()  # Or a stranger could keep a socket by asking again and again.
        self.socket.allow_for(response.content_length or 0)
        await response.prepare(self.request)
        await response.write_eof()

    def finish(self) -> None:
        self.socket.allow_idling()
        for callback in self._when_done:
            callback(self)


def refused_by(handler: Handler, error: errors.HaversackError) -> CallFailed:
    """Counts a refusal that the door makes for a handler."""
    handler.report(None, "", error)
    return CallFailed(*ending_of(error))


async def from_json(handler: Handler, text: bytes | str) -> bytes:
    """Returns a request in binary. An unknown field is refused, as it is most likely a slip."""
    if len(text) > limits.JSON_REQUEST_BYTES:
        raise too_large(handler, limits.JSON_REQUEST_BYTES)

    def convert() -> bytes:
        request = message_factory.GetMessageClass(handler.method.input_type)()
        return json_format.Parse(text, request).SerializeToString()

    try:
        return await _in_turn(len(text), convert)
    except (json_format.ParseError, ValueError) as error:
        cause = str(error).partition("\n")[0].encode(errors="replace").decode()
        message = f"the JSON sent is not a valid {handler.method.input_type.name}: {cause}"
        raise refused_by(handler, errors.InvalidRequest(message)) from None


async def to_json(handler: Handler, answer: bytes) -> str:
    def convert() -> str:
        response = message_factory.GetMessageClass(handler.method.output_type).FromString(answer)
        return json_format.MessageToJson(response, indent=None, ensure_ascii=False)

    return await _in_turn(len(answer), convert)


def too_large(handler: Handler, limit: int) -> CallFailed:
    cure = "; binary protobuf may be larger" if limit < limits.REQUEST_BYTES else ""
    return refused_by(handler, errors.LimitExceeded(f"the request passes the limit of {limit:,} bytes{cure}"))


async def _in_turn(size: int, convert: Callable[[], Result]) -> Result:
    """JSON is converted in Python, about a hundred times slower than protobuf is parsed."""
    if size <= LARGE_BYTES // 8:
        return convert()
    async with turn("JSON"):
        return await asyncio.to_thread(convert)
