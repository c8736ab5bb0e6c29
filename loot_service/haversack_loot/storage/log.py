"""What Redis has of the roll log. A roll with effects lies under its player, or else its receiver."""

import asyncio
import re
from typing import Annotated, Any, NamedTuple

import msgpack
from pydantic import Field

from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack_kit.stored_format import require_known_format
from haversack_loot.storage.keys import bucket_of
from haversack_loot.storage.library import Library
from haversack_loot.tables.counters import BOX, LIMIT

ROLL_ID = re.compile(r"[0-9a-f]+(\.[0-9]+)?")
PAGE_BYTES = 3 * 1024 * 1024
READ_AT_ONCE = 50

LogEntry = Annotated[str, Field(pattern=rf"^[0-9]+:{ROLL_ID.pattern}$")]
"""When a roll was recorded, in microseconds, and its id."""


class Delivery(NamedTuple):
    """All that any replica needs to finish a pending roll."""

    transaction: bytes
    window_ms: int
    """How long after the roll it may be delivered."""
    keep_ms: int
    """How long the roll is recent afterwards."""
    once_ms: int
    """How long its once key is remembered. 0 is the request's default."""

    def pack(self) -> bytes:
        return bytes(msgpack.packb(self))


class StoredRoll(NamedTuple):
    owner: str
    """Whose log has it."""
    roll: pb.RollRecord
    stacks: int
    """How many points on the ground it takes."""
    delivery: Delivery | None
    """Present while it is pending."""
    answer: Outcome | None = None
    is_new: bool = False
    """Whether this very call recorded it."""
    recorded_at_us: int = 0
    """Known once it has been read back."""

    @property
    def entry(self) -> str:
        """Its `LogEntry`. These sort by time."""
        return f"{self.recorded_at_us}:{self.roll.id}"

    @property
    def public(self) -> pb.RollRecord:
        """The roll as callers may see it, which is without its result while it is pending."""
        return without_result(self.roll) if self.delivery else self.roll


class Stretch(NamedTuple):
    """Some of a log, newest first."""

    rolls: list[StoredRoll]
    last: str | None
    """The entry down to which it is complete. None if that is the log's beginning."""


def roll_id_in(entry: LogEntry) -> str:
    return entry.split(":")[1]


def without_result(roll: pb.RollRecord) -> pb.RollRecord:
    hidden = pb.RollRecord()
    hidden.CopyFrom(roll)
    hidden.ClearField("seed")
    hidden.ClearField("results")
    hidden.ClearField("pity_after")
    for counter in roll.pity_before:
        if counter.startswith((LIMIT, BOX)):  # Which of these were read tells what was picked.
            del hidden.pity_before[counter]
    return hidden


def stored_from(owner: str, fields: list[Any]) -> StoredRoll:
    """Decodes a roll as `store.read` in lua/store.lua returns it."""
    stored_format, at_us, body, stacks, delivery, answer = fields
    require_known_format(int(stored_format))
    roll = pb.RollRecord.FromString(body)
    roll.recorded_at_ms = int(at_us) // 1000
    return StoredRoll(
        owner,
        roll,
        int(stacks),
        Delivery(*msgpack.unpackb(delivery)) if delivery else None,
        Outcome.FromString(answer) if answer else None,
        recorded_at_us=int(at_us),
    )


class RollLog:
    def __init__(self, library: Library, *, voided_ms: int) -> None:
        self._library = library
        self._keys = library.keys
        self._voided_ms = voided_ms

    async def read(self, owner: str, roll_id: str) -> StoredRoll | None:
        if not ROLL_ID.fullmatch(roll_id):
            return None
        fields = await self._library.call("read", self._keys.roll(owner, roll_id), id=roll_id, owner=owner)
        return stored_from(owner, fields) if fields else None

    async def stretch(self, owner: str, size: int, before: str | None) -> Stretch:
        """Returns up to `size` rolls that are older than an entry, and fewer if they are large."""
        span = f"({before}" if before else "+", "-", "BYLEX", "REV", "LIMIT", 0, size + 1
        found = await self._library.link.ask_durably("ZRANGE", self._keys.log(owner), *span)
        entries = [entry.decode() for entry in found[:size]]
        rolls: list[StoredRoll] = []
        for start in range(0, len(entries), READ_AT_ONCE):
            some = entries[start : start + READ_AT_ONCE]
            records = await asyncio.gather(*(self.read(owner, roll_id_in(entry)) for entry in some))
            rolls += filter(None, records)
            if sum(stored.roll.ByteSize() for stored in rolls) > PAGE_BYTES:
                return Stretch(rolls, some[-1])
        return Stretch(rolls, entries[-1] if len(found) > size else None)

    async def was_just_erased(self, owner: str) -> bool:
        """Whether to ignore the ledger's rows of this owner. Redis has all that it has rolled since."""
        return bool(await self._library.link.ask_durably("EXISTS", self._keys.tombstone(owner)))

    async def unarchived_ms(self, owner: str) -> float:
        """Returns the age of the oldest entry that the ledger lacks, in this owner's bucket."""
        bucket, link = bucket_of(owner), self._library.link
        oldest_ms = await link.ask("ZSCORE", self._keys.flags(bucket), bucket)
        return max(self.now_ms() - float(oldest_ms or "inf"), 0)

    def now_ms(self) -> int:
        return self._library.link.clock.now_ms()

    async def shorten(self, voided: StoredRoll) -> None:
        """Keeps a refused roll only as long as answers are kept, since a caller can make any number."""
        owner, roll_id = voided.owner, voided.roll.id
        keys = self._keys.roll(owner, roll_id)
        await self._library.call("shorten", keys, id=roll_id, owner=owner, keep_ms=self._voided_ms)
