"""Owners at their limits."""

import grpc
import pytest

from haversack import Mirror, errors, limits, ops
from haversack.v1.history_pb2 import DAMAGE_KIND_OCCUPANCY
from haversack.v1.inventory_pb2 import ReadInventoryRequest
from haversack.v1.inventory_pb2_grpc import InventoryServiceStub

HERE = ops.point("ground", 0.1, 0.2, 0.3, 0.4)
AFFIXES = {f"affix_number_{n}": 1000 + n for n in range(12)}


def test_an_owner_holds_ten_thousand_items_and_no_more(ada, zone):
    for _ in range(10):
        last = zone.add("r1x1", 1000, to=HERE).results[0].landed[-1].item_id
    with pytest.raises(errors.LimitExceeded, match="10000 items"):
        zone.add("r1x1", to=HERE)
    with pytest.raises(errors.LimitExceeded, match="10000 items"):
        ada.facing(zone).exchange(give=ada.give("sword"), give_to=HERE)
    with pytest.raises(errors.LimitExceeded, match="1 more"):
        zone.apply(ops.expect_headroom(1))
    with pytest.raises(errors.LimitExceeded, match="work limit"):
        zone.remove(ops.of("r1x1"))
    ada.facing(zone).exchange(take=last)
    zone.apply(ops.expect_headroom(1), ops.mark_seen())
    assert (len(zone.view.items()), len(ada.stacks())) == (limits.ITEMS_IN_OWNER - 1, 2)


@pytest.mark.parametrize("attributes", [{"a": "x" * 4000}, {chr(48 + n): -1 for n in range(64)}])
def test_the_largest_owner_comes_in_parts_that_fit_the_default_message_size(zone, service, attributes):
    with pytest.raises(errors.LimitExceeded, match="would be larger than"):
        for _ in range(200):
            zone.add("r1x1", 50, to=HERE, attributes=attributes)
    with grpc.insecure_channel(service.address) as channel:
        parts = [
            each.part
            for each in InventoryServiceStub(channel).ReadInventory(ReadInventoryRequest(owner=zone.id))
        ]
    assert [each.is_last for each in parts] == [*(len(parts) - 1) * [False], True]
    assert sum(each.ByteSize() for each in parts) > 4 * 1024 * 1024
    assert sum(len(each.snapshot.items) for each in parts) == len(zone.stacks())
    zone.remove(parts[0].snapshot.items[0])


def test_ten_thousand_items_of_twelve_attributes_are_read_watched_exported_and_paid_past(ada, inventory):
    ada.add("gold", 10, to="mail")
    for count in [*39 * [250], 249]:
        ada.add("r1x1", count, to="mail", attributes=AFFIXES)
    ada.remove(ops.tagged("Currency", 1))
    with Mirror(inventory, [ada.id]) as mirror:
        assert len(mirror[ada.id].items()) == limits.ITEMS_IN_OWNER
    before = ada.view.items()
    inventory.import_owner(inventory.export_owner(ada.id), overwrite=True)
    assert ada.view.items() == before


def test_a_tab_of_600_such_items_is_sorted_and_one_of_400_traded(ada, bo):
    for holder in (ada, bo):
        holder.resize("bag", width=30, height=30)
    for level in range(1, 4):
        ada.add("r1x1", 200, level=level, attributes=AFFIXES)
    ada.sort("bag")
    ada.remove(ops.of("r1x1", 200))
    ada.facing(bo).exchange(give=ops.everything_in("bag"), give_to="bag", authority="agreed")
    assert len(bo.stacks()) == 400


def test_a_counted_search_stops_when_it_has_enough(ada, new):
    gunsmith = new("gunsmith")
    for _ in range(7):
        gunsmith.add("scope", 300)
        ada.add("pouch", 490, to="mail")
    ada.add("gold", 40)
    ada.facing(gunsmith).buy(ops.of("scope"))
    assert ada.stacks("bag") == [("scope", 1)]


