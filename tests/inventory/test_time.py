"""Items, drops, reservations and owners that run out of time."""

import pytest

from haversack import Inventory, errors, ops
from haversack.v1.state_pb2 import CAUSE_EXPIRY
from tests.helpers.holder import Holder

HERE = ops.point("ground", 0, 0)
SOON = 0.05
HISTORY_SECONDS = 30 * 24 * 3600


def test_an_expired_item_is_gone_before_the_next_transaction_sees_it(ada, shared):
    ada.fill("a.")
    (ice,) = ada.add("ice", lifetime_seconds=SOON).delta.added
    shared.wait_for_clock(ice.expires_at_ms)
    assert ada.add("ring").revision == 5  # The expiry was a commit of its own.
    assert ada.stacks() == [("r1x1", 1), ("ring", 1)]


def test_a_despawned_drop_cannot_be_picked_up(ada, zone, shared):
    (drop,) = zone.add("sword", to=HERE, drop=ops.drop_terms(lifetime_seconds=SOON)).delta.added
    shared.wait_for_clock(drop.despawns_at_ms)
    with pytest.raises(errors.ItemNotFound):
        ada.facing(zone).exchange(take=drop)


def test_lifetimes_default_to_the_definitions_and_the_grounds_and_pickup_ends_a_despawn(ada, new):
    arena = new("arena")
    drop = arena.give("ice", to=HERE)
    assert drop.expires_at_ms - drop.despawns_at_ms == (3600 - 600) * 1000
    (ice,) = ada.facing(arena).exchange(take=drop).delta.added
    assert (ice.expires_at_ms, ice.despawns_at_ms) == (drop.expires_at_ms, 0)
    assert ada.update(ice, lifetime_seconds=0).delta.changed[0].expires_at_ms == 0


def test_a_reservation_lapses(ada, zone, shared):
    drop = zone.give("sword", to=HERE, drop=ops.drop_terms(reserved_for="another", reserved_seconds=SOON))
    shared.wait_for_clock(drop.reserved_until_ms)
    assert ada.facing(zone).exchange(take=drop).delta.added[0].id == drop.id


@pytest.mark.parametrize(
    "other_terms",
    [
        {},
        {"reserved_for": "bo"},
        {"reserved_for": ["ada", "bo"]},
        {"reserved_for": "ada", "reserved_seconds": 60},
    ],
)
def test_drops_under_different_reservations_do_not_merge(zone, other_terms):
    personal = zone.give("gold", 5, to=HERE, drop=ops.drop_terms(reserved_for="ada"))
    other = zone.give("gold", 5, to=HERE, drop=ops.drop_terms(**other_terms))
    for pair in ((personal, other), (other, personal)):
        assert "reserved differently" in str(zone.refuses(errors.NotStackable, ops.merge(*pair)))


def test_drops_merge_if_they_are_kept_for_the_same_owners_or_for_nobody_any_more(zone, shared):
    def drop(**terms):
        return zone.give("gold", 5, to=HERE, drop=ops.drop_terms(**terms))

    zone.merge(drop(reserved_for=["ada", "bo"]), drop(reserved_for=["bo", "ada"]))
    lapsing = drop(reserved_for="ada", reserved_seconds=SOON)
    shared.wait_for_clock(lapsing.reserved_until_ms)
    zone.merge(lapsing, drop())
    assert [(item.count, item.reserved_for) for item in zone.view.items()] == [(10, ["bo", "ada"]), (10, [])]


def test_a_drop_that_its_ground_rejects_despawns_from_overflow_and_takes_nothing_with_it(new, shared):
    shrine = new("shrine")
    kept = shrine.give("gold", 1, on_no_room="overflow")
    stranded = shrine.give(
        "gold", 2, to=HERE, on_no_room="overflow", drop=ops.drop_terms(lifetime_seconds=60)
    )
    assert (stranded.position.container, stranded.count, stranded.despawns_at_ms > 0) == ("overflow", 2, True)
    shrine.refuses(errors.NotStackable, ops.merge(kept, stranded))
    shrine.transfer(stranded, to=HERE, on_no_room="partial")
    assert shrine["gold"].despawns_at_ms == stranded.despawns_at_ms

    outcome = shrine.apply(
        ops.add("pouch", to=HERE, on_no_room="overflow", drop=ops.drop_terms(lifetime_seconds=1e-3)),
        ops.add("gold", 5000 - 1 + 3, on_no_room="overflow"),
    )
    shared.wait_for_clock(outcome.delta.added[0].despawns_at_ms)
    assert shrine.stacks() == [("gold", 5000), ("gold", 2), ("gold", 3)]


