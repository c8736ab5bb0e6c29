"""Odds, the roll log and history."""

import pytest
from playwright.sync_api import expect

from haversack import ops
from haversack_tools.console.paging import PAGE_LENGTH
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


def test_the_odds_follow_the_table_luck_and_tags_and_survive_a_reload(visit):
    screen = visit("odds")
    table = screen.page.get_by_label("Table", exact=True)
    table.select_option("table:gems")
    expect(screen.row("Star Opal").get_by_role("cell")).to_have_text(["Star Opal", "5%", "1 in 20", "0.05"])
    screen.page.get_by_label("Luck").fill("2.5")  # Its weight of 1 becomes 6, beside the others' 19.
    expect(screen.row("Star Opal")).to_contain_text("24%")
    screen.page.reload()
    expect(screen.page.locator(".bar-row")).to_have_text(["Garnet48%", "Jade28%", "Star Opal24%"])

    table.select_option("table:festival")
    expect(screen.text("Nothing can drop")).to_be_visible()
    screen.page.get_by_label("Tags").fill("Event..Lanterns")
    expect(screen.page.get_by_role("alert")).to_contain_text("tags")
    screen.page.get_by_label("Tags").fill("Event.Lanterns")
    expect(screen.row("Lantern Token")).to_contain_text("always")


def test_the_pity_curve_marks_the_players_next_try(game, visit):
    ada = game.new("player")
    game.loot.set_pity(ada, {"legendary": 44})
    screen = visit("odds", owner=ada, origin="table:loot_box", basis="next")
    expect(screen.row("Dawnbringer")).to_contain_text("31%")
    expect(screen.text("Try 45: 31% on this try")).to_be_visible()
    screen.page.get_by_role("slider", name="Dawnbringer").press("End")
    expect(screen.text("Try 60: 100% on this try")).to_be_visible()


def test_a_logged_roll_is_replayed(game, visit):
    ada = game.new("player")
    screen = visit("rolls", owner=ada)
    expect(screen.text("has no rolls")).to_be_visible()
    roll = game.loot.grant(ada, source="altar").roll
    screen.page.reload()
    expect(screen.row(roll.id)).to_contain_text(str(roll.seed))
    screen.button("Replay").click()
    expect(screen.row(roll.id).get_by_role("status")).to_have_text("Replay matchesWisp in a Jar")


def test_an_item_is_traced_to_where_it_was_destroyed_and_restored_once(game, visit):
    ada, bob = game.new("player", put("iron_sword", 0, 0, level=7)), game.new("player")
    game.inventory.apply(ada, ops.exchange(give=ops.of("iron_sword"), authority="agreed"), counterparty=bob)
    bag = visit("inventory", owner=bob)
    bag.item("Iron Sword").hover()
    bag.press("Delete")
    bag.button("Destroy").click()
    expect(bag.item("Iron Sword")).to_have_count(0)

    screen = visit("history", owner=ada)
    screen.row(f"Given to {bob}").get_by_role("link", name="Trail").click()
    expect(screen.page.locator(".event")).to_have_text(["Created", "Given", "Received", "Destroyed"])
    late = visit("history", owner=bob, definition="iron_sword")
    late.button("Restore…").click()

    screen.button("Restore…").click()
    screen.dialog.get_by_label("Note").fill("ticket 4417")
    screen.button("Restore").click()
    expect(screen.row("Destroyed")).to_contain_text("Restored")
    expect(bag.item("Iron Sword")).to_be_visible()

    late.button("Restore").click()
    expect(late.dialog.get_by_role("alert")).to_contain_text("restored already")
    late.page.reload()
    expect(late.row("Created")).to_contain_text("ticket 4417")
    expect(late.button("Restore…")).to_have_count(0)
    assert [item.level for item in game.view(bob).items("bag")] == [7]


def test_history_is_paged_and_filtered(game, visit):
    screen = visit("history", owner=game.new("chest", ops.add("jade_ring", 60, on_no_room="overflow")))
    expect(screen.row("Jade Ring")).to_have_count(PAGE_LENGTH)
    screen.button("Show older").click()
    expect(screen.row("Jade Ring")).to_have_count(60)
    expect(screen.button("Show older")).to_be_hidden()
    screen.page.get_by_label("Until").fill("2001-01-01T00:00")
    screen.button("Show").click()
    expect(screen.text("No entry matches")).to_be_visible()
