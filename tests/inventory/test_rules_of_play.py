"""What players expect of guards, searches, crafting, binding and stacking."""

import pytest

from haversack import errors, ops
from haversack.ops import new_item, of, tagged


@pytest.mark.parametrize("where", ["gear", "mail", "bag"])
def test_a_guard_sees_all_that_is_held(new, where):
    raider = new("raider")
    raider.add("ring", to=where)
    raider.refuses(errors.ExpectationFailed, ops.expect_no(of("ring")), ops.add("ring"))
    raider.expect(tagged("Item.Ring", 1))


@pytest.mark.parametrize(
    "lot", [of("sword"), tagged("Item.Weapon"), of("sword", within=["gear", "hotbar", "bag"])]
)
def test_a_sale_by_search_spares_what_is_worn_or_in_hand(ada, new, lot):
    ada.apply(ops.add("sword", to="gear"), ops.add("sword", to="hotbar"), ops.select(0), ops.add("sword"))
    assert ada.facing(new("smith")).sell(lot).results[0].price == 20
    assert ada.stacks("gear") == ada.stacks("hotbar") == [("sword", 1)]


def test_a_sale_by_search_spares_parts(ada, new):
    mods = ops.inside(ada.give("gun", contents=[new_item("scope")]), "mods")
    ada.refuses(errors.NotEnough, ops.sell(of("scope", 1, within=mods)), facing=new("gunsmith"))


def test_a_search_within_a_container_enters_its_bags(new):
    raider = new("raider")
    raider.add("case", to="stash", contents=[new_item("gold", 9)])
    raider.remove(of("gold", 4, within="stash"))
    assert raider.view.count("gold") == 5


def test_crafting_uses_the_least_precious_first(ada):
    bows = [{"bound": True}, {"attributes": {"fire": 3}}, {"level": 9}, {}, {"lifetime_seconds": 999}]
    ids = [ada.give("bow", **options).id for options in bows]
    assert [ada.craft("crown").results[0].destroyed[0].item_id for _ in bows] == ids[::-1]


def test_a_caller_may_name_the_inputs(ada):
    plain, enchanted = ada.give("bow"), ada.give("bow", attributes={"fire": 3})
    ada.refuses(errors.Refused, ops.craft("crown", inputs=[ada.give("lens")]))
    ada.craft("crown", inputs=[enchanted])
    assert ada.view.first("bow").id == plain.id


@pytest.mark.parametrize("lenses", [("lens", "fine_lens"), ("fine_lens", "lens")])
def test_a_recipe_is_crafted_whenever_any_assignment_works(ada, lenses):
    ada.add_items(map(new_item, lenses))
    ada.craft("telescope")
    assert ada.stacks("bag") == [("gun", 1)]


def test_a_bound_input_binds_the_outputs_that_can_bind(ada):
    ada.add("bow", bound=True)
    ada.craft("crown")
    assert [(each.definition, each.bound) for each in ada.view.items()] == [("crown", True), ("log", False)]


def test_a_bound_item_named_by_id_is_sold_and_not_stocked_again(ada, new):
    smith = new("smith")
    stock = smith.stacks()
    assert ada.facing(smith).sell(ada.give("sword", bound=True)).results[0].price == 20
    assert smith.stacks() == stock


def test_perishables_stack_within_a_hundredth_of_their_life_and_keep_the_earliest_time(ada):
    ada.add("ice")
    earliest = ada.add("ice", lifetime_seconds=3590).delta.changed[0].expires_at_ms
    ada.add("ice")
    ada.add("ice", lifetime_seconds=3500)
    first, second = ada.view.items()
    assert (first.count, first.expires_at_ms, second.count) == (3, earliest, 1)
    assert first.expires_at_ms - second.expires_at_ms <= 90_000


def test_equipping_more_of_what_is_worn_tops_it_up(new):
    raider = new("raider")
    raider.add("arrow", 20, to="gear")
    raider.equip(raider.give("arrow", 5))
    assert (raider.stacks("gear"), raider.stacks("bag")) == ([("arrow", 25)], [])
