"""Items with several containers, the parts in their slots, and items that are made with contents."""

from bisect import bisect_left
from contextlib import suppress

import pytest

from haversack import errors, ops
from haversack.ops import inside, made_by, new_item, of
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import ITEM_STATE_STOWED

HERE = ops.point("ground", 0, 0)
MODS = [new_item("scope"), new_item("magazine", contents=[new_item("arrow", 30)])]


def parts_of(holder, gun):
    return {part.position.slot: part.definition for part in holder.view.items(inside(gun, "mods"))}


def test_a_slot_takes_one_part_of_its_kind_and_a_part_is_not_worn(ada):
    gun = ada.give("gun")
    scope = ada.give("scope", to=inside(gun, "mods"))
    assert (scope.position.slot, scope.state) == ("optic", ITEM_STATE_STOWED)
    ada.refuses(errors.NoRoom, ops.add("scope", to=inside(gun, "mods")))
    ada.refuses(errors.Refused, ops.add("ring", to=ops.slot(inside(gun, "mods"), "magazine")))


def test_equip_attaches_and_evicts_and_unequip_detaches(ada):
    gun = ada.give("gun", contents=[new_item("scope")])
    ada.equip(ada.give("night_scope"), container=inside(gun, "mods"))
    assert (parts_of(ada, gun), ada.stacks("bag")) == ({"optic": "night_scope"}, [("gun", 1), ("scope", 1)])
    ada.unequip(ada["night_scope"])
    assert parts_of(ada, gun) == {}


def test_a_later_operation_names_a_container_of_an_item_that_an_earlier_one_made(ada):
    ada.apply(
        ops.add("gun"),
        ops.add("magazine", to=inside(made_by(0), "mods")),
        ops.add("arrow", 5, to=inside(made_by(1))),
    )
    assert [each.definition for each in ada.view.parts(ada.view.first("gun"))] == ["magazine", "arrow"]
    ada.refuses(errors.ContainerNotFound, ops.add("gun"), ops.add("scope", to=inside(made_by(0), "rail")))


def test_contents_go_to_the_first_container_that_takes_them_unless_one_is_named(ada):
    rig = ada.give("rig", contents=[new_item("ring", at="right"), new_item("lens"), new_item("bow")])
    assert [ada.stacks(each) for each in rig.containers] == [[("lens", 1), ("bow", 1)], [("ring", 1)]]


def test_each_of_several_new_items_has_its_own_contents(ada):
    ada.add("gun", 3, contents=MODS)
    assert [len(ada.view.parts(gun)) for gun in ada.view.items("bag")] == [3, 3, 3]


def test_contents_that_do_not_fit_refuse_or_land_beside_a_reward(ada):
    scopes = 2 * [new_item("scope")]
    ada.refuses(errors.NoRoom, ops.add("gun", contents=scopes))
    ada.add("gun", contents=scopes, on_no_room="overflow")
    assert (ada.view.count("scope"), len(ada.view.parts(ada.view.first("gun")))) == (2, 1)


def test_starting_items_recipes_and_offers_have_contents(new, ada):
    veteran = new("veteran")
    assert parts_of(veteran, veteran.view.first("gun")) == {"optic": "scope"}
    ada.add_items(map(new_item, ["lens", "fine_lens", "ore", "ore", "log"]))
    ada.craft("telescope")
    ada.facing(new("gunsmith")).buy(of("case"))
    assert sorted(ada.stacks()) == [("arrow", 7), ("case", 1), ("gun", 1), ("scope", 1)]


def test_parts_travel_weigh_and_survive_an_export(ada, bo, zone, inventory):
    gun = ada.give("gun", contents=MODS)
    assert ada.view.weight("bag") == 5
    ada.facing(zone).exchange(give=gun, give_to=HERE)
    bo.facing(zone).exchange(take=gun)
    before = bo.view.parts(gun)
    inventory.import_owner(inventory.export_owner(bo.id), overwrite=True)
    assert (bo.view.parts(gun), len(before), zone.stacks()) == (before, 3, [])
    assert not inventory.audit_owner(bo.id).damage


