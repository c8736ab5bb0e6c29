"""Ties a request id, and a once key, to the first request that came with it.

A ticket holds that request with its seed and tables version, so whoever finds it can finish the job:
a retry, or another call about the same death. It lies with the receiver, because two such calls may
name different players.
"""

from typing import NamedTuple, Self

import msgpack

from haversack.errors import RequestIdReused
from haversack.v1.loot_pb2 import RollRecord
from haversack_loot.lives import Life
from haversack_loot.orders import Order, order_from_bytes
from haversack_loot.storage.keys import bucket_of
from haversack_loot.storage.library import FORMAT, Storage, require_known_format, too_late


class Ticket(NamedTuple):
    id: str
    order: Order
    seed: int
    tables_version: int
    expires_at_ms: int = 0
    as_stored: bytes = b""
    found_by_once_key: bool = False
    """If so it binds only in the life that it was for, while a request id's is replayed in any."""

    def pack(self) -> bytes:
        request = self.order.request.SerializeToString()
        return bytes(
            msgpack.packb([FORMAT, self.id, self.order.kind, request, self.seed, self.tables_version])
        )

    @classmethod
    def unpack(cls, stored: bytes, expires_at_ms: int = 0) -> Self:
        stored_format, *fields = msgpack.unpackb(stored)
        require_known_format(stored_format)
        ticket_id, kind, request, seed, tables_version = fields
        return cls(ticket_id, order_from_bytes(kind, request), seed, tables_version, expires_at_ms, stored)


class Spent(Exception):
    """The once key was used in the life that began at this time, and its ticket is gone."""

    def __init__(self, created_at_ms: int) -> None:
        self.created_at_ms = created_at_ms


def format_of(stored_ticket: bytes) -> int:
    """0 for one that cannot be read."""
    try:
        return int(msgpack.unpackb(stored_ticket)[0])
    except (ValueError, TypeError, LookupError):
        return 0


class Tickets:
    def __init__(self, storage: Storage, receipt_ms: int) -> None:
        self._storage = storage
        self._keys = storage.keys
        self._receipt_ms = receipt_ms

    async def admit(self, fresh: Ticket, log_ms: int) -> Ticket:
        """The ticket that counts: an earlier one, or else `fresh`. None lasts longer than its rolls' log."""
        ticket = await self._admit(fresh.order, fresh, log_ms)
        assert ticket
        return ticket

    async def find(self, order: Order, log_ms: int) -> Ticket | None:
        return await self._admit(order, None, log_ms)

    async def release(self, ticket: Ticket) -> None:
        """Lets the once key be used again, after a refusal or in another life of the receiver."""
        order = ticket.order
        if order.once_key:
            key = self._keys.once(order.receiver, order.kind, order.once_key)
            await self._storage.lua.call("release", [self._keys.index(order.receiver), key], ticket.as_stored)

    async def release_spent(self, order: Order, spent: Spent) -> None:
        key = self._keys.spent(order.receiver, order.kind, order.once_key)
        await self._storage.lua.call("release", [self._keys.index(order.receiver), key], spent.created_at_ms)

    async def spend(self, roll: RollRecord, life: Life, once_ms: int, log_ms: int) -> None:
        """Remembers a once key beyond its ticket: for `once_ms`, or with 0 for the receiver's life."""
        owner = roll.receiver
        mark = self._keys.spent(owner, roll.kind, roll.once_key)
        review_ms = log_ms if life.expires_at_ms or not once_ms else 0
        keys = [self._keys.index(owner), mark, self._keys.once_key_reviews(bucket_of(owner))]
        await self._storage.lua.call("spend", keys, owner, life.created_at_ms, once_ms, review_ms)

    async def _admit(self, order: Order, fresh: Ticket | None, log_ms: int) -> Ticket | None:
        lifetimes = min(self._receipt_ms, log_ms), min(order.once_ms or log_ms, log_ms)
        too_late_at_ms = self._storage.too_late_at_ms(max(lifetimes) if order.once_key else lifetimes[0])
        keys = [self._keys.index(order.receiver), self._keys.receipt(order.receiver, order.request_id)]
        if order.once_key:
            scope = order.receiver, order.kind, order.once_key
            keys += [self._keys.once(*scope), self._keys.spent(*scope)]
        offered = fresh.pack() if fresh else b""
        match await self._storage.lua.call("admit", keys, offered, too_late_at_ms, *lifetimes):
            case [b"admitted", expires_at_ms] if fresh:
                return fresh._replace(expires_at_ms=expires_at_ms, as_stored=offered)
            case [b"earlier", stored, expires_at_ms]:
                ticket = Ticket.unpack(stored, expires_at_ms)
                if ticket.order.request != order.request:
                    raise RequestIdReused(f"request id {order.request_id!r} was used for another request")
                return ticket
            case [b"taken", stored, expires_at_ms]:
                return Ticket.unpack(stored, expires_at_ms)._replace(found_by_once_key=True)
            case [b"spent", created_at_ms]:
                raise Spent(int(created_at_ms))
            case [b"too_late"]:
                raise too_late()
        return None
