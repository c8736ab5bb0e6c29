"""What the ledger's code reads from Redis: history streams, and whether owners and their items exist."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

import msgpack

from haversack.v1.state_pb2 import Item
from haversack_inventory.decode.records import fill_item
from haversack_inventory.layout import ITEM_PREFIX
from haversack_inventory.storage.keys import Keys
from haversack_kit.ledger import Entry, EntryId
from haversack_kit.link import RedisLink
from haversack_kit.link.scan import KeyScan

COMMITS_PER_READ = 100
KEYS_PER_SCAN = 250


class Histories:
    def __init__(self, link: RedisLink, keys: Keys) -> None:
        self._link = link
        self._keys = keys
        self.now_ms = link.now_ms

    async def back_from(self, owner: str, newest: EntryId, least_ms: int, count: int) -> list[Entry]:
        return await self._range("XREVRANGE", owner, str(newest), str(least_ms), count)

    async def first(self, owner: str) -> Entry | None:
        return next(iter(await self._range("XRANGE", owner, "-", "+", 1)), None)

    async def between(self, owner: str, after: EntryId, last: EntryId | None) -> AsyncIterator[Entry]:
        """Yields the commits after one, up to another or to the end."""
        while commits := await self._range("XRANGE", owner, f"({after}", str(last or "+"), COMMITS_PER_READ):
            for commit in commits:
                yield commit
            after = commits[-1].id

    async def _range(self, command: str, owner: str, start: str, end: str, count: int) -> list[Entry]:
        found: list[Any] = await self._link.ask(
            command, self._keys.owner(owner).history, start, end, "COUNT", count
        )
        return [Entry(owner, EntryId.parse(text), 0, content) for text, (_, content) in found]

    async def every_id(self) -> AsyncIterator[list[str]]:
        """Yields, a few at a time, the ids that have an owner, and then those that have only a history."""
        scan = KeyScan(self._link, self._keys.owners_pattern(""))
        while not scan.is_finished:
            yield list(map(self._keys.owner_of, await scan.step(KEYS_PER_SCAN)))
        scan = KeyScan(self._link, self._keys.histories_pattern)
        while not scan.is_finished:
            yield await self.absent_among(list(map(self._keys.owner_of, await scan.step(KEYS_PER_SCAN))))

    async def absent_among(self, owners: Sequence[str]) -> list[str]:
        exist = await asyncio.gather(
            *(self._link.ask("EXISTS", self._keys.owner(each).records) for each in owners)
        )
        return [owner for owner, exists in zip(owners, exist, strict=True) if not exists]

    async def locked_among(self, owners: Sequence[str]) -> set[str]:
        """Returns the owners that are in the middle of an exchange on a cluster."""
        locks = await asyncio.gather(
            *(self._link.ask("EXISTS", self._keys.owner(each).lock) for each in owners)
        )
        return {owner for owner, is_locked in zip(owners, locks, strict=True) if is_locked}

    async def item(self, owner: str, item_id: str) -> Item | None:
        if not (
            packed := await self._link.ask("HGET", self._keys.owner(owner).records, ITEM_PREFIX + item_id)
        ):
            return None
        item = Item()
        fill_item(item, item_id, msgpack.unpackb(packed))
        return item
