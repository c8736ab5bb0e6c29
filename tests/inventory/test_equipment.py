"""Worn gear and the hotbar."""

import pytest

from haversack import errors, ops
from haversack.ops import slot
from haversack.v1.state_pb2 import ITEM_STATE_DROPPED, ITEM_STATE_EQUIPPED, ITEM_STATE_STOWED

HERE = ops.point("ground", 0, 0)


def wear(holder, *definitions):
    for definition in definitions:
        holder.give(definition, to="gear")


def active(holder):
    item = holder.view.active_item()
    assert [each for each in holder.view.items("hotbar") if each.state == ITEM_STATE_EQUIPPED] == [
        item
    ] * bool(item)
    return item and item.position.index


def test_add_then_equip_in_one_transaction(ada):
    ada.apply(ops.add("sword"), ops.equip(ops.made_by(0)))
    assert (ada.worn(), ada.view.items()[0].state) == ({"main_hand": "sword"}, ITEM_STATE_EQUIPPED)


def test_equip_prefers_a_free_slot_and_then_evicts_from_the_first(ada):
    for name in "abc":
        ada.equip(ada.give("ring", name=name))
    assert [ada[name].position.slot for name in "abc"] == ["", "ring_right", "ring_left"]


def test_a_slot_takes_only_its_tags(ada):
    ada.refuses(errors.NotAccepted, ops.equip(ada.give("sword"), "body"))
    ada.refuses(errors.NotAccepted, ops.equip(ada.give("arrow")))
    ada.refuses(errors.InvalidPosition, ops.equip(ada["sword"], "tail"))


@pytest.mark.parametrize("worn", [[], ["sword"], ["shield"], ["sword", "shield"], ["greatsword"]])
def test_a_two_hander_evicts_whatever_is_in_either_hand(ada, worn):
    wear(ada, *worn)
    ada.equip(ada.give("greatsword", name="new"))
    assert ada.worn() == {"main_hand": "greatsword"}
    assert dict(ada.view.containers["gear"].blocked) == {"off_hand": ada.ids["new"]}
    assert sorted(definition for definition, _ in ada.stacks("bag")) == sorted(worn)


def test_a_shield_evicts_the_two_hander_that_blocks_its_slot(ada):
    wear(ada, "greatsword")
    ada.refuses(errors.Occupied, ops.place(ada.give("shield"), slot("gear", "off_hand")))
    ada.equip(ada["shield"])
    assert (ada.worn(), ada.stacks("bag")) == ({"off_hand": "shield"}, [("greatsword", 1)])
    assert not ada.view.containers["gear"].blocked


def test_evicted_gear_must_fit_the_hole_that_the_two_hander_leaves(ada, bo):
    for holder, off_hand in ((ada, "shield"), (bo, "dagger")):
        holder.fill("GG", "GG", "GG", G="greatsword")
        wear(holder, "sword", off_hand)
    ada.refuses(errors.NoRoom, ops.equip(ada["G"]))
    bo.equip(bo["G"])
    assert bo.picture() == ["sd", "sd", "s."]
    ada.equip(ada["G"], on_no_room="overflow")
    assert (ada.stacks("bag"), ada.stacks("overflow")) == ([("shield", 1)], [("sword", 1)])


def test_worn_armour_cannot_be_swapped_with_a_potion_either_way(ada):
    wear(ada, "armour")
    potion = ada.give("potion")
    ada.refuses(errors.NotAccepted, ops.swap(ada["armour"], potion))
    ada.refuses(errors.NotAccepted, ops.swap(potion, ada["armour"]))


def test_unequip_needs_room(ada):
    wear(ada, "sword")
    ada.fill("..")
    ada.refuses(errors.NoRoom, ops.unequip(ada["sword"]))
    ada.unequip(ops.in_slot("gear", "main_hand"), "stash")
    assert (ada.worn(), ada["sword"].state) == ({}, ITEM_STATE_STOWED)
    ada.refuses(errors.WrongContainerKind, ops.unequip(ada["sword"]))


def test_dropping_a_worn_item_takes_it_off(ada, zone):
    wear(ada, "greatsword")
    outcome = ada.facing(zone).exchange(give=ada["greatsword"], give_to=HERE)
    assert [(each.id, dict(each.blocked)) for each in outcome.delta.containers] == [("gear", {})]
    assert (ada.worn(), zone.view.items()[0].state) == ({}, ITEM_STATE_DROPPED)


def test_a_search_spares_worn_gear_unless_it_is_named(ada):
    wear(ada, "sword")
    ada.refuses(errors.NotEnough, ops.remove(ops.of("sword", 1)))
    ada.remove(ops.of("sword", 1, within="gear"))


def test_an_item_binds_when_worn_or_taken_in_hand(ada):
    assert not ada.give("crown", name="worn").bound
    ada.equip(ada["worn"])
    assert not ada.give("crown", name="held", to="hotbar").bound
    ada.select(0)
    assert ada["worn"].bound and ada["held"].bound


@pytest.mark.parametrize(
    ("filled", "forwards", "backwards"),
    [([], [None, None], [None, None]), ([2], [2, 2], [2, 2]), ([0, 3], [0, 3, 0], [3, 0, 3])],
)
def test_cycling_skips_gaps_and_what_cannot_be_equipped_and_wraps(ada, filled, forwards, backwards):
    ada.add("potion", to=slot("hotbar", 1))
    for index in filled:
        ada.add("sword", to=slot("hotbar", index))
    for is_backwards, expected in ((False, forwards), (True, backwards)):
        ada.select(None)
        assert [ada.cycle(backwards=is_backwards) and active(ada) for _ in expected] == expected


def test_select_needs_a_slot_with_something_to_hold(ada):
    ada.add("potion", to="hotbar")
    ada.refuses(errors.NotAccepted, ops.select(0))
    ada.refuses(errors.ItemNotFound, ops.select(1))
    ada.refuses(errors.InvalidPosition, ops.select(5))


def test_a_swap_changes_what_is_in_hand_and_a_move_empties_the_hands(ada):
    ada.give("sword", to="hotbar")
    ada.select(0)
    ada.swap(ada["sword"], ada.give("dagger"))
    assert (ada.view.active_item().id, ada["sword"].state) == (ada.ids["dagger"], ITEM_STATE_STOWED)
    ada.place(ops.active_item(), slot("hotbar", 4))
    assert active(ada) is None


def test_the_five_events_play_a_hotbar(ada, zone):
    at_zone = ada.facing(zone)
    drops = [zone.give("sword", to=HERE) for _ in range(6)]
    for drop in drops[:5]:
        at_zone.event("Event.Inventory.EquipItemActor", drop)
    ada.refuses(errors.NoRoom, ops.event("Event.Inventory.EquipItemActor", drops[5]), facing=zone)
    seen = []
    for name in ("EquipNext", "equipnext", "UnequipItem", "EquipPrevious"):
        ada.event(f"Event.Inventory.{name}")
        seen.append(active(ada))
    assert seen == [0, 1, None, 4]
    at_zone.event("Event.Inventory.DropItem", drop_to=HERE)
    assert (active(ada), [item.id for item in zone.view.items()]) == (None, [drops[5].id, drops[4].id])
    ada.refuses(errors.ItemNotFound, ops.event("Event.Inventory.DropItem", drop_to=HERE), facing=zone)
    zone.refuses(errors.ContainerNotFound, ops.event("Event.Inventory.EquipNext"))
