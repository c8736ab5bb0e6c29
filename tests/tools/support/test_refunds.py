"""Restoring what was spent or sold."""

import pytest

from haversack import ops
from haversack.v1.history_pb2 import HISTORY_KIND_DESTROYED
from tests.tools.support.game import made


def last_loss(game):
    return next(game.inventory.history("ada", kinds=[HISTORY_KIND_DESTROYED])).id


def test_a_ten_pulls_price_is_refunded_only_on_purpose(game, haversack):
    game.ada.add("gold", 100)
    roll = game.loot.grant("ada", table="wish", draws=10, cost=ops.of("gold", 90)).roll
    refusal = haversack("restore", "ada", last_loss(game), status=1)
    assert f"paid for roll {roll.id}, which gave 8 × arrow, 2 × ring. --refund" in " ".join(refusal.split())
    assert game.count(game.ada, "gold") == 10

    haversack("restore", "ada", last_loss(game), "--refund")
    assert game.count(game.ada, "gold") == 100


def test_any_loss_that_came_with_a_gain_counts_as_spent(game, haversack):
    game.ada.add("gold", 5)
    game.ada.apply(ops.remove(ops.of("gold", 5)), ops.add("gem", 2))
    assert "paid for 2 × gem" in haversack("restore", "ada", last_loss(game), status=1)
    assert "not of a sale" in haversack("restore", "ada", last_loss(game), "--undo-sale", status=1)


@pytest.fixture
def seller(game):
    game.smith = game.owner("smith", "smith")
    return game.ada.using(counterparty="smith")


def test_a_sale_to_a_vendor_that_resells_is_undone_once_with_the_very_item(game, haversack, seller):
    sword, stock = made(game.ada.add("sword", level=7)), game.items(game.smith)
    seller.sell(sword)
    assert "paid for 20 × gold. --undo-sale" in haversack("restore", "ada", sword.id, status=1)

    assert sword.id in haversack("restore", "ada", sword.id, "--undo-sale")

    assert ([(item.id, item.level) for item in game.items(game.ada)], game.items(game.smith)) == (
        [(sword.id, 7)],
        stock,
    )
    for flag in ("--undo-sale", "--refund"):
        assert "restored already" in haversack("restore", "ada", sword.id, flag, status=1)
    haversack("audit")


def test_a_sale_of_several_stacks_is_undone_whole_wherever_each_went(game, haversack, seller):
    """The ore joins the smith's own, the potion is endless, and the last sword finds no room."""
    goods = [made(game.ada.add(*each)) for each in [("ore", 3), ("potion", 2), *[("sword", 1)] * 3]]
    before = {name: game.count(game.smith, name) for name in ("ore", "potion", "sword")}
    seller.apply(*map(ops.sell, goods))
    assert game.count(game.smith, "sword") < before["sword"] + 3

    haversack("restore", "ada", goods[1].id, "--undo-sale")

    assert [game.count(game.ada, name) for name in ("ore", "potion", "sword", "gold")] == [3, 2, 3, 0]
    assert {name: game.count(game.smith, name) for name in before} == before
    assert "restored already" in haversack("restore", "ada", goods[-1].id, "--refund", status=1)


def test_a_sale_is_not_undone_once_its_proceeds_are_spent_or_its_goods_sold_on(game, haversack, seller):
    swords = [made(game.ada.add("sword")) for _ in range(2)]
    seller.sell(swords[0])
    game.bob.add("gold", 50)
    game.bob.using(counterparty="smith").buy(swords[0].id)
    assert "'smith' no longer has" in haversack("restore", "ada", swords[0].id, "--undo-sale", status=1)
    seller.sell(swords[1])
    game.ada.remove(ops.of("gold", 35))
    assert "'ada' no longer has" in haversack("restore", "ada", swords[1].id, "--undo-sale", status=1)

    haversack("restore", "ada", swords[1].id, "--refund")
    assert [game.count(game.ada, name) for name in ("sword", "gold")] == [1, 5]
