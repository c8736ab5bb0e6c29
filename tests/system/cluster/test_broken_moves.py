"""A primary fails over while one of its slots is half moved. Its owners wait, and lose nothing."""

import pytest

from chaos.topologies import Cluster
from haversack import Inventory, errors, ops, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

pytestmark = pytest.mark.cluster

RECEIPTS, EVERYTHING = ":receipt:", ":owner:"


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as started:
        yield started


@pytest.fixture
def deployment(cluster, tmp_path):
    with Deployment(cluster.settings()["redis_url"], tmp_path) as fresh:
        fresh.namespace = "haversack"  # So that the catalog is never in the slot that moves.
        yield fresh


def start(deployment):
    """A patient client of a new replica, and one that does not try again."""
    address = deployment.start("inventory", redis_timeout_seconds=1).address
    return (deployment.enter_context(Inventory(address, timeout=60, retry=each)) for each in (True, False))


def die(cluster, primary):
    primary.process.kill()
    cluster.wait_for_failover(primary)


def step_down(cluster, primary):
    """It stays up, and redirects its clients to its heir before they have heard of the change."""
    cluster.replica_of(primary).ask("CLUSTER", "FAILOVER")
    wait_until(lambda: primary not in cluster.primaries())


@pytest.mark.parametrize(
    ("side", "fail", "moved"),
    [("source", die, RECEIPTS), ("source", step_down, EVERYTHING), ("target", die, RECEIPTS)],
)
def test_a_half_moved_owner_is_unavailable_until_the_move_is_finished(side, fail, moved, cluster, deployment):
    inventory, hasty = start(deployment)
    inventory.publish_catalog(CATALOG)
    ada = Holder(inventory, "player", owner="ada")
    payment = transaction(ada.id, ops.add("gold", 5))
    inventory.submit(payment)
    before = inventory.get(ada.id)

    move = cluster.begin_move(cluster.slot_of(ada.id))
    move.carry_keys(*(key for key in deployment.keys_of(ada.id) if moved in key))
    for primary in (move.source, move.target):
        assert primary.ask("WAIT", 1, 0) == 1
    lost, heir = getattr(move, side), cluster.replica_of(getattr(move, side))
    neighbour = cluster.key_on(lost, "neighbour")
    fail(cluster, lost)

    def assert_unavailable(client):
        for call in (
            lambda: client.submit(payment),
            lambda: client.get(ada.id),
            lambda: list(client.list_owners()),
        ):
            with pytest.raises(errors.Unavailable):
                call()

    assert_unavailable(hasty)
    assert Holder(inventory, "recruit", owner=neighbour).stacks("wallet") == [("gold", 7)]
    assert_unavailable(hasty)
    if fail is step_down:  # The old primary has forgotten the move, so its return mends nothing.
        cluster.wait_until_whole()
        step_down(cluster, heir)
        heir = lost
    patient_newcomer, newcomer = start(deployment)
    patient_newcomer.get(neighbour)
    assert_unavailable(newcomer)

    setattr(move, side, heir)
    move.reopen()
    move.complete()
    assert (inventory.submit(payment).replayed, inventory.get(ada.id)) == (True, before)
    assert sorted(inventory.list_owners()) == [ada.id, neighbour]


def test_so_is_an_owner_that_was_on_its_way_to_a_new_nodes_first_slot(cluster, deployment):
    inventory, hasty = start(deployment)
    inventory.publish_catalog(CATALOG)
    before = inventory.create("ada", "recruit")
    move = cluster.begin_move(cluster.slot_of("ada"), to=cluster.add_empty_primary())
    while move.carry(100):
        pass
    assert move.source.ask("WAIT", 1, 0) == 1
    lost, move.source = move.source, cluster.replica_of(move.source)
    neighbour = cluster.key_on(lost, "neighbour")
    die(cluster, lost)

    wait_until(lambda: list(inventory.history(neighbour)) == [])
    for client in (hasty, list(start(deployment))[1]):
        with pytest.raises(errors.Unavailable):
            client.create("ada", "recruit")
    move.reopen()
    move.complete()
    assert inventory.create("ada", "recruit") == before
