"""Restoring what was spent or sold."""

import pytest

from haversack import ops
from haversack.v1.history_pb2 import HISTORY_KIND_DESTROYED, HISTORY_KIND_GIVEN
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG
from tests.tools.support.game import fill, made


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


@pytest.mark.parametrize("flag", ["--undo-sale", "--refund"])
def test_a_sale_that_the_vendors_history_has_lost_is_refused_whole(game, haversack, seller, flag):
    """The potion is endless, so it was destroyed and could be made again. The sword was stocked."""
    potion, sword = made(game.ada.add("potion")), made(game.ada.add("sword"))
    seller.apply(ops.sell(potion), ops.sell(sword))
    game.inventory.erase_owner("smith")
    wait_until(lambda: not list(game.inventory.history("smith", item_id=sword.id)))

    refusal = haversack("restore", "ada", potion.id, flag, status=1)

    assert f"the history of 'smith' no longer tells what became of item {sword.id}" in refusal
    assert [game.count(game.ada, name) for name in ("potion", "sword", "gold")] == [0, 0, 22]


def test_a_stack_that_was_sold_in_two_parts_comes_back_once(game, haversack, seller):
    ore = made(game.ada.add("ore", 5))
    seller.apply(ops.sell(ore, 2), ops.sell(ore, 1))
    sale = next(game.inventory.history("ada", item_id=ore.id))
    haversack("restore", "ada", sale.id, "--undo-sale")
    assert (game.count(game.ada, "ore"), game.count(game.smith, "ore")) == (5, 10)


def test_a_lifetime_goes_to_sold_goods_that_are_made_again_and_is_refused_for_stocked_ones(
    game, haversack, seller
):
    potion, sword = made(game.ada.add("potion")), made(game.ada.add("sword"))
    seller.sell(potion)
    seller.sell(sword)

    haversack("restore", "ada", potion.id, "--refund", "--lifetime", 5000)
    refusal = haversack("restore", "ada", sword.id, "--refund", "--lifetime", 5000, status=1)

    restored = next(game.inventory.history("ada"))
    assert restored.item.definition == "potion"
    assert restored.item.expires_at_ms - restored.time_ms == pytest.approx(5_000_000, abs=1)
    assert "--lifetime is for new items" in refusal


def test_a_full_vendors_entry_is_not_restored_and_the_sellers_is_named(game, haversack, seller):
    fill(game.smith)
    sword = made(game.ada.add("sword", level=7))
    seller.sell(sword)
    given = next(game.inventory.history("ada", kinds=[HISTORY_KIND_GIVEN])).id
    for flags in ([], ["--refund"], ["--undo-sale"]):
        refusal = haversack("restore", "smith", sword.id, *flags, status=1)
        assert f"restore entry {given} of 'ada'" in " ".join(refusal.split())
    assert f"To give it back: haversack restore ada {given}" in haversack("trail", sword.id)

    haversack("restore", "ada", given, "--undo-sale")

    (back,) = game.items(game.ada)
    assert f"It was restored as {back.id}" in haversack("trail", sword.id)
    assert 7 not in [item.level for item in game.items(game.smith)]


def test_the_input_of_an_upgrade_counts_as_spent(game, haversack):
    hone = {"inputs": [{"item": "sword"}], "outputs": [{"item": "sword", "level": 9}]}
    game.inventory.publish_catalog(CATALOG | {"recipes": {"hone": hone}})
    sword = made(game.ada.add("sword"))
    game.ada.craft("hone")
    assert "paid for 1 × sword" in haversack("restore", "ada", sword.id, status=1)


@pytest.mark.parametrize("vendor", ["has room", "is full", "does not resell"])
def test_sold_bags_come_back_each_at_its_size(game, haversack, seller, vendor):
    if vendor == "is full":
        fill(game.smith)
    elif vendor == "does not resell":
        vendors = CATALOG["vendors"] | {"smith": CATALOG["vendors"]["smith"] | {"resells": False}}
        game.inventory.publish_catalog(CATALOG | {"vendors": vendors})
    pouches = [made(game.ada.add("pouch", level=level)) for level in (1, 1, 2)]
    for pouch, width in zip(pouches, (5, 6, 7), strict=True):
        game.ada.resize(pouch.contents, width=width)
    seller.apply(*map(ops.sell, pouches))

    haversack("restore", "ada", pouches[0].id, "--undo-sale")

    widths = {each.bag: each.spec.width for each in game.inventory.get("ada").containers}
    assert sorted((item.level, widths[item.id]) for item in game.items(game.ada)) == [(1, 5), (1, 6), (2, 7)]
