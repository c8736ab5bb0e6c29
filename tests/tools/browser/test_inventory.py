"""Playing an inventory with the mouse, and with the keyboard alone."""

import re

import pytest
from playwright.sync_api import expect

from haversack import ops
from tests.helpers.waiting import wait_until
from tests.tools.console.running import put

pytestmark = pytest.mark.browser


def cell_of(game, owner, definition):
    cell = game.view(owner).first(definition).position.cell
    return cell.x, cell.y, cell.rotation


def test_a_chained_swap(game, visit):
    ada = game.new("player", put("wooden_shield", 0, 0), put("leather_cap", 4, 0), put("backpack", 8, 0))
    screen = visit("inventory", owner=ada)
    screen.item("Wooden Shield").click()
    screen.expect_held("Wooden Shield")
    for x, displaced in ((4, "Leather Cap"), (8, "Backpack")):
        screen.point_at(x, 0, (2, 2))
        expect(screen.hint).to_have_text(f"Place it, and hold {displaced}")
        screen.click_at(x, 0, (2, 2))
        screen.expect_held(displaced)
    screen.click_at(11, 5, (2, 2))
    expect(screen.held).to_have_count(0)

    screen.expect_at("Wooden Shield", 4, 0)
    screen.expect_at("Leather Cap", 8, 0)
    screen.expect_at("Backpack", 11, 5)
    places = [cell_of(game, ada, name) for name in ("wooden_shield", "leather_cap", "backpack")]
    assert places == [(4, 0, 0), (8, 0, 0), (11, 5, 0)]


def test_a_refusal_is_foreseen_gives_its_reason_and_keeps_the_hold(game, visit):
    ada = game.new("player", put("wooden_shield", 0, 0), put("jade", 4, 0), put("garnet", 5, 1))
    revision = game.view(ada).revision
    screen = visit("inventory", owner=ada)
    screen.item("Wooden Shield").click()
    screen.slot("Gear", "head").hover()
    expect(screen.hint).to_have_text("head does not take Wooden Shield")
    screen.click_at(4, 0, (2, 2))
    expect(screen.toasts).to_contain_text("Jade and Garnet are in the way")
    expect(screen.toasts).to_contain_text("OCCUPIED")
    screen.expect_held("Wooden Shield")
    screen.press("Escape")
    expect(screen.held).to_have_count(0)
    assert game.view(ada).revision == revision


def test_a_shape_is_rotated_around_another_item_and_its_gap_is_not_part_of_it(game, visit):
    ada = game.new("player", put("grave_scythe", 0, 0), put("jade", 5, 3))
    screen = visit("inventory", owner=ada)
    screen.click_at(0, 2)
    screen.press("r")
    screen.click_at(5, 2, (3, 2))
    screen.expect_at("Grave Scythe", 5, 2)
    assert cell_of(game, ada, "grave_scythe") == (5, 2, 1)
    screen.point_at(5, 3)
    expect(screen.tooltip.get_by_role("heading")).to_have_text("Jade")
    screen.point_at(7, 3)
    expect(screen.tooltip.get_by_role("heading")).to_have_text("Grave Scythe")


def test_dragging_swaps_equips_and_packs_a_bag_inside_a_bag(game, visit):
    ada = game.new(
        "player",
        put("jade", 0, 0),
        put("garnet", 2, 0),
        put("greatsword", 4, 0),
        put("backpack", 7, 0),
        put("herb_pouch", 10, 0),
        put("red_cap", 11, 0),
    )
    screen = visit("inventory", owner=ada)
    screen.item("Jade").drag_to(screen.item("Garnet"))
    screen.expect_at("Garnet", 0, 0)
    screen.item("Greatsword").drag_to(screen.slot("Gear", "main_hand"))
    expect(screen.slot("Gear", "off_hand")).to_contain_class("blocked")
    screen.item("Herb Pouch").drag_to(screen.surface("Backpack"))
    expect(screen.item("Herb Pouch", "Backpack")).to_be_visible()
    screen.item("Red Cap").drag_to(screen.surface("Herb Pouch"))
    expect(screen.item("Red Cap", "Herb Pouch")).to_be_visible()
    view = game.view(ada)
    assert [item.definition for item in view.inside(view.first("backpack"))] == ["herb_pouch", "red_cap"]
    assert view.item_in_slot("gear", "main_hand").definition == "greatsword"


def test_a_stack_is_split_from_its_menu_and_sorting_merges_it_again(game, visit):
    screen = visit("inventory", owner=game.new("player", put("jade", 6, 4, 9)))
    screen.item("Jade ×9").click(button="right")
    screen.page.get_by_role("menuitem", name="Split").click()
    screen.dialog.get_by_label("How many").fill("2")
    screen.button("Split").click()
    screen.expect_held("Jade ×2")
    screen.click_at(10, 6)
    screen.expect_at("Jade ×2", 10, 6)
    screen.expect_at("Jade ×7", 6, 4)
    screen.button("Sort").first.click()
    screen.expect_at("Jade ×9", 0, 0)


def test_the_hotbar_cycles_past_empty_slots(game, visit):
    ada = game.new(
        "player",
        ops.add("torch", to=ops.slot("hotbar", 0)),
        ops.add("pickaxe", to=ops.slot("hotbar", 3)),
        ops.select(0),
    )
    screen = visit("inventory", owner=ada)
    screen.button("Next slot").click()
    expect(screen.slot("Hotbar", 3)).to_contain_class("active")
    assert game.view(ada).active_item().definition == "pickaxe"
    screen.press("[")
    expect(screen.slot("Hotbar", 0)).to_contain_class("active")
    screen.press("0")
    expect(screen.page.locator(".slot.active")).to_have_count(0)


