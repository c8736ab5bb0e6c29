"""The record of every roll with effects, and the pity counters that move with it."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import msgpack

from haversack import limits
from haversack.errors import InvalidRequest, LimitExceeded, RequestIdReused, Unavailable
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack_loot.storage.keys import BUCKETS, bucket_of
from haversack_loot.storage.library import Storage, require_known_format, too_late

ROLL_ID = re.compile(r"[0-9a-f]+(\.[0-9]+)?")
PAGE_TOKEN = re.compile(rf"[0-9]+:{ROLL_ID.pattern}")
PAGE_BYTES = 3 * 1024 * 1024
READ_AT_ONCE = 50
SWEPT_FROM_A_BUCKET = 16


class Delivery(NamedTuple):
    """All that is needed to finish a pending roll, by any replica."""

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
    delivery: Delivery | None
    """Present while it is pending."""
    answer: Outcome | None
    is_new: bool = False
    """Whether this very call recorded it."""

    @property
    def public(self) -> pb.RollRecord:
        """What callers may see."""
        return without_result(self.roll) if self.delivery else self.roll


class Busy(Exception):
    """The player has a pending roll, which must be settled first."""

    def __init__(self, roll_id: str) -> None:
        self.roll_id = roll_id


class StalePity(Exception):
    """The roll did not start from the player's counters, which are these."""

    def __init__(self, counters: dict[str, int]) -> None:
        self.counters = counters


def without_result(roll: pb.RollRecord) -> pb.RollRecord:
    hidden = pb.RollRecord()
    hidden.CopyFrom(roll)
    hidden.ClearField("seed")
    hidden.ClearField("results")
    hidden.ClearField("pity_after")
    return hidden


