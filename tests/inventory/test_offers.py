"""Barter, limits, restocking, scaled prices, and items that are traded with their parts."""

import pytest

from haversack import errors, ops
from haversack.ops import new_item, of
from tests.helpers.waiting import wait_until

PERIOD_MS = 2000


@pytest.fixture
def gunsmith(new):
    return new("gunsmith")


@pytest.fixture
def next_period(shared):
    def wait():
        seconds, _ = shared.redis.time()
        shared.wait_for_clock((seconds * 1000 // PERIOD_MS + 1) * PERIOD_MS)

    return wait


def test_a_price_may_be_a_list_of_items(ada, gunsmith):
    ada.add_items([new_item("ore", 5), new_item("coal")])
    ada.refuses(errors.NotEnough, ops.buy(of("case", 2)), facing=gunsmith)
    ada.add("log")
    ada.facing(gunsmith).buy(of("case", 2))
    assert sorted(ada.stacks("bag")) == [("case", 1), ("case", 1), ("ore", 1)]


def test_a_limit_is_for_each_buyer_at_every_vendor_with_that_price_list(ada, bo, gunsmith, new, inventory):
    for buyer in (ada, bo):
        buyer.add("gold", 10)
        buyer.facing(gunsmith).buy(of("cap", 2))
    inventory.import_owner(inventory.export_owner(ada.id), overwrite=True)
    refusal = ada.refuses(errors.LimitReached, ops.buy(of("cap", 2)), facing=new("gunsmith"))
    assert "may buy 1 more of 'cap'" in refusal.message
    ada.facing(gunsmith).buy(of("cap"))


def test_a_limit_starts_again_with_each_period(ada, gunsmith, next_period):
    ada.add("gold", 10)
    ada.refuses(errors.LimitReached, ops.buy(of("log", 2)), ops.buy(of("log")), facing=gunsmith)
    for _ in range(2):
        ada.facing(gunsmith).buy(of("log", 2))
        next_period()
    assert ada.view.count("log") == 4


def test_stock_returns_up_to_its_count(ada, gunsmith, next_period):
    ada.add("gold", 100)
    ada.refuses(errors.NotEnough, ops.buy(of("shell", 11)), facing=gunsmith)
    ada.facing(gunsmith).buy(of("shell", 7))
    next_period()
    ada.facing(gunsmith).buy(of("shell", 10))
    wait_until(lambda: gunsmith.view.count("shell") == 10)
    assert ada.view.count("shell") == 17


@pytest.mark.parametrize(
    ("wear", "sold", "bought"), [(None, 100, 200), (10, 33, 67), (45, 100, 200), (-1, 0, 0)]
)
def test_a_price_scales_with_an_attribute_and_rounds_in_the_vendors_favour(ada, gunsmith, wear, sold, bought):
    ada.add("gold", 200)
    gun = ada.give("gun", attributes={} if wear is None else {"wear": wear})
    at_shop = ada.facing(gunsmith)
    assert [at_shop.sell(gun).results[0].price, at_shop.buy(gun).results[0].price] == [sold, bought]


def test_an_item_is_sold_and_bought_back_with_its_parts(ada, gunsmith):
    gun = ada.give("gun", contents=[new_item("scope"), new_item("magazine")])
    ada.facing(gunsmith).sell(gun, expected_price=100 + 20 + 3)
    ada.add("gold", 120)
    ada.facing(gunsmith).buy(gun, expected_price=200 + 40 + 3)
    assert ada.stacks() == [("gun", 1), ("scope", 1), ("magazine", 1)]


def test_a_part_that_the_vendor_does_not_buy_is_not_given_away(ada, gunsmith):
    gun = ada.give("gun", contents=[new_item("night_scope")])
    assert "night_scope" in ada.refuses(errors.NotTraded, ops.sell(gun), facing=gunsmith).message
