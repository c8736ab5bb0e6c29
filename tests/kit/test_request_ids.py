"""A request id follows a call from loot through inventory, however its transaction travels."""

import asyncio
from collections import Counter

import pytest

from haversack import AsyncLoot, Loot, calls, drop_request, errors, ops, pickup_request, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services, log_of
from tests.helpers.waiting import wait_until

HERE = (0, 0)
MANY = 40


@pytest.fixture(scope="module")
def observed(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("request-ids")) as deployment:
        loot_settings = {"sweep_seconds": 0.2, "inventory_timeout_seconds": 2}
        services = Services(deployment, log_level="debug", loot_settings=loot_settings)
        services.deployment = deployment
        yield services.publish()


def ids(prefix):
    return [f"{prefix}-{number}" for number in range(MANY)]


def logged(service, event=""):
    return Counter(entry.get("request_id") for entry in log_of(service, event))


def assert_in_both_logs(observed, request_ids):
    for service in (observed.loot_service, observed.inventory_service):
        assert set(request_ids) - set(logged(service)) == set()


async def traced(trace_id, call):
    calls.trace_id.set(trace_id)
    return await call


@pytest.mark.parametrize("header", ["", "header"], ids=["own ids", "headers"])
async def test_concurrent_calls_keep_their_ids(observed, header):
    async def each(step, call):
        names = ids(step + header)
        under_way = (
            traced(header and name, call(number, "" if header else name)) for number, name in enumerate(names)
        )
        answers = await asyncio.gather(*under_way)
        assert_in_both_logs(observed, names)
        return answers

    for taker in ids("taker"):
        observed.inventory.create(taker, "player")
    async with AsyncLoot(observed.loot_service.address, timeout=30) as loot:
        kills = await each("kill", lambda _, name: loot.drop("cave", HERE, table="armoury", request_id=name))
        await each(
            "take",
            lambda n, name: loot.pickup(f"taker-{n}", "cave", kills[n].drops[0], request_id=name),
        )
        await each("gift", lambda _, name: loot.grant("ada", table="armoury", request_id=name))


def test_each_entry_of_a_batch_keeps_its_id(observed):
    drops = [drop_request("cave", HERE, table="armoury", request_id=name) for name in ids("batched-kill")]
    pickups = [
        pickup_request("ada", "cave", kill.drops[0], request_id=name)
        for kill, name in zip(observed.loot.batch_drop(drops), ids("batched-take"), strict=True)
    ]
    observed.loot.batch_pickup(pickups)
    assert_in_both_logs(observed, ids("batched-kill") + ids("batched-take"))


@pytest.mark.parametrize("header", ["", "late header"], ids=["own id", "header"])
async def test_a_delivery_by_the_sweeper_has_the_id_of_the_call_that_rolled_it(observed, header):
    observed.loot.roll(table="armoury")
    observed.inventory_service.stop()
    async with AsyncLoot(observed.loot_service.address, retry=False) as loot:
        with pytest.raises(errors.Unavailable):
            await traced(header, loot.drop("cave", HERE, table="armoury", request_id=f"late{len(header)}"))
    observed.inventory_service.start()
    wait_until(lambda: logged(observed.inventory_service)[header or "late0"])


def test_at_the_default_level_only_a_fault_in_a_batch_is_logged_and_under_its_own_id(deployment):
    services = Services(deployment).publish()
    deployment.redis.set(deployment.owner_key("damaged"), "not a hash")
    services.inventory.batch_apply(
        transaction(owner, ops.add("gold"), request_id=owner) for owner in ("ada", "damaged")
    )
    with Loot(services.loot_service.address) as loot:
        loot.batch_drop(
            drop_request(zone, HERE, table="armoury", request_id=zone) for zone in ("cave", "damaged")
        )
    named = logged(services.inventory_service)
    assert (named.keys() - {None}, named["damaged"] >= 2) == ({"damaged"}, True)
