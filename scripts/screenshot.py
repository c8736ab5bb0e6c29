"""Takes the manual's pictures anew, from a stack of its own. It needs `chromium`."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

from haversack import Inventory, InventoryView, Loot, ops, scatter
from haversack_tools.demo.past import add_past
from haversack_tools.local.stack import lasting_stack
from haversack_tools.pack import SAMPLE
from haversack_tools.support.work import unseen

DOCS = Path(__file__).parents[1] / "docs"
HERO, ZONE = "playground-hero", "playground-zone"


def dress(inventory: Inventory, loot: Loot) -> None:
    hero, view = inventory.owner(HERO), InventoryView.from_snapshot(inventory.get(HERO))
    ids = {item.definition: item.id for item in view.items()}
    for worn in ("barrow_crown", "chain_shirt", "iron_sword", "wooden_shield", "gold_ring"):
        hero.equip(ids[worn])
    hero.apply(*(ops.place(ids[each], "hotbar") for each in ("torch", "health_potion", "homeward_scroll")))
    hero.apply(*(ops.place(ids[each], f"@{ids['herb_pouch']}") for each in ("marsh_mint", "red_cap")))
    hero.apply(
        *(ops.place(ids[each], f"@{ids['backpack']}") for each in ("leather_cap", "garnet", "bone_dagger"))
    )
    hero.apply(ops.select(0), ops.sort("bag"), ops.place(ids["dawnbringer"], ops.cell("bag", 5, 4)))
    hero.update(ids["dawnbringer"], level=20, set={"damage": 64, "element": "ember"})
    loot.drop(ZONE, scatter((0, 0), radius=290, spacing=170), source="barrow_king", seed=4)


def pose(page: Page) -> None:
    expect(page.get_by_role("img", name="Moon Pearl")).to_have_count(2)
    page.get_by_role("img", name="Dawnbringer").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("ember")


def main() -> None:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory()))
        add_past(folder, 14, unseen)
        ports = dict.fromkeys(["inventory", "inventory-http", "loot", "loot-http", "console"], 0)
        stack = cleanup.enter_context(lasting_stack(folder, ports, icons=SAMPLE))
        inventory = cleanup.enter_context(Inventory(stack.inventory_address))
        loot = cleanup.enter_context(Loot(stack.loot_address))
        chromium = cleanup.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 756}, reduced_motion="reduce")
        page.goto(stack.console_url)
        page.get_by_role("button", name="Open the playground").click()
        page.get_by_role("img", name="Dawnbringer").wait_for()
        dress(inventory, loot)
        pose(page)
        page.screenshot(path=DOCS / "console.png")

        spike = max(inventory.economy("gold").days, key=lambda day: day.sources["add"])
        page.set_viewport_size({"width": 1440, "height": 940})
        page.goto(f"{stack.console_url}/#/economy?definition=gold&day={spike.day_ms}")
        page.get_by_text("The Lost Ledger").first.wait_for()
        page.screenshot(path=DOCS / "economy.png")


if __name__ == "__main__":
    main()
