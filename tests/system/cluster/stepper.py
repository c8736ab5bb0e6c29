"""The steps of an exchange, one at a time."""

import secrets

import msgpack

from haversack.v1.inventory_pb2 import Transaction
from haversack_inventory.catalog.compiled import Catalog
from haversack_inventory.encode.transaction import encode_transaction
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.cluster.attempts import Exchange
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.owners import Owners
from haversack_kit.content.versions import Versions
from tests.helpers.waiting import wait_until

STEPS = ["peek", "prepare", "decide", "finish", "forget"]


class Stepper:
    @staticmethod
    def settings_for(deployment, **changes):
        usual = {"namespace": deployment.namespace, "exchange_seconds": 600}
        return InventorySettings(**deployment.settings | usual | changes)

    def __init__(self, link, settings):
        self.keys = Keys(settings.namespace, is_cluster=True)
        self._catalogs = Versions(link, self.keys.catalog, Catalog)
        self.cluster = Owners(link, self.keys, self._catalogs, settings).cluster

    async def open(self):
        await self._catalogs.refresh()
        return self

    def begin(self, actor, counterparty, *operations):
        owners = {"owner": actor.id, "counterparty": counterparty.id}
        return Attempt(self, Transaction(**owners, request_id=secrets.token_hex(4), operations=operations))


class Attempt:
    def __init__(self, stepper, transaction):
        self.transaction = transaction
        self._keys, self._cluster = stepper.keys, stepper.cluster
        self._exchange = Exchange(transaction, encode_transaction(transaction))

    async def through(self, last):
        for step in STEPS[: STEPS.index(last) + 1]:
            await getattr(self, step)()
        return self

    async def peek(self):
        self.peeked = await self._cluster.attempts.peek(self._exchange)

    async def prepare(self):
        self.prepared = await self._cluster.attempts.prepare(self._exchange, self.peeked)
        return self.prepared

    async def decide(self):
        self.decision = await self._cluster.completer.decide(self.prepared)
        return self.decision.verdict.decode()

    async def finish(self):
        await self._cluster.completer.finish(self.prepared, self.decision)

    async def forget(self):
        await self._cluster.completer.forget(self.verdict_key)

    def set_deadline(self, time_ms):
        """Of the proposal as this replica holds it, which saves waiting for the real one to pass."""
        proposal = msgpack.unpackb(self.prepared.proposal, raw=True) | {b"deadline_ms": time_ms}
        self.prepared = self.prepared._replace(proposal=msgpack.packb(proposal, use_bin_type=False))

    @property
    def verdict_key(self):
        return self._keys.verdict(self.prepared.counterparty, self.prepared.attempt)


def left_for_good(deployment, *holders):
    """The locks of these owners, and their verdicts that have no expiry."""
    keys = deployment.keys_of(*(holder.id for holder in holders))
    return [key for key in keys if ":exchange" in key and deployment.redis.ttl(key) == -1]


def assert_tidy(deployment, *holders):
    wait_until(lambda: not left_for_good(deployment, *holders))
