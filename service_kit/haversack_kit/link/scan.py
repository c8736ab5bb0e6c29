"""Walks the keys of every primary, a step at a time, and can be resumed from its place.

SCAN finds every key that one run of one server holds throughout. So a primary's slots count as done only
if, at the end of its scan, it is the same run and still holds them; the rest are scanned again.
"""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from haversack.errors import Unavailable
from haversack_kit.link import slots
from haversack_kit.link.pipe import Pipe
from haversack_kit.link.redis_link import RedisLink
from haversack_kit.link.wire import ErrorReply
from haversack_kit.paging import ScanCursor

_MASK_BYTES = slots.SLOTS // 8


class ScanPlace(NamedTuple):
    """How far a scan has come. `to_do` and `in_hand` are bitmaps of slots."""

    to_do: bytes
    in_hand: bytes
    server: str
    run_id: str
    cursor: ScanCursor


class KeyScan:
    """Lists matching keys on all primaries. It misses none that exists throughout, and may repeat one."""

    def __init__(self, link: RedisLink, pattern: str, place: ScanPlace | None = None) -> None:
        self._link = link
        self._pattern = pattern
        self._to_do, self._in_hand, self._server, self._run_id, self._cursor = slots.ALL_SLOTS, 0, "", "", 0
        if place:
            self._to_do = int.from_bytes(place.to_do) & slots.ALL_SLOTS
            self._in_hand = int.from_bytes(place.in_hand) & self._to_do
            self._server, self._run_id, self._cursor = place.server, place.run_id, place.cursor

    @property
    def is_finished(self) -> bool:
        return not self._to_do

    @property
    def place(self) -> ScanPlace | None:
        """Where another scan can go on from, or None once this one has finished."""
        if self.is_finished:
            return None
        to_do, in_hand = (mask.to_bytes(_MASK_BYTES) for mask in (self._to_do, self._in_hand))
        return ScanPlace(to_do, in_hand, self._server, self._run_id, self._cursor)

    async def step(self, count: int) -> list[bytes]:
        """The matching keys among about `count` more."""
        pipe = self._pipe_in_hand() or await self._take_next_primary()
        cursor, keys = await pipe.ask("SCAN", str(self._cursor), "MATCH", self._pattern, "COUNT", count)
        found = [key for key in keys if self._in_hand >> slots.slot_of(key) & 1]
        if not int(cursor):
            run_id, held = await self._identify(pipe)
            if run_id == self._run_id:
                self._to_do &= ~(self._in_hand & held)
            self._in_hand = 0
        self._cursor = int(cursor)
        return found

    def _pipe_in_hand(self) -> Pipe | None:
        pipes = self._link.topology.pipes() if self._in_hand else []
        return next((pipe for pipe in pipes if self._name_of(pipe) == self._server), None)

    async def _take_next_primary(self) -> Pipe:
        """Starts on a primary that has slots left to scan. One that is down is left for last."""
        for is_fresh in (False, True):
            if is_fresh:
                await self._link.topology.refresh()
            failure = Unavailable(
                f"Redis is moving slot {slots.lowest_of(self._to_do)}, or has no primary for it"
            )
            for pipe in self._link.topology.pipes():
                try:
                    self._run_id, held = await self._identify(pipe)
                except Unavailable as silence:
                    failure = silence
                    continue
                if held & self._to_do:
                    self._in_hand, self._server, self._cursor = held & self._to_do, self._name_of(pipe), 0
                    return pipe
            if not self._link.is_cluster:
                break
        raise failure

    def _name_of(self, pipe: Pipe) -> str:
        """A checksum of the primary's address, since a page token should not show the address itself."""
        return f"{zlib.crc32(repr(pipe.server.address).encode()):x}" if self._link.is_cluster else ""

    async def _identify(self, pipe: Pipe) -> tuple[str, int]:
        """The server's run id, and the slots that it holds."""
        run_id = None
        with suppress(ErrorReply):  # An ACL may forbid INFO.
            run_id = re.search(rb"run_id:(\w{12})", await pipe.ask("INFO", "server"))
        run = run_id[1].decode() if run_id else ""
        if not self._link.is_cluster:
            return run, slots.ALL_SLOTS
        # A slot cannot leave and come back without raising the epoch.
        epoch, held = slots.held_firmly(await pipe.ask("CLUSTER", "NODES"))
        return f"{run}/{epoch}", held & ~sum(1 << slot for slot in self._link.topology.orphaned_slots)
