"""A cluster that speaks only mutual TLS, to services that log in as the user of docs/security.md."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.redis_node import Tls
from chaos.topologies import SERVICES, Cluster
from haversack import Mirror, ops
from tests.helpers.deployment import Deployment
from tests.helpers.security import Authority, documented_acl_user
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.cluster.stepper import left_for_good

pytestmark = pytest.mark.cluster


@pytest.fixture
def cluster(tmp_path):
    ours = Authority(tmp_path / "tls")
    with Cluster(tmp_path, tls=Tls(ours.ca, ours.cert, ours.key)) as started:
        for server in started.servers:
            server.ask("ACL", "SETUSER", *documented_acl_user(started.password).split()[1:])
        yield started


@pytest.fixture
def deployment(cluster, tmp_path):
    url = cluster.settings()["redis_url"]
    with Deployment(url, tmp_path) as secured:
        secured.namespace = "haversack"
        secured.settings["redis_url"] = url.replace(f"//{SERVICES}:", "//haversack:")
        yield secured


def test_the_game_is_played_through_a_slots_move_and_a_failover_and_nothing_is_denied(cluster, deployment):
    services = Services(deployment, wait_replicas=1, wait_for_disk=True).publish()
    inventory = services.inventory
    services.play_the_loop()
    services.loot.grant("ada", table="armoury")
    assert sorted(inventory.list_owners()) == ["ada", "cave"]
    wait_until(lambda: not left_for_good(deployment, inventory.owner("ada"), inventory.owner("cave")))

    with Mirror(inventory, ["ada"]) as mirror, ThreadPoolExecutor(1) as pool:
        move = cluster.begin_move(cluster.slot_of("ada"))
        while move.carry(100):
            pass
        waiting = pool.submit(inventory.apply, "ada", ops.add("gold"))
        wait_until(lambda: "cmdstat_asking" in move.target.info("commandstats"))
        move.complete()
        mirror.wait_for(waiting.result())

        cluster.wait_until_whole()
        heir = cluster.replica_of(move.target)
        heir.ask("CLUSTER", "FAILOVER")
        wait_until(lambda: heir in cluster.primaries())
        cluster.wait_until_whole()
        services.play_the_loop()
        mirror.wait_for(inventory.apply("ada", ops.add("gold")))
        assert (mirror["ada"].count("sword"), mirror["ada"].count("gold")) == (3, 2)

    assert inventory.delete("cave")
    assert [server.ask("ACL", "LOG") for server in cluster.servers] == [[]] * len(cluster.servers)
    assert any("user=haversack" in server.ask("CLIENT", "LIST") for server in cluster.servers)
    assert '"level": "error"' not in services.output()
