"""Turns a function of a visitor and a form into an HTTP endpoint that speaks JSON."""

from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

from grpc import StatusCode
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from haversack.errors import HaversackError, InvalidRequest, LimitExceeded
from haversack_tools.console import forms
from haversack_tools.console.access import Visitor
from haversack_tools.console.answers import Json, failure_json
from haversack_tools.text.terminal import CommandFailed

_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.FAILED_PRECONDITION: 409,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 503,
    StatusCode.UNAVAILABLE: 503,
}


def endpoint(
    answer: Callable[[Visitor, Any], Json],
) -> Callable[[Request], Awaitable[Response]]:
    """Makes an HTTP handler of `answer`, which runs in a thread.

    The request is checked against the type of its `form` parameter.
    """
    form_type = get_type_hints(answer)["form"]
    adapter, most_bytes = TypeAdapter(form_type), form_type.most_bytes

    async def respond(request: Request) -> Response:
        try:
            sent = (
                await _body(request, most_bytes) if request.method == "POST" else dict(request.query_params)
            )
            form = forms.read(adapter, sent)
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            visitor = await run_in_threadpool(request.app.state.admission.admit, token)
            body, status = await run_in_threadpool(answer, visitor, form), 200
        except HaversackError as error:
            body, status = failure_json(error), _STATUSES.get(error.code, 502)
        except CommandFailed as objection:
            body, status = failure_json(InvalidRequest(str(objection))), 400
        return JSONResponse(body, status, {"cache-control": "no-store"})

    return respond


async def _body(request: Request, most_bytes: int) -> bytes:
    # A form on another site cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise InvalidRequest("the content type must be application/json")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise LimitExceeded(f"a request has at most {most_bytes:,} bytes")
    except ClientDisconnect:
        raise InvalidRequest("the request was cut off") from None
    return bytes(body)
