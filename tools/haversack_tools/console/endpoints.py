"""Turns a function of a visitor and a form into an HTTP endpoint that speaks JSON."""

import inspect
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
    answer: Callable[[Visitor, Any], Json | Awaitable[Json]],
) -> Callable[[Request], Awaitable[Response]]:
    """Makes an HTTP handler of `answer`, which runs in a thread unless it is async.

    The request is checked against the type of its `form` parameter.
    """
    adapter = TypeAdapter(get_type_hints(answer)["form"])

    async def respond(request: Request) -> Response:
        try:
            sent = await _body(request) if request.method == "POST" else dict(request.query_params)
            form = forms.read(adapter, sent)
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            visitor = await run_in_threadpool(request.app.state.door.admit, token)
            result = await run_in_threadpool(answer, visitor, form)
            body = await result if inspect.isawaitable(result) else result
            status = 200
        except HaversackError as error:
            body, status = failure_json(error), _STATUSES.get(error.code, 502)
        return JSONResponse(body, status, {"cache-control": "no-store"})

    return respond


async def _body(request: Request) -> bytes:
    # A form on another site cannot send this type.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise InvalidRequest("the content type must be application/json")
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > forms.MESSAGE_BYTES:
                raise LimitExceeded(f"a request has at most {forms.MESSAGE_BYTES:,} bytes")
    except ClientDisconnect:
        raise InvalidRequest("the request was cut off") from None
    return body
