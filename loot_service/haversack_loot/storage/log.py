"""The roll log: the record of every roll with effects, under its player or else its receiver."""

import asyncio
import re
from typing import Annotated, Any, NamedTuple

import msgpack
from pydantic import Field

from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack_kit.paging import PageTokens
from haversack_kit.stored_format import require_known_format
from haversack_loot.storage.library import Library

ROLL_ID = re.compile(r"[0-9a-f]+(\.[0-9]+)?")
PAGE_BYTES = 3 * 1024 * 1024
READ_AT_ONCE = 50

LogEntry = Annotated[str, Field(pattern=rf"^[0-9]+:{ROLL_ID.pattern}$")]
"""When a roll was recorded, in microseconds, and its id."""

_TOKENS = PageTokens("ListRolls", tuple[LogEntry])


class Delivery(NamedTuple):
    """All that any replica needs to finish a pending roll."""

    transaction: bytes
    window_ms: int
    """How long after the roll it may be delivered."""
    keep_ms: int
    """How long the log keeps the roll afterwards."""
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

    @property
    def public(self) -> pb.RollRecord:
        """The roll as callers may see it, which is without its result while it is pending."""
        return without_result(self.roll) if self.delivery else self.roll


def without_result(roll: pb.RollRecord) -> pb.RollRecord:
    hidden = pb.RollRecord()
    hidden.CopyFrom(roll)
    hidden.ClearField("seed")
    hidden.ClearField("results")
    hidden.ClearField("pity_after")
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

    async def page(self, owner: str, size: int, token: str) -> tuple[list[pb.RollRecord], str]:
        """Returns the rolls that are older than the token, newest first, and the token that follows them."""
        last = _TOKENS.read(token)
        span = f"({last[0]}" if last else "+", "-", "BYLEX", "REV", "LIMIT", 0, size + 1
        found = await self._library.link.ask_durably("ZRANGE", self._keys.log(owner), *span)
        entries = [entry.decode() for entry in found[:size]]
        rolls: list[pb.RollRecord] = []
        room = PAGE_BYTES
        for start in range(0, len(entries), READ_AT_ONCE):
            some = entries[start : start + READ_AT_ONCE]
            records = await asyncio.gather(*(self.read(owner, entry.split(":")[1]) for entry in some))
            for entry, stored in zip(some, records, strict=True):
                if stored:
                    room -= stored.roll.ByteSize()
                    if room < 0 and rolls:
                        return rolls, _TOKENS.write(last)
                    rolls.append(stored.public)
                last = (entry,)
        return rolls, _TOKENS.write(last if len(found) > size else None)

    async def shorten(self, voided: StoredRoll) -> None:
        """Keeps a refused roll only as long as answers are kept, since a caller can make any number."""
        owner, roll_id = voided.owner, voided.roll.id
        keys = self._keys.roll(owner, roll_id)
        await self._library.call("shorten", keys, id=roll_id, owner=owner, keep_ms=self._voided_ms)
