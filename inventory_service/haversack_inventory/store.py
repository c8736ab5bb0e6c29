"""Calls the Lua functions, and gives them what they ask for until they answer. See lua/entry.lua."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import OwnerNotFound, Unavailable
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.state_pb2 import Snapshot
from haversack_inventory import replies
from haversack_inventory.audit import LEDGER_MODULUS
from haversack_inventory.backup import FORMAT
from haversack_inventory.catalog import Catalog, WantedPrices
from haversack_inventory.encode.fields import Table, table
from haversack_inventory.encode.transaction import encode_transaction, fingerprint
from haversack_inventory.keys import Keys
from haversack_inventory.settings import InventorySettings
from haversack_inventory.stored import HEADER, StoredOwner
from haversack_kit.auth import caller_name
from haversack_kit.lua import LuaLibrary
from haversack_kit.redis_link import RedisLink
from haversack_kit.versions import Versions

# 88 random bits a call. Item ids are this and a counter, so they are never derived from a seed.
NONCE_BYTES = 11
# Enough for the chunks of the largest refit, or a price request from every operation.
MOST_ATTEMPTS = 2000

# Reading and deleting must work while Redis is full: they are how an operator gets out of it.
FUNCTIONS = {
    "apply": (),
    "create": (),
    "import": (),
    "erase": ("allow-oom",),
    "read": ("allow-oom",),
    "refit": ("allow-oom",),
    "delete": ("allow-oom",),
}
CONSTANTS = {name: value for name, value in vars(limits).items() if name.isupper()} | {
    "FORMAT": FORMAT,
    "LEDGER_MODULUS": LEDGER_MODULUS,
    "EXACT_INTEGER": 2**53 - 1,
    # In the units of lua/call.lua. A transaction's is enough to create 1,000 stacks in a grid.
    "WORK_IN_TRANSACTION": 45_000,
    "WORK_IN_SEARCH": 10_000,
    "WORK_IN_CHUNK": 10_000,
}


@dataclass(frozen=True)
class Reading:
    """What a reader lacks of an owner. An absent owner has no commit id."""

    commit_id: str = ""
    due_in_ms: int | None = None
    """How long until something in the owner expires."""
    snapshot: Snapshot | None = None
    deltas: list[bytes] = field(default_factory=list)


class Store:
    def __init__(
        self, link: RedisLink, keys: Keys, catalogs: Versions[Catalog], settings: InventorySettings
    ) -> None:
        self._keys = keys
        self._catalogs = catalogs
        self._lua = LuaLibrary(
            link, Path(__file__).with_name("lua"), functions=FUNCTIONS, constants=CONSTANTS
        )
        self._settings = msgpack.packb(
            {
                "receipt_ms": math.ceil(settings.receipt_seconds * 1000),
                "history_length": settings.history_length,
                "history_ms": math.ceil(settings.history_seconds * 1000),
                "log_length": settings.delta_log_length,
                "log_ms": math.ceil(settings.delta_log_seconds * 1000),
            }
        )

    async def apply(self, transaction: Transaction) -> Outcome:
        encoded = encode_transaction(transaction)
        if not self._catalogs.latest.compiled.knows(encoded.definitions, encoded.recipes):
            await (
                self._catalogs.refresh()
            )  # It may have been published a moment ago, through another replica.
        keys = [*self._keys.owner(transaction.owner)]
        if transaction.counterparty:
            keys += self._keys.owner(transaction.counterparty)
        if transaction.request_id:
            keys.append(self._keys.receipt(transaction.owner, transaction.request_id))

        def content(catalog: Catalog, prices: WantedPrices | None) -> bytes:
            return catalog.for_transaction(encoded.definitions, encoded.recipes, prices)

        word, answer = await self._run("apply", keys, encoded.packed, content, encoded.fingerprint)
        return replies.outcome(answer, transaction, replayed=word == b"replayed")

    async def create(self, owner: str, template: str, lifetime_ms: int | None) -> tuple[Snapshot, bool]:
        """The owner, and whether it is new."""
        await self._catalogs.refresh()  # Starting items are given once, so they must be the latest.
        request = msgpack.packb(table(owner=owner, template=template, lifetime_ms=lifetime_ms))
        word, records = await self._run(
            "create", self._keys.owner(owner), request, lambda catalog, _: catalog.for_creation(template)
        )
        return replies.snapshot(owner, records), word == b"created"

    async def delete(self, owner: str, expected_revision: int | None, request_id: str | None) -> bool:
        answer = await self._run_once("delete", owner, request_id, table(expected_revision=expected_revision))
        return bool(answer["deleted"])

    async def erase(self, owner: str) -> None:
        await self._run_once("erase", owner, None, {})

    async def put(self, stored: StoredOwner, request_id: str | None, *, overwrite: bool) -> bool:
        """Stores an imported owner. True means that it replaced one."""
        records = [
            part for field, packed in stored.records.items() if field != HEADER for part in (field, packed)
        ]
        fields = {"header": stored.record(HEADER), "records": records, "index": sorted(stored.index)}
        answer = await self._run_once("import", stored.owner, request_id, fields | {"overwrite": overwrite})
        return bool(answer["replaced"])

    async def _run_once(self, function: str, owner: str, request_id: str | None, fields: Table) -> Any:
        keys = [*self._keys.owner(owner), *([self._keys.receipt(owner, request_id)] if request_id else [])]
        # cmsgpack has no binary type, and reads any bytes as a string.
        request = msgpack.packb(table(owner=owner, request_id=request_id, **fields), use_bin_type=False)
        return (await self._run(function, keys, request, _bare, fingerprint(request)))[1]

    async def stored(self, owner: str) -> StoredOwner:
        request = msgpack.packb({"owner": owner, "with_index": True})
        word, *parts = await self._run("read", self._keys.owner(owner), request, _bare)
        if word == b"absent":
            raise OwnerNotFound(f"there is no owner '{owner}'")
        _, flat, index = parts
        records = {
            field.decode(errors="replace"): packed
            for field, packed in zip(flat[::2], flat[1::2], strict=True)
        }
        return StoredOwner(owner, records, frozenset(entry.decode(errors="replace") for entry in index))

    async def read(self, owner: str, *, since: str = "", head_only: bool = False) -> Reading:
        """The deltas after the commit `since` if they are all at hand, and otherwise a snapshot."""
        request = msgpack.packb(table(owner=owner, since=since or None, head_only=head_only or None))
        word, *parts = await self._run("read", self._keys.owner(owner), request, _bare)
        if word == b"absent":
            return Reading()
        commit_id, due_in_ms = msgpack.unpackb(parts[0])
        if word == b"snapshot":
            return Reading(commit_id, due_in_ms or None, snapshot=replies.snapshot(owner, parts[1]))
        return Reading(commit_id, due_in_ms or None, deltas=parts[1])

    async def _run(
        self,
        function: str,
        keys: Sequence[str],
        request: bytes,
        content: Callable[[Catalog, WantedPrices | None], bytes],
        request_fingerprint: bytes = b"",
    ) -> list[Any]:
        prices: WantedPrices | None = None
        for _ in range(MOST_ATTEMPTS):
            packed_content = content(self._catalogs.latest.compiled, prices)
            reply: list[Any] = await self._call(function, keys, packed_content, request, request_fingerprint)
            match reply[0]:
                case b"answered" | b"replayed":
                    answer = msgpack.unpackb(reply[1])
                    replies.raise_if_refused(answer)
                    return [reply[0], answer]
                case b"refit":
                    await self._refit(msgpack.unpackb(reply[1]))
                case b"prices":
                    wanted = msgpack.unpackb(reply[1])
                    prices = wanted["vendor"], {*wanted["definitions"], *(prices[1] if prices else ())}
                case word if word != b"again":
                    return reply
        raise Unavailable("the owner is still being brought up to date")

    async def _refit(self, report: dict[str, Any]) -> None:
        """An owner and this process follow different catalog versions. Either may be behind."""
        catalog = (await self._catalogs.refresh()).compiled
        if catalog.version != report["from_version"]:
            content = catalog.for_refit(report["template"], report.pop("definitions"))
            await self._call("refit", self._keys.owner(report["owner"]), content, msgpack.packb(report))

    async def _call(
        self,
        function: str,
        keys: Sequence[str],
        content: bytes,
        request: bytes,
        request_fingerprint: bytes = b"",
    ) -> Any:
        nonce = os.urandom(NONCE_BYTES).hex()
        args = self._settings, content, nonce, request, request_fingerprint, caller_name.get()
        return await self._lua.call(function, keys, *args, durable=function not in ("read", "refit"))


def _bare(catalog: Catalog, _: WantedPrices | None) -> bytes:
    return catalog.bare
