"""Counts and identity: stacking, merging, splitting, removing, and the policies for what does not fit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from haversack import attributes_of, errors, limits, ops
from haversack.ops import cell, of


def test_a_count_above_the_limit_makes_several_stacks(ada):
    result = ada.add("potion", 12).results[0]
    assert ada.counts() == [portion.count for portion in result.landed] == [5, 5, 2]


@pytest.mark.parametrize(("first", "second", "after"), [(100, 10, [100, 15]), (10, 100, [15, 100])])
def test_adding_finds_the_stack_with_room_in_either_order(ada, first, second, after):
    ada.fill("ab", a=("arrow", first), b=("arrow", second))
    ada.add("arrow", 5)
    assert ada.counts() == after


def test_adding_fills_every_matching_stack_in_all_containers_before_a_free_place(ada):
    ada.fill(".ab", a=("potion", 3), b=("potion", 4)).fill("c", container="stash", c=("potion", 1))
    ada.add("potion", 9, to=["bag", "stash"])
    assert (ada.counts("bag"), ada.counts("stash")) == ([2, 5, 5], [5])


def test_adding_at_a_position_tops_up_only_the_stack_there(ada):
    ada.fill("abc", a=("potion", 1), b=("potion", 1))
    ada.add("potion", 3, to=cell("bag", 1, 0))
    assert ada.counts() == [1, 4, 1]
    ada.refuses(errors.Occupied, ops.add("potion", 2, to=cell("bag", 1, 0)))
    ada.refuses(errors.Occupied, ops.add("potion", to=cell("bag", 2, 0)))


def test_what_does_not_fit_is_refused_overflows_or_is_left_out(ada):
    ada.fill("a.", a=("potion", 4))
    ada.refuses(errors.NoRoom, ops.add("potion", 9))
    partly = ada.using(dry_run=True).add("potion", 9, on_no_room="partial").results[0]
    assert ([each.count for each in partly.landed], [each.count for each in partly.left_over]) == (
        [1, 5],
        [3],
    )
    ada.add("potion", 9, on_no_room="overflow")
    ada.add("potion", 4, on_no_room="overflow")
    assert (ada.counts("bag"), ada.counts("overflow")) == ([5, 5], [5, 2])


def test_overflow_is_claimed_from_but_cannot_be_used_as_storage(ada):
    ada.fill("a")
    ada.give("gold", 30, on_no_room="overflow")
    for operation in (
        ops.place(ada["a"], "overflow"),
        ops.swap(ada["a"], ada["gold"]),
        ops.add("gold", to="overflow"),
    ):
        ada.refuses(errors.NotAccepted, operation)
    ada.transfer(ops.everything_in("overflow"), "wallet")
    assert (ada.stacks("wallet"), ada.stacks("overflow")) == ([("gold", 30)], [])


@pytest.mark.parametrize("count", [0, -1])
def test_counts_below_one_are_refused(ada, zone, count):
    arrows = ada.give("arrow", 10)
    drop = ops.exchange(give=ops.lot(arrows, count), give_to=ops.point("ground", 0, 0))
    for operation in (ops.add("arrow", count), ops.split(arrows, count), ops.remove(arrows, count), drop):
        assert "count" in ada.refuses(errors.InvalidRequest, operation, facing=zone).message


def test_remove_takes_a_count_or_the_whole_by_id_or_definition(ada):
    ada.fill("abcd", a=("potion", 5), b=("potion", 2), c=("potion", 4), d=("arrow", 9))
    ada.remove(ada["d"], 4)
    destroyed = ada.remove(of("potion", 6)).results[0].destroyed
    assert [(each.item_id, each.count) for each in destroyed] == [(ada.ids["a"], 5), (ada.ids["b"], 1)]
    assert (ada.picture(), ada.counts()) == ([".bcd"], [1, 4, 5])
    assert "has 5 of 'potion'" in ada.refuses(errors.NotEnough, ops.remove(of("potion", 6))).message
    ada.remove(of("potion"))
    ada.remove(ada["d"])
    assert (ada.stacks(), ada.view.definitions) == ([], {})


def test_a_tag_selects_by_whole_segments_in_any_case(ada):
    ada.apply(ops.add("ore", 2), ops.add("coal", 3), ops.add("arrow"))
    ada.refuses(errors.NotEnough, ops.remove(ops.tagged("Item.Mat", 1)))
    ada.refuses(errors.NotEnough, ops.remove(ops.tagged("Item.Material.Ore.Gold", 1)))
    ada.remove(ops.tagged("item.MATERIAL", 4))
    assert ada.stacks() == [("coal", 1), ("arrow", 1)]


def test_of_two_removals_of_6_from_10_at_once_one_succeeds(ada, inventory, second_replica):
    arrows = ada.give("arrow", 10)
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(client.apply, ada.id, ops.remove(arrows, 6)) for client in (inventory, second_replica)
        ]
    assert sorted(type(call.exception()).__name__ for call in calls) == ["NoneType", "NotEnough"]
    assert ada.counts() == [4]


def test_merge_moves_what_fits_and_leaves_the_rest(ada):
    ada.fill("abc", a=("potion", 4), b=("potion", 3), c=("potion", 1))
    assert ada.merge(ada["a"], ada["b"]).results[0].left_over[0].count == 2
    ada.refuses(errors.StackFull, ops.merge(ada["a"], ada["b"]))
    ada.merge(ada["a"], ada["c"], at_most=1)
    assert ada.counts() == [1, 5, 2]
    ada.merge(ada["a"], ada["c"])
    assert (ada.picture(), ada.counts()) == ([".bc"], [5, 3])


def test_split_makes_a_new_stack_and_leaves_the_old_id_in_place(ada):
    ada.fill("a..", a=("arrow", 10))
    ada.split(ada["a"], 3)
    ada.split(ada["a"], 2, cell("stash", 1, 1))
    assert (ada.picture(), ada.counts()) == (["a?."], [5, 3, 2])
    ada.refuses(errors.NotEnough, ops.split(ada["a"], 5))
    ada.refuses(errors.Occupied, ops.split(ada["a"], 1, cell("bag", 0, 0)))


@pytest.mark.parametrize(
    "other",
    [
        {"level": 12},
        {"level": 8, "bound": True},
        {"level": 8, "lifetime_seconds": 500},
        {"level": 8, "attributes": {"n": 1}},
    ],
)
def test_stacks_that_differ_stay_apart_through_merge_pickup_and_sort(ada, zone, other):
    ada.give("arrow", 5, name="a", level=8)
    ada.give("arrow", 6, name="b", **other)
    ada.refuses(errors.NotStackable, ops.merge(ada["a"], ada["b"]))
    ada.facing(zone).exchange(take=zone.give("arrow", 2, level=8, to=ops.point("ground", 0, 0)))
    ada.sort("bag")
    assert (ada["a"].count, ada["b"].count) == (7, 6)


def test_attributes_are_equal_by_value_and_type_in_any_order(ada):
    for attributes in (None, {}, {"a": 1, "b": "x"}, {"b": "x", "a": 1}, {"z": 0.0}, {"z": -0.0}):
        ada.add("arrow", attributes=attributes)
    for value in (1, 1.0, True, "1"):
        ada.add("arrow", attributes={"v": value})
    assert ada.counts() == [2, 2, 2, 1, 1, 1, 1]


def test_items_that_do_not_stack_cannot_be_merged(ada):
    ada.fill("ab")
    ada.refuses(errors.NotStackable, ops.merge(ada["a"], ada["b"]))


def test_values_are_unchanged_by_a_move_and_a_trade(ada, bo):
    attributes = {
        "serial": 123456789012345678,
        "low": -(2**63),
        "x": 0.1,
        "tiny": 5e-324,
        "empty": "",
        "no": False,
        "名": "\0é%s",
    }
    ada.give("dust", limits.STACK_COUNT, attributes=attributes, level=limits.LEVEL)
    ada.place(ada["dust"], "stash")
    ada.facing(bo).exchange(give=ada["dust"], authority="agreed")
    (dust,) = bo.view.items()
    assert (dust.id, dust.count, dust.level) == (ada.ids["dust"], limits.STACK_COUNT, limits.LEVEL)
    assert attributes_of(dust) == attributes
    assert bo.view.rules(dust).max_stack == limits.STACK_COUNT
