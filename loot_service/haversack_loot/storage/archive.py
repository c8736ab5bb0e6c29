"""Reads, replaces or removes all that is stored under one id, a batch at a time. See lua/archive.lua."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from haversack.errors import OwnerExists, RequestIdReused
from haversack.v1 import loot_pb2 as pb
from haversack_kit.stored_format import FORMAT, require_known_format
from haversack_loot.storage.keys import Keys, bucket_of, once_key_named
from haversack_loot.storage.library import Library, too_late
from haversack_loot.storage.log import StoredRoll, roll_id_in, stored_from
from haversack_loot.storage.pending import as_text, closing_of
from haversack_loot.storage.pity import counters_from
from haversack_loot.storage.receipts import format_of

BATCH = 200


class Place(NamedTuple):
    """How far an owner's data has been read. Either part is None once it has reached its end."""

    last: str | None
    """The last log entry, or "" before the first."""
    cursor: int | None
    """The index's."""

    @property
    def is_end(self) -> bool:
        return self.last is None and self.cursor is None


START = Place("", 0)


class ArchivedRoll(NamedTuple):
    stored: StoredRoll
    expires_at_ms: int
    """0 means never, here and below."""
    answer_expires_at_ms: int


class ArchivedOnceKey(NamedTuple):
    kind: pb.RollKind.ValueType
    key: str
    is_receipt: bool
    """Otherwise it is one that migrations.py has yet to move."""
    value: bytes
    expires_at_ms: int


class Page(NamedTuple):
    pity: Mapping[str, int]
    rolls: Sequence[ArchivedRoll]
    once_keys: Sequence[ArchivedOnceKey]


class _Batch(NamedTuple):
    entries: Sequence[str] = ()
    """Of the roll log."""
    names: Sequence[str] = ()
    """Of the index."""


class Archive:
    def __init__(self, library: Library, receipt_ms: int, *, migrate_within_ms: int) -> None:
        self._library = library
        self._link = library.link
        self._keys = library.keys
        self._receipt_ms = receipt_ms
        self._migrate_within_ms = migrate_within_ms

    async def read(self, player: str, place: Place) -> tuple[Page, Place]:
        """Returns the player's pity with the rolls and once keys after a place, and the next place."""
        batch, place = await self._newest(player, place)
        pity, rolls, indexed = await self._read(player, batch)
        archived_rolls = [
            ArchivedRoll(stored_from(player, fields), max(expiry, 0), max(answer_expiry, 0))
            for fields, expiry, answer_expiry in rolls
            if fields
        ]
        once_keys = [
            ArchivedOnceKey(*named, name.startswith("once:"), value, max(expiry, 0))
            for name, (value, expiry) in zip(batch.names, indexed, strict=True)
            if value and (named := once_key_named(name))
        ]
        return Page(counters_from(pity), archived_rolls, once_keys), place

    async def offer(self, player: str) -> None:
        """Puts the player's closed rolls in the outbox, oldest first."""
        log, start = self._keys.log(player), "-"
        while found := await self._link.ask_durably("ZRANGE", log, start, "+", "BYLEX", "LIMIT", 0, BATCH):
            call, batch = _Call(self._keys, player), _Batch(_decoded(found))
            await self._library.call("offer", call.declared, owner=player, batch=call.batch(batch))
            start = f"({batch.entries[-1]}"

    async def add(
        self,
        player: str,
        page: Page,
        request_id: str,
        fingerprint: str,
        *,
        mortal: bool,
        continues: bool,
        overwrite: bool,
    ) -> bool:
        """Stores a page, once for each request id. Returns whether it replaced what the player had."""
        replaces = overwrite and not continues
        if replaces:
            await self._refuse_newer_format(player)
        outcome = b"more"
        while outcome == b"more":
            call = _Call(self._keys, player)
            outcome = await self._library.call(
                "import",
                call.declared,
                owner=player,
                receipt=self._receipt(call, self._keys.import_receipt(player, request_id)),
                fingerprint=fingerprint,
                continues=continues,
                overwrite=overwrite,
                stay_ms=self._library.stay_ms,
                old=call.batch(await self._oldest(player) if replaces else _Batch()),
                new=call.page(page) | {"mortal": mortal, "migrate_within_ms": self._migrate_within_ms},
            )
        match outcome:
            case b"exists":
                raise OwnerExists(f"the loot service already has data of {player!r}")
            case b"reused":
                raise RequestIdReused("the request id was used for another request")
            case b"too_late":
                raise too_late()
        return outcome == b"replaced"

    async def erase(self, player: str, request_id: str) -> bool:
        """Removes all of the player's data, once for each request id. Returns whether there was any."""
        await self._refuse_newer_format(player)
        outcome = b"more"
        while outcome == b"more":
            call = _Call(self._keys, player)
            batch = call.batch(await self._oldest(player))
            receipt = (
                self._receipt(call, self._keys.erasure_receipt(player, request_id)) if request_id else None
            )
            outcome = await self._library.call(
                "erase",
                call.declared,
                owner=player,
                batch=batch,
                receipt=receipt,
                stay_ms=self._library.stay_ms,
                tombstone=call.declare(self._keys.tombstone(player)),
            )
        if outcome == b"too_late":
            raise too_late()
        return outcome == b"erased"

    def _receipt(self, call: "_Call", key: str) -> dict[str, int]:
        too_late_at_ms = self._library.too_late_at_ms(self._receipt_ms)
        return {"key": call.declare(key), "lifetime_ms": self._receipt_ms, "too_late_at_ms": too_late_at_ms}

    async def _refuse_newer_format(self, player: str) -> None:
        """A later release may keep more than this one knows to remove. Damage is no obstacle."""
        place = START
        while not place.is_end:
            batch, place = await self._newest(player, place)
            _, rolls, indexed = await self._read(player, batch)
            formats = [int(fields[0]) for fields, *_ in rolls if fields and fields[0].isdigit()]
            formats += [
                format_of(value)
                for name, (value, _) in zip(batch.names, indexed, strict=True)
                if value and name.startswith("once:")
            ]
            require_known_format(max(formats, default=FORMAT))

    async def _read(self, player: str, batch: _Batch) -> Any:
        call = _Call(self._keys, player)
        return await self._library.call("export", call.declared, owner=player, batch=call.batch(batch))

    async def _newest(self, player: str, place: Place) -> tuple[_Batch, Place]:
        """Returns the rolls and once keys that follow a place, and the place that follows them."""
        last, cursor = place
        entries: list[str] = []
        names: list[str] = []
        if last is not None:
            span = f"({last}" if last else "+", "-", "BYLEX", "REV", "LIMIT", 0, BATCH
            entries = _decoded(await self._link.ask_durably("ZRANGE", self._keys.log(player), *span))
        if cursor is not None:
            position, found = await self._link.ask_durably(
                "ZSCAN", self._keys.index(player), str(cursor), "COUNT", BATCH
            )
            cursor = int(position) or None
            names = [name for name in _decoded(found[::2]) if once_key_named(name)]
        last = entries[-1] if len(entries) == BATCH else None
        return _Batch(entries, names), Place(last, cursor)

    async def _oldest(self, player: str) -> _Batch:
        keys = self._keys.log(player), self._keys.index(player)
        found = await asyncio.gather(*(self._link.ask_durably("ZRANGE", key, 0, BATCH - 1) for key in keys))
        return _Batch(*map(_decoded, found))


