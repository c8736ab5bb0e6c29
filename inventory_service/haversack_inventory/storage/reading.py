"""Reads owners. A large snapshot waits for heavy work's turn, and serves all who were waiting for it."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgpack

from haversack.errors import OwnerNotFound
from haversack_inventory.decode.answers import unless_refused
from haversack_inventory.decode.records import snapshot
from haversack_inventory.encode.fields import table
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Effort, Library
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.raw_owner import RawOwner
from haversack_kit.lua import ScriptFailed

SNAPSHOTS_KEPT = 4


@dataclass(frozen=True)
class Reading:
    """The result of reading an owner: a snapshot, deltas or neither. An absent owner has no commit id."""

    commit_id: str = ""
    due_in_ms: int | None = None
    """How long until something in the owner expires."""
    snapshot: bytes = b""
    """Serialized."""
    deltas: list[bytes] = field(default_factory=list)


class Reader:
    def __init__(self, keys: Keys, library: Library) -> None:
        self._keys = keys
        self._library = library
        self._recent: dict[str, tuple[float, Reading]] = {}
        """The last large snapshots, each with when its reading began."""

    async def read(self, owner: str, *, since: str = "") -> Reading:
        """Returns the deltas after the commit `since` if the log has them all, and otherwise a snapshot."""
        asked_at = time.monotonic()
        reply = await self._run(owner, Effort.LIGHT_ONLY, since=since or None)
        if reply[0] not in (b"large", b"heavy"):
            return _reading(owner, reply)
        async with self._library.turn_at(self._keys.owner(owner).records, reads=True):
            began_at, reading = self._recent.get(owner, (0, Reading()))
            if reply[0] == b"large" and began_at >= asked_at:
                return reading
            began_at, reply = time.monotonic(), await self._run(owner, Effort.HEAVY, since=since or None)
            reading = await asyncio.to_thread(_reading, owner, reply)
            if reading.snapshot:
                self._recent.pop(owner, None)
                self._recent[owner] = began_at, reading
                if len(self._recent) > SNAPSHOTS_KEPT:
                    del self._recent[next(iter(self._recent))]
            return reading

    async def read_if_small(self, owner: str, *, since: str = "") -> Reading | None:
        """Like `read`, but returns None rather than wait for heavy work's turn."""
        reply = await self._run(owner, Effort.LIGHT_ONLY, since=since or None)
        return None if reply[0] in (b"large", b"heavy") else _reading(owner, reply)

    async def head(self, owner: str) -> Reading:
        """Returns only the commit id and the next expiry. Like any reading, it first commits what is due."""
        return _reading(owner, await self._run(owner, Effort.UNKNOWN, head_only=True))

    async def read_raw(self, owner: str, *, export_id: str | None = None) -> RawOwner:
        """Returns the owner's records and index as they are stored, or were at an export's cut."""
        word, *parts = await self._run(owner, Effort.UNKNOWN, with_index=True, export=export_id)
        if word == b"absent":
            raise OwnerNotFound(f"there is no owner '{owner}'")
        flat, index, moment = msgpack.unpackb(parts[0], raw=True) if word == b"set aside" else parts
        records = {
            field.decode(errors="replace"): packed
            for field, packed in zip(flat[::2], flat[1::2], strict=True)
        }
        entries = frozenset(entry.decode(errors="replace") for entry in index)
        return RawOwner(owner, records, entries, Moment.parse(moment.decode()))

    async def read_raw_if_openable(self, owner: str) -> RawOwner | None:
        """Like `read_raw`, but returns None if the owner is too damaged for Lua to open."""
        try:
            return await self.read_raw(owner)
        except ScriptFailed:
            return None

    async def _run(self, owner: str, effort: Effort, **options: object) -> list[Any]:
        request = msgpack.packb(table(owner=owner, **options))
        reply = await self._library.run("read", self._keys.owner(owner), request, effort=effort)
        if reply[0] == b"answered":
            unless_refused(reply[1])
        return reply


def _reading(owner: str, reply: Sequence[Any]) -> Reading:
    if reply[0] == b"absent":
        return Reading()
    word, head, listed = reply
    commit_id, due_in_ms = msgpack.unpackb(head)
    if word == b"snapshot":
        return Reading(commit_id, due_in_ms or None, snapshot=snapshot(owner, listed).SerializeToString())
    return Reading(commit_id, due_in_ms or None, deltas=listed)
