"""Buying, selling and crafting."""

import pytest

from haversack import attributes_of, errors, ops
from haversack.ops import of


@pytest.fixture
def smith(new):
    return new("smith")


def test_buying_finite_stock_pays_and_delivers_that_very_item(ada, smith):
    ada.add("gold", 120, to="wallet")
    sword = smith.view.first("sword")
    result = ada.facing(smith).buy(sword, expected_price=50).results[0]
    assert (result.price, ada.view.count("gold"), ada.view.item(sword.id).level) == (50, 70, 4)
    ada.refuses(errors.NotEnough, ops.buy(of("sword")), facing=smith)
    ada.refuses(errors.ItemNotFound, ops.buy(sword), facing=smith)


def test_part_of_a_stock_can_be_bought_by_definition(ada, smith):
    ada.add("gold", 100)
    ada.facing(smith).apply(ops.buy(of("ore", 4)), ops.buy(of("ore")))
    assert (ada.stacks(), smith.view.count("ore")) == ([("gold", 85), ("ore", 5)], 5)


def test_endless_goods_are_created_like_the_one_on_show(ada, smith):
    ada.add("gold", 100)
    outcome = ada.facing(smith).apply(ops.buy(of("potion", 7)), ops.buy(smith.view.first("potion"), 2))
    assert [(item.level, item.count) for item in outcome.delta.added] == [(1, 5), (1, 2), (2, 2)]
    assert (ada.view.count("gold"), outcome.HasField("counterparty_delta")) == (10, False)


def test_an_offer_may_have_its_own_currency(ada, smith):
    ada.add("gem", 3)
    ada.facing(smith).buy(of("ring"))
    assert ada.stacks() == [("gem", 1), ("ring", 1)]


def test_a_purchase_that_fails_costs_nothing(ada, bo, smith):
    ada.fill("g", g=("gold", 60))
    for error, purchase in [
        (errors.NoRoom, ops.buy(of("sword"))),
        (errors.NotEnough, ops.buy(of("potion", 7))),
        (errors.NotEnough, ops.buy(of("potion"), pay_from="wallet")),
        (errors.PriceChanged, ops.buy(of("potion", 2), expected_price=10)),
        (errors.NotTraded, ops.buy(of("pouch"))),
        (errors.NotTraded, ops.buy(of("no_such_item"))),
        (errors.LimitExceeded, ops.buy(of("dust", 10**12))),
    ]:
        ada.refuses(error, purchase, facing=smith)
    ada.refuses(errors.NotTraded, ops.buy(of("potion")), facing=bo)


def test_the_payments_cell_is_free_for_the_goods(ada, smith):
    ada.fill("g", g=("gold", 10))
    ada.facing(smith).buy(of("potion"))
    assert ada.stacks() == [("potion", 1)]


@pytest.mark.parametrize("authority", ["owner", "agreed"])
def test_a_plain_take_from_a_vendor_is_refused_even_from_an_open_shelf(ada, smith, authority):
    for lot in (smith.view.first("sword"), of("sword"), ops.everything_in("bag")):
        ada.refuses(errors.AccessDenied, ops.exchange(take=lot, authority=authority), facing=smith)


def test_a_vendor_that_resells_stocks_what_it_buys_except_endless_goods(ada, smith):
    sword, potion = ada.give("sword", level=9), ada.give("potion", 3, level=9)
    results = ada.facing(smith).apply(ops.sell(sword, expected_price=20), ops.sell(potion)).results
    assert (ada.stacks(), smith.view.item(sword.id).level, smith.view.count("potion")) == (
        [("gold", 26)],
        9,
        1,
    )
    assert ([each.item_id for each in results[0].given], results[1].destroyed[0].count) == ([sword.id], 3)


def test_a_full_vendor_still_buys_and_says_what_it_did_not_stock(ada, smith):
    smith.add("r1x1", 12, on_no_room="partial")
    result = ada.facing(smith).sell(ada.give("sword")).results[0]
    assert ([each.item_id for each in result.destroyed], ada.stacks()) == ([ada.ids["sword"]], [("gold", 20)])


def test_a_sale_that_fails_loses_nothing(ada, smith, new):
    ada.add("gold", to=ada.give("pouch").contents)
    ada.refuses(errors.NotEmpty, ops.sell(ada["pouch"]), facing=smith)
    ada.give("relic")
    ada.refuses(errors.NotEnough, ops.sell(of("relic", 1)), facing=smith)
    ada.refuses(errors.NotTraded, ops.sell(ada.give("ring")), facing=smith)
    ada.refuses(errors.PriceChanged, ops.sell(ada.give("sword"), expected_price=21), facing=smith)
    ada.resize("wallet", capacity=1)
    ada.refuses(errors.NoRoom, ops.sell(ada["sword"], to="wallet"), facing=new("junk_dealer"))


def test_a_repeated_purchase_is_paid_once(ada, smith):
    ada.add("gold", 100)
    buyer = ada.using(counterparty=smith.id, request_id="order")
    assert [buyer.buy(of("potion")).replayed for _ in range(2)] == [False, True]
    assert ada.stacks() == [("gold", 90), ("potion", 1)]


def test_crafting_uses_named_inputs_before_tags_and_keeps_the_tool(ada):
    ada.apply(ops.add("ore", 2), ops.add("coal", 2))
    ada.refuses(errors.NotEnough, ops.craft("sword"))
    ada.add("hammer", to="gear")
    (sword,) = ada.craft("sword").delta.added
    assert (sword.level, attributes_of(sword)) == (2, {"maker": "forge"})
    assert ada.stacks() == [("sword", 1), ("coal", 1), ("hammer", 1)]


def test_crafting_many_times_is_all_or_nothing(ada):
    ada.fill("l", l=("log", 4))
    ada.refuses(errors.NotEnough, ops.craft("arrows", 5))
    ada.refuses(errors.NotEnough, ops.craft("arrows", within="stash"))
    ada.refuses(errors.NoRoom, ops.craft("arrows", 4))
    ada.craft("arrows", 4, on_no_room="overflow")
    assert (ada.stacks("bag"), ada.stacks("overflow")) == ([("arrow", 100)], [("arrow", 20)])
