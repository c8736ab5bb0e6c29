"""Bags inside bags, tag filters and weight."""

from haversack import errors, ops
from haversack.ops import cell, everything_in, of

HERE = ops.point("ground", 0, 0)


def nest(holder, *names):
    """Pouches, each inside the one before."""
    container = "bag"
    for name in names:
        container = holder.give("pouch", name=name, to=container).contents
    return container


def test_a_bag_cannot_go_inside_itself_or_its_own_contents(ada):
    nest(ada, "A", "B")
    for operation in (
        ops.place(ada["A"], ada["A"].contents),
        ops.place(ada["A"], ada["B"].contents),
        ops.swap(ada["A"], ada["B"]),
        ops.swap(ada["B"], ada["A"]),
        ops.displace(ada["A"], ada["B"], ada["B"].position),
        ops.transfer(ada["A"], ada["B"].contents),
    ):
        ada.refuses(errors.BagCycle, operation)


def test_bags_nest_eight_deep_counting_what_the_moved_bag_holds(ada):
    deepest = nest(ada, *"ABCDEFGH")
    ada.add("gold", to=deepest)
    ada.refuses(errors.LimitExceeded, ops.add("pouch", to=deepest))
    nest(ada, "X", "Y")
    ada.refuses(errors.LimitExceeded, ops.place(ada["X"], ada["G"].contents))
    ada.place(ada["X"], ada["F"].contents)


def test_contents_travel_through_a_drop_a_pickup_and_a_trade(ada, bo, zone, new):
    ada.give("sword", to=cell(nest(ada, "A", "B"), 0, 2, rotation=1))
    layout = {item.id: item.position for item in ada.view.inside(ada["A"])}
    ada.facing(zone).exchange(give=ada["A"], give_to=HERE)
    bo.facing(zone).exchange(take=everything_in("ground"))
    cy = new("player")
    bo.facing(cy).exchange(give=of("pouch"), authority="agreed")
    cy.ids = ada.ids
    assert {item.id: item.position for item in cy.view.inside(cy["A"])} == layout
    cy.refuses(errors.Occupied, ops.add("ring", to=cell(cy["B"].contents, 2, 2)))
    for former in (ada, zone, bo):
        assert (former.stacks(), [name for name in former.view.containers if name.startswith("@")]) == (
            [],
            [],
        )


def test_a_bag_that_does_not_fit_stays_behind_with_its_contents(ada, zone):
    zone.add("gold", 5, to=zone.give("pouch", to=HERE).contents)
    ada.fill("a")
    assert not ada.facing(zone).exchange(take=zone["pouch"], on_no_room="partial").HasField("delta")
    assert zone.stacks() == [("pouch", 1), ("gold", 5)]


def test_a_bag_with_contents_is_destroyed_only_on_purpose(ada):
    ada.add("gold", 5, to=nest(ada, "A", "B"))
    ada.refuses(errors.NotEmpty, ops.remove(ada["A"]))
    outcome = ada.remove(ada["A"], with_contents=True)
    assert [each.definition for each in outcome.results[0].destroyed] == ["pouch", "pouch", "gold"]
    assert (ada.stacks(), len(outcome.delta.removed_containers)) == ([], 2)


def test_a_search_looks_inside_bags_even_worn_ones(ada):
    ada.add("gold", 5, to=ada.give("pouch", to="gear").contents)
    ada.remove(of("gold", 5))
    assert ada.stacks() == [("pouch", 1)]


def test_a_container_filters_by_tag_and_limits_its_stacks(ada):
    quiver = ada.give("quiver").contents
    ada.refuses(errors.NotAccepted, ops.add("gold", to=quiver))
    ada.refuses(errors.NoRoom, ops.add("arrow", 201, to=["wallet", quiver]))
    ada.add("arrow", 201, to=[quiver, "bag"])
    assert (ada.counts(quiver), ada.counts("bag")) == ([100, 100], [1, 1])


def test_a_weight_limit_takes_exactly_what_it_can_bear(ada):
    ada.resize("bag", max_weight=3.3)
    ada.refuses(errors.TooHeavy, ops.add("ore", 3))
    assert ada.add("ore", 3, on_no_room="partial").results[0].left_over[0].count == 1
    for _ in range(3):
        ada.add("coal")  # 0.1 three times is 0.3, which floating point would deny.
    ada.refuses(errors.TooHeavy, ops.add("coal"))
    ada.refuses(errors.TooHeavy, ops.merge(ada.give("coal", to="stash"), ada.view.first("coal")))
    assert ada.view.weight("bag") == 3.3


def test_weight_counts_what_lies_in_bags_at_every_level(ada):
    sack = ada.give("sack").contents
    pouch = ada.give("pouch", to=sack).contents
    ada.add("ore", 3, to=pouch)
    ada.refuses(errors.TooHeavy, ops.add("ore", to=pouch))
    ada.resize("stash", max_weight=4.9)
    ada.refuses(errors.TooHeavy, ops.place(ada["sack"], "stash"))
    ada.remove(of("ore", 1))
    ada.place(ada["sack"], "stash")
    ada.refuses(errors.TooHeavy, ops.add("ore", to=pouch))


def test_items_still_move_about_in_an_overloaded_container(ada):
    ore = ada.give("ore", 10)
    pouch = ada.give("pouch").contents
    ada.resize("bag", max_weight=1)
    ada.apply(
        ops.place(ore, cell("bag", 5, 5)),
        ops.split(ore, 4),
        ops.place(ore, pouch),
        ops.sort("bag"),
        ops.add("gold"),
    )
    ada.refuses(errors.TooHeavy, ops.add("coal"))


def test_transfer_takes_all_that_fits_and_quick_stacks(ada):
    ada.fill("abc", a=("potion", 5), b=("arrow", 7), c=("gold", 1)).fill(
        "p.", container="stash", p=("potion", 3)
    )
    ada.transfer(everything_in("bag"), "stash", only_matching=True)
    assert (ada.picture("stash"), ada.counts("stash"), ada.picture()) == (["pa"], [5, 3], [".bc"])
    ada.refuses(errors.NoRoom, ops.transfer(everything_in("bag"), ["stash", "wallet"]))
    result = ada.transfer(everything_in("bag"), ["stash", "wallet"], on_no_room="partial").results[0]
    assert (ada.picture(), [each.item_id for each in result.left_over]) == ([".b."], [ada.ids["b"]])
