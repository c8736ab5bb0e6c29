"""Slots move between primaries, or stop half-way, under exchanges, watchers and listings."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from chaos.faults import paused
from chaos.topologies import PrimariesOnly
from haversack import Inventory, Mirror, errors, ops
from haversack_kit.link import RedisLink
from haversack_kit.link.scan import KeyScan
from haversack_kit.link.slots import slot_of
from haversack_kit.settings import ServiceSettings
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until
from tests.system.cluster.stepper import STEPS, assert_tidy

pytestmark = pytest.mark.cluster


def tryagains(cluster):
    return sum(
        each.info("errorstats").get("errorstat_TRYAGAIN", {}).get("count", 0) for each in cluster.servers
    )


@pytest.mark.parametrize("key", ["plain", "a{tag}b", "{}empty{x}", "{a}{b}", "open{", "}{x}", "ключ{é}", ""])
def test_a_key_has_the_slot_that_redis_gives_it(cluster, key):
    assert slot_of(key) == cluster.slot_of(key)


@pytest.mark.parametrize("last", STEPS[:-1])
@pytest.mark.parametrize("side", ["actor", "counterparty"])
async def test_an_exchange_waits_for_a_slot_that_is_held_half_way(
    stepper, last, side, cluster, deployment, inventory, new
):
    ada, chest = new("player"), new("chest")
    trade = ops.exchange(give=ada.give("gold", 50), take=chest.give("sword"))
    attempt = await (await stepper()).begin(ada, chest, trade).through(last)
    move = cluster.begin_move(cluster.slot_of((ada if side == "actor" else chest).id))
    move.carry(1)
    before = tryagains(cluster)
    with ThreadPoolExecutor(1) as pool:
        retry = pool.submit(inventory.submit, attempt.transaction)
        wait_until(lambda: tryagains(cluster) > before)
        assert not retry.done()
        move.complete()
        assert retry.result().replayed == (last != "peek")
    assert [ada.stacks(), chest.stacks()] == [[("sword", 1)], [("gold", 50)]]
    if last != "peek":
        await attempt.forget()
    assert_tidy(deployment, ada, chest)


def test_a_slot_held_for_too_long_is_named_and_other_owners_play_on(cluster, deployment, new):
    ada, bo = new("player"), new("player", owner="elsewhere")
    hasty = Inventory(deployment.start("inventory", redis_timeout_seconds=3).address, retry=False)
    move = cluster.begin_move(cluster.slot_of(ada.id))
    try:
        with hasty, pytest.raises(errors.Unavailable, match=f"moving slot {move.slot}"):
            hasty.apply(ada.id, ops.add("gold"))
        bo.give("gold")
    finally:
        move.complete()
    assert ada.stacks() == []


async def test_a_single_key_is_found_on_either_side_of_a_move(cluster, link):
    tag = secrets.token_hex(4)
    with link() as redis:
        for name in "ab":
            await redis.ask_durably("SET", f"{{{tag}}}{name}", name)
        move = cluster.begin_move(cluster.slot_of(tag))
        move.carry(1)
        try:
            assert await asyncio.gather(
                *(redis.ask_durably("GETDEL", f"{{{tag}}}{name}") for name in "ab")
            ) == [
                b"a",
                b"b",
            ]
        finally:
            move.complete()


def test_a_watcher_follows_its_owner_to_another_primary(cluster, deployment, new):
    ada = new("player")
    service = deployment.start("inventory", heartbeat_seconds=3600)
    with Inventory(service.address, timeout=30) as inventory, Mirror(inventory, [ada.id]) as mirror:
        for _ in range(3):
            move = cluster.begin_move(cluster.slot_of(ada.id))
            move.complete()
            channel = deployment.owner_key(ada.id)
            mirror.wait_for(ada.add("arrow"))
            wait_until(lambda: move.target.ask("PUBSUB", "SHARDNUMSUB", channel)[1] == 1)  # noqa: B023
        assert mirror[ada.id].to_snapshot() == inventory.get(ada.id)


async def test_a_scan_finds_a_key_that_moves_to_a_primary_that_it_has_left(cluster, link):
    prefix = secrets.token_hex(4)
    keys = {f"{prefix}:{number}" for number in range(30)}
    with link() as redis:
        await asyncio.gather(*(redis.ask_durably("SET", key, "", "EX", 600) for key in keys))
        scan = KeyScan(redis, f"{prefix}:*")
        found = {key.decode() for key in await scan.step(10**6)}
        scanned = cluster.holder_of(slot_of(min(found)))
        for key in sorted(keys - found)[:5]:
            cluster.begin_move(slot_of(key), to=scanned).complete()
        while not scan.is_finished:
            scan = KeyScan(redis, f"{prefix}:*", scan.place)
            found |= {key.decode() for key in await scan.step(10**6)}
    assert found == keys


def test_a_listing_is_never_cut_short_by_a_slot_on_the_move(cluster, service, new):
    ada = new("player")
    move = cluster.begin_move(cluster.slot_of(ada.id))
    with Inventory(service.address, retry=False) as inventory:
        try:
            with pytest.raises(errors.Unavailable, match=f"moving slot {move.slot}"):
                list(inventory.list_owners(ada.id))
        finally:
            move.complete()
        assert list(inventory.list_owners(ada.id)) == [ada.id]


async def test_a_link_that_was_not_told_of_the_cluster_names_the_setting(cluster):
    link = RedisLink(ServiceSettings(redis_url=cluster.settings()["redis_url"]))
    with pytest.raises(errors.Unavailable, match="HAVERSACK_REDIS_CLUSTER_NODES"):
        await link.ask_durably("GET", cluster.key_on(cluster.servers[1], "elsewhere"))
    link.close()


async def test_a_link_follows_a_cluster_that_was_rebuilt_with_an_earlier_epoch(cluster, tmp_path):
    for _ in range(5):
        for server in cluster.servers:
            server.ask("CLUSTER", "BUMPEPOCH")
    with PrimariesOnly(tmp_path, password=cluster.password) as rebuilt:
        rebuilt.holder_of(slot_of("name")).ask("SET", "name", "rebuilt")
        with Proxy(cluster.servers[0].address) as seed, ExitStack() as outage:
            settings = {"redis_cluster_nodes": seed.address, "redis_timeout_seconds": 3}
            link = outage.enter_context(closing(RedisLink(ServiceSettings(**cluster.settings() | settings))))
            assert await link.ask_durably("GET", "name") is None
            for server in cluster.servers:
                outage.enter_context(paused(server.process))
            seed.redirect(rebuilt.servers[0].address)
            async with asyncio.timeout(60):
                while link.topology.pipe_for(0).server.address[1] != rebuilt.holder_of(0).port:
                    await link.topology.refresh()
            assert await link.ask_durably("GET", "name") == b"rebuilt"
