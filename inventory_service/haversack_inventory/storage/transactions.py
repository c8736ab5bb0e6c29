"""Runs transactions, alone or in groups. Each outcome is filled in place, which saves copying it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_inventory.catalog.compiled import Catalog
from haversack_inventory.decode.answers import fill_outcome, unless_refused
from haversack_inventory.encode.transaction import EncodedTransaction, encode_transaction
from haversack_inventory.storage.cluster.attempts import Exchange
from haversack_inventory.storage.cluster.exchanges import ClusterExchanges
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.library import Library, Try
from haversack_kit.content.versions import Versions
from haversack_kit.link import RedisFull
from haversack_kit.server.batches import Entry, Progress


class Transactions:
    def __init__(
        self, keys: Keys, catalogs: Versions[Catalog], library: Library, cluster: ClusterExchanges | None
    ) -> None:
        self._keys = keys
        self._catalogs = catalogs
        self._library = library
        self._cluster = cluster

    async def apply(self, transaction: Transaction, outcome: Outcome) -> None:
        await self._finish(transaction, encode_transaction(transaction), outcome)

    async def apply_together(self, entries: Sequence[Entry]) -> list[Progress]:
        """Tries each entry's transaction once. On a cluster each goes alone, since a script has one slot."""
        if self._cluster:
            return [partial(self.apply, entry.request, entry.result.outcome) for entry in entries]
        catalog = self._catalogs.latest.compiled
        progress: list[Progress] = [None] * len(entries)
        tried: dict[int, EncodedTransaction] = {}
        tries: list[Try] = []
        for place, entry in enumerate(entries):
            try:
                encoded = encode_transaction(entry.request)
            except Exception as error:
                progress[place] = error
                continue
            if catalog.knows(encoded.definitions, encoded.recipes):
                tried[place], keys, more = encoded, self._keys_of(entry.request), (encoded.fingerprint,)
                content = encoded.content(catalog, None)
                tries.append((keys, content, encoded.packed, more, entry.call, encoded.guarded_seconds))
            else:
                progress[place] = partial(self._finish, entry.request, encoded, entry.result.outcome)
        for place, reply in zip(tried, await self._library.try_each("apply", tries), strict=True):
            progress[place] = self._progress_of(entries[place], tried[place], reply)
        return progress

    def _progress_of(self, entry: Entry, encoded: EncodedTransaction, reply: Any) -> Progress:
        if isinstance(reply, RedisFull):
            return partial(self._finish, entry.request, encoded, entry.result.outcome)
        if isinstance(reply, Exception):
            return reply
        if reply[0] not in (b"answered", b"replayed"):
            return partial(self._finish, entry.request, encoded, entry.result.outcome, reply)
        try:
            _fill(entry.result.outcome, reply, entry.request)
        except Exception as error:
            return error
        return None

    async def _finish(
        self,
        transaction: Transaction,
        encoded: EncodedTransaction,
        outcome: Outcome,
        first_reply: list[Any] | None = None,
    ) -> None:
        if not self._catalogs.latest.compiled.knows(encoded.definitions, encoded.recipes):
            await self._catalogs.refresh()  # Another replica may have published it a moment ago.
        reply: Sequence[Any]
        if transaction.counterparty and self._cluster:
            reply = await self._cluster.attempts.run(Exchange(transaction, encoded))
        else:
            reply = await self._library.run(
                "apply",
                self._keys_of(transaction),
                encoded.packed,
                encoded.fingerprint,
                content=encoded.content,
                guarded_seconds=encoded.guarded_seconds,
                reply=first_reply,
            )
        _fill(outcome, reply, transaction)

    def _keys_of(self, transaction: Transaction) -> list[str]:
        return self._keys.of_request(transaction.owner, transaction.request_id, transaction.counterparty)


def _fill(outcome: Outcome, reply: Sequence[Any], transaction: Transaction) -> None:
    word, answer = reply
    fill_outcome(outcome, unless_refused(answer), transaction)
    if word == b"replayed":
        outcome.replayed = True
