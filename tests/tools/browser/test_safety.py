"""Tokens and roles, and text that looks like markup."""

import json

import pytest
from playwright.sync_api import expect

from haversack_kit.ledger import DAY_MS
from tests.tools.console.running import put

pytestmark = pytest.mark.browser

MARKUP = """<img src=x onerror="document.title='run'"><u>'&amp;"""


def test_a_wrong_token_is_refused_and_signing_out_reaches_every_tab(game, visit):
    ada = game.new("player", put("jade", 0, 0))
    first = visit("inventory", role=None, owner=ada)
    first.page.get_by_label("Token").fill("not-a-known-secret")
    first.press("Enter")
    expect(first.page.get_by_role("alert")).to_contain_text("not one that this service knows")
    first.sign_in("game")
    second = visit("inventory", owner=ada)
    expect(second.item("Jade")).to_be_visible()
    first.button("Sign out").click()
    expect(second.page.get_by_label("Token")).to_be_visible()
    expect(second.item("Jade")).to_have_count(0)


def test_a_reader_sees_everything_and_is_offered_no_change(game, visit):
    ada, crypt = game.new("player", put("jade", 0, 0, 3)), game.new("zone")
    revision = game.view(ada).revision
    screen = visit("zone", role="reader", owner=ada, zone=crypt)
    screen.item("Jade ×3").click()
    expect(screen.toasts).to_contain_text("can change nothing")
    expect(screen.held).to_have_count(0)
    screen.press("]")
    expect(screen.toasts).to_contain_text("editing is off")
    for name in ("Kill", "Sort", "Give…"):
        expect(screen.button(name)).to_be_disabled()
    expect(screen.page.get_by_role("switch")).to_be_disabled()
    screen.item("Jade ×3").click(button="right")
    expect(screen.page.get_by_role("menuitem")).to_have_count(1)
    screen.press("Escape")
    screen.link("Support").click()
    expect(screen.button("Restore…").first).to_be_disabled()
    assert game.view(ada).revision == revision


def test_looking_changes_nothing_until_editing_is_on_and_a_reload_switches_it_off(game, visit):
    ada = game.new("player", put("jade", 5, 5))
    revision = game.view(ada).revision
    screen = visit("inventory", owner=ada, edits=False, editing="on")
    screen.item("Jade").click()
    expect(screen.toasts).to_contain_text("Editing is off")
    screen.press("Delete", "o", "]")
    expect(screen.toasts).to_contain_text("nothing was changed")
    assert game.view(ada).revision == revision
    screen.switch_editing_on()
    screen.button("Sort").first.click()
    screen.expect_at("Jade", 0, 0)
    screen.page.reload()
    expect(screen.page.get_by_role("switch")).not_to_be_checked()


def test_names_reasons_and_attributes_stay_text_on_every_page(game, visit):
    catalog = game.inventory.get_catalog().sections()
    catalog["items"]["trick"] = {"name": MARKUP, "properties": {"rarity": MARKUP}}
    version = game.inventory.publish_catalog(catalog).version
    tables = json.loads(game.loot.get_tables().tables_json)
    tables["tables"]["trick"] = {
        "name": MARKUP,
        "entries": [{"item": "trick", "pity": {"counter": "<u>", "certain_at": 3}}],
    }
    game.loot.publish_tables(tables, min_catalog_version=version)
    owner, crypt = MARKUP, game.new("zone")
    game.inventory.create(owner, "player")
    game.inventory.apply(owner, put("trick", 8, 5, attributes={"<u>name": MARKUP}), note=MARKUP)
    game.loot.drop(crypt, (0, 0), table="trick", player=owner, note=MARKUP)
    screen = visit("inventory", owner=owner, zone=crypt)

    def expect_text_in(place):
        expect(place).to_contain_text(MARKUP)
        expect(screen.page.locator("u, img[src=x]")).to_have_count(0)

    expect_text_in(screen.page.get_by_role("heading", level=1))
    expect_text_in(screen.item(MARKUP))  # It has no icon.
    expect_text_in(screen.surface("Ground", crypt))
    screen.item(MARKUP).hover()
    expect_text_in(screen.tooltip.get_by_role("heading"))
    expect_text_in(screen.tooltip.get_by_role("definition").first)
    screen.item(MARKUP).click()
    screen.slot("Gear", "head").click()
    expect_text_in(screen.hint)
    expect_text_in(screen.toasts)
    screen.press("Delete")
    expect_text_in(screen.dialog)
    screen.button("Destroy").click()
    expect(screen.dialog).to_have_count(0)

    screen.link("Support").click()
    expect_text_in(screen.row("Created").first.locator("q"))
    screen.link("Trail").first.click()
    expect_text_in(screen.page.locator(".conclusions"))
    screen.link("Support").click()
    expect_text_in(screen.row("Drop of trick"))
    screen.button("Restore…").first.click()
    expect_text_in(screen.plan)
    screen.press("Escape")
    assert screen.page.title() == f"{MARKUP} · Support · Haversack"

    today = game.deployment.now_ms() // DAY_MS * DAY_MS
    pages = (
        "items",
        "items?definition=trick",
        "tables?origin=table:trick",
        "odds?origin=table:trick",
        "versions",
    )
    for page in (*pages, "rates?origin=table:trick", "economy", f"economy?definition=trick&day={today}"):
        screen.page.goto(f"{game.console.url}/#/{page}")
        expect(screen.page.locator(".spinner")).to_have_count(0)
        expect_text_in(screen.page.get_by_role("main"))
    screen.press("/")
    screen.page.keyboard.type("<img")
    expect_text_in(screen.page.get_by_role("listbox").get_by_role("option").first)
