"""The services do not serve on a Redis that could lose data, or cannot run them, and they say why."""

from contextlib import closing

import pytest

from chaos.redis_node import HOST, Node, program_with_waitaof
from haversack import Inventory, errors, ops, transaction
from haversack_kit.probe import STARTING, check_health
from haversack_tools.local.ports import free_port
from tests.helpers.deployment import Deployment
from tests.helpers.proxy import Proxy
from tests.helpers.services import Services, log_of, metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG
from tests.tools.support.game import command

SAFE = ["appendonly yes", "appendfsync always"]
NO_CONFIG, NO_WAIT = 'rename-command CONFIG ""', 'rename-command WAIT ""'


@pytest.fixture
def redis_with(deployment, tmp_path):
    def start(*config, name="redis"):
        config = ["requirepass secret", "masterauth secret", "repl-diskless-sync-delay 0", *config]
        node = Node(program_with_waitaof(), tmp_path / name, config, user=None, password="secret")
        node.url = f"redis://:secret@{node.address}"
        return deployment.enter_context(closing(node))

    return start


def verdict_on(service):
    return wait_until(lambda: (found := check_health(service.address)).cause != STARTING and found)


def assert_refuses_to_serve(service, cause):
    wait_until(lambda: cause in verdict_on(service).cause)
    assert verdict_on(service).status == "NOT_SERVING"
    assert any(cause in line["cause"] for line in log_of(service, "not serving"))
    with Inventory(service.address, retry=False) as client, pytest.raises(errors.Unavailable) as failure:
        client.publish_catalog(CATALOG)
    return failure.value.message


def assert_serves(service):
    wait_until(lambda: verdict_on(service) == ("SERVING", ""))
    with Inventory(service.address, timeout=30) as client:
        client.publish_catalog(CATALOG)
        assert client.create("ada", "recruit").items


RISKS = {
    "eviction": ([*SAFE, "maxmemory-policy volatile-lru"], "may evict keys (maxmemory-policy volatile-lru)"),
    "no file": (["appendonly no"], "has no append-only file"),
    "everysec": (["appendonly yes", "appendfsync everysec"], "(appendfsync everysec)"),
    "no sync in a rewrite": ([*SAFE, "no-appendfsync-on-rewrite yes"], "(no-appendfsync-on-rewrite yes)"),
    "cannot be seen": ([*SAFE, NO_CONFIG, 'rename-command WAITAOF ""'], "neither shows its appendfsync"),
    "no INFO": ([*SAFE, 'rename-command INFO ""'], "refuses INFO"),
}


@pytest.mark.parametrize("risk", RISKS)
def test_a_redis_that_can_lose_data_is_refused_untouched_unless_that_is_allowed(deployment, redis_with, risk):
    config, cause = RISKS[risk]
    redis = redis_with(*config)
    told = assert_refuses_to_serve(deployment.start("inventory", redis_url=redis.url), cause)
    assert cause in told and "HAVERSACK_ALLOW_DATA_LOSS=true" in told
    assert redis.ask("DBSIZE") == 0
    assert_serves(deployment.start("inventory", redis_url=redis.url, allow_data_loss=True))


