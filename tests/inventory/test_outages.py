"""Redis and the service go away and come back, and replies are lost."""

import os
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from haversack import Inventory, Mirror, errors, ops, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.proxy import Proxy
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG


@pytest.fixture
def stack(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as deployment:
        deployment.service = deployment.start("inventory", heartbeat_seconds=0.2, redis_timeout_seconds=3)
        deployment.client = deployment.enter_context(Inventory(deployment.service.address, timeout=30))
        deployment.impatient = deployment.enter_context(Inventory(deployment.service.address, retry=False))
        deployment.client.publish_catalog(CATALOG)
        yield deployment


def is_serving(service):
    with grpc.insecure_channel(service.address) as channel:
        status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
    return status == health_pb2.HealthCheckResponse.SERVING


def test_with_redis_down_every_call_is_unavailable_and_then_all_is_as_it_was(stack, own_redis):
    ada, client = Holder(stack.client, "player"), stack.impatient
    ada.add("ring")
    before = stack.client.get(ada.id)
    wait_until(lambda: is_serving(stack.service))
    own_redis.process.kill()
    for call in (
        lambda: client.create("bo", "player"),
        lambda: client.get(ada.id),
        lambda: client.delete(ada.id),
        lambda: list(client.list_owners()),
        lambda: client.apply(ada.id, ops.add("gold")),
        client.get_catalog,
        lambda: client.publish_catalog({}),
        lambda: client.watch([ada.id]).read(),
    ):
        with pytest.raises(errors.Unavailable, match="Redis"):
            call()
    assert isinstance(client.batch_apply([transaction(ada.id, ops.add("gold"))])[0], errors.Unavailable)
    wait_until(lambda: not is_serving(stack.service))
    own_redis.start()
    assert stack.client.get(ada.id) == before
    assert before.items[0].unseen
    wait_until(lambda: is_serving(stack.service))


def test_the_service_loads_its_library_again_when_redis_has_lost_it(stack):
    ada = Holder(stack.client, "player")
    for server in stack.primaries():
        server.function_flush()
    answers = stack.impatient.batch_apply(transaction(ada.id, ops.add("gold")) for _ in range(20))
    assert (sorted(answer.revision for answer in answers), ada.counts()) == (list(range(2, 22)), [20])


def test_the_service_follows_a_redis_that_comes_back_empty(stack, own_redis):
    Holder(stack.client, "player")
    own_redis.process.kill()
    own_redis.lose_disk()
    own_redis.start()
    assert stack.client.publish_catalog({"templates": {"fresh": {}}}).version == 1
    assert stack.client.create("ada", "fresh").revision == 1


def test_the_service_may_start_before_redis(stack, own_redis):
    own_redis.stop()
    with Inventory(stack.start("inventory").address, timeout=30) as client:
        own_redis.start()
        assert Holder(client, "recruit").stacks("wallet") == [("gold", 7)]


def test_a_frozen_redis_gives_unavailable_and_the_retry_commits_once(stack, own_redis):
    ada = Holder(stack.client, "player")
    payment = transaction(ada.id, ops.add("gold", 5))
    own_redis.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(errors.Unavailable) as failure:
            stack.impatient.submit(payment)
    finally:
        own_redis.process.send_signal(signal.SIGCONT)
    assert failure.value.request_id == payment.request_id
    stack.client.submit(payment)
    assert ada.counts() == [5]


def test_a_full_redis_refuses_writes_whole_and_still_reads_and_deletes(stack):
    ada, bo = Holder(stack.client, "recruit"), Holder(stack.client, "player")
    before = stack.client.get(ada.id)
    for server in stack.primaries():
        server.config_set("maxmemory", 1)
    with pytest.raises(errors.Unavailable, match="OOM"):
        stack.impatient.apply(ada.id, ops.add("gold"))
    assert (stack.impatient.get(ada.id), stack.impatient.delete(bo.id)) == (before, True)


@pytest.mark.parametrize("in_batch", [False, True])
def test_a_reply_lost_between_redis_and_the_service_is_replayed(stack, in_batch):
    ada = Holder(stack.client, "player")
    with RedisProxies(stack) as proxy:
        service = stack.start("inventory", **proxy.settings)
        with Inventory(service.address, timeout=30) as client:
            lost = proxy.cut_next_reply_with(b"lose-me")
            payment = transaction(ada.id, ops.add("gold", 5), note="lose-me")
            outcome = client.batch_apply([payment])[0] if in_batch else client.submit(payment)
    assert (lost.is_set(), outcome.replayed, ada.counts()) == (True, True, [5])


def test_a_reply_lost_between_the_service_and_the_sdk_is_replayed(stack):
    ada = Holder(stack.client, "player")
    with Proxy(stack.service.address) as proxy, Inventory(proxy.address, timeout=30) as client:
        lost = proxy.cut_next_reply_with(b"lose-me")
        outcome = client.apply(ada.id, ops.add("gold", 5), note="lose-me")
    assert (lost.is_set(), outcome.replayed, ada.counts()) == (True, True, [5])


def test_a_call_that_gets_no_answer_ends_at_its_deadline(stack):
    with Proxy(stack.service.address) as proxy, Inventory(proxy.address, timeout=0.2) as client:
        proxy.edit_reply = lambda chunk: b""
        with pytest.raises(errors.Unavailable, match=proxy.address):
            client.get("ada")


@pytest.mark.parametrize("outage", ["service stops", "service dies", "redis dies"])
def test_a_mirror_resumes_by_itself(stack, own_redis, outage):
    ada = Holder(stack.client, "player")
    with Mirror(stack.client, [ada.id]) as mirror:
        victim = own_redis if outage == "redis dies" else stack.service
        victim.stop() if outage == "service stops" else victim.process.kill()
        wait_until(lambda: not mirror.live)
        victim.start()
        mirror.wait_for(ada.add("gold"))
        assert mirror[ada.id].to_snapshot() == stack.client.get(ada.id)


def test_a_mirror_notices_a_connection_that_has_gone_silent(stack):
    ada = Holder(stack.client, "player")
    with (
        Proxy(stack.service.address) as proxy,
        Inventory(proxy.address, timeout=30) as client,
        Mirror(client, [ada.id]) as mirror,
    ):
        proxy.silence_connections()
        mirror.wait_for(ada.add("gold"))
        assert mirror[ada.id].count("gold") == 1


def test_stopping_ends_streams_so_that_clients_resume_elsewhere(stack):
    stream = stack.client.watch(["ada"])
    stream.read()
    stack.service.stop()
    with pytest.raises(errors.Unavailable, match="stopping"):
        list(stream)
    assert '"event": "stopped"' in stack.service.process.output()


def test_a_bad_setting_or_a_busy_port_stops_the_service_with_the_cause(stack):
    to_redis = {f"HAVERSACK_{name.upper()}": value for name, value in stack.settings.items()}
    for variable, value, cause in [
        ("HAVERSACK_NAMESPACE", "a{b}", "HAVERSACK_NAMESPACE"),
        ("HAVERSACK_REDIS_URL", "http://user:hunter2@127.0.0.1", "HAVERSACK_REDIS_URL"),
        (
            "HAVERSACK_LEDGER_URL",
            "",
            "postgresql://user:password@host/database; sqlite:///PATH, on one host; or none",
        ),
        ("HAVERSACK_LEDGER_URL", "mysql://user:hunter2@127.0.0.1", "HAVERSACK_LEDGER_URL: must be"),
        ("HAVERSACK_INVENTORY_PORT", stack.service.address.split(":")[1], "cannot listen"),
    ]:
        env = (
            os.environ
            | to_redis
            | {"HAVERSACK_INVENTORY_PORT": "0", "HAVERSACK_LEDGER_URL": "none", variable: value}
        )
        result = subprocess.run(
            [sys.executable, "-m", "haversack_inventory"], env=env, capture_output=True, text=True
        )
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
        assert "hunter2" not in result.stderr and "Traceback" not in result.stderr
