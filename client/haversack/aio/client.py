"""The base of both services' clients: one channel, deadlines, retries and exceptions."""

import time
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar

import grpc
from google.protobuf.message import Message

from haversack import calls, errors
from haversack.aio import runtime

Response = TypeVar("Response", bound=Message)


class AsyncClient:
    """A connection to one service. Share one across the process.

    A call that finds the service away is sent again, unchanged, until `timeout` seconds have passed.
    Its request id makes that safe. With `retry=False` the first failure is final.
    """

    service: ClassVar[str]
    default_address: ClassVar[str]

    def __init__(
        self,
        address: str | None = None,
        *,
        timeout: float = calls.DEFAULT_TIMEOUT_SECONDS,
        retry: bool = True,
    ) -> None:
        self.address = address or self.default_address
        self.timeout = timeout
        self.retry = retry
        self.refusal_listeners: list[Callable[[calls.OwnRefusal], None]] = []
        self._channel = runtime.insecure_channel(self.address, options=calls.CHANNEL_OPTIONS)
        self._methods: dict[str, Any] = {}

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(
        self,
        method: str,
        request: Message,
        response_type: type[Response],
        *,
        owner: str = "",
        request_id: str = "",
    ) -> Response:
        """Makes a call that is safe to repeat. A refusal is reported to the mirrors of `owner`."""
        if method not in self._methods:
            self._methods[method] = self._channel.unary_unary(f"/{self.service}/{method}")
        payload = request.SerializeToString()
        deadline = time.monotonic() + self.timeout
        pauses = calls.pauses()
        while True:
            try:
                reply = await self._methods[method](payload, timeout=deadline - time.monotonic())
            except grpc.RpcError as failure:
                error = calls.from_rpc_error(failure, self.address)
            else:
                return response_type.FromString(reply)
            if not (isinstance(error, errors.Unavailable) and await self._pause(next(pauses), deadline)):
                raise self._report(error, owner, request_id)

    async def _pause(self, seconds: float, deadline: float) -> bool:
        """Waits before a retry, or returns False if there is to be none."""
        if not self.retry or time.monotonic() + 2 * seconds >= deadline:
            return False
        await runtime.sleep(seconds)
        return True

    def _report(self, error: errors.HaversackError, owner: str, request_id: str) -> errors.HaversackError:
        error.request_id = request_id
        if owner and isinstance(error, errors.Refused):
            for listener in list(self.refusal_listeners):
                listener(calls.OwnRefusal(owner, error))
        return error
