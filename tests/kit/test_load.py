"""Overload, several workers, and starting and stopping."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from haversack import Inventory, errors, ops, transaction
from haversack_tools.local.processes import StartFailed
from tests.helpers.services import Services, log_of, metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers need Linux")


def start(deployment, **settings):
    service = deployment.start("inventory", metrics_port=0, **settings)
    client = deployment.enter_context(Inventory(service.address, timeout=60))
    client.publish_catalog(CATALOG)
    client.create("ada", "player")
    return service, client


@pytest.fixture
def frozen(own_redis):
    """Freezes or thaws Redis, so that calls stay in flight."""
    yield lambda is_frozen: own_redis.process.send_signal(signal.SIGSTOP if is_frozen else signal.SIGCONT)
    own_redis.process.send_signal(signal.SIGCONT)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_overload_is_refused_at_once_and_the_sdk_waits_it_out(own_redis, deployment, frozen):
    service, client = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60, max_load=20)
    frozen(True)
    with ThreadPoolExecutor() as pool, Inventory(service.address, retry=False) as impatient:
        batch = pool.submit(client.batch_apply, [transaction("ada", ops.add("gold")) for _ in range(100)])
        wait_until(lambda: metric(service, "haversack_load") >= 20)
        with pytest.raises(errors.Overloaded) as refusal:
            impatient.apply("ada", ops.add("gold"))
        patient = pool.submit(client.apply, "ada", ops.add("gold"))
        wait_until(lambda: metric(service, "haversack_refusals_total", reason="OVERLOADED") > 1)
        frozen(False)
    assert (refusal.value.code, len(batch.result()), patient.exception()) == (
        grpc.StatusCode.RESOURCE_EXHAUSTED,
        100,
        None,
    )
    assert (client.get("ada").items[0].count, metric(service, "haversack_load")) == (101, 0)


def test_too_many_watchers_are_refused_and_calls_go_on(deployment):
    service, client = start(deployment, max_streams=2, max_watched_owners=5)
    first = client.watch("abc")
    first.read()
    with pytest.raises(errors.Overloaded, match="5 owners"):
        client.watch("def").read()
    second = client.watch("d")
    second.read()
    with pytest.raises(errors.Overloaded, match="open streams"):
        client.watch("e").read()
    client.apply("ada", ops.add("gold"))
    first.cancel()
    wait_until(lambda: metric(service, "haversack_watchers") == 1)
    assert client.watch("efgh").read()


def test_sigterm_ends_streams_and_finishes_calls_in_flight(own_redis, deployment, frozen):
    service, client = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60)
    client.retry = False
    stream = client.watch(["ada"])
    stream.read()
    frozen(True)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(client.apply, "ada", ops.add("gold"))
        wait_until(lambda: metric(service, "haversack_load") == 1)
        service.process.send_signal(signal.SIGTERM)
        with pytest.raises(errors.Unavailable, match="stopping"):
            list(stream)
        frozen(False)
    assert call.result().revision == 2
    wait_until(lambda: log_of(service, "stopped") and not service.process.running)


@pytest.mark.parametrize("ending", ["stopped", "supervisor killed", "worker killed"])
@linux_only
def test_workers_share_one_port_and_end_together(deployment, ending):
    service, client = start(deployment, workers=2)
    listening = wait_until(lambda: len(entries := log_of(service, "listening")) == 2 and entries)
    assert {entry["address"] for entry in listening} == {service.address}
    sent = 0
    while not all(metric(service, "haversack_calls_total", worker=n, method="Apply") for n in range(2)):
        with Inventory(service.address) as connection:
            sent = connection.apply("ada", ops.add("gold")).revision - 1
    assert client.get("ada").items[0].count == sent

    pids = [entry["pid"] for entry in listening]
    {
        "stopped": service.stop,
        "supervisor killed": service.process.kill,
        "worker killed": lambda: os.kill(pids[0], signal.SIGKILL),
    }[ending]()
    wait_until(lambda: not service.process.running and not any(map(is_running, pids)))
    assert bool(log_of(service, "a worker failed")) == (ending == "worker killed")


@linux_only
def test_workers_do_not_join_a_port_that_is_in_use(deployment):
    service, _ = start(deployment, workers=2)
    with pytest.raises(StartFailed, match="cannot listen"):
        deployment.start("inventory", workers=2, port=int(service.address.split(":")[1]))


def test_loot_may_start_before_inventory_and_both_before_redis(own_redis, deployment):
    services = Services(deployment, redis_url=own_redis.url)
    parts = (services.loot_service, services.inventory_service, own_redis)
    for part in parts:
        part.stop()
    for part in parts:
        part.start()
    services.publish().play_the_loop()


def test_one_connection_cannot_take_all_of_the_load(own_redis, deployment, frozen):
    service, client = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60, max_load=8)
    client.retry = False
    frozen(True)
    with Inventory(service.address, retry=False) as other, ThreadPoolExecutor(10) as pool:
        greedy = [pool.submit(client.apply, "ada", ops.add("gold")) for _ in range(8)]
        wait_until(lambda: sum(call.done() for call in greedy) == 2)
        bystander = pool.submit(other.apply, "ada", ops.add("ring"))
        wait_until(lambda: metric(service, "haversack_load") == 7)
        frozen(False)
    assert [type(call.exception()) for call in greedy].count(errors.Overloaded) == 2
    assert bystander.result().delta.added


def test_a_large_request_in_flight_leaves_room_for_small_ones(own_redis, deployment, frozen):
    service, client = start(deployment, redis_url=own_redis.url, redis_timeout_seconds=60)
    client.retry = False
    frozen(True)
    with ThreadPoolExecutor() as pool:
        large = CATALOG | {"items": CATALOG["items"] | {"tome": {"properties": {"text": "x" * 3_000_000}}}}
        calls = [pool.submit(client.publish_catalog, large)]
        wait_until(lambda: metric(service, "haversack_large_bytes") > 3_000_000)
        load = metric(service, "haversack_load")
        calls.append(pool.submit(client.apply, "ada", ops.add("gold")))
        wait_until(lambda: calls[1].done() or metric(service, "haversack_load") > load)
        frozen(False)
    assert [call.exception() for call in calls] == [None, None]
    wait_until(lambda: metric(service, "haversack_large_bytes") == 0)


def test_a_batch_whose_answer_grows_too_large_comes_back_in_parts(deployment):
    service, client = start(deployment)
    client.apply("ada", ops.add("r1x1", 30, attributes={"story": "x" * 4000}))
    batch = [transaction("ada", ops.transfer(ops.of("r1x1"), "mail"), dry_run=True) for _ in range(400)]
    assert all(len(answer.delta.changed) == 30 for answer in client.batch_apply(batch))
    assert metric(service, "haversack_calls_total", method="BatchApply") >= 2


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"\x0a\x00" * 100_000, "transactions has over 10,000 entries"),
        ((b"\x0a\xa0\x1f" + b"\x1a\x00" * 2000) * 500, "too many values"),
    ],
    ids=["in one list", "in all"],
)
def test_a_request_of_too_many_values_is_refused_before_it_is_parsed(deployment, payload, cause):
    address = deployment.start("inventory").address
    with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(f"/{Inventory.service}/BatchApply")(payload)
    assert (refusal.value.code(), cause in refusal.value.details()) == (grpc.StatusCode.OUT_OF_RANGE, True)
