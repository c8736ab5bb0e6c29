"""Plain examples of the faults that the model has found."""

import pytest

from haversack import errors, ops
from haversack.values import cell, everything_in, lot, made_by, of, slot, tagged
from tests.model.catalog import CATALOG


@pytest.fixture(autouse=True)
def fresh_owners(inventory):
    inventory.publish_catalog(CATALOG)
    for owner, template in {"ada": "player", "chest": "chest", "shop": "shop"}.items():
        inventory.delete(owner)
        inventory.create(owner, template)


def add(inventory, owner, definition, count=1, *, to):
    return inventory.apply(owner, ops.add(definition, count, to=to)).results[0].landed[-1].item_id


def held_in(inventory, owner, container):
    items = inventory.get(owner).items
    return sorted((item.definition, item.count) for item in items if item.position.container == container)


@pytest.mark.parametrize(("taken", "still_inside"), [(1, [("dart", 2)]), (3, [])])
def test_a_bag_can_be_taken_after_some_of_its_contents(inventory, taken, still_inside):
    sack = add(inventory, "chest", "sack", to="tray")
    pouch = add(inventory, "chest", "pouch", to=f"@{sack}")
    darts = add(inventory, "chest", "dart", 3, to=f"@{pouch}")

    take_both = ops.exchange(take=[lot(darts, taken), sack], take_to="locker")
    inventory.apply("ada", take_both, counterparty="chest")

    assert held_in(inventory, "ada", "locker") == [("dart", taken), ("pike", 1), ("sack", 1)]
    assert held_in(inventory, "ada", f"@{pouch}") == still_inside
    assert {"sack", "pouch", "dart"}.isdisjoint(inventory.get("chest").definitions)


@pytest.mark.parametrize(
    "goods", [everything_in("locker"), tagged("Hand", within="locker")], ids=["all", "tag"]
)
def test_a_sale_by_search_passes_over_what_the_vendor_does_not_buy(inventory, goods):
    add(inventory, "ada", "dart", 2, to="locker")

    outcome = inventory.apply("ada", ops.sell(goods), counterparty="shop")

    assert outcome.results[0].price == 2
    assert held_in(inventory, "ada", "locker") == [("pike", 1)]
    with pytest.raises(errors.NotTraded):
        inventory.apply("ada", ops.sell(of("pike")), counterparty="shop")


def test_equipment_with_no_slot_for_an_item_does_not_call_that_a_lack_of_room(inventory):
    with pytest.raises(errors.NotAccepted):
        inventory.apply("ada", ops.add("ore", to="gear"))
    with pytest.raises(errors.TooHeavy):
        inventory.apply("ada", ops.add("ore", 5, to=["gear", "pack"]))


def test_what_cannot_leave_overflow_stays_in_one_stack(inventory):
    spill = ops.add("ore", 5, to="wallet", on_no_room="overflow")
    ore = inventory.apply("ada", spill).results[0].landed[0].item_id

    outcome = inventory.apply("ada", ops.transfer(lot(ore, 2), "wallet", on_no_room="overflow"))

    assert held_in(inventory, "ada", "overflow") == [("ore", 5)]
    assert [each.count for each in outcome.results[0].left_over] == [2]


@pytest.mark.parametrize("first", ["hook", "coin"])
def test_shapes_that_share_an_anchor_are_searched_in_order_of_arrival(inventory, first):
    inventory.apply("chest", ops.remove(everything_in("tray")))
    for definition in sorted(["hook", "coin"], key=lambda name: name != first):
        add(inventory, "chest", definition, to=cell("tray", 0, 0))

    outcome = inventory.apply("chest", ops.remove(lot(everything_in("tray"), 1)))

    assert [each.definition for each in outcome.results[0].destroyed] == [first]


def test_a_part_that_lands_in_the_container_that_its_stack_left_is_there_for_the_next_operation(inventory):
    add(inventory, "ada", "dart", 4, to=slot("gear", "off_hand"))
    inventory.apply("ada", ops.resize("gear", max_weight=3.2))

    outcome = inventory.apply(
        "ada",
        ops.add("shield", to="mail"),
        ops.equip(made_by(0), "off_hand", evict_to=["gear", "locker"]),
        ops.remove(of("dart", within="gear")),
    )

    assert [each.count for each in outcome.results[2].destroyed] == [2]
