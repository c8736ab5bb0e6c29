# Generated from aio/client.py by `make generate`. Do not edit.
"""The base of both services' clients: one channel, deadlines, retries and exceptions."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextvars import Context
from functools import partial
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakSet

import grpc
from google.protobuf.message import Message

from haversack import calls, errors, limits, repeats
from haversack.credentials import Credentials
from haversack.sync import runtime

Answer = TypeVar("Answer")
Response = TypeVar("Response", bound=Message)


class Client:
    """A connection to one service. Share one across the process.

    A call that finds the service away is sent again, unchanged, until `timeout` seconds have passed.
    The service knows a repeat by its request id, and refuses one so late that it may have forgotten the
    id. With `retry=False` the first failure is final.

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
        self._first_sends = repeats.FirstSends()
        self._channel = self._open_channel(balanced=True)
        # It connects only if no replica is serving. Any of them can still say why, and may manage a read.
        self._last_resort = self._open_channel(balanced=False)
        self._methods: dict[str, Any] = {}
        self._streams: WeakSet[Any] = WeakSet()
        self._streams_lock = runtime.Lock()

    def _open_channel(self, *, balanced: bool) -> Any:
        options = calls.channel_options(balanced=balanced)
        if tls := self._credentials.for_channel():
            return runtime.secure_channel(self.address, tls, options=options)
        return runtime.insecure_channel(self.address, options=options)

    def close(self) -> None:
        """Closes the connections, as the end of a `with` block does."""
        with self._streams_lock:
            streams = list(self._streams)
        # Streams are cancelled first, or their readers would take the closing for a break, and resume.
        for stream in streams:
            stream.cancel()
        self._channel.close()
        self._last_resort.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(
        self, method: str, request: Message, response_type: type[Response], *, owner: str = ""
    ) -> Response:
        """Makes a call that is safe to repeat. A refusal is reported to the mirrors of `owner`."""
        attempt = partial(self._send, method, request.SerializeToString())
        return response_type.FromString(self._persist(attempt, request, owner))

    def _pages(
        self, method: str, request: Any, response_type: type[Response]
    ) -> Generator[Response, None, None]:
        """Yields each page of a listing."""
        while True:
            page: Any = self._call(method, request, response_type)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _distinct_ids(
        self, method: str, request: Message, response_type: type[Message], field: str
    ) -> Generator[str, None, None]:
        """Yields each id in a field of a listing's pages once, since a scan may find one again."""
        seen: set[str] = set()
        for page in self._pages(method, request, response_type):
            for each in getattr(page, field):
                if each not in seen:
                    seen.add(each)
                    yield each

    def _open_stream(self, method: str, request: Message, *, last_resort: bool = False) -> Any:
        channel = self._last_resort if last_resort else self._channel
        call = channel.unary_stream(f"/{self.service}/{method}")
        metadata = calls.metadata(self._credentials.token)
        return self._cancel_on_close(call(request.SerializeToString(), metadata=metadata))

    def _open_two_way(self, method: str, messages: Generator[bytes, None, None]) -> Any:
        """Opens a stream that sends these messages. Many callers share it, so it has no trace id."""
        metadata = Context().run(calls.metadata, self._credentials.token)
        call = self._channel.stream_stream(f"/{self.service}/{method}")
        return self._cancel_on_close(runtime.open_two_way(call, messages, metadata))

    def _cancel_on_close(self, stream: Any) -> Any:
        with self._streams_lock:
            self._streams.add(stream)
        return stream

    def _persist(self, attempt: Callable[[float, float], Answer], request: Any, owner: str = "") -> Answer:
        """Gives `attempt` the deadline and the request's age, and repeats it while its outcome is unknown."""
        started, pauses = time.monotonic(), calls.pauses()
        deadline, request_id = started + self.timeout, getattr(request, "request_id", "")
        first_sent_at = self._first_sends.of(request)
        outcome: Any = None
        try:
            while True:
                try:
                    outcome = answer = attempt(deadline, repeats.age_since(first_sent_at))
                    return answer
                except errors.HaversackError as error:
                    outcome = (
                        repeats.after_an_unknown_outcome(error) if first_sent_at and request_id else error
                    )
                first_sent_at = first_sent_at or started
                if not (repeats.is_worth_repeating(outcome) and self._pause(next(pauses), deadline)):
                    raise self._report(outcome, owner, request_id)
        finally:
            self._first_sends.note(request, first_sent_at or started, outcome)

    def _send(self, method: str, payload: bytes | Sequence[bytes], deadline: float, age: float) -> bytes:
        """One attempt. A list of messages goes as a stream."""
        if isinstance(payload, bytes) and len(payload) > limits.REQUEST_BYTES:
            message = (
                f"the request is too large: {len(payload):,} bytes; the limit is {limits.REQUEST_BYTES:,}"
            )
            raise errors.LimitExceeded(message)
        if method not in self._methods:
            self._methods[method] = self._method_on(self._channel, method, payload)
        try:
            try:
                return self._invoke(self._methods[method], payload, deadline, age)
            except grpc.RpcError as failure:
                if not calls.found_no_serving_replica(failure):
                    raise
            return self._invoke(self._method_on(self._last_resort, method, payload), payload, deadline, age)
        except grpc.RpcError as failure:
            raise calls.from_rpc_error(failure, self.address) from None

    def _method_on(self, channel: Any, method: str, payload: bytes | Sequence[bytes]) -> Any:
        make = channel.unary_unary if isinstance(payload, bytes) else channel.stream_unary
        return make(f"/{self.service}/{method}")

    def _invoke(self, method: Any, payload: bytes | Sequence[bytes], deadline: float, age: float) -> bytes:
        reply: bytes = method(
            payload if isinstance(payload, bytes) else iter(payload),
            timeout=deadline - time.monotonic(),
            metadata=calls.metadata(self._credentials.token, age),
        )
        return reply

    def _batch(
        self, method: str, batch: list[Any], bundle: Callable[[list[Any]], Message], response_type: type[Any]
    ) -> list[Any]:
        """Sends a batch, and then again those of its entries whose outcome is unknown."""
        entries = [repeats.BatchEntry(request, self._first_sends.of(request)) for request in batch]
        unknown, deadline = entries, time.monotonic() + self.timeout
        try:
            for pause in calls.pauses():
                for group in repeats.grouped_by_age(unknown):
                    payload = bundle([entry.request for entry in group]).SerializeToString()
                    self._send_group(method, group, payload, response_type, deadline)
                unknown = [entry for entry in unknown if entry.is_worth_repeating]
                if not unknown or not self._pause(pause, deadline):
                    break
        finally:
            for entry in entries:
                if entry.first_sent_at is not None:
                    self._first_sends.note(entry.request, entry.first_sent_at, entry.result)
        if entries and all(entry.answer is None for entry in entries):
            failures = [entry.outcome for entry in entries]
            # An unknown outcome goes first, because a refusal would say that nothing has changed.
            raise next((each for each in failures if isinstance(each, errors.Unavailable)), failures[0])
        return [entry.result for entry in entries]

    def _send_group(
        self,
        method: str,
        group: list[repeats.BatchEntry],
        payload: bytes,
        response_type: type[Any],
        deadline: float,
    ) -> None:
        """One attempt at entries of about one age, the oldest last. Each is given its outcome."""
        now, age = time.monotonic(), repeats.age_since(group[-1].first_sent_at)
        for entry in group:
            entry.first_sent_at, entry.outcome = entry.first_sent_at or now, None
        try:
            reply = self._send(method, payload, deadline, age)
        except errors.HaversackError as error:
            for entry in group:
                entry.fail(error, is_repeat=age > 0)
        else:
            for entry, result in zip(group, response_type.FromString(reply).results, strict=True):
                entry.answer = entry.outcome = self._answer(entry.request, result)

    def _answer(self, sent: Any, result: Any) -> Any:
        if result.HasField("refusal"):
            return self._report(errors.from_refusal(result.refusal), self._concerns(sent), sent.request_id)
        return getattr(result, result.WhichOneof("result"))

    def _concerns(self, sent: Any) -> str:
        """The owner whose mirrors should hear if this entry of a batch is refused."""
        raise NotImplementedError

    def _pause(self, seconds: float, deadline: float) -> bool:
        """Waits before a retry, or returns False if there is to be none."""
        if not self.retry or time.monotonic() + 2 * seconds >= deadline:
            return False
        runtime.sleep(seconds)
        return True

    def _report(self, error: errors.HaversackError, owner: str, request_id: str) -> errors.HaversackError:
        error.request_id = request_id
        if owner and isinstance(error, errors.Refused):
            for listener in list(self.refusal_listeners):
                listener(calls.OwnRefusal(owner, error))
        return error
