"""Geometry: adding, placing, swapping and displacing, with rotations and shapes."""

import pytest

from haversack import errors, ops
from haversack.ops import cell
from haversack.v1.state_pb2 import CONTAINER_KIND_GRID, ContainerSpec


def test_a_grid_is_14_by_8_unless_told_otherwise(ada):
    assert ada.picture() == ["." * 14] * 8


def test_adding_takes_the_first_free_place_row_by_row(ada):
    ada.fill("a.b..",
             ".....")  # fmt: skip
    ada.give("r2x1", name="W")
    ada.give("r1x2", name="T")
    ada.give("r1x1", name="o")
    assert ada.picture() == ["aTbWW",
                             "oT..."]  # fmt: skip


def test_scattered_free_cells_are_no_room_for_a_square(ada, shared):
    ada.fill(".a.b",
             "c.d.",
             ".e.f")  # fmt: skip
    key = shared.owner_key(ada.id)
    stored = shared.redis.hgetall(key), shared.redis.zrange(f"{key}:index", 0, -1)
    assert ada.refuses(errors.NoRoom, ops.add("r2x2")).operation == 0
    assert (shared.redis.hgetall(key), shared.redis.zrange(f"{key}:index", 0, -1)) == stored


@pytest.mark.parametrize(
    ("x", "y", "rotation"), [(4, 0, 0), (-1, 0, 0), (0, -1, 0), (0, 3, 0), (0, 2, 1), (2**31 - 1, 0, 0)]
)
def test_an_item_may_not_stick_out_or_wrap_to_the_next_row(ada, x, y, rotation):
    ada.fill(".....",
             ".WW..",
             ".....")  # fmt: skip
    ada.refuses(errors.InvalidPosition, ops.place(ada["W"], cell("bag", x, y, rotation)))
    ada.refuses(
        errors.InvalidPosition, ops.add("r2x1", to=cell("bag", x, y, rotation), on_no_room="overflow")
    )


def test_an_item_may_move_onto_its_own_cells_but_not_anothers(ada):
    ada.fill("WW..a")
    ada.place(ada["W"], cell("bag", 1, 0))
    assert ada.picture() == [".WW.a"]
    ada.refuses(errors.Occupied, ops.place(ada["W"], cell("bag", 3, 0)))


def test_placing_an_item_where_it_lies_succeeds_and_changes_nothing(ada):
    ada.fill("a.")
    before = ada.view.revision
    outcome = ada.place(ada["a"], cell("bag", 0, 0))
    assert (outcome.revision, outcome.HasField("delta")) == (before, False)


def test_an_item_keeps_its_id_across_containers_and_frees_its_cells(ada):
    ada.fill("WW")
    ada.place(ada["W"], cell("stash", 1, 1, rotation=1))
    assert ada.picture("stash") == ["....", ".W..", ".W..", "...."]
    ada.place(ada["W"], "mail")
    assert ada["W"].position.container == "mail"
    ada.give("r2x1", name="N")
    assert ada.picture() == ["NN"]


@pytest.mark.parametrize(
    "position",
    [
        ops.slot("bag", 0),
        ops.slot("bag", "body"),
        ops.point("bag", 0, 0),
        cell("mail", 0, 0),
        cell("hotbar", 0, 0),
    ],
)
def test_a_position_must_be_of_the_containers_kind(ada, position):
    ada.refuses(errors.InvalidPosition, ops.place(ada.give("r1x1"), position))


def test_swap_trades_anchors(ada):
    ada.fill("a..BB",
             "...BB")  # fmt: skip
    ada.swap(ada["a"], ada["B"])
    assert ada.picture() == ["BB.a.",
                             "BB..."]  # fmt: skip


def test_swap_is_refused_when_each_fits_alone_but_they_would_overlap(ada):
    ada.fill("aBB.")
    ada.refuses(errors.Occupied, ops.swap(ada["a"], ada["B"]))
    ada.refuses(errors.Occupied, ops.swap(ada["B"], ada["a"]))


def test_swap_crosses_containers_of_different_kinds(ada):
    ada.fill(".a")
    ada.give("r1x1", name="m", to="mail")
    ada.swap(ada["a"], ada["m"])
    assert (ada.picture(), ada["a"].position.container) == ([".m"], "mail")


