"""Rolls from when they are recorded until they are closed. A player has one such roll at a time."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from haversack.errors import Unavailable
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome
from haversack_loot.storage.keys import BUCKETS
from haversack_loot.storage.library import Call, Library
from haversack_loot.storage.log import StoredRoll, stored_from

SWEPT_FROM_A_BUCKET = 16


class Blocked(NamedTuple):
    """Another of the player's rolls came first, so nothing was done."""

    pending_roll_id: str = ""
    """That roll, if it is still pending. Otherwise it has moved the counters since they were read."""


def as_text(counters: Mapping[str, int]) -> dict[str, str]:
    """Returns pity counters as Lua takes them, since its numbers would round a large one."""
    return {counter: str(counters[counter]) for counter in counters} if counters else {}


def owner_and_id_in(entry: bytes) -> tuple[str, str]:
    """Reads an entry of a bucket's pending or doubted rolls, as `store.roll` in lua/store.lua makes it."""
    roll_id, owner = entry.decode().split(":", 1)
    return owner, roll_id


def closing_of(closed: StoredRoll) -> dict[str, Any]:
    """Returns a roll as lua/closing.lua takes it."""
    roll = closed.roll
    return {
        "body": roll.SerializeToString(),
        "at_us": str(closed.recorded_at_us),
        "stacks": str(closed.stacks),
        "answer": closed.answer.SerializeToString() if closed.answer else None,
        "has_once_key": bool(roll.once_key),
        "in_doubt": roll.status == pb.ROLL_STATUS_IN_DOUBT,
        "is_voided": roll.status == pb.ROLL_STATUS_VOIDED,
    }


def _as_recorded(new: StoredRoll, at_us: int) -> StoredRoll:
    new.roll.recorded_at_ms = at_us // 1000
    return new


def _recorded(new: StoredRoll, reply: list[Any]) -> StoredRoll | Blocked:
    match reply:
        case [b"recorded", at_us]:
            return _as_recorded(new, at_us)
        case [b"earlier", fields]:
            return stored_from(new.owner, fields)
        case [b"blocked", pending_roll_id]:
            return Blocked(pending_roll_id.decode())
    raise Unavailable("the request expired before its roll was recorded")


class PendingRolls:
    def __init__(self, library: Library, answer_ms: int) -> None:
        self._library = library
        self._keys = library.keys
        self._answer_ms = answer_ms

    async def record(
        self, new: StoredRoll, until_ms: int, counters: Mapping[str, int] | None = None
    ) -> StoredRoll | Blocked:
        """Stores the roll as pending, up to its receipt's expiry, or returns what is stored under its id.

        `counters` are all of the player's, if the roll read them.
        """
        keys, request = self._recording(new, until_ms, counters)
        return _recorded(new, await self._library.call("record", keys, **request))

    async def record_each(
        self, rolls: Sequence[tuple[StoredRoll, int, Mapping[str, int] | None]]
    ) -> list[StoredRoll | None]:
        """Does `record` for each. None stands for one that was not stored here and now."""
        replies = await self._library.call_each("record", [self._recording(*each) for each in rolls])
        return [
            _as_recorded(new, reply[1]) if isinstance(reply, list) and reply[0] == b"recorded" else None
            for (new, _, _), reply in zip(rolls, replies, strict=True)
        ]

    def _recording(self, new: StoredRoll, until_ms: int, counters: Mapping[str, int] | None) -> Call:
        assert new.delivery
        roll = new.roll
        return self._keys.roll(new.owner, roll.id), {
            "id": roll.id,
            "owner": new.owner,
            "body": roll.SerializeToString(),
            "stacks": str(new.stacks),
            "delivery": new.delivery.pack(),
            "until_ms": until_ms,
            "has_player": bool(roll.player),
            "counters": None if counters is None else as_text(counters),
        }

    async def close(self, pending: StoredRoll, closed: pb.RollRecord, answer: Outcome | None) -> StoredRoll:
        """Stores the final status and moves pity. Returns the roll as whoever closed it first left it."""
        stored = StoredRoll(pending.owner, closed, pending.stacks, None, answer)
        keys, request = self._closing(pending, stored)
        fields = await self._library.call("close", keys, **request)
        return stored_from(pending.owner, fields) if fields else stored

    async def close_each(
        self, rolls: Sequence[tuple[StoredRoll, StoredRoll]]
    ) -> list[StoredRoll | Exception]:
        """Does `close` for each roll, given as pending and as closed. An error is returned in its place."""
        replies = await self._library.call_each("close", [self._closing(*each) for each in rolls])
        return [
            stored_from(closed.owner, reply) if isinstance(reply, list) else reply or closed
            for (_, closed), reply in zip(rolls, replies, strict=True)
        ]

    def _closing(self, pending: StoredRoll, closed: StoredRoll) -> Call:
        assert pending.delivery
        owner, roll = pending.owner, closed.roll
        return self._keys.closing(owner, roll.id), {
            "id": roll.id,
            "owner": owner,
            "closed": closing_of(closed),
            "stay_ms": self._library.stay_ms,
            "keep_ms": pending.delivery.keep_ms,
            "answer_ms": self._answer_ms,
            "pity_after": as_text(roll.pity_after),
        }

    async def settle(self, settled: StoredRoll, keep_ms: int) -> StoredRoll:
        """Stores the new status of a roll that was in doubt. Returns the roll as it is now."""
        owner, roll = settled.owner, settled.roll
        fields = await self._library.call(
            "settle",
            self._keys.closing(owner, roll.id),
            id=roll.id,
            owner=owner,
            closed=closing_of(settled),
            stay_ms=self._library.stay_ms,
            keep_ms=keep_ms,
            is_delivered=roll.status == pb.ROLL_STATUS_DELIVERED,
        )
        return stored_from(owner, fields) if fields else settled

    async def abandon(self, owner: str, roll_id: str) -> None:
        await self._library.call("abandon", self._keys.roll(owner, roll_id), id=roll_id, owner=owner)

    async def overdue(self, age_ms: int) -> list[tuple[str, str]]:
        """Returns the owner and id of some rolls that have been pending, and left alone, for this long."""
        buckets = await asyncio.gather(*(self._overdue_in(bucket, age_ms) for bucket in range(BUCKETS)))
        return [owner_and_id_in(entry) for entry in chain.from_iterable(buckets)]

    async def _overdue_in(self, bucket: int, age_ms: int) -> Any:
        try:
            keys = [self._keys.pending(bucket)]
            return await self._library.call("overdue", keys, age_ms=age_ms, most=SWEPT_FROM_A_BUCKET)
        except Unavailable:
            return []  # One shard that is down must not hold up the others' rolls.

    async def count(self) -> int:
        ask = self._library.link.ask_durably
        return sum(await asyncio.gather(*(ask("ZCARD", self._keys.pending(n)) for n in range(BUCKETS))))
