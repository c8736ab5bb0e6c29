"""A roll that could pass a limit is refused before it is delivered, and so is never left in doubt."""

import pytest

from haversack import errors, limits, ops
from haversack.v1 import loot_pb2 as pb
from tests.loot.game import HERE


def test_a_stack_that_a_weight_limit_could_split_counts_twice(game, loot):
    mule = game.owner("mule")
    with pytest.raises(errors.LimitExceeded):
        loot.grant(mule, table="vein", draws=limits.STACKS_IN_ROLL)
    assert [roll.status for roll in loot.list_rolls(mule)] == [pb.ROLL_STATUS_VOIDED]

    added = loot.grant(mule, table="vein", draws=limits.STACKS_IN_ROLL - 1).outcome.delta.added
    assert sum(item.count for item in added) == 2 * (limits.STACKS_IN_ROLL - 1)
    assert game.holdings(mule, "bag") == {"ore": 1}


def test_without_a_weight_limit_a_roll_may_make_every_stack_that_is_allowed(game, loot, ada):
    loot.grant(ada, table="vein", draws=limits.STACKS_IN_ROLL, to="stash")
    assert game.holdings(ada)["ore"] == 2 * limits.STACKS_IN_ROLL


def test_the_last_free_place_of_an_owner_is_not_enough_for_a_stack_that_could_split(game, loot):
    mule = game.owner("mule")
    for count in [1000] * 9 + [limits.ITEMS_IN_OWNER - 9001]:
        game.inventory.apply(mule, ops.add("pebble", count, to="stash"))
    with pytest.raises(errors.LimitExceeded):
        loot.grant(mule, table="vein")
    assert [roll.status for roll in loot.list_rolls(mule)] == [pb.ROLL_STATUS_VOIDED]


def test_a_spawns_attributes_count_with_their_overhead(game, loot, zone):
    attributes = {f"a{number}": True for number in range(10)}
    most = limits.CARGO_BYTES // (10 * (len("a0f1") + limits.ATTRIBUTE_OVERHEAD))
    with pytest.raises(errors.LimitExceeded, match="this roll could make"):
        loot.spawn(zone, HERE, ops.new_item("ring", most + 1, attributes=attributes))
    assert not list(loot.list_rolls(zone))
    assert len(loot.spawn(zone, HERE, ops.new_item("ring", most, attributes=attributes)).drops) == most


def test_an_owner_too_full_for_a_bulky_result_cannot_advance_its_pity_for_free(game, loot, ada):
    game.inventory.apply(ada, ops.add("gold", 100))
    for at_once in (100, 10, 1):
        with pytest.raises(errors.LimitExceeded, match="bytes"):
            while True:
                game.inventory.apply(ada, ops.add("case", at_once, to="stash"))
    game.inventory.apply(ada, ops.remove(ops.of("case", 1)))
    with pytest.raises(errors.LimitExceeded, match="bytes"):
        while game.inventory.apply(ada, ops.add("case"), dry_run=True):
            game.inventory.apply(ada, ops.add("pebble", 10))
    game.inventory.apply(ada, ops.expect_headroom(1))  # A stack of the usual size would fit.
    with pytest.raises(errors.LimitExceeded):
        loot.grant(ada, table="luggage", cost=ops.of("gold", 10))
    assert [roll.status for roll in loot.list_rolls(ada)] == [pb.ROLL_STATUS_VOIDED]
    assert not loot.get_pity(ada)
