"""Numbered, immutable versions of a service's content, and this process's copy of the latest."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from haversack import limits
from haversack.errors import ContentNotFound, LimitExceeded, Unavailable, VersionConflict
from haversack_kit.link import RedisLink

Compiled = TypeVar("Compiled")

POLL_SECONDS = 0.25
EMPTY = "{}"


@dataclass(frozen=True)
class Version(Generic[Compiled]):
    number: int
    text: str
    compiled: Compiled


class Versions(Generic[Compiled]):
    """One hash holds a field for each version, numbered from 1 without gaps.

    So its length is the latest number, and HSETNX settles a race between publishers.
    """

    def __init__(self, link: RedisLink, key: str, compile_text: Callable[[int, str], Compiled]) -> None:
        self._link = link
        self._key = key
        self._compile = compile_text
        self._loading = asyncio.Lock()
        self._loaded_in_generation: object = None
        self.latest = Version(0, EMPTY, compile_text(0, EMPTY))

    async def refresh(self) -> Version[Compiled]:
        """The latest version, as Redis has it now."""
        if self._is_current(await self._link.look("HLEN", self._key)):
            return self.latest
        async with self._loading:
            number = await self._link.look("HLEN", self._key)
            if not self._is_current(number):
                generation = self._link.generation
                text = await self.text(number)
                if (number, text) != (self.latest.number, self.latest.text):
                    self.latest = Version(number, text, await asyncio.to_thread(self._compile, number, text))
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

    async def text(self, number: int) -> str:
        if number == 0:
            return EMPTY
        stored: bytes | None = await self._link.look("HGET", self._key, str(number))
        if stored is None:
            raise ContentNotFound(f"there is no version {number}")
        return stored.decode()

    async def publish(
        self, next_text: Callable[[Version[Compiled]], str], replaces: int | None
    ) -> tuple[int, bool]:
        """Stores what `next_text` makes of the latest version. Returns the number, and whether it is new."""
        while True:
            latest = await self.refresh()
            text = await asyncio.to_thread(next_text, latest)
            # Before the conflict check, so that a publish whose reply was lost can be sent again.
            if latest.number and text == latest.text:
                await self._link.call("HLEN", self._key)  # The first attempt may not be durable yet.
                return latest.number, False
            if replaces is not None and replaces != latest.number:
                raise VersionConflict(f"the latest version is {latest.number}, not {replaces}")
            if len(text.encode()) > limits.CONTENT_BYTES:
                raise LimitExceeded(
                    f"normalised, the content passes the limit of {limits.CONTENT_BYTES:,} bytes"
                )
            if await self._link.call("HSETNX", self._key, latest.number + 1, text):
                await self.refresh()
                return latest.number + 1, True
