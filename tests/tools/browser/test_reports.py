"""Odds, the timeline, the economy and the content."""

import json
import re

import pytest
from playwright.sync_api import expect

from haversack import ops
from haversack_tools.console.timeline import PAGE_LENGTH
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


def test_the_odds_follow_the_table_luck_and_tags_and_survive_a_reload(visit):
    screen = visit("odds")
    screen.choose("Table", "GEMS")
    expect(screen.row("Star Opal").get_by_role("cell")).to_have_text(["Star Opal", "5%", "1 in 20", "0.05"])
    screen.page.get_by_label("Luck").fill("2.5")  # Its weight of 1 becomes 6, beside the others' 19.
    expect(screen.row("Star Opal")).to_contain_text("24%")
    screen.page.reload()
    expect(screen.page.locator(".meter")).to_have_text(["48%", "28%", "24%"])
    screen.page.get_by_role("searchbox").fill("opal")
    expect(screen.page.locator(".meter")).to_have_text(["24%"])
    screen.page.get_by_role("searchbox").clear()
    with screen.page.expect_download() as saved:
        screen.button("Export CSV").click()
    assert "10,star_opal,Star Opal,24," in saved.value.path().read_text("utf-8-sig")

    screen.choose("Table", "lantern fest")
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
    expect(screen.text("No entry matches")).to_be_visible()
    roll = game.loot.grant(ada, source="altar").roll
    screen.page.reload()
    screen.button("Replay").click()
    expect(screen.row("Grant of altar").get_by_role("status")).to_contain_text(
        f"Replay matchesWisp in a JarRoll {roll.id}, seed {roll.seed}"
    )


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
    expect(late.plan).to_contain_text("Iron Sword")

    screen.button("Restore…").click()
    screen.confirm("Restore")
    expect(screen.row("Destroyed")).to_contain_text("Restored")
    expect(bag.item("Iron Sword")).to_be_visible()

    late.dialog.get_by_label("Reason").fill("ticket 4418")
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
    expect(screen.text("No entry matches")).to_be_visible()


def test_a_click_leads_from_a_spike_to_the_owner_behind_it(game, visit):
    catalog = game.inventory.get_catalog().sections()
    catalog["items"]["doubloon"] = {"name": "Doubloon", "max_stack": 1000}  # No other test makes any.
    game.inventory.publish_catalog(catalog)
    cheat = game.new("chest", ops.add("doubloon", 900))
    game.new("chest", ops.add("doubloon", 100))
    screen = visit("economy", role="reader")
    screen.row("Doubloon").get_by_role("link").click()
    chart = screen.page.get_by_role("slider", name="Sources and sinks")
    expect(chart).to_have_attribute("aria-valuetext", re.compile(r"Added \+1,000"))
    box = chart.bounding_box()
    chart.click(position={"x": box["width"] * 0.93, "y": box["height"] * 0.6})
    expect(screen.page.get_by_label("Figure")).to_have_value("sources:add")
    screen.page.reload()
    screen.row("90%").first.get_by_role("link", name=cheat).click()
    expect(screen.page.get_by_role("heading", level=1)).to_have_text(cheat)
    expect(screen.row("Doubloon").first).to_contain_text("Created")


def test_a_designer_goes_from_an_item_to_its_table_and_to_what_a_publish_changed(game, visit):
    tables = json.loads(game.loot.get_tables().tables_json)
    tables["tables"]["ember_rewards"]["entries"][0]["weight"] = 4
    game.loot.publish_tables(tables, note="more cores")
    screen = visit("items", role="reader")
    screen.page.get_by_role("searchbox").fill("EMBER co")
    screen.link("Ember Core").click()
    icon = screen.page.locator(".portrayed img")
    expect(icon).to_have_js_property("complete", True)
    assert icon.evaluate("image => image.naturalWidth") > 0
    screen.link("ember_rewards").click()
    expect(screen.row("Ember Core").get_by_role("cell")).to_contain_text(["Ember Core", "4", "50%"])
    screen.link("Versions").click()
    expect(screen.row("more cores")).to_contain_text("Live")
    expect(screen.row("entries.ember_core.weight")).to_contain_text("1 → 4")
    expect(screen.row("Ember Core").first).to_contain_text("20% → 50%")