def test_an_item_that_the_game_adds_shows_live_with_its_rarity_and_badge(game, visit):
    ada = game.new("player")
    screen = visit("inventory", owner=ada)
    expect(screen.text("Live")).to_be_visible()
    game.inventory.apply(
        ada, ops.add("dawnbringer", level=12), ops.add("jade", to="wallet", on_no_room="overflow")
    )
    expect(screen.item("Jade", "Overflow")).to_be_visible()
    screen.item("Dawnbringer, unseen").hover()
    expect(screen.tooltip).to_contain_text("Legendary · Level 12")
    expect(screen.tooltip.get_by_role("heading")).to_have_css("color", "rgb(255, 162, 62)")
    screen.button("Mark 1 as seen").click()
    expect(screen.item("Dawnbringer")).to_be_visible()
    assert game.view(ada).unseen() == []


def test_a_vendor_shows_the_price_before_each_deal(game, visit):
    ada, smith = game.new("player", put("rusty_sword", 0, 0)), game.new("blacksmith")
    screen = visit("inventory", owner=ada, beside=smith)
    screen.item("Wooden Shield", "Stock", smith).first.click()
    screen.point_at(5, 5, (2, 2))
    expect(screen.hint).to_have_text("Buy Wooden Shield for 40 Gold")
    screen.click_at(5, 5, (2, 2))
    expect(screen.item("Gold ×60", "Wallet")).to_be_visible()
    screen.item("Rusty Sword").drag_to(screen.surface("Stock", smith))
    expect(screen.item("Gold ×66", "Wallet")).to_be_visible()


def test_it_is_played_from_the_keyboard_alone(game, visit):
    ada, crypt = game.new("player", put("iron_sword", 1, 0), put("jade", 0, 0, 4)), game.new("zone")
    wait_until(lambda: game.inventory.find_owners(ada).owners)
    screen = visit("inventory", zone=crypt)
    screen.press("/")
    screen.page.keyboard.type(ada[:-1])
    expect(screen.page.get_by_role("option").first).to_have_text(ada)
    screen.press("ArrowDown", "Enter")
    screen.owner = ada

    def tab_to(surface):
        expect(surface).to_be_visible()
        for _ in range(40):
            if not surface.evaluate("(element) => element === document.activeElement"):
                screen.press("Tab")
        expect(surface).to_be_focused()

    tab_to(screen.page.get_by_role("switch", name="Editing"))
    screen.press("Enter")
    screen.page.keyboard.type("a test\n")
    expect(screen.page.get_by_role("switch")).to_be_checked()
    tab_to(screen.surface("Bag"))
    expect(screen.page.locator("#announcer")).to_have_text("column 1, row 1: Jade ×4")
    screen.press("ArrowRight", "ArrowDown", "Enter", "r", "ArrowRight", "ArrowDown", "ArrowDown")
    expect(screen.page.locator("#announcer")).to_have_text("column 3, row 3: Place Iron Sword")
    screen.press("Enter")
    screen.expect_at("Iron Sword", 2, 2)
    assert cell_of(game, ada, "iron_sword") == (2, 2, 1)

    screen.press("e")
    expect(screen.item("Iron Sword", "Gear")).to_be_visible()
    screen.press("ArrowUp", "ArrowUp", "ArrowLeft", "ArrowLeft", "s")
    expect(screen.dialog.get_by_label("How many")).to_be_focused()
    screen.press("3", "Enter")
    screen.expect_held("Jade ×3")
    screen.press("d")
    expect(screen.item("Jade ×3", "Ground", crypt)).to_be_visible()
    tab_to(screen.surface("Ground", crypt))
    screen.press("Enter")
    expect(screen.item("Jade ×4")).to_be_visible()


def test_a_newcomer_reaches_a_stocked_bag_in_one_click(visit):
    screen = visit("inventory")
    screen.button("Open the playground").click()
    expect(screen.item("Grave Scythe", owner="playground-hero")).to_be_visible()
    expect(screen.surface("Ground", "playground-zone")).to_be_visible()
    expect(screen.page).to_have_url(re.compile("owner=playground-hero"))


def test_an_absent_owner_can_be_created_and_given_an_item(game, visit):
    screen = visit("inventory", owner="not-yet", edits=False)
    expect(screen.text("“not-yet” does not exist")).to_be_visible()
    screen.button("Create it…").click()
    screen.button("Create").click()
    screen.button("Give…").click()
    screen.dialog.get_by_label("Item", exact=True).fill("jaed")
    expect(screen.plan).to_contain_text("No item is called “jaed”")
    screen.choose("Item", "jade")
    screen.confirm("Give")
    expect(screen.item("Jade")).to_be_visible()
    assert game.view("not-yet").count("jade") == 1


def test_a_gem_goes_into_a_socket_and_out_again_and_a_freeze_shows(game, visit):
    ada = game.new("player", put("runeblade", 0, 0), ops.add("garnet", 3, to=ops.cell("bag", 4, 0)))
    screen = visit("inventory", owner=ada)
    screen.item("Garnet ×3").click()
    screen.slot("Runeblade: Sockets", "pommel").click()
    socketed = screen.item("Garnet", "Runeblade: Sockets")
    expect(socketed).to_be_visible()
    view = game.view(ada)
    assert [(part.definition, part.count) for part in view.parts(view.first("runeblade"))] == [("garnet", 1)]

    screen.press("Escape")
    socketed.hover()
    screen.press("e")
    expect(screen.item("Garnet ×3")).to_be_visible()
    expect(screen.page.locator('[data-container="mail"]')).to_contain_text("sealed")
    game.inventory.apply(ada, ops.freeze("<b>stolen</b> card"))
    expect(screen.text("Frozen: <b>stolen</b> card")).to_be_visible()
