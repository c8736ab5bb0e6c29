"""A Redis at `maxmemory` is logged and measured, and all that only reads or frees memory goes on working."""

import pytest

from haversack import Inventory, Loot, Mirror, errors, ops, transaction
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services, log_of, metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG


@pytest.fixture
def game(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as deployment:
        game = Services(deployment, metrics_port=0, heartbeat_seconds=0.2, ledger_pause_seconds=0).publish()
        game.deployment = deployment
        game.limit_memory = lambda limit: deployment.redis.config_set("maxmemory", limit)
        game.hasty = deployment.enter_context(Inventory(game.inventory_service.address, retry=False))
        game.hasty_loot = deployment.enter_context(Loot(game.loot_service.address, retry=False))
        yield game


def test_it_is_logged_once_and_measured_by_both_services(game):
    game.limit_memory(1)
    with pytest.raises(errors.Unavailable, match="Redis is full"):
        game.hasty.apply("ada", ops.add("gold"))
    assert metric(game.inventory_service, "haversack_redis_full_total") == 1
    for service in (game.inventory_service, game.loot_service):
        wait_until(lambda it=service: metric(it, "haversack_redis_memory_ratio") > 1)
    game.limit_memory(0)
    for service in (game.inventory_service, game.loot_service):
        wait_until(lambda it=service: log_of(it, "redis has room again"))
        assert len(log_of(service, "redis is full")) == 1


@pytest.mark.parametrize("has_library", [True, False], ids=["as it runs", "in a new release"])
def test_logins_repeats_dry_runs_deletion_and_erasure_work_and_nothing_grows(game, has_library):
    inventory, loot = game.hasty, game.hasty_loot
    payment = transaction("ada", ops.add("gold", 5))
    inventory.submit(payment)
    prize = loot.grant("ada", table="armoury", request_id="prize").roll
    inventory.publish_catalog(CATALOG | {"items": CATALOG["items"] | {"gold": {"max_stack": 9}}})
    if not has_library:
        game.deployment.redis.function_flush()
    game.limit_memory(1)

    assert inventory.create("ada", "player").definitions["gold"].max_stack == 9
    assert inventory.submit(payment).replayed
    assert inventory.apply("ada", ops.add("ring"), dry_run=True).delta.added
    assert loot.grant("ada", table="armoury", request_id="prize").roll == prize
    assert (list(loot.list_rolls("ada")), len(list(inventory.history("ada")))) == ([prize], 2)
    before = game.deployment.keys()
    for write in (
        lambda: inventory.create("bo", "player"),
        lambda: inventory.apply("ada", ops.add("gold")),
        lambda: loot.grant("ada", table="armoury"),
    ):
        with pytest.raises(errors.Unavailable, match="Redis is full"):
            write()
    assert set(game.deployment.keys()) - {
        f"{game.deployment.namespace}:ledger",
        f"{game.deployment.namespace}:loot:ledger",
    } <= set(before)

    assert inventory.delete("cave") and loot.erase_player("ada")
    inventory.erase_owner("ada")
    wait_until(lambda: all(":receipt:" in key for key in game.deployment.keys_of("ada")))  # It is drained.


def test_a_new_watch_is_served_and_leaves_the_open_ones_alone(game):
    game.inventory.create("bo", "player")
    first = iter(game.inventory.watch(["ada"]))
    next(event for event in first if event.HasField("heartbeat"))
    game.limit_memory(1)
    with Mirror(game.inventory, ["bo", "cave"]) as mirror:
        game.inventory.delete("cave")
        mirror.wait_until(lambda: mirror.get("cave") is None)
        game.limit_memory(0)
        wait_until(lambda: game.deployment.subscribers(game.deployment.owner_key("bo")))
        mirror.wait_for(game.inventory.apply("bo", ops.add("gold")))
    outcome = game.inventory.apply("ada", ops.add("gold"))
    assert next(event for event in first if event.HasField("delta")).delta == outcome.delta


def test_a_new_release_deletes_its_own_older_libraries_and_no_others(game):
    redis = game.deployment.redis
    redis.function_flush()
    older, others = (
        ["haversack_0123456789ab", "haversack_inventory_0123456789ab"],
        ["haversack_loot_0123456789ab", "mine"],
    )
    for name in (*older, *others):
        redis.function_load(f"#!lua name={name}\nredis.register_function('{name}', function() end)")
    with Inventory(game.deployment.start("inventory").address) as release:
        release.get("ada")
    names = {str(library) for library in redis.function_list()}
    assert [name for name in (*older, *others) if any(f"'{name}'" in each for each in names)] == others
