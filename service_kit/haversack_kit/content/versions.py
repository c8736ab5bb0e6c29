"""Numbered, immutable versions of a service's content, and this process's copy of the latest."""

import asyncio
import contextlib
import hashlib
import re
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from haversack import limits
from haversack.errors import (
    ContentNotFound,
    FeedPositionLost,
    InvalidRequest,
    LimitExceeded,
    Unavailable,
    VersionConflict,
)
from haversack.v1.ledger_pb2 import FeedRange, Publication
from haversack_kit import checks
from haversack_kit.content.stored_version import StoredVersion, smallest_body
from haversack_kit.link import RedisLink
from haversack_kit.server.auth import caller_name
from haversack_kit.server.current_call import MARGIN_SECONDS, current_call

Compiled = TypeVar("Compiled")

POLL_SECONDS = 0.25
POLLS_BETWEEN_HEARTBEATS = 16
PUBLICATIONS_IN_MESSAGE = 100
EMPTY = "{}"


class Source(NamedTuple):
    """A version as it was published."""

    number: int
    text: str
    origin: str = ""
    """Where its publisher said that it came from."""


@dataclass(frozen=True)
class Version(Generic[Compiled]):
    source: Source
    compiled: Compiled

    @property
    def number(self) -> int:
        return self.source.number


class Versions(Generic[Compiled]):
    """Publishes and reads content. One hash holds a field for each version, numbered from 1 without gaps.

    So its length is the latest number, and HSETNX settles a race between publishers.
    """

    def __init__(self, link: RedisLink, key: str, compile_text: Callable[[int, str], Compiled]) -> None:
        self._link = link
        self._key = key
        self._compile = compile_text
        self._loading = asyncio.Lock()
        self._loaded_in_generation: object = None
        self._is_stopping = False
        self.latest = Version(Source(0, EMPTY), compile_text(0, EMPTY))

    async def refresh(self) -> Version[Compiled]:
        """The latest version, as Redis has it now."""
        if self._is_current(await self._link.ask("HLEN", self._key)):
            return self.latest
        async with self._loading:
            number = await self._link.ask("HLEN", self._key)
            if not self._is_current(number):
                generation = self._link.generation
                if (source := await self._read(number)) != self.latest.source:
                    self.latest = Version(source, await asyncio.to_thread(self._compile, number, source.text))
                self._loaded_in_generation = generation
            return self.latest

    def _is_current(self, number: int) -> bool:
        return number == self.latest.number and self._loaded_in_generation == self._link.generation

    async def follow(self) -> None:
        """Keeps `latest` fresh, for as long as the service runs."""
        while True:
            with contextlib.suppress(Unavailable):
                await self.refresh()
            await asyncio.sleep(POLL_SECONDS)

    async def source(self, number: int) -> Source:
        """The version with this number, or for 0 the latest."""
        return await self._read(number) if number else (await self.refresh()).source

    async def publication(self, number: int) -> Publication:
        """Returns who published a version, when and why."""
        stored = await self._stored(number)
        return Publication(
            version=number,
            time_ms=stored.stored_at_ms,
            caller=stored.caller,
            note=stored.note,
            origin=stored.origin,
        )

    async def feed(self, span: FeedRange, response_type: type[Any]) -> AsyncGenerator[bytes, None]:
        """Yields messages of publications. A position, and as text a token, is a version's number."""
        after, last = _version_before(span), (await self.refresh()).number
        while not self._is_stopping:
            if after > last:
                raise FeedPositionLost(f"the latest version is {last}, which lies before {after}")
            numbers = range(after + 1, last + 1)[:PUBLICATIONS_IN_MESSAGE]
            records, after = [await self.publication(each) for each in numbers], after + len(numbers)
            yield response_type(records=records, resume_token=str(after)).SerializeToString()
            if after == last:
                if not span.follow:
                    return
                last = await self._next_number(last)
        raise Unavailable("the service is stopping")

    async def _next_number(self, number: int) -> int:
        """Returns the latest number once it is another, or once a heartbeat is due."""
        for _ in range(POLLS_BETWEEN_HEARTBEATS):
            if self._is_stopping or self.latest.number != number:
                break
            await asyncio.sleep(POLL_SECONDS)
        return self.latest.number

    def stop(self) -> None:
        """Ends the feeds, so that their readers go to another replica."""
        self._is_stopping = True

    async def _read(self, number: int) -> Source:
        if number == 0:
            return Source(0, EMPTY)
        stored = await self._stored(number)
        base = await self._read(stored.base)
        return Source(number, await asyncio.to_thread(stored.text, base.text), stored.origin)

    async def _stored(self, number: int) -> StoredVersion:
        stored: bytes | None = await self._link.ask("HGET", self._key, str(number))
        if stored is None:
            raise ContentNotFound(f"there is no version {number}")
        return StoredVersion.unpack(stored)

    async def publish(self, request: Any, next_text: Callable[[Version[Compiled]], str]) -> tuple[int, bool]:
        """Stores what `next_text` makes of the latest version. Returns the number, and whether it is new.

        `request` is the call's message, with its `origin`, `note` and `replaces_version`.
        """
        origin = checks.text(request.origin, "origin", limits.NOTE_CHARACTERS)
        note = checks.text(request.note, "note", limits.NOTE_CHARACTERS)
        fingerprint = hashlib.sha256(request.SerializeToString()).digest()[:12]
        while True:
            latest = await self.refresh()
            text = await asyncio.to_thread(next_text, latest)
            # Before the conflict check, so that a publish whose reply was lost can be sent again.
            is_unchanged = latest.number and text == latest.source.text
            if done := latest.number if is_unchanged else await self._earlier_attempt(fingerprint):
                await self._link.ask_durably("HLEN", self._key)  # The first attempt may not be durable yet.
                return done, not is_unchanged
            if request.HasField("replaces_version") and request.replaces_version != latest.number:
                raise VersionConflict(
                    f"the latest version is {latest.number}, not {request.replaces_version}"
                )
            if len(text.encode()) > limits.CONTENT_BYTES:
                raise LimitExceeded(
                    f"normalised, the content passes the limit of {limits.CONTENT_BYTES:,} bytes"
                )
            base = await self._base_after(latest.source)
            body = await asyncio.to_thread(smallest_body, text, base.number, base.text)
            now_ms = self._link.clock.now_ms()
            stored = StoredVersion(now_ms, origin, fingerprint, caller_name.get(), note, *body)
            if await self._link.ask_durably("HSETNX", self._key, latest.number + 1, stored.pack()):
                await self.refresh()
                return latest.number + 1, True

    async def _base_after(self, latest: Source) -> Source:
        """The last version that is stored whole."""
        base = latest.number and (await self._stored(latest.number)).base
        return await self._read(base) if base else latest

    async def _earlier_attempt(self, fingerprint: bytes) -> int:
        """The version that this call has already stored, or 0. Its repeat must not undo a later publish."""
        call = current_call.get()
        if not call.is_repeat:
            return 0
        # The repeat's time on its way makes the first send seem later than it was.
        earliest_ms = self._link.clock.ms_at(call.first_sent_at - MARGIN_SECONDS)
        for number in range(self.latest.number, 0, -1):
            stored = await self._stored(number)
            if stored.stored_at_ms < earliest_ms:
                break
            if stored.fingerprint == fingerprint:
                return number
        return 0


def _version_before(span: FeedRange) -> int:
    checks.feed_range(span)
    if not re.fullmatch("[0-9]{0,18}", span.resume_token):
        raise InvalidRequest("resume_token is not one that this call gave")
    return int(span.resume_token or span.after_position)
