"""Reads a service's feed, and resumes it when its stream breaks."""

import time
from collections.abc import AsyncGenerator
from typing import Any, Generic, TypeVar

import grpc

from haversack import calls, repeats
from haversack.aio import runtime
from haversack.aio.client import AsyncClient

Record = TypeVar("Record")


class AsyncFeed(Generic[Record]):
    """A ledger's records, or versions, in order and each once. Iterate over it, or over `batches()`.

    A stream that breaks is opened again: for as long as it takes if it follows, and otherwise until the
    client's timeout has passed without progress.
    """

    def __init__(self, client: AsyncClient, method: str, request: Any, response_type: type[Any]) -> None:
        self.resume_token: str = request.range.resume_token
        """Resumes after the last batch. Store it with what you made of that batch."""
        self._client = client
        self._method = method
        self._request = request
        self._response_type = response_type
        self._stream: Any = None
        self._is_cancelled = False

    def cancel(self) -> None:
        """Ends the iteration, from anywhere."""
        self._is_cancelled = True
        if self._stream:
            self._stream.cancel()

    async def __aiter__(self) -> AsyncGenerator[Record, None]:
        try:
            async for batch in self.batches():
                for record in batch:
                    yield record
        finally:
            if self._stream:
                self._stream.cancel()

    async def batches(self) -> AsyncGenerator[list[Record], None]:
        """Yields the records as they arrive together. An empty batch may still move the token."""
        client, span, pauses, last_resort = self._client, self._request.range, calls.pauses(), False
        failing_since = None
        while not self._is_cancelled:
            self._stream = client._open_stream(self._method, self._request, last_resort=last_resort)
            try:
                while (
                    not self._is_cancelled
                    and (message := await runtime.next_message(self._stream)) is not None
                ):
                    response = self._response_type.FromString(message)
                    span.after_position = 0
                    span.resume_token = self.resume_token = response.resume_token
                    failing_since, pauses = None, calls.pauses()
                    yield list(response.records)
                return
            except grpc.RpcError as failure:
                last_resort = not last_resort and calls.found_no_serving_replica(failure)
                error = calls.from_rpc_error(failure, client.address)
            finally:
                self._stream.cancel()
            failing_since = failing_since or time.monotonic()
            deadline = float("inf") if span.follow else failing_since + client.timeout
            if not (
                last_resort
                or (repeats.is_worth_repeating(error) and await client._pause(next(pauses), deadline))
            ):
                raise error
