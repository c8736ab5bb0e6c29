"""The inventory service keeps every owner as it was at an export's cut."""

import json
from contextlib import suppress

import pytest

from haversack import Inventory, errors, ops
from haversack.transactions import transaction
from haversack.v1 import inventory_pb2 as pb
from haversack_inventory.storage.exports import NAMES_IN_PAGE
from haversack_inventory.storage.keys import Keys
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG
from tests.system.backup.states import export_keys, holdings_in
from tests.tools.support.game import give, made


def world_of(inventory, export_id):
    world = {}
    for owner in inventory.list_export(export_id).owners:
        try:
            world[owner] = dict(holdings_in(inventory.export_owner(owner, export_id=export_id)))
        except errors.OwnerNotFound:
            continue
    return world


def test_a_trade_through_a_replica_that_has_not_heard_of_the_export_comes_after_the_cut(game, deployment):
    sword = made(game.ada.add("sword"))
    other = deployment.enter_context(Inventory(deployment.start("inventory").address, timeout=30))
    export_id = game.inventory.begin_export().export_id
    assert holdings_in(game.inventory.export_owner("ada", export_id=export_id)) == {"sword": 1}
    give(other.owner("ada"), game.bob, sword)
    give(other.owner("bob"), game.cat, sword)
    other.owner("ada").using(once_key="quest").add("gold")
    assert world_of(other, export_id) == {"ada": {"sword": 1}, "bob": {}, "cat": {}, "cave": {}}
    assert json.loads(other.export_owner("ada", export_id=export_id))["once_keys"] == {}
    game.inventory.end_export(export_id)
    assert export_keys(deployment) == []


def test_owners_that_begin_or_end_after_the_cut_are_as_they_were(game, deployment):
    sword = made(game.ada.add("sword"))
    game.bob.using(once_key="quest").add("gold", 7)
    game.inventory.create("corpse", "player")
    game.inventory.apply("corpse", ops.add("ring"))
    empty_cat = game.inventory.export_owner("cat")
    game.cat.add("arrow", 3)
    export_id = game.inventory.begin_export().export_id

    give(game.ada, game.owner("newcomer"), sword)
    game.inventory.delete("ada")
    game.inventory.delete("bob")
    game.owner("bob", "recruit")
    game.inventory.import_owner(empty_cat, overwrite=True)
    game.inventory.apply("corpse", ops.set_lifetime(0.001))
    wait_until(lambda: game.inventory.get_life("corpse").life.ended_at_ms)

    assert world_of(game.inventory, export_id) == {
        "ada": {"sword": 1},
        "bob": {"gold": 7},
        "cat": {"arrow": 3},
        "corpse": {"ring": 1},
        "cave": {},
    }
    assert json.loads(game.inventory.export_owner("bob", export_id=export_id))["once_keys"] == {"quest": None}


def test_an_erasure_takes_the_copy_too(game, deployment):
    game.ada.add("sword", attributes={"engraving": "Ada Lovelace"})
    export_id = game.inventory.begin_export().export_id
    game.ada.add("gold")
    key = (
        Keys(deployment.namespace, is_cluster="redis_cluster_nodes" in deployment.settings)
        .owner("ada")
        .export
    )
    assert b"Lovelace" in b"".join(game.redis.hvals(key))
    for owner in ("ada", "bob"):
        game.inventory.erase_owner(owner)
    game.owner("ada").add("ring")
    assert world_of(game.inventory, export_id) == {"cat": {}, "cave": {}}
    assert b"Lovelace" not in b"".join(game.redis.hvals(key))


