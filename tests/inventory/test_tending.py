"""Sorting, updating, the unseen badge, and configuring one owner."""

import pytest

from haversack import attributes_of, errors, ops
from haversack.v1.state_pb2 import CONTAINER_KIND_GRID, CONTAINER_KIND_LIST, ContainerSpec


def test_sort_merges_stacks_and_packs_large_items_first(ada):
    ada.fill("p.q.s",
             ".BB.s",
             "rBB.s", p=("potion", 4), q=("potion", 3), r=("potion", 1))  # fmt: skip
    ada.sort("bag")
    assert ada.picture() == ["BBspq",
                             "BBs..",
                             "..s.."]  # fmt: skip
    assert (ada["p"].count, ada["q"].count) == (5, 3)
    assert not ada.sort("bag").HasField("delta")


def test_sort_refuses_rather_than_loses(ada):
    ada.fill("AAC",
             "DeC",
             "DBB")  # fmt: skip
    ada.refuses(errors.NoRoom, ops.sort("bag"))


def test_sort_keeps_an_item_turned_when_it_fits_no_other_way(ada):
    ada.fill("....").give("sword", to=ops.cell("bag", 1, 0, rotation=1))
    ada.sort("bag")
    assert ada.picture() == ["sss."]


def test_sort_merges_a_list_and_is_not_for_slots(ada):
    ada.split(ada.give("gold", 10, to="wallet"), 4)
    ada.sort("wallet")
    assert ada.counts() == [10]
    ada.refuses(errors.WrongContainerKind, ops.sort("hotbar"))


def test_update_sets_unsets_and_increments(ada):
    sword = ada.give("sword", attributes={"durability": 10, "cursed": True})
    ada.apply(
        ops.update(sword, set={"name": "Edge"}, unset="cursed", level=5, bound=True),
        ops.increment(sword, "durability", -3),
        ops.increment(sword, "heat", 0.1),
        ops.increment(sword, "heat", 0.2),
    )
    assert attributes_of(ada["sword"]) == {"durability": 7, "name": "Edge", "heat": 0.1 + 0.2}
    assert (ada["sword"].level, ada["sword"].bound) == (5, True)


@pytest.mark.parametrize(("start", "by"), [(0.5, 1e21), (0.25, -0.25), (2**53 - 2, 1), (3, -3), (1e-7, 1e-9)])
def test_an_incremented_value_stacks_with_the_same_value_given_outright(ada, start, by):
    ada.increment(ada.give("arrow", attributes={"n": start}), "n", by)
    ada.add("arrow", attributes={"n": start + by})
    assert ada.counts() == [2]


def test_an_increment_is_refused_rather_than_inexact_or_out_of_bounds(ada):
    wand = ada.give("sword", attributes={"charges": 0, "serial": 2**53 + 1, "big": 1e308, "name": "x" * 4000})
    for error, change in [
        (errors.AttributeOutOfRange, ops.increment(wand, "charges", -1, at_least=0)),
        (errors.AttributeOutOfRange, ops.increment(wand, "charges", 6, at_most=5)),
        (errors.AttributeOutOfRange, ops.increment(wand, "charges", 0.5)),
        (errors.AttributeOutOfRange, ops.increment(wand, "name", 1)),
        (errors.LimitExceeded, ops.increment(wand, "serial", -2)),
        (errors.LimitExceeded, ops.increment(wand, "big", 1e308)),
        (errors.LimitExceeded, ops.update(wand, set={"more": "x" * 100})),
        (errors.WrongContainerKind, ops.update(wand, drop=ops.drop_terms())),
    ]:
        ada.refuses(error, change)


def test_updating_half_of_a_split_stack_leaves_the_other_half_alone(ada):
    arrows = ada.give("arrow", 2, attributes={"n": 1})
    ada.apply(ops.split(arrows, 1), ops.increment(ops.made_by(0), "n", 1))
    assert [attributes_of(item) for item in ada.view.items()] == [{"n": 1}, {"n": 2}]


def test_a_notable_item_is_unseen_until_marked_and_again_when_its_stack_grows(ada, zone):
    drop = zone.give("ring", to=ops.point("ground", 0, 0))
    ada.facing(zone).apply(ops.exchange(take=drop), ops.add("gem"), ops.add("gold"))
    ada.equip(drop)
    assert (drop.unseen, [item.definition for item in ada.view.unseen()]) == (False, ["gem", "ring"])
    ada.mark_seen(ops.of("gem"))
    assert [item.definition for item in ada.view.unseen()] == ["ring"]
    assert ada.give("gem").unseen
    ada.apply(ops.add("ring"), ops.mark_seen())
    assert ada.view.unseen() == []


def test_a_bigger_bag_keeps_its_items_and_a_smaller_one_moves_them(ada):
    ada.fill("a.", ".b")
    ada.resize("bag", width=3)
    ada.give("r1x2", name="T", to=ops.cell("bag", 2, 0))
    assert ada.picture() == ["a.T", ".bT"]
    ada.refuses(errors.NoRoom, ops.resize("bag", height=1))
    ada.resize("bag", height=1, on_no_room="overflow")
    assert (ada.picture(), ada["T"].position.container) == (["ab."], "overflow")


def test_a_shorter_hotbar_lets_go_of_an_active_slot_that_is_gone(ada):
    ada.give("sword", to=ops.slot("hotbar", 4))
    ada.select(4)
    ada.resize("hotbar", capacity=2)
    assert (ada["sword"].position.index, ada.view.containers["hotbar"].HasField("active")) == (0, False)


def test_a_stash_tab_can_be_added_and_removed_once_empty(ada):
    tab = ops.add_container("tab", ContainerSpec(kind=CONTAINER_KIND_GRID, width=2, height=1))
    assert list(ada.apply(tab).delta.info.containers)[-2:] == ["tab", "overflow"]
    ada.refuses(errors.ContainerExists, tab)
    ada.give("ring", to="tab")
    ada.refuses(errors.NotEmpty, ops.remove_container("tab"))
    ada.refuses(errors.WrongContainerKind, ops.remove_container("stash"))
    ada.apply(ops.place(ada["ring"], "bag"), ops.remove_container("tab"))
    assert "tab" not in ada.view.containers


def test_an_owner_has_at_most_256_containers(zone):
    for batch in range(2):
        zone.apply(
            *(ops.add_container(f"{batch}-{n}", ContainerSpec(kind=CONTAINER_KIND_LIST)) for n in range(127))
        )
    zone.refuses(errors.LimitExceeded, ops.add_container("one more", ContainerSpec(kind=CONTAINER_KIND_LIST)))


@pytest.mark.parametrize("limit", ["capacity", "max_weight"])
def test_a_limit_of_zero_is_refused_and_not_taken_for_none(ada, limit):
    refusal = ada.refuses(errors.InvalidRequest, ops.resize("mail", **{limit: 0}))
    assert f"resize.{limit}" in refusal.message
