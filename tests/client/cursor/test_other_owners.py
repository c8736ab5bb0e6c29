"""Vendors, chests and the ground."""

import copy

import pytest

from haversack import ops
from haversack.cursor import Action, Gesture, resolve
from haversack.ops import cell, point, slot


@pytest.mark.parametrize("template", ["chest", "smith"])
def test_only_the_players_own_items_can_be_held(ada, new, cursor_of, template):
    other = new(template)
    theirs, own = other.give("hammer"), ada.give("hammer")
    cursor = cursor_of(ada, other)

    assert cursor.can_pick_up(own) and not cursor.can_pick_up(theirs)
    assert not cursor.pick_up(theirs)
    assert cursor.click(theirs.position, owner=other.id).reason == "ACCESS_DENIED"
    assert not cursor.is_holding
    held_anyway = Gesture("click", theirs.id, cell("bag", 5, 0), from_owner=other.id)
    assert resolve(held_anyway, ada.view, other.view).reason == "ACCESS_DENIED"


def test_a_drag_from_a_vendor_buys_at_the_price_previewed(ada, new, cursor_of):
    smith = new("smith")
    ada.give("gold", 60, to="wallet")
    cursor, stock = cursor_of(ada, smith), smith.view

    offer = cursor.preview_drag(stock.first("sword"), cell("bag", 2, 0), from_owner=smith.id)
    assert (offer.action, offer.price, offer.currency) == (Action.BUY, 50, "gold")
    assert cursor.drag(stock.first("sword"), cell("bag", 2, 0), from_owner=smith.id) == offer

    assert ada.stacks() == [("sword", 1), ("gold", 10)]
    assert cursor.mirror[smith.id].first("sword") is None
    too_dear = cursor.drag(stock.first("ore"), "bag", from_owner=smith.id)
    assert (too_dear.reason, too_dear.price) == ("NOT_ENOUGH", 30)


def test_goods_may_take_the_place_of_the_coins_that_paid_for_them(ada, new, cursor_of):
    smith = new("smith")
    cursor = cursor_of(ada.fill("g", g=("gold", 10)), smith)
    assert cursor.drag(smith.view.first("potion"), cell("bag", 0, 0), from_owner=smith.id)
    assert ada.stacks() == [("potion", 1)]


def test_a_held_item_put_on_a_vendor_is_sold_even_if_it_is_bound(ada, new, cursor_of):
    smith, sword, relic = new("smith"), ada.give("sword"), ada.give("relic")
    cursor = cursor_of(ada, smith)

    cursor.pick_up(relic)
    assert cursor.click("bag", owner=smith.id).price == 5
    cursor.pick_up(sword)
    sale = cursor.place("bag", owner=smith.id)

    assert (sale.action, sale.price) == (Action.SELL, 20)
    assert ada.view.count("gold") == 25 and not cursor.is_holding


def test_a_price_that_has_changed_is_refused_and_then_shown(ada, new, cursor_of, catalog):
    smith, sword = new("smith"), ada.give("sword")
    outdated = copy.deepcopy(catalog)
    outdated.vendors["smith"]["offers"]["sword"]["sell_price"] = 99
    cursor = cursor_of(ada, smith, catalog=outdated)
    cursor.pick_up(sword)

    assert cursor.click("bag", owner=smith.id).reason == "PRICE_CHANGED"

    assert cursor.held_item == ada["sword"]
    assert cursor.preview("bag", owner=smith.id).price == 20


def test_a_vendor_needs_the_catalog(ada, new, cursor_of):
    smith, sword = new("smith"), ada.give("sword")
    with pytest.raises(ValueError, match="catalog"):
        cursor_of(ada, smith, catalog=None).drag(sword, "bag", to_owner=smith.id)


def test_a_drag_from_a_chest_takes_what_fits(ada, new, cursor_of):
    chest = new("chest")
    arrows = chest.give("arrow", 30)
    cursor = cursor_of(ada.fill("a", a=("arrow", 90)), chest)

    assert cursor.drag(arrows, cell("bag", 0, 0), from_owner=chest.id).action is Action.TAKE

    assert (ada.counts(), chest.counts()) == ([100], [20])
    assert cursor.drag(arrows, "bag", from_owner=chest.id).reason == "NO_ROOM"


def test_an_item_that_binds_on_pickup_joins_a_bound_stack(ada, new, cursor_of):
    chest = new("chest")
    unbound = chest.give("relic")
    cursor = cursor_of(ada.fill("r", r="relic"), chest)
    assert ada["r"].bound and not unbound.bound
    assert cursor.drag(unbound, cell("bag", 0, 0), from_owner=chest.id)
    assert ada.stacks() == [("relic", 2)]


def test_what_a_chest_has_no_room_for_stays_held(ada, new, cursor_of):
    chest, arrows = new("chest").fill("a", a=("arrow", 90)), ada.give("arrow", 30)
    cursor = cursor_of(ada, chest)
    cursor.pick_up(arrows)
    assert cursor.click(cell("bag", 0, 0), owner=chest.id).action is Action.GIVE
    assert (cursor.held_item.count, chest.counts()) == (20, [100])


def test_a_closed_or_unknown_owner_is_rejected(ada, new, cursor_of):
    guild, sword = new("guild"), ada.give("sword")
    cursor = cursor_of(ada, guild)
    assert cursor.drag(sword, "bag", to_owner=guild.id).reason == "ACCESS_DENIED"
    assert cursor.drag(sword, "bag", to_owner="nobody").reason == "OWNER_NOT_FOUND"


def test_a_worn_item_is_dropped_into_a_zone_that_is_not_followed(ada, new, cursor_of):
    zone, sword = new("zone"), ada.give("sword", to=slot("gear", "main_hand"))
    cursor = cursor_of(ada)
    cursor.pick_up(sword)

    drop = cursor.drop_to_world(zone.id, point("ground", 3, 4), terms=ops.drop_terms(reserved_for=ada.id))

    assert drop.action is Action.DROP and not cursor.is_holding and ada.worn() == {}
    dropped = zone.view.item(sword.id)
    assert (dropped.position, dropped.reserved_for) == (point("ground", 3, 4), [ada.id])


def test_a_reservation_holds_until_its_time(ada, new, cursor_of):
    zone, terms = new("zone"), ops.drop_terms(reserved_for="bo", reserved_seconds=600)
    ring = zone.give("ring", to=point("ground", 0, 0), drop=terms)
    assert cursor_of(ada, zone).drag(ring, "bag", from_owner=zone.id).reason == "RESERVED"

    gesture = Gesture("drag", ring.id, cell("bag", 0, 0), from_owner=zone.id)
    assert resolve(gesture, ada.view, zone.view, now_ms=ring.reserved_until_ms).action is Action.TAKE
