"""GetLife tells a living owner from an expired and a deleted one, for as long as history is kept."""

import io

import msgpack
import pytest

from haversack import Inventory, errors, ops
from haversack.v1.inventory_pb2 import Life
from tests.helpers.holder import Holder
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG

FULL_OR_EMPTY = pytest.mark.parametrize("template", ["recruit", "zone"], ids=["with items", "empty"])


def test_a_living_owners_life_follows_its_lifetime(ada, inventory):
    born = ada.view.info.created_at_ms
    assert inventory.get_life(ada.id).life == Life(created_at_ms=born)
    expiry = ada.set_lifetime(600).delta.info.expires_at_ms
    assert inventory.get_life(ada.id).life == Life(created_at_ms=born, expires_at_ms=expiry)


@FULL_OR_EMPTY
def test_an_expired_owner_ended_when_its_lifetime_did(new, inventory, shared, template):
    owner = new(template)
    info = owner.set_lifetime(0.001).delta.info
    shared.wait_for_clock(info.expires_at_ms + 5)
    ended = Life(
        created_at_ms=info.created_at_ms, expires_at_ms=info.expires_at_ms, ended_at_ms=info.expires_at_ms
    )
    assert [inventory.get_life(owner.id).life for _ in ("first look", "later")] == [ended, ended]


@FULL_OR_EMPTY
@pytest.mark.parametrize("lifetime_seconds", [0, 600])
def test_a_deleted_owner_ended_with_the_lifetime_that_it_had(
    new, inventory, shared, template, lifetime_seconds
):
    owner = new(template, lifetime_seconds=lifetime_seconds)
    info, before = owner.view.info, shared.now_ms()
    inventory.delete(owner.id)
    life = inventory.get_life(owner.id).life
    assert (life.created_at_ms, life.expires_at_ms) == (info.created_at_ms, info.expires_at_ms)
    assert before <= life.ended_at_ms <= shared.now_ms()


def test_only_the_latest_life_of_an_id_is_told(new, inventory):
    corpse = new("corpse")
    inventory.delete(corpse.id)
    born = inventory.create(corpse.id, "zone").info.created_at_ms
    assert inventory.get_life(corpse.id).life == Life(created_at_ms=born)
    inventory.delete(corpse.id)
    life = inventory.get_life(corpse.id).life
    assert (life.created_at_ms, life.expires_at_ms, life.ended_at_ms >= born) == (born, 0, True)
    assert list(inventory.history(corpse.id)) == []


def test_an_unknown_or_erased_owner_has_no_life(ada, inventory):
    inventory.delete(ada.id)
    inventory.erase_owner(ada.id)
    assert not any(inventory.get_life(owner).HasField("life") for owner in (ada.id, "merlin"))
    with pytest.raises(errors.InvalidRequest, match="owner"):
        inventory.get_life("")


def test_with_no_ledger_a_life_is_forgotten_with_the_history(deployment):
    with Inventory(
        deployment.start("inventory", history_seconds=0.05, receipt_seconds=0.05, ledger_url="none").address
    ) as client:
        client.publish_catalog(CATALOG)
        zone = Holder(client, "zone")
        assert client.get_life(zone.id).remembered_seconds == 0.05
        client.delete(zone.id)
        wait_until(lambda: not deployment.keys_of(zone.id))
        assert not client.get_life(zone.id).HasField("life")


def test_asking_about_a_life_leaves_the_owner_as_it_is(ada, inventory, shared):
    (ice,) = ada.apply(ops.add("ice", lifetime_seconds=0.001)).delta.added
    shared.wait_for_clock(ice.expires_at_ms)
    records = shared.keys_of(ada.id)[0]
    before = shared.redis.hgetall(records)
    inventory.get_life(ada.id)
    assert shared.redis.hgetall(records) == before


def test_an_end_that_a_later_release_wrote_more_about_is_still_read(inventory, shared):
    ends = {"created_at_ms": 5, "cause": "a flood"}
    commit = msgpack.packb({"time_ms": 9, "operation": "delete", "ends": ends, "region": "north"})
    owner = Holder(inventory, "recruit").id
    inventory.delete(owner)
    (history,) = (key for key in shared.keys_of(owner) if key.endswith(":history"))
    ((_, last),) = shared.redis.xrevrange(history, count=1)
    _, event, *_ = msgpack.Unpacker(io.BytesIO(last[b"c"]))
    shared.redis.xadd(history, {"c": commit + msgpack.packb(event)})
    assert inventory.get_life(owner).life == Life(created_at_ms=5, ended_at_ms=9)
    assert next(iter(inventory.history(owner))).time_ms == 9
