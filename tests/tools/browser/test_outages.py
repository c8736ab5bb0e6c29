"""What the page shows while something is away, and that it comes back by itself."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from haversack import ops
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


@contextmanager
def killed(service):
    service.process.kill()
    try:
        yield
    finally:
        service.start()


def test_the_inventory_service_restarts_under_a_held_item(game, visit):
    ada = game.new("player", put("jade", 0, 0))
    screen = visit("inventory", owner=ada)
    screen.item("Jade").click()
    screen.expect_held("Jade")
    with killed(game.inventory_service):
        expect(screen.text("Reconnecting…")).to_be_visible()
        screen.click_at(3, 3)
        expect(screen.toasts).to_contain_text("nothing was sent")
    game.inventory.apply(ada, put("garnet", 9, 0))
    expect(screen.item("Garnet")).to_be_visible()
    expect(screen.text("Reconnecting…")).to_have_count(0)
    screen.click_at(5, 5)
    screen.expect_at("Jade", 5, 5)
    assert game.view(ada).item_at("bag", 5, 5).definition == "jade"


def test_the_console_restarts_and_the_tab_catches_up(game, visit):
    ada = game.new("player", put("jade", 0, 0), put("star_opal", 1, 0))
    screen = visit("inventory", owner=ada)
    screen.item("Jade").click()
    screen.expect_held("Jade")
    game.console.process.kill()
    try:
        expect(screen.text("Reconnecting…")).to_be_visible()
        expect(screen.held).to_have_count(0)
        game.inventory.apply(ada, ops.remove(ops.of("star_opal")), put("garnet", 9, 0))
    finally:
        game.console = game.start_console(game.console.port)
    expect(screen.surface("Bag").get_by_role("img", name="Star Opal")).to_have_count(0)
    screen.item("Garnet").click()
    screen.expect_held("Garnet")


def test_a_report_says_that_its_service_is_away_and_can_be_tried_again(game, visit):
    screen = visit("inventory", owner=game.new("player"))
    with killed(game.loot_service):
        screen.link("Content").click()
        screen.link("Odds").click()
        expect(screen.page.get_by_role("alert")).to_contain_text(
            f"no answer from {game.loot_service.address}"
        )
    screen.button("Try again").click()
    expect(screen.page.get_by_role("table")).to_be_visible()


def test_a_move_that_gets_no_answer_is_reported_as_unknown(game, visit):
    screen = visit("zone", owner=game.new("player"), zone=game.new("zone"))
    expect(screen.button("Kill")).to_be_visible()
    with killed(game.loot_service):
        screen.press("k")
        expect(screen.toasts).to_contain_text("Waiting for an answer")
        expect(screen.toasts).to_contain_text("may or may not have happened")


def test_leaving_a_page_ends_the_wait_for_its_move(game, visit):
    screen = visit("zone", owner=game.new("player"), zone=game.new("zone"))
    expect(screen.button("Kill")).to_be_visible()
    with killed(game.loot_service):
        screen.press("k")
        expect(screen.toasts).to_contain_text("Waiting for an answer")
        screen.link("Support").click()
        expect(screen.toasts).to_contain_text("may or may not have happened")
        expect(screen.toasts).not_to_contain_text("Waiting for an answer")


def test_a_malformed_id_is_explained(visit):
    expect(visit("inventory", owner="{ada}", edits=False).page.get_by_role("alert")).to_contain_text("braces")
