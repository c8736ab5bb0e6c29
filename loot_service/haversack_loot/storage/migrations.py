"""Moves format 1's lasting once keys into the inventory service.

Format 1 kept each as a `spent` key here, which holds when the life that used it began, and had a timetable
of their owners. A key moves when a call brings it again, or else when its owner is due in that timetable.
It is removed here only once the inventory has it, so a step may be repeated or broken off.
"""

import asyncio
import io

import msgpack

from haversack.aio.inventory import AsyncInventory
from haversack.v1 import loot_pb2 as pb
from haversack_loot import once_keys
from haversack_loot.storage import reviews
from haversack_loot.storage.keys import bucket_of, once_key_named
from haversack_loot.storage.library import Library

UNKNOWN_LIFE = 1
"""In place of when a life began. Such a key counts for the owner that has the id when it moves."""
UNKNOWN_CALL = "format 1"
KEYS_AT_ONCE = 200


class Migration:
    def __init__(self, library: Library, inventory: AsyncInventory, every_seconds: float) -> None:
        self._library = library
        self._link = library.link
        self._keys = library.keys
        self._inventory = inventory
        self._every_seconds = every_seconds

    async def run(self) -> None:
        await reviews.run(self._library, self._keys.unmigrated, self._move_all, self._every_seconds)

    async def move_before_use(self, owner: str, kind: pb.RollKind.ValueType, key: str) -> None:
        """Moves one key. While its owner is absent it stays and refuses, as the owner may be restored."""
        if not await self._move(owner, [(kind, key)], drop_if_absent=False):
            raise once_keys.already_used(owner, key)

    async def _move_all(self, owner: str) -> None:
        index, cursor = self._keys.index(owner), b"0"
        while True:
            cursor, found = await self._link.ask_durably(
                "ZSCAN", index, cursor, "MATCH", "spent:*", "COUNT", KEYS_AT_ONCE
            )
            named = [once_key_named(name.decode()) for name in found[::2]]
            await self._move(owner, [each for each in named if each], drop_if_absent=True)
            if cursor == b"0":
                break
        await self._library.call(
            "end_migration", [index, self._keys.unmigrated(bucket_of(owner))], owner=owner
        )

    async def _move(
        self, owner: str, named: list[tuple[pb.RollKind.ValueType, str]], *, drop_if_absent: bool
    ) -> bool:
        """Returns False if it left the keys as they were. Those of an earlier life are only removed."""
        spent = [self._keys.spent(owner, *each) for each in named]
        # Read before the life, so that no key of a later life is taken for one of an earlier.
        lives = await asyncio.gather(*(self._link.ask_durably("GET", each) for each in spent))
        created_at_ms = await once_keys.created_at_ms(self._inventory, owner)
        if created_at_ms is None and not drop_if_absent:
            return False

        async def move_one(name: tuple[pb.RollKind.ValueType, str], spent_key: str, life: bytes) -> None:
            left_ms = await self._link.ask_durably("PTTL", spent_key)
            is_live = left_ms == -1 or left_ms > 0
            if created_at_ms and is_live and int(life) in (created_at_ms, UNKNOWN_LIFE):
                key = once_keys.shared_key(
                    *name, await self._call_that_used(owner, *name), max(left_ms, 0), 0
                )
                await once_keys.use(self._inventory, owner, created_at_ms, key)
            await self._library.call("release", [self._keys.index(owner), spent_key], starting=life)

        await asyncio.gather(*(move_one(*each) for each in zip(named, spent, lives, strict=True) if each[2]))
        return True

    async def _call_that_used(self, owner: str, kind: pb.RollKind.ValueType, key: str) -> str:
        """Returns the call id in the key's receipt, with which the rest of its party still passes."""
        receipt = await self._link.ask_durably("GET", self._keys.once(owner, kind, key))
        return next(msgpack.Unpacker(io.BytesIO(receipt)))[1] if receipt else UNKNOWN_CALL
