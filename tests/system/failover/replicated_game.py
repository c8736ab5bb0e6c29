"""The loot tests' game, on Sentinel."""

import secrets
from contextlib import ExitStack

import pytest

from haversack import Inventory, Loot, errors, ops
from haversack_tools.local.service import LocalService, ledger_in
from tests.helpers.waiting import wait_until
from tests.loot.game import CATALOG, TABLES, tally

PATIENCE_SECONDS = 60


class ReplicatedGame(ExitStack):
    """`inventory` and `loot` wait for one replica. `unwaiting` does not, so it shows what the primary has."""

    def __init__(self, redis, folder):
        super().__init__()
        self.redis = redis
        self._folder = folder

    def open(self):
        self.inventory = self.start("inventory")
        self.unwaiting = self.start("inventory", wait_replicas=0)
        self.loot = self.start("loot", inventory_address=self.inventory.address)
        self.inventory.publish_catalog(CATALOG)
        self.loot.publish_tables(TABLES)

    def start(self, name, **settings):
        """Starts one more replica, and returns a client of it."""
        usual = {
            "wait_replicas": 1,
            "redis_timeout_seconds": 1,
            "heartbeat_seconds": 0.5,
            "sweep_seconds": 3600,
            "ledger_url": ledger_in(self._folder),
        }
        log = self._folder / f"{name}-{secrets.token_hex(2)}.log"
        service = LocalService(name, log, self.redis.settings() | usual | settings)
        self.callback(service.process.kill)
        client = Inventory if name == "inventory" else Loot
        return self.enter_context(client(service.address, timeout=PATIENCE_SECONDS))

    def hasty(self, client):
        """A client of the same replica that does not try again."""
        return self.enter_context(type(client)(client.address, timeout=PATIENCE_SECONDS, retry=False))

    def owner(self, template, **items):
        name = f"{template}-{secrets.token_hex(4)}"
        self.inventory.create(name, template)
        for item, count in items.items():
            self.inventory.apply(name, ops.add(item, count, to="stash"))
        return name

    def holdings(self, owner):
        return tally(self.unwaiting.get(owner).items)


def assert_unconfirmed(call):
    """The call reaches the primary, and fails for want of a replica. A busy machine may need a few tries."""

    def fails_for_want_of_a_replica():
        with pytest.raises(errors.Unavailable) as failure:
            call()
        return "only 0 of 1 Redis replicas" in failure.value.message

    wait_until(fails_for_want_of_a_replica)