class RollLog:
    def __init__(self, storage: Storage, *, receipt_ms: int, answer_ms: int) -> None:
        self._storage = storage
        self._link = storage.link
        self._keys = storage.keys
        self._lua = storage.lua
        self._receipt_ms = receipt_ms
        self._answer_ms = answer_ms

    async def record(self, roll: pb.RollRecord, stacks: int, delivery: Delivery, until_ms: int) -> StoredRoll:
        """Stores the roll as pending, or returns what is stored under its id. Raises Busy or StalePity."""
        owner = roll.player or roll.receiver
        packed = roll.SerializeToString(), stacks, delivery.pack()
        checks = until_ms, int(bool(roll.player)), *_in_pairs(roll.pity_before)
        match await self._call("record", owner, roll.id, *packed, *checks):
            case [b"recorded", at_us]:
                roll.recorded_at_ms = at_us // 1000
                return StoredRoll(owner, roll, stacks, delivery, None, is_new=True)
            case [b"earlier", fields]:
                return stored_from(owner, fields)
            case [b"busy", pending]:
                raise Busy(pending.decode())
            case [b"stale", counters]:
                raise StalePity(counters_from(counters))
        raise Unavailable("the request expired before its roll was recorded")

    async def mark(self, pending: StoredRoll, settled: pb.RollRecord, answer: Outcome | None) -> StoredRoll:
        """Returns the roll as it now stands, which is another's mark if that came first."""
        assert pending.delivery
        record = settled.SerializeToString(), pending.delivery.keep_ms
        reply = answer.SerializeToString() if answer else b"", min(self._answer_ms, pending.delivery.keep_ms)
        in_doubt = int(settled.status == pb.ROLL_STATUS_IN_DOUBT)
        keys = [
            *self._keys.roll(pending.owner, settled.id),
            self._keys.pity_reviews(bucket_of(pending.owner)),
        ]
        fields = await self._lua.call(
            "mark", keys, settled.id, pending.owner, *record, *reply, in_doubt, *_in_pairs(settled.pity_after)
        )
        if fields:
            return stored_from(pending.owner, fields)
        return StoredRoll(pending.owner, settled, pending.stacks, None, answer)

    async def shorten(self, voided: StoredRoll) -> None:
        """Keeps a refused roll only as long as answers are kept. A caller can make any number of them."""
        await self._call("shorten", voided.owner, voided.roll.id, max(self._answer_ms, self._receipt_ms))

    async def abandon(self, owner: str, roll_id: str) -> None:
        await self._call("abandon", owner, roll_id)

    async def read(self, owner: str, roll_id: str) -> StoredRoll | None:
        fields = await self._call("read", owner, roll_id) if ROLL_ID.fullmatch(roll_id) else None
        return stored_from(owner, fields) if fields else None

    async def page(self, owner: str, size: int, token: str) -> tuple[list[pb.RollRecord], str]:
        """Rolls older than the token, newest first, and the token that follows them."""
        if token and not PAGE_TOKEN.fullmatch(token):
            raise InvalidRequest("page_token is not one that ListRolls gave")
        span = f"({token}" if token else "+", "-", "BYLEX", "REV", "LIMIT", 0, size + 1
        found = [
            entry.decode() for entry in await self._link.ask_durably("ZRANGE", self._keys.log(owner), *span)
        ]
        entries = found[:size]
        rolls: list[pb.RollRecord] = []
        room = PAGE_BYTES
        for start in range(0, len(entries), READ_AT_ONCE):
            some = entries[start : start + READ_AT_ONCE]
            records = await asyncio.gather(*(self.read(owner, entry.split(":")[1]) for entry in some))
            for entry, stored in zip(some, records, strict=True):
                if stored:
                    room -= stored.roll.ByteSize()
                    if room < 0 and rolls:
                        return rolls, token
                    rolls.append(stored.public)
                token = entry
        return rolls, token if len(found) > size else ""

    async def overdue(self, age_ms: int) -> list[tuple[str, str]]:
        """The owner and id of some rolls that have been pending, and not handed out, for this long."""
        buckets = await asyncio.gather(*(self._overdue_in(bucket, age_ms) for bucket in range(BUCKETS)))
        entries = (entry.decode().split(":", 1) for entry in chain.from_iterable(buckets))
        return [(owner, roll_id) for roll_id, owner in entries]

    async def _overdue_in(self, bucket: int, age_ms: int) -> Any:
        try:
            return await self._lua.call("overdue", [self._keys.pending(bucket)], age_ms, SWEPT_FROM_A_BUCKET)
        except Unavailable:
            return []  # One shard that is down must not hold up the others' rolls.

    async def count_pending(self) -> int:
        return sum(
            await asyncio.gather(
                *(self._link.ask_durably("ZCARD", self._keys.pending(n)) for n in range(BUCKETS))
            )
        )

    async def pity(self, player: str) -> dict[str, int]:
        """Raises Busy while a pending roll may still move the counters."""
        return _pity_reply(
            await self._lua.call("get_pity", [self._keys.turn(player), self._keys.pity(player)])
        )

    async def set_pity(self, player: str, counters: Mapping[str, int], request_id: str) -> dict[str, int]:
        keys = [self._keys.turn(player), self._keys.pity(player), self._keys.pity_receipt(player, request_id)]
        keys += [self._keys.index(player), self._keys.pity_reviews(bucket_of(player))]
        receipt = hashlib.sha256(repr(sorted(counters.items())).encode()).digest(), self._receipt_ms
        args = *receipt, self._storage.too_late_at_ms(self._receipt_ms), *_in_pairs(counters)
        return _pity_reply(await self._lua.call("set_pity", keys, player, *args))

    def _call(self, function: str, owner: str, roll_id: str, *args: bytes | str | int) -> Awaitable[Any]:
        return self._lua.call(function, self._keys.roll(owner, roll_id), roll_id, owner, *args)


def _pity_reply(reply: list[Any]) -> dict[str, int]:
    match reply:
        case [b"busy", pending]:
            raise Busy(pending.decode())
        case [b"reused"]:
            raise RequestIdReused("the request id was used for another request")
        case [b"too_late"]:
            raise too_late()
        case [b"too_many"]:
            raise LimitExceeded(f"a player has at most {limits.PITY_COUNTERS:,} pity counters")
    return counters_from(reply[1])


def stored_from(owner: str, fields: list[Any]) -> StoredRoll:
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


def _in_pairs(counters: Mapping[str, int]) -> list[str | int]:
    return [part for counter in counters for part in (counter, counters[counter])] if counters else []


def counters_from(pairs: list[bytes]) -> dict[str, int]:
    return {counter.decode(): int(misses) for counter, misses in zip(pairs[::2], pairs[1::2], strict=True)}
