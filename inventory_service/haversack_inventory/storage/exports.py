"""Begins, lists and ends the export of a live game. lua/state/export.lua says how its cut is kept."""

import asyncio
import logging
import secrets
import time
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgpack
from pydantic import Field

from haversack.errors import ExportLost, Unavailable
from haversack_inventory.decode.answers import unless_refused
from haversack_inventory.layout import EXPORT_CUT, EXPORT_LISTED, EXPORT_OWNER_PREFIX, EXPORT_ROLL_PREFIX
from haversack_inventory.storage.keys import Keys, OwnerKeys
from haversack_inventory.storage.library import Library
from haversack_kit.link import RedisLink
from haversack_kit.link.scan import KeyScan, ScanPlace
from haversack_kit.paging import PageTokens
from haversack_kit.tasks import detach, for_each

log = logging.getLogger(__name__)

STEPS_AT_ONCE = 128
HASHES_IN_PAGE = 512
KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 40
NAMES_IN_PAGE = 2000
# A cluster's cut is set this many times as far ahead as it took to reach every slot.
MARGIN = 2

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_TOKENS = PageTokens("ListExport", tuple[ScanPlace | None, _Count, _Count])


class Listing(NamedTuple):
    owners: list[str]
    late_rolls: dict[str, int]
    next_page_token: str


class Exports:
    def __init__(self, link: RedisLink, keys: Keys, library: Library) -> None:
        self._link = link
        self._keys = keys
        self._library = library
        # The first hash is opened first and closed last, which keeps a second export out.
        self._first, *self._rest = keys.exports

    async def begin(self, request_id: str, keep_ms: int) -> tuple[str, int]:
        """Returns the export's id and the time of its cut, which every slot has passed by then.

        Each attempt has a new id, because locks and verdicts may still name the cut of an earlier one.
        """
        export_id, terms = secrets.token_hex(8), {"request_id": request_id, "keep_ms": keep_ms}
        try:
            await self._step([self._first], "open", export_id, **terms)
            began = time.monotonic()
            await self._step(self._rest, "open", export_id, **terms, replaces=True)
            # With a time, the slots pass the cut together, and not one by one as this process reaches them.
            ahead_seconds = MARGIN * (time.monotonic() - began)
            at_ms = await self._link.now_ms() + int(ahead_seconds * 1000)
            if self._rest:
                scheduling = self._step(self._keys.exports, "schedule", export_id, at_ms=at_ms)
                await asyncio.gather(scheduling, asyncio.sleep(ahead_seconds))
            await self.renew(export_id, keep_ms)
        except (ExportLost, Unavailable, asyncio.CancelledError):
            detach(self.end(export_id))
            raise
        return export_id, at_ms

    async def renew(self, export_id: str, keep_ms: int) -> None:
        await self._step(self._keys.exports, "renew", export_id, keep_ms=keep_ms)

    async def end(self, export_id: str) -> None:
        await self._step(self._rest, "close", export_id)
        await self._step([self._first], "close", export_id)

    async def give_way(self, call_keys: Sequence[str]) -> bool:
        """Gives up an export that keeps copies beside a call's owner, since Redis is full. Play comes first.

        Returns whether there was one.
        """
        if len(call_keys) < len(OwnerKeys._fields):
            return False
        key = OwnerKeys(*call_keys[: len(OwnerKeys._fields)]).export
        cut, listed = await self._link.ask("HMGET", key, EXPORT_CUT, EXPORT_LISTED)
        if not listed:
            return False
        if await self._link.ask("DEL", key):  # Unlike UNLINK, it has freed the memory when it returns.
            log.warning("an export is given up, because redis is full")
            detach(self.end(msgpack.unpackb(cut)["id"]))
        return True

    async def _step(self, keys: Sequence[str], step: str, export_id: str, **terms: object) -> None:
        request = msgpack.packb({"step": step, "id": export_id, **terms})

        async def take(key: str) -> None:
            unless_refused((await self._library.run("cut", [key], request))[1])

        await for_each(keys, take, at_once=min(len(keys), STEPS_AT_ONCE))

    async def page(self, export_id: str, token: str, *, rolls_only: bool) -> Listing:
        """Lists the owners that exist, and then the hashes, which by then have any that ended meanwhile."""
        place, number, done = _TOKENS.read(token) or (None, 0, 0)
        if place or not (token or rolls_only):
            return await self._page_of_keys(export_id, place)
        hashes, names = self._keys.exports[number : number + HASHES_IN_PAGE], list[str]()
        lengths = await asyncio.gather(*(self._read(key, export_id, EXPORT_LISTED) for key in hashes))
        for key, (length,) in zip(hashes, lengths, strict=True):
            wanted = range(done + 1, int(length or 0) + 1)
            taken = wanted[: NAMES_IN_PAGE - len(names)]
            if taken:
                names += (name.decode() for name in await self._read(key, export_id, *taken) if name)
            if len(taken) < len(wanted):
                done += len(taken)
                break
            number, done = number + 1, 0
        owners, rolls = (
            [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
            for prefix in (EXPORT_OWNER_PREFIX, EXPORT_ROLL_PREFIX)
        )
        late = {roll_id: int(issued) for issued, roll_id in (roll.split(":", 1) for roll in rolls)}
        is_last = number >= len(self._keys.exports)
        return Listing(
            [] if rolls_only else owners, late, _TOKENS.write(None if is_last else (None, number, done))
        )

    async def _page_of_keys(self, export_id: str, place: ScanPlace | None) -> Listing:
        await self._read(self._first, export_id)
        scan, owners = KeyScan(self._link, self._keys.owners_pattern(""), place), list[str]()
        for _ in range(SCANS_PER_PAGE):
            if not scan.is_finished:
                owners += map(self._keys.owner_of, await scan.step(KEYS_PER_SCAN))
        return Listing(owners, {}, _TOKENS.write((scan.place, 0, 0)))

    async def _read(self, key: str, export_id: str, *fields: str | int) -> list[bytes | None]:
        """Returns fields of one of the export's hashes, or refuses if that is gone."""
        cut, *values = await self._link.ask_durably("HMGET", key, EXPORT_CUT, *fields)
        if not cut or msgpack.unpackb(cut)["id"] != export_id:
            raise ExportLost("the export has ended or lapsed, or Redis was full or has lost a part of it")
        return list(values)