def test_an_item_is_not_destroyed_with_its_parts_unless_that_is_asked(ada):
    gun = ada.give("gun", contents=MODS)
    ada.refuses(errors.NotEmpty, ops.remove(gun))
    ada.remove(gun, with_contents=True)
    assert (ada.stacks(), [each for each in ada.view.containers if each.startswith("@")]) == ([], [])


def test_no_search_takes_a_part_unless_its_container_is_named(ada):
    gun = ada.give("gun", contents=MODS)
    for lot in (of("scope", 1), of("arrow", 1), ops.tagged("Mod", 1, within="bag")):
        ada.refuses(errors.NotEnough, ops.remove(lot))
    ada.remove(of("arrow", 1, within=inside(gun, "mods")))
    assert ada.view.count("arrow") == 29


@pytest.mark.parametrize(("is_worn", "in_rig"), [(True, 2), (False, 0)])
def test_a_worn_rig_receives_pickups(new, is_worn, in_rig):
    raider = new("raider")
    rig = raider.give("rig", to="gear" if is_worn else "stash")
    raider.add("lens", 10, on_no_room="overflow")
    assert [len(raider.stacks(each)) for each in rig.containers] == [in_rig, 0]


@pytest.mark.parametrize(
    ("slots", "closed"), [(0, "bc"), (1, "c"), (9, ""), (-1, "bc"), (1.0, "bc"), ("1", "bc")]
)
def test_the_attribute_slots_opens_closed_slots_in_order(ada, slots, closed):
    torc = ada.give("torc", attributes={"slots": slots})
    assert ada.view.closed_slots(inside(torc)) == list(closed)
    for name in closed:
        ada.refuses(errors.NotAccepted, ops.add("ring", to=ops.slot(inside(torc), name)))
    assert len(ada.add("ring", 3, to=inside(torc), on_no_room="partial").delta.added) == 3 - len(closed)


def test_a_part_whose_slot_closes_goes_to_overflow(ada):
    torc = ada.give("torc", attributes={"slots": 2}, contents=[new_item("ring", 2), new_item("lens")])
    ada.update(torc, set={"slots": 1})
    assert (ada.stacks(inside(torc)), ada.stacks("overflow")) == ([("ring", 1)] * 2, [("lens", 1)])


def test_a_removal_that_spills_leaves_the_parts_whole_in_overflow(ada):
    gun = ada.give("gun", contents=MODS)
    ada.refuses(errors.InvalidRequest, ops.remove(gun, spill=True, with_contents=True))
    ada.remove(gun, spill=True)
    assert (ada.stacks("overflow"), ada.view.count("arrow")) == ([("scope", 1), ("magazine", 1)], 30)


def changeable(item_id):
    return Operation(expect={"changeable": {"id": item_id}})


def test_the_guard_for_a_change_shows_the_item_and_bounds_what_is_in_it(ada):
    case = ada.give("case")
    ada.add("ring", 1000, to=inside(case))
    assert ada.apply(changeable(case.id)).results[0].item == ada.view.item(case.id)
    ada.add("ring", to=inside(case))
    ada.refuses(errors.LimitExceeded, changeable(case.id))


def test_past_that_guard_the_work_limit_does_not_refuse_the_change(inventory, ada):
    case, other = ada.give("case"), ada.give("case")
    for each in (case, other):
        ada.add("ring", 1000, to=inside(each))

    def passes(searches, *operations):
        with suppress(errors.LimitExceeded):
            work = [ops.expect_no(of("ring", 10**6, within=inside(other)))] * searches
            return inventory.apply(ada.id, *work, *operations, dry_run=True)

    most = bisect_left(range(126), True, key=lambda searches: not passes(searches, changeable(case.id))) - 1
    assert 0 <= most < 125
    assert not passes(most, ops.remove(case, spill=True))
    assert passes(most, changeable(case.id), ops.remove(case, spill=True))
