"""Metrics, logs and warnings."""

import json

import pytest

from haversack import errors, ops, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services, log_of, metric, metrics_page
from tests.helpers.waiting import wait_until


@pytest.fixture(scope="module")
def observed(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("observing")) as deployment:
        loot_settings = {"sweep_seconds": 0.2, "inventory_timeout_seconds": 2}
        services = Services(
            deployment, metrics_port=0, log_level="debug", heartbeat_seconds=0.1, loot_settings=loot_settings
        )
        services.deployment = deployment
        yield services.publish()


def test_calls_latency_and_refusals_by_reason_are_counted(observed):
    service, inventory = observed.inventory_service, observed.inventory
    inventory.create("counted", "player")
    inventory.apply("counted", ops.add("gold"))
    inventory.batch_apply(transaction("counted", ops.remove(ops.of("gem", 1))) for _ in range(3))
    with pytest.raises(errors.NotAccepted):
        inventory.apply("counted", ops.add("sword", to="wallet"))
    assert metric(service, "haversack_calls_total", method="Apply", code="FAILED_PRECONDITION") == 1
    assert metric(service, "haversack_refusals_total", method="Apply", reason="NOT_ACCEPTED") == 1
    assert metric(service, "haversack_refusals_total", method="BatchApply", reason="NOT_ENOUGH") == 3
    assert metric(service, "haversack_call_seconds_count", method="Apply") == metric(
        service, "haversack_calls_total", method="Apply"
    )
    assert metric(service, "haversack_redis_up") == 1


def test_watchers_and_resyncs_are_counted(observed):
    service, inventory = observed.inventory_service, observed.inventory
    inventory.create("reborn", "zone")
    stream = inventory.watch(["reborn", "nobody"])
    events = iter(stream)
    next(event for event in events if event.HasField("heartbeat"))
    assert (metric(service, "haversack_watchers"), metric(service, "haversack_watched_owners")) == (1, 2)
    key = observed.deployment.owner_key("reborn")
    observed.deployment.redis.copy(key, f"{key}:backup")
    inventory.apply("reborn", ops.claim())
    next(event for event in events if event.HasField("delta"))
    observed.deployment.redis.rename(f"{key}:backup", key)  # A restore, which no message announces.
    assert next(event for event in events if event.HasField("snapshot")).snapshot.revision == 1
    assert metric(service, "haversack_watch_resyncs_total", by="snapshot") == 1
    stream.cancel()
    wait_until(
        lambda: metric(service, "haversack_watchers") == metric(service, "haversack_watched_owners") == 0
    )


def test_a_request_id_follows_a_call_from_loot_through_inventory(observed):
    request_id = 'kill "7" é'
    observed.loot.drop("cave", (0, 0), table="armoury", request_id=request_id)
    for service, method in ((observed.loot_service, "Drop"), (observed.inventory_service, "StreamApply")):
        assert method in [
            entry["method"] for entry in log_of(service, "call") if entry.get("request_id") == request_id
        ]
    assert all(json.loads(line)["level"] for line in observed.output().splitlines())


def test_a_fault_reaches_the_log_as_one_line_and_the_caller_as_nothing(observed):
    observed.deployment.redis.set(observed.deployment.owner_key("damaged"), "not a hash")
    with pytest.raises(errors.Internal) as failure:
        observed.inventory.apply("damaged", ops.add("gold"), request_id="r-1")
    (entry,) = log_of(observed.inventory_service, "call failed")
    assert (entry["request_id"], "WRONGTYPE" in entry["error"], "WRONGTYPE" in str(failure.value)) == (
        "r-1",
        True,
        False,
    )
    assert "Traceback" not in observed.output()


def test_pending_rolls_are_counted_until_the_sweeper_delivers_them(observed):
    observed.loot.roll(table="armoury")
    observed.inventory_service.stop()
    observed.loot.retry = False
    with pytest.raises(errors.Unavailable):
        observed.loot.drop("cave", (0, 0), table="armoury")
    wait_until(lambda: metric(observed.loot_service, "haversack_pending_rolls") == 1)
    observed.inventory_service.start()
    wait_until(lambda: metric(observed.loot_service, "haversack_pending_rolls") == 0)


def test_the_series_that_alerts_watch_exist_before_their_first_event(observed):
    page = metrics_page(observed.loot_service)
    for series in (
        'haversack_calls_total{code="INTERNAL",method="Spawn"} 0.0',
        'haversack_calls_total{code="RESOURCE_EXHAUSTED",method="Spawn"} 0.0',
        'haversack_refusals_total{method="BatchDrop",reason="INTERNAL"} 0.0',
        "haversack_rolls_in_doubt_total 0.0",
        "haversack_redis_full_total 0.0",
    ):
        assert series in page.splitlines()
