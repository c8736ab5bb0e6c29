"""Ties a request id, and a once key, to the first request that came with it.

A receipt holds that request with its seed and tables version, so whoever finds it can finish the job:
a retry, or another call about the same death. It lies with the receiver, because two such calls may
name different players.
"""

import secrets
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import msgpack

from haversack.errors import RequestIdReused
from haversack_kit.stored_format import FORMAT, require_known_format
from haversack_loot.orders import Order, order_from_bytes
from haversack_loot.storage.library import Call, Library, too_late
from haversack_loot.storage.migrations import Migration
from haversack_loot.tables.roller import new_seed


class Found(Enum):
    """How an earlier request's receipt was found."""

    BY_REQUEST_ID = auto()
    """It is replayed in any life of the receiver."""
    BY_ONCE_KEY = auto()
    """It counts only in the life that it was for."""


class Receipt(NamedTuple):
    call_id: str
    order: Order
    seed: int
    tables_version: int
    admitted_at_ms: int = 0
    """Known only once it has been stored and found. Format 1 lacks it."""
    expires_at_ms: int = 0
    as_stored: bytes = b""
    found: Found | None = None
    """None for the receipt that this very call stored."""

    @classmethod
    def new(cls, order: Order, tables_version: int) -> Self:
        return cls(
            secrets.token_hex(12), order, new_seed() if order.seed is None else order.seed, tables_version
        )

    def roll_id(self, index: int) -> str:
        return self.call_id if len(self.order.shares) == 1 else f"{self.call_id}.{index}"

    def pack(self) -> bytes:
        """Returns the stored form up to its time, which lua/functions/admit.lua appends."""
        request = self.order.request.SerializeToString()
        return bytes(
            msgpack.packb([FORMAT, self.call_id, self.order.kind, request, self.seed, self.tables_version])
        )

    @classmethod
    def unpack(cls, stored: bytes, expires_at_ms: int = 0, found: Found | None = None) -> Self:
        (stored_format, *fields), *time = _values_in(stored)
        require_known_format(stored_format)
        call_id, kind, request, seed, tables_version = fields
        order = order_from_bytes(kind, request)
        return cls(call_id, order, seed, tables_version, time[0] if time else 0, expires_at_ms, stored, found)


def _values_in(stored: bytes) -> list[Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=len(stored))
    unpacker.feed(stored)
    return list(unpacker)


def format_of(stored_receipt: bytes) -> int:
    """Returns a stored receipt's format, or 0 if it cannot be read."""
    try:
        return int(_values_in(stored_receipt)[0][0])
    except (ValueError, TypeError, LookupError):
        return 0


class Receipts:
    def __init__(self, library: Library, migration: Migration, receipt_ms: int) -> None:
        self._library = library
        self._keys = library.keys
        self._migration = migration
        self._receipt_ms = receipt_ms

    async def admit(self, new: Receipt, recent_ms: int) -> Receipt:
        """Returns an earlier request's receipt, or else stores `new`, for at most `recent_ms`."""
        offered = new.pack()
        reply = await self._admit(new.order, offered, recent_ms)
        return _earlier(new.order, reply) or new._replace(expires_at_ms=reply[1], as_stored=offered)

    async def admit_each(self, offers: Sequence[Receipt], recent_ms: int) -> list[Receipt | Exception | None]:
        """Stores each receipt whose request is new. None stands for one that `admit` must look into."""
        packed = [each.pack() for each in offers]
        calls = [
            self._admission(each.order, form, recent_ms) for each, form in zip(offers, packed, strict=True)
        ]
        admitted: list[Receipt | Exception | None] = []
        for new, form, reply in zip(
            offers, packed, await self._library.call_each("admit", calls), strict=True
        ):
            if isinstance(reply, Exception):
                admitted.append(reply)
            else:
                is_new = reply[0] == b"admitted"
                admitted.append(new._replace(expires_at_ms=reply[1], as_stored=form) if is_new else None)
        return admitted

    async def find(self, order: Order, recent_ms: int) -> Receipt | None:
        return _earlier(order, await self._admit(order, None, recent_ms))

    async def release(self, receipt: Receipt) -> None:
        """Takes the receipt off its once key, after a refusal or in another life of the receiver."""
        order = receipt.order
        if order.once_key:
            keys = (
                self._keys.index(order.receiver),
                self._keys.once(order.receiver, order.kind, order.once_key),
            )
            await self._library.call("release", keys, starting=receipt.as_stored)

    async def _admit(self, order: Order, offered: bytes | None, recent_ms: int) -> Any:
        keys, request = self._admission(order, offered, recent_ms)
        reply = await self._library.call("admit", keys, **request)
        if reply[0] == b"unmigrated":
            await self._migration.move_before_use(order.receiver, order.kind, order.once_key)
            reply = await self._library.call("admit", keys[:-1], **request)
        return reply

    def _admission(self, order: Order, offered: bytes | None, recent_ms: int) -> Call:
        receipt_ms, once_ms = min(self._receipt_ms, recent_ms), min(order.once_ms or recent_ms, recent_ms)
        too_late_at_ms = self._library.too_late_at_ms(
            max(receipt_ms, once_ms) if order.once_key else receipt_ms
        )
        request: dict[str, object] = {
            "receipt": offered,
            "receipt_ms": receipt_ms,
            "once_ms": once_ms,
            "too_late_at_ms": too_late_at_ms,
        }
        keys = [self._keys.index(order.receiver), self._keys.receipt(order.receiver, order.request_id)]
        if order.once_key:
            scope = order.receiver, order.kind, order.once_key
            keys += self._keys.once(*scope), self._keys.spent(*scope)
        return keys, request


def _earlier(order: Order, reply: list[Any]) -> Receipt | None:
    match reply:
        case [b"by_request_id", stored, expires_at_ms]:
            receipt = Receipt.unpack(stored, expires_at_ms, Found.BY_REQUEST_ID)
            if receipt.order.request != order.request:
                raise RequestIdReused(f"request id {order.request_id!r} was used for another request")
            return receipt
        case [b"by_once_key", stored, expires_at_ms]:
            return Receipt.unpack(stored, expires_at_ms, Found.BY_ONCE_KEY)
        case [b"too_late"]:
            raise too_late()
    return None
