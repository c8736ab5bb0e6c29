"""What can be done to an owner, each as a call of a Lua function."""

from dataclasses import dataclass, field
from typing import Any

import msgpack

from haversack.errors import OwnerNotFound
from haversack.v1.inventory_pb2 import Life, Outcome, Transaction
from haversack.v1.state_pb2 import Snapshot
from haversack_inventory.catalog import Catalog
from haversack_inventory.cluster.attempts import Attempts, Exchange
from haversack_inventory.cluster.settling import Settler
from haversack_inventory.cluster.sweeper import Sweeper
from haversack_inventory.decode.answers import fill_outcome, unless_refused
from haversack_inventory.decode.records import snapshot
from haversack_inventory.encode.fields import Table, table
from haversack_inventory.encode.transaction import encode_transaction, fingerprint
from haversack_inventory.keys import Keys
from haversack_inventory.scripts import Content, Scripts, bare
from haversack_inventory.settings import InventorySettings
from haversack_inventory.stored import HEADER, StoredOwner
from haversack_kit.link import RedisLink
from haversack_kit.versions import Versions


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
        self._is_cluster = link.is_cluster
        self._scripts = Scripts(link, keys, catalogs, settings, self._unlock)
        self.settler = Settler(link, keys, self._scripts)
        self.attempts = Attempts(keys, self._scripts, self.settler, settings.exchange_seconds)
        self.sweeper = Sweeper(link, keys, self.settler, settings.exchange_sweep_seconds)

    async def apply(self, transaction: Transaction, outcome: Outcome) -> None:
        """Fills in `outcome`, which saves copying it into the response."""
        encoded = encode_transaction(transaction)
        if not self._catalogs.latest.compiled.knows(encoded.definitions, encoded.recipes):
            await self._catalogs.refresh()  # Another replica may have published it a moment ago.
        if transaction.counterparty and self._is_cluster:
            word, answer = await self.attempts.run(Exchange(transaction, encoded))
        else:
            keys = self._keys.of_request(transaction.owner, transaction.request_id, transaction.counterparty)
            word, answer = await self._scripts.run(
                "apply", keys, encoded.packed, encoded.fingerprint, content=encoded.content
            )
        fill_outcome(outcome, unless_refused(answer), transaction)
        outcome.replayed = word == b"replayed"

    async def create(self, owner: str, template: str, lifetime_ms: int | None) -> tuple[Snapshot, bool]:
        """The owner, and whether it is new."""
        await self._catalogs.refresh()  # Starting items are given once, so they must be the latest.
        request: Table = {"template": template, "lifetime_ms": lifetime_ms}
        word, records = await self._run(
            "create", owner, request, lambda catalog, _: catalog.for_creation(template)
        )
        return snapshot(owner, records), word == b"created"

    async def delete(self, owner: str, expected_revision: int | None, request_id: str | None) -> bool:
        answer = await self._run_once("delete", owner, request_id, table(expected_revision=expected_revision))
        return bool(answer["deleted"])

    async def life(self, owner: str) -> Life | None:
        life = await self._run_once("life", owner, None, {})
        return Life(**life) if life else None

    async def erase(self, owner: str) -> None:
        await self._run_once("erase", owner, None, {})

    async def import_(self, stored: StoredOwner, request_id: str | None, *, overwrite: bool) -> bool:
        """True means that it replaced an owner."""
        records = [
            part for field, packed in stored.records.items() if field != HEADER for part in (field, packed)
        ]
        fields = {"header": stored.record(HEADER), "records": records, "index": sorted(stored.index)}
        answer = await self._run_once("import", stored.owner, request_id, fields | {"overwrite": overwrite})
        return bool(answer["replaced"])

    async def stored(self, owner: str) -> StoredOwner:
        word, *parts = await self._run("read", owner, {"with_index": True})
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
        word, *parts = await self._run(
            "read", owner, {"since": since or None, "head_only": head_only or None}
        )
        if word == b"absent":
            return Reading()
        commit_id, due_in_ms = msgpack.unpackb(parts[0])
        if word == b"snapshot":
            return Reading(commit_id, due_in_ms or None, snapshot=snapshot(owner, parts[1]))
        return Reading(commit_id, due_in_ms or None, deltas=parts[1])

    async def _run(self, function: str, owner: str, request: Table, content: Content = bare) -> list[Any]:
        """For a function that has replies of its own, and answers only to refuse."""
        packed = msgpack.packb(table(owner=owner, **request))
        reply = await self._scripts.run(function, self._keys.owner(owner), packed, content=content)
        if reply[0] == b"answered":
            unless_refused(reply[1])
        return reply

    async def _run_once(self, function: str, owner: str, request_id: str | None, fields: Table) -> Any:
        """For a function that always answers, and with a request id replays its first answer."""
        keys = self._keys.of_request(owner, request_id)
        # cmsgpack has no binary type, and reads any bytes as a string.
        request = msgpack.packb(table(owner=owner, request_id=request_id, **fields), use_bin_type=False)
        _, answer = await self._scripts.run(function, keys, request, fingerprint(request))
        return unless_refused(answer)

    async def _unlock(self, owner: str) -> None:
        await self.settler.unlock(owner)
