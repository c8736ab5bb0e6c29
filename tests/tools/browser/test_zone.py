"""Killing, dropping and picking up."""

import pytest
from playwright.sync_api import expect

from haversack import ops
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


def test_a_kill_and_a_pickup_are_seen_in_a_second_tab(game, visit):
    ada, crypt = game.new("player"), game.new("zone")
    first = visit("zone", owner=ada, zone=crypt)
    second = visit("inventory", owner=ada, zone=crypt)
    expect(second.text("Nothing lies here.")).to_be_visible()

    first.choose("Source", "barrow_k")
    first.button("Kill").click()
    expect(first.toasts).to_contain_text("barrow_king dropped")
    for screen in (first, second):
        expect(screen.surface("Ground", crypt).get_by_role("img")).to_have_count(
            len(game.view(crypt).items())
        )

    first.item("Crypt Key", "Ground", crypt).click()
    for screen in (first, second):
        expect(screen.item("Crypt Key")).to_be_visible()
        expect(screen.item("Crypt Key", "Ground", crypt)).to_have_count(0)
    assert (game.view(ada).count("crypt_key"), game.view(crypt).count("crypt_key")) == (1, 0)


def test_a_drop_that_is_reserved_for_another_is_refused_by_the_server(game, visit):
    ada, crypt = game.new("player"), game.new("zone")
    game.loot.spawn(crypt, (50_000, -9_000), "jade", terms=ops.drop_terms(reserved_for="bob"))
    screen = visit("zone", owner=ada, zone=crypt)
    screen.item("Jade", "Ground", crypt).hover()
    expect(screen.tooltip).to_contain_text("Reserved for bob")
    screen.item("Jade", "Ground", crypt).click()
    expect(screen.toasts).to_contain_text("RESERVED")
    assert game.view(crypt).count("jade") == 1


@pytest.mark.parametrize(("up", "across"), [("z", "y"), ("y", "z")])
def test_a_held_item_is_dropped_where_the_map_is_clicked(game, visit, up, across):
    ada, crypt = game.new("player", put("jade", 0, 0)), game.new("zone")
    screen = visit("zone", owner=ada, zone=crypt, up=up)
    screen.item("Jade").click()
    ground = screen.surface("Ground", crypt)
    box = ground.bounding_box()
    ground.click(position={"x": box["width"] * 0.75, "y": box["height"] * 0.25})
    expect(screen.item("Jade", "Ground", crypt)).to_be_visible()
    point = game.view(crypt).first("jade").position.point
    assert (point.x, getattr(point, across), getattr(point, up)) == pytest.approx((225, -150, 0), abs=3)