def test_displaced_item_returns_to_the_held_items_anchor(ada):
    ada.fill("a..BB",
             "...BB")  # fmt: skip
    ada.displace(ada["a"], ada["B"], cell("bag", 4, 1))
    assert ada.picture() == ["BB...",
                             "BB..a"]  # fmt: skip


def test_displaced_item_takes_the_first_free_place_when_the_anchor_is_too_tight(ada):
    ada.fill("ac.BB",
             "...BB")  # fmt: skip
    ada.displace(ada["a"], ada["B"], cell("bag", 4, 0))
    assert ada.picture() == [".cBBa",
                             "..BB."]  # fmt: skip


def test_displace_across_containers_sends_the_occupant_to_the_held_items_container(ada):
    ada.fill("...a", "....").fill("BB", "BB", container="stash")
    ada.displace(ada["a"], ada["B"], cell("stash", 1, 1))
    assert (ada.picture(), ada.picture("stash")) == (["BB..", "BB.."], ["..", ".a"])


def test_displace_must_cover_exactly_the_one_occupant(ada):
    ada.fill("WWab..")
    ada.refuses(errors.Occupied, ops.displace(ada["W"], ada["a"], cell("bag", 2, 0)))
    ada.refuses(errors.NotCovering, ops.displace(ada["W"], ada["a"], cell("bag", 4, 0)))
    ada.refuses(errors.NotCovering, ops.displace(ada["W"], ada["a"], cell("stash", 2, 0)))


def test_displace_is_refused_when_the_occupant_has_nowhere_to_go(ada):
    ada.fill("acBB",
             "deBB")  # fmt: skip
    ada.refuses(errors.NoRoom, ops.displace(ada["a"], ada["B"], cell("bag", 2, 0)))


def test_an_item_cannot_be_merged_swapped_or_displaced_with_itself(ada):
    arrows = ada.give("arrow", 5)
    for operation in (
        ops.merge(arrows, arrows),
        ops.swap(arrows, arrows),
        ops.displace(arrows, arrows, arrows.position),
    ):
        ada.refuses(errors.SameItem, operation)


@pytest.mark.parametrize(
    ("rotation", "picture"),
    [
        (0, ["e..", "e..", "ee."]),
        (1, ["eee", "e..", "..."]),
        (2, ["ee.", ".e.", ".e."]),
        (3, ["..e", "eee", "..."]),
    ],
)
def test_a_shape_turns_clockwise_and_covers_only_its_own_cells(ada, rotation, picture):
    ada.fill("...", "...", "...")
    ada.give("ell", to=cell("bag", 0, 0, rotation))
    assert ada.picture() == picture
    ada.add("r1x1", 9, on_no_room="partial")
    assert ada.picture() == [row.replace(".", "?") for row in picture]


def test_shapes_interlock(ada):
    ada.fill("e..", "e..", "ee.", e="ell")
    ada.give("ell", name="F", to=cell("bag", 1, 0, rotation=2))
    assert ada.picture() == ["eFF", "e.F", "eeF"]


def test_displace_misses_an_item_that_lies_in_the_shapes_gap(ada):
    ada.fill("ttt...", ".t.a..", t="tee")
    ada.refuses(errors.NotCovering, ops.displace(ada["t"], ada["a"], cell("bag", 3, 0)))


def test_auto_placement_turns_an_item_only_where_the_grid_allows_it(ada):
    ada.fill("...")
    ada.refuses(errors.NoRoom, ops.add("sword"))
    ada.add_container("rack", ContainerSpec(kind=CONTAINER_KIND_GRID, width=3, height=2, auto_rotate=True))
    ada.give("ell", to="rack")
    assert ada.picture("rack") == ["eee", "e.."]


def test_a_cell_freed_in_a_transaction_is_found_by_its_later_operations(ada):
    ada.fill("a..")
    ada.apply(ops.add("r1x1"), ops.add("r1x1"), ops.remove(ada["a"]), ops.add("r1x1"))
    assert ada.picture() == ["???"]
