"""Transactions that are made to hold Redis for as long as they can. Each grows with a size."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from benchmarks.content import COMBS, CRATES, MATERIALS, SIDE
from haversack import limits, ops
from haversack.v1.operations_pb2 import NewItem, Operation

OWNER, CREATED = limits.ITEMS_IN_OWNER, limits.CREATED_IN_TRANSACTION
MANY_ATTRIBUTES = {f"attribute_{n}": "x" * 8 for n in range(limits.ATTRIBUTES)}
AFFIXES = {f"affix_number_{n}": 1000 + n for n in range(12)}
LARGE_ATTRIBUTE = {"text": "x" * (limits.ATTRIBUTE_BYTES - 100)}
GROUND = ops.point("ground", 0.1, 0.2, 0.3, 0.4)


@dataclass(frozen=True)
class Case:
    wording: str
    """With {} for the size."""
    most: int
    operations: Callable[[int], Sequence[Operation]]
    held: Callable[[int], Sequence[NewItem]] = lambda _: ()
    """What the owner has beforehand."""
    theirs: Callable[[int], Sequence[NewItem]] | None = None
    """What the counterparty has, if there is one."""


def _posts(_size: int) -> list[NewItem]:
    """One in every 8×8 block, so that a search gets far into a large shape before it fails."""
    places = product(range(7, SIDE, 8), repeat=2)
    return [ops.new_item("pebble", at=ops.cell("bag", x, y)) for x, y in places]


def _lattice(_size: int) -> list[NewItem]:
    """No 2×2 item fits in the upper half, though three cells in four are free."""
    places = product(range(1, SIDE, 2), range(1, SIDE // 2, 2))
    return [ops.new_item("pebble", at=ops.cell("bag", x, y)) for x, y in places]


def _pebbles(size: int) -> list[NewItem]:
    return size * [ops.new_item("pebble")]


def _mixed_crates(size: int) -> list[NewItem]:
    shuffled = random.Random(size)
    return [ops.new_item(shuffled.choice(list(CRATES)), level=shuffled.randint(1, 99)) for _ in range(size)]


def _unlike_stacks(size: int) -> list[NewItem]:
    """None can merge, and only its last attribute says so."""
    return [ops.new_item(MATERIALS[0], attributes=MANY_ATTRIBUTES | {"attribute_9": n}) for n in range(size)]


def _on_ground(definition: str, attributes: Mapping[str, str | int]) -> Callable[[int], list[NewItem]]:
    return lambda size: size * [ops.new_item(definition, attributes=attributes, at=GROUND)]


def _sort(_size: int) -> list[Operation]:
    return [ops.sort("bag")]


def _take_all(_size: int) -> list[Operation]:
    return [ops.exchange(take=ops.everything_in("ground"), take_to="bag")]


def _reward(items: Sequence[NewItem]) -> list[Operation]:
    """The work limit does not refuse what may overflow."""
    return [ops.add_items(items, to="bag", on_no_room="overflow")]


def _shuttle(size: int) -> list[Operation]:
    """Each move frees cells, so the next search starts from the top again."""
    return [ops.add("crate_2x2"), *(size - 1) * [ops.place(ops.made_by(0), "bag")]]


def _reserved_drops(size: int) -> list[Operation]:
    party = [f"{n:0{limits.ID_CHARACTERS // 8}}" for n in range(limits.RESERVED_FOR)]
    terms = ops.drop_terms(reserved_for=party, reserved_seconds=60)
    return [ops.add("pebble", size, to=GROUND, on_no_room="overflow", drop=terms)]


CASES = [
    Case("add {} 2×2 items to a fragmented grid", CREATED, lambda n: [ops.add("crate_2x2", n)], _lattice),
    Case(
        "add {} items to an owner of 9,000",
        CREATED,
        lambda n: _reward(_pebbles(n)),
        lambda _: _pebbles(OWNER - CREATED),
    ),
    Case(
        "reward {} mixed items on a fragmented grid", CREATED, lambda n: _reward(_mixed_crates(n)), _lattice
    ),
    Case(
        "reward {} comb shapes that fit nowhere",
        len(COMBS),
        lambda n: _reward([*map(ops.new_item, COMBS[:n])]),
        _posts,
    ),
    Case("reward {} unlike stacks of 64 attributes", CREATED, lambda n: _reward(_unlike_stacks(n))),
    Case(
        "reward {} items of 4 KiB",
        CREATED,
        lambda n: _reward(n * [ops.new_item("pebble", attributes=LARGE_ATTRIBUTE)]),
    ),
    Case("drop {} items, each reserved for 100 players", CREATED, _reserved_drops),
    Case("{} operations that search a fragmented grid", limits.OPERATIONS_IN_TRANSACTION, _shuttle, _lattice),
    Case("sort {} items of mixed sizes", 2000, _sort, _mixed_crates),
    Case("sort {} unlike stacks of 64 attributes", 400, _sort, _unlike_stacks),
    Case("take all of {} drops into a grid", 2000, _take_all, theirs=_on_ground("crate_2x2", {})),
    Case(
        "take all of {} drops of 64 attributes", 1000, _take_all, theirs=_on_ground("pebble", MANY_ATTRIBUTES)
    ),
    Case(
        "sort {} items of 12 attributes",
        2000,
        _sort,
        lambda n: n * [ops.new_item("pebble", attributes=AFFIXES)],
    ),
    Case("take all of {} drops of 12 attributes", 2000, _take_all, theirs=_on_ground("pebble", AFFIXES)),
    Case("take all of {} drops of 4 KiB", 700, _take_all, theirs=_on_ground("pebble", LARGE_ATTRIBUTE)),
    Case(
        "destroy {} items of 64 attributes",
        1000,
        lambda _: [ops.remove(ops.everything_in("ground"))],
        _on_ground("pebble", MANY_ATTRIBUTES),
    ),
    Case("destroy {} items", 4000, lambda _: [ops.remove(ops.everything_in("bag"))], _pebbles),
    Case("search {} items by tag", OWNER, lambda _: [ops.expect_no(ops.tagged("Item.Rare"))], _pebbles),
    Case(
        "search {} items of 64 attributes",
        2000,
        lambda _: [ops.expect_no(ops.tagged("Item.Rare", within="ground"))],
        _on_ground("pebble", MANY_ATTRIBUTES),
    ),
    Case(
        "shrink a grid of {} items to one cell",
        2000,
        lambda _: [ops.resize("bag", width=1, height=1, on_no_room="overflow")],
        _pebbles,
    ),
]
