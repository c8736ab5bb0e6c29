"""Both services, with ways to look at their raw data and to leave rolls unfinished."""

import sys

import pytest

from haversack import Loot, errors, limits, ops
from haversack_tools import cli
from tests.helpers.proxy import Proxy
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

# The ring is so rare that it comes exactly when pity makes it certain.
RING = {"item": "ring", "weight": 1e-15, "pity": {"counter": "ring", "certain_at": 5}}
TABLES = {"tables": {"wish": {"entries": [RING, {"item": "arrow"}]}, "empty": {}}}
NO_SWEEPER = {"sweep_seconds": limits.SECONDS}
HERE = (0, 0, 0)
DELIVERY_MARK = b"roll:"  # How the once key of a roll's transaction begins.


class Game(Services):
    def __init__(self, deployment, **settings):
        super().__init__(deployment, loot_settings=NO_SWEEPER, **settings)
        self.deployment = deployment
        self.redis = deployment.redis
        self._cut_off = None
        self._ledger = {name: url for name, url in settings.items() if name == "ledger_url"}

    def publish(self):
        self.inventory.publish_catalog(CATALOG)
        self.loot.publish_tables(TABLES)
        return self

    def start_over(self):
        self.ada, self.bob, self.cat = (self.owner(name) for name in ("ada", "bob", "cat"))
        self.cave = self.owner("cave", "zone")
        return self

    def owner(self, name, template="player"):
        self.inventory.create(name, template)
        return self.inventory.owner(name)

    def items(self, owner):
        return list(self.inventory.get(owner.id).items)

    def count(self, owner, definition):
        return sum(item.count for item in self.items(owner) if item.definition == definition)

    def keys_with(self, text):
        every = self.deployment.keys()
        return [key for key in every if text in key]

    def key(self, ending):
        (only,) = [key for key in self.keys_with(ending) if key.endswith(ending)]
        return only

    def raw(self):
        """Every key's value, to show that nothing was touched. The archivers move their flags meanwhile."""
        keys = self.deployment.keys()
        return self.deployment.contents([key for key in keys if ":ledger" not in key and ":flags" not in key])

    def count_pending(self):
        return sum(self.redis.zcard(key) for key in self.keys_with(":pending"))

    def leave_pending(self, call):
        """Makes `call(loot)` on a replica that records the roll and then cannot deliver it."""
        if not self._cut_off:
            proxy = self.deployment.enter_context(Proxy(self.inventory_service.address))
            # Only deliveries are lost: after a slot's move or a reconnection it reads the catalog again.
            proxy.edit_request = lambda chunk: None if DELIVERY_MARK in chunk else chunk
            settings = {"inventory_address": proxy.address, "inventory_timeout_seconds": 0.3, **NO_SWEEPER}
            service = self.deployment.start("loot", **settings | self._ledger)
            self._cut_off = self.deployment.enter_context(Loot(service.address, timeout=60, retry=False))
        before = self.count_pending()

        def is_recorded():
            """A call that cannot read the catalog in time fails too, but before it has rolled."""
            with pytest.raises(errors.Unavailable):
                call(self._cut_off)
            return self.count_pending() > before

        wait_until(is_recorded)


def made(outcome):
    return outcome.delta.added[0]


def give(giver, receiver, what, count=None, **options):
    exchange = ops.exchange(give=ops.lot(what, count), authority="agreed", **options)
    return giver.using(counterparty=receiver.id).apply(exchange)


def fill(vendor):
    with pytest.raises(errors.NoRoom):
        for _ in range(100):
            vendor.add("r1x1")


def command(game, monkeypatch, capsys):
    """Runs `haversack` against a game, checks its exit status, and returns all that it printed."""

    def run(*arguments, status=0, at=game):
        monkeypatch.setenv("HAVERSACK_INVENTORY_ADDRESS", at.inventory_service.address)
        monkeypatch.setenv("HAVERSACK_LOOT_ADDRESS", at.loot_service.address)
        monkeypatch.setattr(sys, "argv", ["haversack", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.out + printed.err
        return printed.out + printed.err

    return run
