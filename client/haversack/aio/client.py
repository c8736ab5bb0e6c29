"""The base of both services' clients: one channel, deadlines, retries and exceptions."""

import os
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import grpc
from google.protobuf.message import Message

from haversack import calls, errors
from haversack.aio import runtime
from haversack.credentials import Credentials

Answer = TypeVar("Answer")
Response = TypeVar("Response", bound=Message)


class AsyncClient:
    """A connection to one service. Share one across the process.

    A call that finds the service away is sent again, unchanged, until `timeout` seconds have passed.
    Its request id makes that safe. With `retry=False` the first failure is final.

    An address or credentials that are not given come from the HAVERSACK_* variables.
    """

    service: ClassVar[str]
    address_variable: ClassVar[str]
    default_address: ClassVar[str]

    def __init__(
        self,
        address: str | None = None,
        *,
        timeout: float = calls.DEFAULT_TIMEOUT_SECONDS,
        retry: bool = True,
        credentials: Credentials | None = None,
    ) -> None:
        self.address = address or os.environ.get(self.address_variable) or self.default_address
        self.timeout = timeout
        self.retry = retry
        self.refusal_listeners: list[Callable[[calls.OwnRefusal], None]] = []
        self._credentials = credentials or Credentials.from_env()
        if tls := self._credentials.for_channel():
            self._channel = runtime.secure_channel(self.address, tls, options=calls.CHANNEL_OPTIONS)
        else:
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
        attempt = partial(self._send, method, request.SerializeToString())
        return response_type.FromString(await self._persist(attempt, owner, request_id))

    async def _persist(
        self, attempt: Callable[[float], Coroutine[Any, Any, Answer]], owner: str, request_id: str
    ) -> Answer:
        """Gives `attempt` the deadline, and repeats it for as long as its outcome is unknown."""
        deadline, pauses = time.monotonic() + self.timeout, calls.pauses()
        while True:
            try:
                return await attempt(deadline)
            except errors.HaversackError as failure:
                error = failure
            if not (isinstance(error, errors.Unavailable) and await self._pause(next(pauses), deadline)):
                raise self._report(error, owner, request_id)

    async def _send(self, method: str, payload: bytes, deadline: float) -> bytes:
        if method not in self._methods:
            self._methods[method] = self._channel.unary_unary(f"/{self.service}/{method}")
        try:
            reply: bytes = await self._methods[method](
                payload, timeout=deadline - time.monotonic(), metadata=calls.metadata(self._credentials.token)
            )
        except grpc.RpcError as failure:
            raise calls.from_rpc_error(failure, self.address) from None
        return reply

    async def _batch(
        self, method: str, batch: list[Any], bundle: Callable[[list[Any]], Message], response_type: type[Any]
    ) -> list[Any]:
        """Sends a batch, and then again those of its entries whose outcome is unknown."""
        answers: list[Any] = [None] * len(batch)
        unknown = list(range(len(batch)))
        deadline = time.monotonic() + self.timeout
        for attempt, pause in enumerate(calls.pauses()):
            try:
                response = await self._call(method, bundle([batch[i] for i in unknown]), response_type)
            except errors.Unavailable:
                if attempt == 0:
                    raise
                break
            for index, result in zip(unknown, response.results, strict=True):
                answers[index] = self._answer(batch[index], result)
            unknown = [index for index in unknown if isinstance(answers[index], errors.Unavailable)]
            if not unknown or not await self._pause(pause, deadline):
                break
        return answers

    def _answer(self, sent: Any, result: Any) -> Any:
        if result.HasField("refusal"):
            return self._report(errors.from_refusal(result.refusal), self._concerns(sent), sent.request_id)
        return getattr(result, result.WhichOneof("result"))

    def _concerns(self, sent: Any) -> str:
        """The owner whose mirrors should hear if this entry of a batch is refused."""
        raise NotImplementedError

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