def test_a_thousand_items_find_their_places_on_a_large_fragmented_grid(ada):
    ada.resize("bag", width=128, height=128)
    posts = [
        ops.new_item("r1x1", at=ops.cell("bag", x, y)) for y in range(1, 64, 2) for x in range(1, 128, 2)
    ]
    for start in range(0, len(posts), 512):
        ada.add_items(posts[start : start + 512])
    added = ada.add("r2x2", 1000).delta.added
    assert (len(added), min(item.position.cell.y for item in added)) == (1000, 64)
    assert "".join(ada.picture()).count("?") == len(posts) + 4 * 1000


def test_a_reward_that_may_overflow_is_not_refused_for_the_work_of_searching(ada):
    unlike = [ops.new_item("arrow", level=level) for level in range(1, 1001)]
    with pytest.raises(errors.LimitExceeded, match="work limit"):
        ada.add_items(unlike, to="mail")
    ada.add_items(unlike, to="mail", on_no_room="overflow")
    assert sorted(item.level for item in ada.view.items()) == list(range(1, 1001))


def test_the_work_limit_allows_what_the_manual_says(ada, zone):
    for _ in range(4):
        zone.add("r1x1", 1000, to=HERE)
    zone.remove(ops.of("r1x1", 1))
    ada.resize("bag", width=20, height=40)
    zone.add("r1x2", 400, to=HERE)
    assert len(ada.facing(zone).exchange(take=ops.of("r1x2")).delta.added) == 400


@pytest.mark.parametrize("policy", ["refuse", "overflow"])
def test_what_new_stacks_carry_is_bounded_under_any_policy(zone, policy):
    heavy = {"a": "x" * (4096 - len("a" + "t") - limits.ATTRIBUTE_OVERHEAD)}
    most = limits.CARGO_BYTES // 4096
    too_many = ops.add("r1x1", most + 1, to=HERE, attributes=heavy, on_no_room=policy)
    assert "attributes and reservations" in zone.refuses(errors.LimitExceeded, too_many).message
    zone.refuses(errors.LimitExceeded, ops.expect_headroom(1, limits.CARGO_BYTES + 1))
    guard = ops.expect_headroom(most, limits.CARGO_BYTES)
    zone.apply(guard, ops.add("r1x1", most, to=HERE, attributes=heavy, on_no_room=policy))
    assert len(zone.stacks()) == most


def test_attributes_count_towards_the_work_limit(ada, bo):
    many = {f"attribute_{n}": n for n in range(limits.ATTRIBUTES)}
    for _ in range(16):
        ada.add("r1x1", 50, to="mail", attributes=many)
    bo.add("r1x1", 800, to="mail")
    bo.remove(ops.everything_in("mail"))
    with pytest.raises(errors.LimitExceeded, match=r"work limit.*spent on reading"):
        ada.remove(ops.everything_in("mail"))
    ada.remove(ops.of("r1x1", 100))


def test_a_tall_grid_keeps_its_cells_across_bands_resizes_and_exports(ada, inventory, shared):
    def assert_sound():
        assert not inventory.audit_owner(ada.id).damage

    ada.resize("bag", width=4, height=70)
    ada.give("r4x4", to=ops.cell("bag", 0, 62), name="a")
    for y in (61, 64):
        ada.refuses(errors.Occupied, ops.add("r1x2", to=ops.cell("bag", 3, y)))
    assert_sound()
    ada.place(ada["a"], ops.cell("bag", 0, 14))
    assert [item.position.cell.y for item in ada.add("r4x4", 5).delta.added] == [0, 4, 8, 18, 22]
    assert_sound()
    inventory.import_owner(inventory.export_owner(ada.id), overwrite=True)
    ada.refuses(errors.Occupied, ops.add("r1x1", to=ops.cell("bag", 0, 25)))
    key = shared.owner_key(ada.id)
    second_band = shared.redis.hget(key, "o:bag{1}")
    ada.resize("bag", width=12, height=8)
    assert_sound()
    shared.redis.hset(key, "o:bag{1}", second_band)
    assert [found.kind for found in inventory.audit_owner(ada.id).damage] == [DAMAGE_KIND_OCCUPANCY]


def test_a_long_search_of_the_counterparty_does_not_send_what_fits_to_overflow(ada, zone):
    for _ in range(2):
        zone.add("r1x1", 750, to=HERE)
    ada.facing(zone).exchange(take=ops.of("r1x1", 1), on_no_room="overflow")
    assert ada.stacks("bag") == [("r1x1", 1)]