def test_an_expiring_bag_spills_into_overflow_but_a_despawning_one_takes_its_contents(ada, zone, shared):
    for holder, where in ((ada, "bag"), (zone, HERE)):
        inner = holder.give("pouch", name="inner", to=holder.give("pouch", name="outer", to=where).contents)
        holder.add("gold", 5, to=inner.contents)
        due = holder.update(holder["outer"], lifetime_seconds=SOON).delta.changed[0].expires_at_ms
    shared.wait_for_clock(due)
    assert (ada.stacks(), ada["inner"].position.container) == ([("pouch", 1), ("gold", 5)], "overflow")
    assert (zone.stacks(), list(zone.view.containers)) == ([], ["ground", "overflow"])


def test_a_mass_expiry_is_done_in_chunks_before_any_answer(ada, zone, shared):
    zone.add("ring", to=HERE)
    drops = zone.add("r1x1", 1000, to=HERE, drop=ops.drop_terms(lifetime_seconds=SOON)).delta
    ada.add("r1x1", 1000, to=ada.give("sack").contents)
    due = ada.update(ada["sack"], lifetime_seconds=SOON).delta.changed[0].expires_at_ms
    shared.wait_for_clock(due)
    assert (zone.stacks(), zone.view.revision > drops.revision + 1) == ([("ring", 1)], True)
    assert ada.stacks() == ada.stacks("overflow") == [("r1x1", 1)] * 1000


def test_with_no_ledger_an_owner_with_a_lifetime_leaves_nothing_behind_for_good(without_ledger):
    inventory, shared, corpse = without_ledger, without_ledger.deployment, Holder(without_ledger, "corpse")
    corpse.using(once_key="loot").add("pouch")
    keys = shared.keys_of(corpse.id)
    assert len(keys) == 5 and all(0 < shared.redis.ttl(key) <= 600 + HISTORY_SECONDS for key in keys)
    shared.wait_for_clock(corpse.set_lifetime(SOON).delta.info.expires_at_ms)
    assert list(inventory.list_owners(corpse.id)) == []
    with pytest.raises(errors.OwnerNotFound):
        inventory.get(corpse.id)
    assert [key for key in shared.keys_of(corpse.id) if ":receipt:" not in key] == [f"{keys[0]}:history"]


def test_a_lifetime_can_be_lifted(new, shared):
    corpse = new("corpse", lifetime_seconds=30)
    assert corpse.view.info.expires_at_ms - corpse.view.info.created_at_ms == 30_000
    corpse.set_lifetime(0)
    assert [shared.redis.ttl(key) for key in shared.keys_of(corpse.id)][:2] == [-1, -1]


def test_watchers_see_despawns_and_an_owners_end_without_waiting_for_a_heartbeat(zone, shared):
    with Inventory(shared.start("inventory", heartbeat_seconds=3600).address) as client:
        events = (event for event in client.watch([zone.id]) if not event.HasField("heartbeat"))
        assert next(events).HasField("snapshot")
        zone.apply(
            ops.add("ring", to=HERE, drop=ops.drop_terms(lifetime_seconds=0.5)),
            ops.add("sword", to=HERE, drop=ops.drop_terms(lifetime_seconds=SOON)),
        )
        added = {item.id for item in next(events).delta.added}
        while added:
            delta = next(events).delta
            assert delta.cause == CAUSE_EXPIRY
            added -= set(delta.removed)
        zone.set_lifetime(600)
        assert next(events).delta.info.expires_at_ms
        zone.set_lifetime(SOON)  # On a busy machine the end can overtake this delta.
        assert next(event for event in events if not event.HasField("delta")).absent == zone.id


def test_a_lifetime_may_end_in_a_move_which_takes_the_parts_along(ada, shared):
    gun = ada.give("gun", contents=[ops.new_item("scope")])
    (insured,) = ada.update(gun, lifetime_seconds=SOON, move_to="mail").delta.changed
    shared.wait_for_clock(insured.moves_at_ms)
    ada.add("ring")
    assert (ada["gun"].position.container, ada["gun"].moves_at_ms, ada.view.count("scope")) == ("mail", 0, 1)


def test_what_is_due_to_move_and_has_no_room_goes_to_overflow(ada, shared):
    (sword,) = ada.add("sword", lifetime_seconds=SOON, move_to="wallet").delta.added
    shared.wait_for_clock(sword.moves_at_ms)
    ada.add("ring")
    assert ada.stacks("overflow") == [("sword", 1)]


def test_a_move_needs_a_container_keeps_the_items_own_lifetime_and_ends_with_its_owner(ada, bo):
    ice = ada.give("ice")
    ada.refuses(errors.ContainerNotFound, ops.update(ice, lifetime_seconds=60, move_to="attic"))
    ada.update(ice, lifetime_seconds=60, move_to="mail")
    ada.facing(bo).exchange(give=ice, give_to="mail")
    (given,) = bo.view.items()
    assert (given.expires_at_ms, given.moves_at_ms, given.move_to) == (ice.expires_at_ms, 0, "")