def test_both_services_notice_a_change_while_they_run_and_no_retry_is_applied_twice(
    redis_with, tmp_path, monkeypatch, capsys
):
    redis = redis_with(*SAFE)
    with Deployment(redis.url, tmp_path) as deployment:
        game = Services(deployment, metrics_port=0).publish()
        payments = [transaction("ada", ops.add("gold")) for _ in range(100)]
        game.inventory.batch_apply(payments)

        redis.ask("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
        for service in (game.inventory_service, game.loot_service):
            wait_until(lambda it=service: check_health(it.address).status == "NOT_SERVING")
            assert metric(service, "haversack_redis_up") == 0
        assert command(game, monkeypatch, capsys)("status", status=1).count("may evict keys") == 2
        redis.ask("CONFIG", "SET", "maxmemory", 1)
        wait_until(lambda: not redis.ask("KEYS", "*:receipt:*"))
        redis.ask("CONFIG", "SET", "maxmemory", 0)
        with Inventory(game.inventory_service.address, retry=False) as hasty:
            assert {type(answer) for answer in hasty.batch_apply(payments)} == {errors.Unavailable}

        redis.ask("CONFIG", "SET", "maxmemory-policy", "noeviction")
        assert [item.count for item in game.inventory.get("ada").items] == [100]
        wait_until(lambda: check_health(game.loot_service.address).status == "SERVING")


def test_a_replica_that_is_waited_for_stands_in_for_the_disk(deployment, redis_with):
    primary = redis_with("appendonly no")
    service = deployment.start("inventory", redis_url=primary.url, wait_replicas=1, redis_timeout_seconds=1)
    assert_refuses_to_serve(service, "only 0 of 1 Redis replicas")
    redis_with(f"replicaof {HOST} {primary.port}", name="replica")
    assert_serves(service)


def test_where_appendfsync_is_hidden_each_write_waits_for_the_disk(deployment, redis_with):
    assert_serves(deployment.start("inventory", redis_url=redis_with(*SAFE, NO_CONFIG).url))
    never_synced = redis_with("appendonly yes", "appendfsync no", NO_CONFIG, name="other")
    service = deployment.start("inventory", redis_url=never_synced.url, redis_timeout_seconds=1)
    with Inventory(service.address, retry=False) as client, pytest.raises(errors.Unavailable):
        client.publish_catalog(CATALOG)
    assert_refuses_to_serve(service, "has not written to its disk")


def test_a_provider_that_is_durable_by_other_means_is_taken_at_its_word_but_may_not_evict(
    deployment, redis_with
):
    managed = "appendonly no", NO_CONFIG, NO_WAIT
    assert_serves(deployment.start("inventory", redis_url=redis_with(*managed).url, redis_is_durable=True))
    evicting = redis_with(*managed, "maxmemory-policy allkeys-lru", name="other")
    assert_refuses_to_serve(
        deployment.start("inventory", redis_url=evicting.url, redis_is_durable=True), "evict"
    )


WRONG = {
    "a replica": ([f"replicaof {HOST} {free_port()}"], {}, "is a replica"),
    "no Functions": (['rename-command FCALL ""'], {}, "with Functions"),
    "no loading of them": (["user default on >secret ~* &* +@all -function"], {}, "with Functions"),
    "no WAIT": ([NO_WAIT], {"wait_replicas": 1}, "refuses WAIT"),
    "a cluster's node": (["cluster-enabled yes", f"cluster-port {free_port()}"], {}, "REDIS_CLUSTER_NODES"),
}


@pytest.mark.parametrize("mistake", WRONG)
def test_a_redis_that_cannot_run_haversack_is_refused_whatever_is_allowed(deployment, redis_with, mistake):
    config, settings, cause = WRONG[mistake]
    service = deployment.start(
        "inventory", redis_url=redis_with(*config).url, allow_data_loss=True, **settings
    )
    assert cause in assert_refuses_to_serve(service, cause)


def test_one_address_before_shards_is_refused(deployment, redis_with):
    """The proxy hides that its Redis is a cluster, as such a service does."""
    redis = redis_with(*SAFE, "cluster-enabled yes", f"cluster-port {free_port()}")
    redis.ask("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    with Proxy(redis.address) as proxy:
        proxy.edit_reply = lambda chunk: chunk.replace(b"cluster_enabled:1", b"cluster_enabled:0")
        service = deployment.start("inventory", redis_url=f"redis://:secret@{proxy.address}")
        assert_refuses_to_serve(service, "over shards behind one address")


def test_one_server_that_is_listed_as_a_cluster_is_refused(deployment, redis_with):
    redis = redis_with(*SAFE)
    service = deployment.start("inventory", redis_url=redis.url, redis_cluster_nodes=redis.address)
    assert_refuses_to_serve(service, "cluster support disabled")


def test_a_redis_with_too_many_clients_is_unavailable_until_it_has_room(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as crowded:
        crowded.redis.config_set("maxclients", 1)
        service = crowded.start("inventory")
        assert_refuses_to_serve(service, "Redis is not answering")
        crowded.redis.config_set("maxclients", 100)
        assert_serves(service)
    assert '"level": "error"' not in service.process.output()
