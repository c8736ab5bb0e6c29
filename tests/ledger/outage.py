"""A game on both services that goes on through an outage of its database, and knows what it was given."""

from haversack import Loot
from tests.helpers.waiting import wait_until
from tests.ledger.game import QUICK, Game

TABLES = {"tables": {"purse": {"entries": [{"item": "gold", "count": [1, 90]}]}}}


class Outage:
    def __init__(self, deployment, url):
        """Returns once the ledger has entries that are nowhere else."""
        self.game = Game(deployment, ledger_url=url)
        self._url, self._loot_service = url, None
        self.restart()
        self.loot.publish_tables(TABLES)
        self._player = self.game.new().id
        self._rolls = []
        self.play()
        self._wait_until_trimmed()

    def restart(self, **settings):
        """Replaces both services."""
        deployment, settings = self.game.deployment, QUICK | {"ledger_url": self._url} | settings
        if self._loot_service:
            self._loot_service.stop()
            self.game.restart(**settings)
        self._loot_service = deployment.start("loot", inventory_address=self.game.service.address, **settings)
        self.loot = deployment.enter_context(Loot(self._loot_service.address, timeout=30))

    def play(self, grants=5):
        self._rolls += [self.loot.grant(self._player, table="purse").roll for _ in range(grants)]

    def ledgers(self):
        return [self.game.inventory.get_ledger(), self.loot.get_ledger()]

    def services(self):
        return [self.game.service, self._loot_service]

    def assert_that_the_ledger_has_everything_once(self):
        self._wait_until_trimmed()
        self.assert_that_the_feeds_have_everything_once()
        assert list(self.loot.list_rolls(self._player)) == self._rolls[::-1]
        assert [list(each.gaps) for each in self.ledgers()] == [[], []]
        self.game.assert_the_books_balance()
        assert not any("Traceback" in service.process.output() for service in self.services())

    def assert_that_the_feeds_have_everything_once(self):
        assert [record.roll for record in self.loot.feed(owners=[self._player])] == self._rolls
        entries = [record.entry for record in self.game.inventory.feed(owners=[self._player])]
        won = [(roll.id, roll.results[0].items[0].count) for roll in self._rolls]
        assert [(entry.roll_id, entry.amount) for entry in entries] == won

    def _wait_until_trimmed(self):
        keys = self.game.deployment.keys
        wait_until(lambda: not any(key.endswith((":history", ":outbox")) for key in keys()))
