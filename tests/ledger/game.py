"""An inventory service whose ledger drains and trims quickly."""

from collections import Counter

from haversack import Inventory
from haversack.v1.history_pb2 import HistoryKind
from haversack.v1.ledger_pb2 import LEDGER_STATE_OPENING
from haversack_kit.link.slots import slot_of
from tests.helpers import databases
from tests.helpers.holder import Holder
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

QUICK = {"ledger_drain_seconds": 0.05, "ledger_pause_seconds": 0.1}
NEVER_TRIM = {"ledger_pause_seconds": 3600}


def kind_of(entry):
    return HistoryKind.Name(entry.kind).removeprefix("HISTORY_KIND_").lower()


class Game:
    def __init__(self, deployment, **settings):
        self.deployment = deployment
        self.redis = deployment.redis
        self.service = None
        self.restart(**settings)
        self.inventory.publish_catalog(CATALOG)
        wait_until(lambda: self.inventory.get_ledger().state != LEDGER_STATE_OPENING)

    def restart(self, **settings):
        """Replaces the service by one with these settings, at the same address."""
        port = self.service and int(self.service.address.rpartition(":")[2])
        self.stop()
        self.service = self.deployment.start("inventory", port=port or 0, **QUICK | settings)
        if not port:
            self.inventory = self.deployment.enter_context(Inventory(self.service.address, timeout=30))

    def stop(self):
        if self.service:
            self.service.stop()

    def new(self, template="player", **options):
        return Holder(self.inventory, template, **options)

    def sql(self, statement):
        return databases.execute(self.deployment.ledger_url(), statement)

    def histories_in_redis(self):
        keys = self.deployment.keys()
        return [key for key in keys if key.endswith(":history")]

    def wait_until_trimmed(self):
        wait_until(lambda: not self.histories_in_redis())

    def story(self, owner, **filters):
        """Oldest first."""
        entries = reversed(list(self.inventory.history(owner.id, **filters)))
        return [(kind_of(entry), entry.item.definition, entry.item.count) for entry in entries]

    def gaps(self, owner_id, **filters):
        gaps = []
        list(self.inventory.history(owner_id, on_gap=gaps.append, **filters))
        return gaps

    def held(self):
        """What Redis has, by owner and definition."""
        held = Counter()
        for owner in self.inventory.list_owners():
            for item in self.inventory.get(owner).items:
                held[owner, item.definition] += item.count
        return dict(held)

    def held_by_the_feed(self):
        """What a reader of the whole feed takes each owner to have."""
        held = Counter()
        for record in self.inventory.feed():
            held[record.entry.owner, record.entry.item.definition] += record.entry.amount
            held[record.undone.owner, record.undone.item.definition] -= record.undone.amount
            held = Counter({key: count for key, count in held.items() if key[0] != record.erased_owner})
        return {key: count for key, count in held.items() if count}

    def assert_the_books_balance(self):
        held, supply = self.held(), Counter()
        for (_, definition), count in held.items():
            supply[definition] += count
        assert self.held_by_the_feed() == held
        latest = {day.definition: day.supply for day in self.inventory.economy().days}
        assert {definition: count for definition, count in latest.items() if count} == dict(supply)
        assert list(self.inventory.audit_ledger()) == []
        for owner in self.inventory.list_owners():
            answer = self.inventory.audit_owner(owner)
            assert (list(answer.damage), answer.is_compared_with_ledger) == ([], True)

    def save_redis(self, *, of=None):
        """Stops the service. Returns a function that stops it and rolls Redis, or one owner, back to now."""

        def keys():
            everything = self.deployment.keys()
            return [key for key in everything if not of or slot_of(key) == slot_of(f"{{{of.id}}}")]

        self.stop()
        saved = {key: (self.redis.dump(key), max(self.redis.pttl(key), 0)) for key in keys()}

        def roll_back():
            self.stop()
            for key in keys():
                self.redis.delete(key)
            for key, (dump, ttl) in saved.items():
                self.redis.restore(key, ttl, dump)

        return roll_back

    def save_ledger(self):
        """Stops the service. Returns a function that stops it and puts the database back to now."""
        self.stop()
        names = (
            "head",
            "terms",
            "rows",
            "cursors",
            "publications",
            "gaps",
            "holdings",
            "totals",
            "unmatched",
            "lives",
        )
        for name in names:
            self.sql(f"CREATE TABLE saved_{name} AS SELECT * FROM inventory_{name}")

        def put_back():
            self.stop()
            for name in names:
                self.sql(f"DELETE FROM inventory_{name}")
                self.sql(f"INSERT INTO inventory_{name} SELECT * FROM saved_{name}")

        return put_back