def test_a_listing_of_several_pages_misses_no_deleted_owner_and_no_late_roll(game):
    export_id = game.inventory.begin_export().export_id
    rolls = {f"roll:{number}": 2**45 + number for number in range(NAMES_IN_PAGE + 10)}
    deliveries = [transaction("ada", ops.add("dust")) for _ in rolls]
    for delivery, (roll_id, issued_at_ms) in zip(deliveries, rolls.items(), strict=True):
        delivery.roll_id, delivery.issued_at_ms = roll_id, issued_at_ms
    for start in range(0, len(deliveries), 100):
        game.inventory.batch_apply(deliveries[start : start + 100])
    game.inventory.delete("bob")
    listing = game.inventory.list_export(export_id)
    assert (listing.owners, dict(listing.late_rolls)) == (["ada", "bob", "cat", "cave"], rolls)
    assert game.inventory.list_export(export_id, rolls_only=True) == pb.ListExportResponse(late_rolls=rolls)


def test_a_second_export_waits_its_turn_and_cannot_end_the_first(game):
    earlier = game.inventory.begin_export().export_id
    game.inventory.end_export(earlier)
    running = game.inventory.begin_export().export_id
    with pytest.raises(errors.ExportRunning):
        game.inventory.begin_export()
    game.inventory.end_export(earlier)
    game.ada.add("gold")
    assert world_of(game.inventory, running)["ada"] == {}


def test_a_repeated_beginning_takes_the_place_of_its_first_attempt(game):
    request = pb.BeginExportRequest(request_id="nightly")
    first, second = (game.inventory._call("BeginExport", request, pb.BeginExportResponse) for _ in range(2))
    assert len(world_of(game.inventory, second.export_id)) == 4
    with pytest.raises(errors.ExportLost):
        game.inventory.export_owner("ada", export_id=first.export_id)


def test_an_export_that_is_not_renewed_lapses_and_never_answers_with_later_data(game, deployment):
    export_id = game.inventory.begin_export().export_id
    game.ada.add("gold")
    with suppress(errors.ExportLost):
        game.inventory.renew_export(export_id, keep_seconds=0.001)
    wait_until(lambda: not export_keys(deployment))
    game.bob.add("gold")
    assert export_keys(deployment) == []
    following = game.inventory.begin_export().export_id
    for call in (
        lambda: game.inventory.export_owner("ada", export_id=export_id),
        lambda: game.inventory.export_owner("nobody", export_id=export_id),
        lambda: game.inventory.list_export(export_id),
        lambda: game.inventory.list_export(export_id, rolls_only=True),
        lambda: game.inventory.renew_export(export_id),
    ):
        with pytest.raises(errors.ExportLost):
            call()
    assert world_of(game.inventory, following)["ada"] == {"gold": 1}


def test_bad_input_is_named(game):
    for call, field in (
        (lambda: game.inventory.begin_export(keep_seconds=3601), "keep_seconds"),
        (lambda: game.inventory.renew_export(""), "export_id"),
        (lambda: game.inventory.check_rollback("ada", "yesterday"), "moment"),
    ):
        with pytest.raises(errors.Refused, match=field):
            call()


def test_a_full_redis_can_be_exported_until_the_copies_stand_in_the_way_of_play(own_redis, tmp_path):
    with Deployment(own_redis.url, tmp_path) as deployment:
        address = deployment.start("inventory", ledger_url="none").address
        inventory = deployment.enter_context(Inventory(address, timeout=60))
        inventory.publish_catalog(CATALOG)
        inventory.create("ada", "player")
        inventory.apply("ada", ops.add("gem"))
        server = deployment.primary_of(deployment.owner_key("ada"))

        server.config_set("maxmemory", 1)
        export_id = inventory.begin_export().export_id
        assert world_of(inventory, export_id) == {"ada": {"gem": 1}}

        server.config_set("maxmemory", 0)
        inventory.apply("ada", ops.add("gold"))
        server.config_set("maxmemory", 1)
        with pytest.raises(errors.Unavailable, match="OOM"), Inventory(address, retry=False) as impatient:
            impatient.apply("ada", ops.add("gold"))
        with pytest.raises(errors.ExportLost, match="full"):
            inventory.export_owner("ada", export_id=export_id)
        wait_until(lambda: not export_keys(deployment))
        server.config_set("maxmemory", 0)
