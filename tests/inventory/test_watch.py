"""The raw stream: a watcher's copy equals the server's, whatever is lost on the way."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import Inventory, InventoryView, errors, ops, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

HERE = ops.point("ground", 0, 0)
NEVER = 3600


class Follower:
    """Reads a stream and keeps copies. Applying a delta out of order raises."""

    def __init__(self, client, owners, views=()):
        self.views = {view.owner: view for view in views}
        self.kinds = []
        self.stream = client.watch(owners, resume_tokens={view.owner: view.commit_id for view in views})
        self._events = iter(self.stream)
        self.until(lambda: "heartbeat" in self.kinds)

    def until(self, condition):
        while not condition():
            event = next(self._events)
            self.kinds.append(kind := event.WhichOneof("event"))
            if kind == "snapshot":
                self.views[event.snapshot.owner] = InventoryView.from_snapshot(event.snapshot)
            elif kind == "delta":
                self.views[event.delta.owner] = self.views[event.delta.owner].after(event.delta)
            elif kind == "absent":
                self.views[event.absent] = None
        return self

    def catches_up_with(self, holder):
        """Returns what it took, heartbeats aside."""
        start, server = len(self.kinds), holder.inventory.get(holder.id)
        self.until(lambda: self.views.get(holder.id) and self.views[holder.id].commit_id == server.commit_id)
        assert self.views[holder.id].to_snapshot() == server
        return [kind for kind in self.kinds[start:] if kind != "heartbeat"]


@pytest.fixture
def private(own_redis, tmp_path):
    """Starts replicas on a Redis that the test may tamper with."""
    with Deployment(own_redis.url, tmp_path) as deployment:

        def start(**settings):
            address = deployment.start("inventory", **settings).address
            client = deployment.enter_context(Inventory(address, timeout=30))
            client.publish_catalog(CATALOG)
            return client

        start.deployment = deployment
        yield start


def lose_messages(deployment, *calls):
    """Commits while Redis forbids publishing."""

    def set_rule(rule):
        for server in deployment.primaries():
            server.execute_command("ACL", "SETUSER", server.acl_whoami(), rule)

    set_rule("-spublish")
    for call in calls:
        call()
    set_rule("+spublish")


def test_a_stream_starts_with_snapshots_and_goes_on_with_both_sides_deltas(ada, zone, second_replica):
    follower = Follower(second_replica, [ada.id, zone.id])
    assert follower.kinds == ["snapshot", "snapshot", "heartbeat"]
    ada.facing(zone).exchange(give=ada.give("sword"), give_to=HERE)
    assert follower.catches_up_with(ada) + follower.catches_up_with(zone) == ["delta"] * 3
    assert follower.views[zone.id].definitions["sword"].name == "Iron Sword"


def test_an_absent_or_deleted_owner_is_reported_and_the_stream_stays_open(inventory, new):
    follower = Follower(inventory, ["phoenix"])
    assert follower.kinds == ["absent", "heartbeat"]
    for _ in range(2):
        phoenix = new("player", owner="phoenix")
        assert follower.catches_up_with(phoenix) == ["snapshot"]
        phoenix.add("gold")
        assert follower.catches_up_with(phoenix) == ["delta"]
        inventory.delete("phoenix")
        follower.until(lambda: follower.views["phoenix"] is None)


def test_each_owner_resumes_from_its_own_token(ada, bo, zone, inventory):
    views = [ada.view, bo.view]
    for _ in range(3):
        ada.add("gold")
    follower = Follower(inventory, [ada.id, bo.id, zone.id], views)
    assert sorted(follower.kinds) == ["delta"] * 3 + ["heartbeat", "snapshot"]
    assert follower.catches_up_with(ada) == []


@pytest.mark.parametrize(
    "token", ["nonsense", "1-000000000000", "99999999999999999999999-x", "0-", "-1-a", "é"]
)
def test_an_unknown_token_brings_a_snapshot(ada, inventory, token):
    ada.add("gold")
    assert inventory.watch([ada.id], resume_tokens={ada.id: token}).read()[0].snapshot.revision == 2


def test_a_token_older_than_the_log_or_than_a_huge_delta_brings_a_snapshot(ada, zone, inventory):
    views = [ada.view, zone.view]
    inventory.batch_apply(transaction(ada.id, ops.add("gold")) for _ in range(65))
    zone.add("r1x1", 20, to=HERE, attributes={"text": "x" * 4000})
    zone.add("ring", to=HERE)
    assert Follower(inventory, [ada.id, zone.id], views).kinds == ["snapshot", "snapshot", "heartbeat"]


def test_a_token_from_an_owners_earlier_life_brings_a_snapshot(ada, inventory):
    ada.add("sword")
    earlier_life = ada.view
    inventory.delete(ada.id)
    inventory.create(ada.id, "player")
    for expected_revision in (2, 3):
        assert ada.add("gold").revision == expected_revision
        assert Follower(inventory, [ada.id], [earlier_life]).kinds == ["snapshot", "heartbeat"]


def test_streams_opened_during_a_flood_of_commits_miss_none(ada, inventory, second_replica):
    done = threading.Event()

    def flood():
        while not done.is_set():
            inventory.batch_apply(transaction(ada.id, ops.add("dust")) for _ in range(8))

    with ThreadPoolExecutor() as pool:
        flooding = pool.submit(flood)
        try:
            for _ in range(15):
                follower = Follower(second_replica, [ada.id])
                follower.until(lambda kinds=follower.kinds: kinds.count("delta") >= 10)
                assert follower.views[ada.id].count("dust") == follower.views[ada.id].revision - 1
                follower.stream.cancel()
        finally:
            done.set()
        flooding.result()


def test_one_stream_follows_a_thousand_owners(ada, inventory):
    follower = Follower(inventory, [ada.id, *(f"nobody-{n}" for n in range(999))])
    ada.add("gold")
    assert (follower.kinds.count("absent"), follower.catches_up_with(ada)) == (999, ["delta"])


def test_a_process_subscribes_once_for_an_owner_and_stops_with_its_last_watcher(ada, inventory, shared):
    channel = shared.owner_key(ada.id)
    first, second = Follower(inventory, [ada.id]), Follower(inventory, [ada.id])
    assert shared.subscribers(channel) == 1
    first.stream.cancel()
    ada.add("gold")
    assert second.catches_up_with(ada) == ["delta"]
    second.stream.cancel()
    wait_until(lambda: shared.subscribers(channel) == 0)


def test_a_gap_is_filled_from_the_log_or_else_by_a_snapshot(private):
    ada = Holder(private(heartbeat_seconds=NEVER, delta_log_length=3), "player")
    follower = Follower(ada.inventory, [ada.id])
    for lost, repair in ((2, ["delta"] * 3), (3, ["snapshot"])):
        lose_messages(private.deployment, *[lambda: ada.add("gold")] * lost)
        ada.add("ring")
        assert follower.catches_up_with(ada) == repair


def test_a_heartbeat_catches_a_lost_last_message_and_a_lost_rebirth(private):
    ada = Holder(client := private(heartbeat_seconds=0.05), "player")
    follower = Follower(client, [ada.id])
    lose_messages(private.deployment, lambda: ada.add("gold"))
    assert follower.catches_up_with(ada) == ["delta"]
    lose_messages(
        private.deployment,
        lambda: client.delete(ada.id),
        lambda: client.create(ada.id, "player"),
        lambda: ada.add("ring"),
    )
    assert "snapshot" in follower.catches_up_with(ada)


def test_a_stream_survives_the_loss_of_the_subscription_and_catches_up(private):
    ada = Holder(private(heartbeat_seconds=NEVER), "player")
    follower = Follower(ada.inventory, [ada.id])
    lose_messages(private.deployment, lambda: ada.add("gold"))
    assert sum(server.client_kill_filter(_type="pubsub") for server in private.deployment.primaries()) == 1
    assert follower.catches_up_with(ada) == ["delta"]
    ada.add("ring")
    assert follower.catches_up_with(ada) == ["delta"]


def test_a_subscription_that_dies_without_closing_is_replaced(private):
    with RedisProxies(private.deployment) as proxy:
        watching = private(heartbeat_seconds=NEVER, redis_timeout_seconds=2, **proxy.settings)
        ada = Holder(private(), "player")
        follower = Follower(watching, [ada.id])
        proxy.edit_reply = lambda chunk: (
            b"" if b"smessage" in chunk or chunk.startswith(b"*2\r\n$4\r\npong") else chunk
        )
        ada.add("gold")
        assert follower.catches_up_with(ada) == ["delta"]


def test_a_reader_that_stops_reading_gets_a_snapshot_and_holds_nobody_up(private):
    client = private(watch_queue_bytes=100_000, heartbeat_seconds=NEVER)
    zone = Holder(client, "zone")
    with Inventory(client.address) as slow_client:
        slow = Follower(slow_client, [zone.id])
        for _ in range(2):
            zone.add("r1x1", 50, to=HERE, attributes={"text": "x" * 4000})
        rewrites = [item.id for item in zone.view.items()]
        quick = Follower(client, [zone.id])
        for level in range(2, 150):  # About 60 MB, which is more than gRPC buffers.
            zone.apply(*(ops.update(item, level=level) for item in rewrites))
            assert quick.catches_up_with(zone) == ["delta"]
        caught_up = slow.catches_up_with(zone)
    assert "snapshot" in caught_up and len(caught_up) < 148


def test_a_watch_must_name_each_owner_once(inventory):
    for owners in ([], ["a", "a"]):
        with pytest.raises(errors.InvalidRequest):
            inventory.watch(owners).read()
