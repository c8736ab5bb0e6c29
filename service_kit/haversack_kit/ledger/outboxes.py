"""The Redis side of the ledger: outboxes, and the flag sets by which the archiver finds them.

An *outbox* is a stream whose entries have one field. The script that appends to one also runs `ZADD flags LT
<the entry's millisecond> <the outbox's name>` on a *flag set* in the same hash slot. So a flag's score is the
time of its oldest entry that SQL lacks, and `inf` while its entries only wait to be trimmed. The member "" is
the set's *mark*: no entry that SQL took in after that position has been trimmed. Its score is negated.
"""

import asyncio
import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from haversack.errors import Unavailable
from haversack_kit.link import RedisLink
from haversack_kit.link.slots import slot_of
from haversack_kit.lua import LuaLibrary

DIGEST_DIGITS = 15
CALLS_IN_POLL = 16

_FUNCTIONS = {"poll": ("no-writes", "allow-cross-slot-keys")} | dict.fromkeys(
    ("release", "trim", "set_pact"), ("allow-oom",)
)

Flags = dict[str, float]
Connection = tuple[object, int]
"""A primary, and which of this process's connections to it. Another one may show other data."""


class Layout(NamedTuple):
    """A service's keys."""

    pact: str
    flag_sets: Sequence[str]
    flag_set_of: Callable[[str], str]
    """Returns the flag set of the outbox with this name."""
    stream_of: Callable[[str], str]


CLOCK_MARGIN_MS = 60_000
"""An entry may be dated by another shard's clock, so times give the order of entries only within this."""


class EntryId(NamedTuple):
    ms: int
    seq: int

    def __str__(self) -> str:
        return f"{self.ms}-{self.seq}"

    @classmethod
    def parse(cls, text: bytes) -> "EntryId":
        ms, seq = text.split(b"-")
        return cls(int(ms), int(seq))


class Entry(NamedTuple):
    outbox: str
    id: EntryId
    digest: int
    """Of the content, since a Redis that has lost entries can give their ids to others."""
    content: bytes


def _digest(content: bytes) -> int:
    """SHA-1, because that is the hash that Lua has."""
    return int(hashlib.sha1(content, usedforsecurity=False).hexdigest()[:DIGEST_DIGITS], 16)


class Outboxes:
    def __init__(self, link: RedisLink, layout: Layout) -> None:
        self.link = link
        self.layout = layout
        self.lua = LuaLibrary(link, "ledger", Path(__file__).parent / "lua", functions=_FUNCTIONS)
        self._slots = {flag_set: slot_of(flag_set) for flag_set in layout.flag_sets}

    def connection_to(self, flag_set: str) -> Connection | None:
        """Returns None if the set's slot has no primary."""
        try:
            pipe = self.link.topology.pipe_for(self._slots[flag_set])
        except Unavailable:
            return None
        return pipe, pipe.connections_made

    async def waiting(self, flag_sets: Iterable[str], *, most: int = -1) -> dict[str, Flags | None]:
        """Returns the flags of the outboxes that have new entries, oldest first, and `most` from each set.

        A set with none is left out, and one that could not be read has None.
        """
        return await self._poll(flag_sets, "0", "(inf", most)

    async def everything(self, flag_sets: Iterable[str]) -> dict[str, Flags | None]:
        """Like `waiting`, with every flag and the mark."""
        return await self._poll(flag_sets, "-inf", "inf", -1)

    async def oldest_ms(self) -> float:
        """Returns the time of the oldest entry that waits for SQL, or infinity."""
        found = await self.waiting(self.layout.flag_sets, most=1)
        if None in found.values():
            raise Unavailable("a part of Redis is not answering")
        return min((min(flags.values()) for flags in found.values() if flags), default=math.inf)

    async def _poll(
        self, flag_sets: Iterable[str], least: str, most: str, limit: int
    ) -> dict[str, Flags | None]:
        by_primary: defaultdict[Connection | None, list[str]] = defaultdict(list)
        for flag_set in flag_sets:
            by_primary[self.connection_to(flag_set)].append(flag_set)
        found: dict[str, Flags | None] = dict.fromkeys(by_primary.pop(None, ()))

        async def poll(some: list[str]) -> None:
            try:
                # Any key leads to their primary. One whose slot is on the move must not do so every time.
                reply = await self.lua.call(
                    "poll", [random.choice(some)], " ".join(some), least, most, limit, durable=False
                )
            except Unavailable:
                found.update(dict.fromkeys(some))
                return
            for key, flat in zip(reply[::2], reply[1::2], strict=True):
                found[key.decode()] = flat and {
                    name.decode(): float(score) for name, score in zip(flat[::2], flat[1::2], strict=True)
                }

        size = math.ceil(len(self._slots) / CALLS_IN_POLL)
        await asyncio.gather(
            *(
                poll(keys[start : start + size])
                for keys in by_primary.values()
                for start in range(0, len(keys), size)
            )
        )
        return found

    async def mark_of(self, flag_set: str) -> int:
        return -int(float(await self.link.ask("ZSCORE", flag_set, "") or 0))

    async def read(self, outbox: str, first: EntryId, count: int) -> list[Entry]:
        """Returns the entries from `first` on, once the replicas have them."""
        found = await self.link.ask_durably(
            "XRANGE", self.layout.stream_of(outbox), str(first), "+", "COUNT", count
        )
        return [Entry(outbox, EntryId.parse(text), _digest(content), content) for text, (_, content) in found]

    async def exists(self, outbox: str) -> bool:
        return bool(await self.link.ask("EXISTS", self.layout.stream_of(outbox)))

    async def release(self, outbox: str, last: EntryId) -> None:
        """Notes that SQL has an outbox's entries up to this one. If that fails, they are only read again."""
        with suppress(Unavailable):
            await self.lua.call("release", self._keys(outbox), outbox, str(last), durable=False)

    async def trim(self, outbox: str, last: EntryId, digest: int, position: int) -> bool:
        """Removes the entries up to this one, and raises the mark. Returns False if that entry is absent."""
        terms = outbox, str(last), f"{digest:0{DIGEST_DIGITS}x}", str(-position)
        return bool(await self.lua.call("trim", self._keys(outbox), *terms, durable=False))

    def _keys(self, outbox: str) -> list[str]:
        return [self.layout.stream_of(outbox), self.layout.flag_set_of(outbox)]
