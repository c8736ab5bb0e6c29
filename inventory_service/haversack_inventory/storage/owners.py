"""The actions on an owner: creation, deletion, listing and import."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

import msgpack

from haversack.errors import NewerFormat, Unavailable
from haversack_inventory.catalog.compiled import Catalog
from haversack_inventory.decode.answers import unless_refused
from haversack_inventory.decode.records import snapshot
from haversack_inventory.encode.fields import LuaTable, table
from haversack_inventory.encode.transaction import fingerprint
from haversack_inventory.layout import HEADER
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage import listing
from haversack_inventory.storage.cluster.exchanges import ClusterExchanges
from haversack_inventory.storage.exports import Exports
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Library
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.raw_owner import RawOwner
from haversack_inventory.storage.reading import Reader
from haversack_inventory.storage.transactions import Transactions
from haversack_kit.content.versions import Versions
from haversack_kit.link import RedisFull, RedisLink
from haversack_kit.lua import ScriptFailed

INDEX_ENTRIES_AT_ONCE = 2000
# The staged index of an interrupted import expires after this long.
STAGED_SECONDS = 600
IMPORT_ATTEMPTS = 20


class Standing(NamedTuple):
    """Where an owner stands before an import, from lua/functions/standing.lua."""

    moment: Moment
    commit_id: str | None
    """None if there is no such owner."""
    imported: list[Moment]
    """If an import made it, the copy's moment and the import's own."""


class Findings(NamedTuple):
    """What an import would undo."""

    objection: str | None = None
    events: bytes = b""
    """For its history entry, packed."""


class Owners:
    def __init__(
        self, link: RedisLink, keys: Keys, catalogs: Versions[Catalog], settings: InventorySettings
    ) -> None:
        self._link = link
        self._keys = keys
        self._catalogs = catalogs
        self._library = Library(link, keys, catalogs, settings, self._unlock, self._make_room)
        self.exports = Exports(link, keys, self._library)
        self.reader = Reader(keys, self._library)
        self.cluster = ClusterExchanges(link, keys, self._library, settings) if link.is_cluster else None
        self.transactions = Transactions(keys, catalogs, self._library, self.cluster)

    async def create(self, owner: str, template: str, lifetime_ms: int | None) -> tuple[bytes, bool]:
        """Creates the owner unless it exists. Returns its serialized snapshot, and whether it is new."""
        await self._catalogs.refresh()  # Starting items are given once, so they must be the latest.
        request = msgpack.packb(table(owner=owner, template=template, lifetime_ms=lifetime_ms))
        try:
            word, *records = await self._create(owner, template, request)
        except RedisFull:  # It may exist, with an expiry or a refit due that only a reading can commit now.
            await self.reader.head(owner)
            word, *records = await self._create(owner, template, request)
        if word == b"answered":
            unless_refused(*records)
        if records:
            return snapshot(owner, *records).SerializeToString(), word == b"created"
        if existing := (await self.reader.read(owner)).snapshot:
            return existing, False
        raise Unavailable(f"'{owner}' ended while it was being read")

    async def _create(self, owner: str, template: str, request: bytes) -> list[Any]:
        keys = self._keys.owner(owner)
        return await self._library.run(
            "create", keys, request, content=lambda catalog, _: catalog.for_creation(template)
        )

    async def list_ids(
        self, prefix: str, template: str, page_size: int, page_token: str
    ) -> tuple[list[str], str]:
        """Returns a page of owner ids, and the next page's token."""
        return await listing.list_owners(self._link, self._keys, prefix, template, page_size, page_token)

    async def delete(self, owner: str, expected_revision: int | None, request_id: str | None) -> bool:
        answer = await self._answer_of(
            "delete", owner, request_id, table(expected_revision=expected_revision)
        )
        return bool(answer["deleted"])

    async def life(self, owner: str) -> dict[str, Any]:
        """Returns what Redis knows of an owner's life, as lua/functions/life.lua gives it."""
        return await self._answer_of("life", owner, None, {}) or {}

    async def balance(self, owner: str) -> str:
        """Puts all that the owner holds in its history, for the ledger. Returns why it could not, or ""."""
        try:
            await self._answer_of("balance", owner, None, {})
        except (NewerFormat, ScriptFailed) as failure:
            return str(failure)
        return ""

    async def erase(self, owner: str, request_id: str | None) -> None:
        # The field keeps a deletion's receipt from answering for an erasure with the same request id.
        await self._answer_of("erase", owner, request_id, {"erases": True})

    async def standing(self, owner: str) -> Standing:
        answer = await self._answer_of("standing", owner, None, {})
        imported = list(map(Moment.parse, answer.get("imported", "").split()))
        return Standing(Moment.parse(answer["moment"]), answer.get("commit_id"), imported)

    async def import_(
        self,
        stored: RawOwner,
        request_id: str | None,
        examine: Callable[[Standing], Awaitable[Findings]],
        *,
        overwrite: bool,
    ) -> bool:
        """Stores an exported owner over the state that `examine` saw. Returns whether it replaced one."""
        records = [
            part for field, packed in stored.records.items() if field != HEADER for part in (field, packed)
        ]
        index = sorted(stored.index)
        fields = table(header=stored.record(HEADER), records=records, overwrite=overwrite)
        # Lua does not read the digest: it puts the index into the request's fingerprint.
        fields |= {"index_entries": len(index), "index_digest": fingerprint("\n".join(index).encode())}
        fields["moment"] = str(stored.moment)
        staged = self._keys.staged_index(stored.owner, secrets.token_hex(8))
        try:
            await self._stage(staged, index)
            for _ in range(IMPORT_ATTEMPTS):
                standing = await self.standing(stored.owner)
                found = table(commit_id=standing.commit_id, last_history_id=standing.moment.last_id)
                found |= table(**(await examine(standing))._asdict())
                packed = msgpack.packb(found, use_bin_type=False)
                answer = await self._answer_of("import", stored.owner, request_id, fields, [staged], packed)
                if "replaced" in answer:
                    return bool(answer["replaced"])
            raise Unavailable(f"'{stored.owner}' changes too fast to be replaced; take it out of play first")
        finally:
            await self._link.ask("UNLINK", staged)

    async def _stage(self, key: str, index: Sequence[str]) -> None:
        for start in range(0, len(index), INDEX_ENTRIES_AT_ONCE):
            scored = [part for entry in index[start : start + INDEX_ENTRIES_AT_ONCE] for part in (0, entry)]
            await asyncio.gather(
                self._link.ask("ZADD", key, *scored), self._link.ask("EXPIRE", key, STAGED_SECONDS)
            )

    async def _answer_of(
        self,
        function: str,
        owner: str,
        request_id: str | None,
        fields: LuaTable,
        more_keys: Sequence[str] = (),
        *more: bytes,
    ) -> Any:
        """Calls a Lua function on one owner, and returns its answer or raises its refusal."""
        keys = [
            *self._keys.owner(owner),
            *more_keys,
            *([self._keys.receipt(owner, request_id)] if request_id else []),
        ]
        # cmsgpack has no binary type, and reads any bytes as a string.
        request = msgpack.packb(table(owner=owner, request_id=request_id, **fields), use_bin_type=False)
        _, answer = await self._library.run(function, keys, request, fingerprint(request), *more)
        return unless_refused(answer)

    async def _make_room(self, call_keys: Sequence[str]) -> bool:
        return await self.exports.give_way(call_keys)

    async def _unlock(self, owner: str) -> None:
        assert self.cluster, "only a cluster has locks"
        await self.cluster.completer.unlock(owner)