class _Call:
    """Declares the keys of one call, and builds the tables that lua/archive.lua describes."""

    def __init__(self, keys: Keys, player: str) -> None:
        self._keys = keys
        self._player = player
        self.declared = [*keys.shared_by_rolls(player), keys.index(player), keys.mortal(player)]
        of_bucket = keys.unmigrated, keys.pity_reviews, keys.outbox, keys.flags
        self.declared += (key_of(bucket_of(player)) for key_of in of_bucket)

    def declare(self, *keys: str) -> int:
        """Appends keys, and returns the place of the first, counted from 1."""
        self.declared.extend(keys)
        return len(self.declared) - len(keys) + 1

    def batch(self, batch: _Batch) -> dict[str, Any]:
        return {
            "rolls": [self._roll(roll_id_in(entry)) | {"entry": entry} for entry in batch.entries],
            "indexed": [
                {"name": name, "key": self.declare(self._keys.indexed(self._player, name))}
                for name in batch.names
            ],
        }

    def page(self, page: Page) -> dict[str, Any]:
        return {
            "pity": as_text(page.pity),
            "rolls": [self._new_roll(each) for each in page.rolls],
            "indexed": [self._new_once_key(each) for each in page.once_keys],
        }

    def _roll(self, roll_id: str) -> dict[str, Any]:
        return {"id": roll_id, "key": self.declare(*self._keys.record_and_answer(self._player, roll_id))}

    def _new_roll(self, archived: ArchivedRoll) -> dict[str, Any]:
        roll, delivery = archived.stored.roll, archived.stored.delivery
        terms = {
            "expires_at": str(archived.expires_at_ms),
            "answer_until_ms": archived.answer_expires_at_ms or archived.expires_at_ms,
            "delivery": delivery.pack() if delivery else b"",
            "has_player": bool(delivery and roll.player),
        }
        return self._roll(roll.id) | closing_of(archived.stored) | terms

    def _new_once_key(self, once: ArchivedOnceKey) -> dict[str, Any]:
        key_of = self._keys.once if once.is_receipt else self._keys.spent
        key = self.declare(key_of(self._player, once.kind, once.key))
        return {"key": key, "value": once.value, "expires_at": str(once.expires_at_ms)}


def _decoded(members: Sequence[bytes]) -> list[str]:
    return [member.decode() for member in members]
