"""What a process holds of large requests and answers is bounded, and small ones go on meanwhile."""

import queue
import signal
from contextlib import ExitStack

import grpc
import pytest

from haversack import Inventory, errors, ops
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub
from tests.helpers.services import metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

LIMIT = 1024 * 1024
HERE = ops.point("ground", 0, 0)
READERS = 24
NO_READ_AHEAD = ("grpc.http2.bdp_probe", 0)


class Game(ExitStack):
    """A service with room for `LIMIT` large bytes, a small owner "ada", and a large one, "cave"."""

    def __init__(self, deployment, redis):
        super().__init__()
        self.redis = redis
        settings = {"max_large_bytes": LIMIT, "heartbeat_seconds": 0.1, "redis_timeout_seconds": 60}
        self.service = deployment.start("inventory", redis_url=redis.url, metrics_port=0, **settings)
        self.inventory = self.enter_context(Inventory(self.service.address, timeout=60))
        self.inventory.publish_catalog(CATALOG)
        self.inventory.create("ada", "player")
        self.inventory.create("cave", "zone")

    def fill_the_cave(self):
        """Returns the size of its snapshot, which is above the limit."""
        for _ in range(6):
            self.inventory.apply("cave", ops.add("r1x1", 50, to=HERE, attributes={"text": "x" * 4000}))
        return self.inventory.get("cave").ByteSize()

    def channel(self, *options):
        options = [("grpc.use_local_subchannel_pool", 1), *options]
        return self.enter_context(grpc.insecure_channel(self.service.address, options))

    def stall(self, owner):
        """Opens a stream on a connection of its own, and does not read it."""
        stub = InventoryServiceStub(self.channel(NO_READ_AHEAD))
        return stub.Watch(pb.WatchRequest(owners=[pb.WatchedOwner(owner=owner)]))

    def large_bytes(self):
        return metric(self.service, "haversack_large_bytes")


@pytest.fixture
def game(own_redis, deployment):
    with Game(deployment, own_redis) as started:
        yield started


def test_readers_that_queued_while_there_was_room_wait_once_it_is_gone(game):
    size = game.fill_the_cave()
    first = game.inventory.watch(["cave"])  # Its subscription serves the rest.
    first.read()
    game.redis.process.send_signal(signal.SIGSTOP)
    try:
        streams = [game.stall("cave") for _ in range(READERS)]
        wait_until(lambda: metric(game.service, "haversack_watchers") == READERS + 1)
    finally:
        game.redis.process.send_signal(signal.SIGCONT)
    wait_until(lambda: game.large_bytes() > LIMIT)
    game.inventory.get("cave")  # Its turn comes after theirs.
    wait_until(lambda: game.large_bytes() < 2 * size, timeout=10)

    for stream in streams:
        stream.cancel()
    wait_until(lambda: game.large_bytes() == 0)


def test_few_reads_of_a_large_catalog_start_on_the_same_room(game):
    tome = {"tome": {"properties": {"text": "x" * LIMIT}}}
    game.inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | tome})
    wait_until(lambda: game.large_bytes() == 0)
    game.redis.process.send_signal(signal.SIGSTOP)
    try:
        method = f"/{Inventory.service}/GetCatalog"
        unread = [game.channel(NO_READ_AHEAD).unary_stream(method)(b"") for _ in range(READERS)]
        wait_until(lambda: metric(game.service, "haversack_load") == READERS)
    finally:
        game.redis.process.send_signal(signal.SIGCONT)
    wait_until(lambda: game.large_bytes() > LIMIT)
    game.inventory.get("ada")  # Redis answers it after them.
    assert game.large_bytes() < READERS / 2 * LIMIT

    for call in unread:
        call.cancel()
    wait_until(lambda: game.large_bytes() == 0)


def test_a_stream_that_waits_for_room_serves_its_small_owners_and_then_catches_up(game):
    events = iter(game.inventory.watch(["ada", "crypt"]))

    def until(kind):
        return getattr(next(event for event in events if event.HasField(kind)), kind)

    until("heartbeat")
    game.fill_the_cave()
    hog = game.stall("cave")
    wait_until(lambda: game.large_bytes() > LIMIT)
    game.inventory.import_owner(game.inventory.export_owner("cave").replace('"cave"', '"crypt"'))

    for _ in range(3):
        until("heartbeat")
        revision = game.inventory.apply("crypt", ops.add("gold", to=HERE)).revision
        game.inventory.apply("ada", ops.add("gold"))
        assert until("delta").owner == "ada"

    hog.cancel()
    snapshot = until("snapshot")
    assert (snapshot.owner, snapshot.revision) == ("crypt", revision)
    game.inventory.apply("crypt", ops.add("ring", to=HERE))
    assert until("delta").parent_commit_id == snapshot.commit_id


def test_a_stream_that_waits_for_room_is_ended_when_the_service_stops(game):
    game.fill_the_cave()
    hog = game.stall("cave")
    wait_until(lambda: game.large_bytes() > LIMIT)
    waiting = game.inventory.watch(["ada", "cave"])
    waiting.read()
    game.service.process.send_signal(signal.SIGTERM)
    with pytest.raises(errors.Unavailable, match="stopping"):
        list(waiting)
    hog.cancel()


def test_an_upload_counts_as_it_arrives_and_only_one_passes_the_limit(game):
    game.fill_the_cave()
    export = game.inventory.export_owner("cave").encode()
    wait_until(lambda: game.large_bytes() == 0)
    pieces = [queue.SimpleQueue(), queue.SimpleQueue()]
    first, second = (
        InventoryServiceStub(game.channel()).UploadOwner.future(iter(each.get, None)) for each in pieces
    )
    try:
        pieces[0].put(pb.UploadOwnerRequest(overwrite=True, pieces=[export[:LIMIT]]))
        wait_until(lambda: game.large_bytes() >= LIMIT, timeout=10)
        pieces[1].put(pb.UploadOwnerRequest(pieces=[export[:100]]))
        assert second.exception().code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        pieces[0].put(pb.UploadOwnerRequest(pieces=[export[LIMIT:]]))
    finally:
        for each in pieces:
            each.put(None)
    assert first.result().replaced
    wait_until(lambda: game.large_bytes() == 0)
