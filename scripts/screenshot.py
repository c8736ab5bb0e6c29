"""Takes docs/console.png anew, from the playground of a throwaway stack. It needs `chromium`."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

from haversack import Inventory, InventoryView, Loot, ops, scatter
from haversack_tools.local.console import LocalConsole
from haversack_tools.local.stack import throwaway_stack
from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.pack.publishing import publish_pack

PICTURE = Path(__file__).parents[1] / "docs" / "console.png"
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
        stack = cleanup.enter_context(throwaway_stack())
        inventory = cleanup.enter_context(Inventory(stack.inventory_address))
        loot = cleanup.enter_context(Loot(stack.loot_address))
        publish_pack(load_pack(SAMPLE), inventory, loot)
        log = Path(cleanup.enter_context(TemporaryDirectory())) / "console.log"
        console = LocalConsole(log, stack.inventory_address, stack.loot_address)
        cleanup.callback(console.stop)
        browser = cleanup.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )
        page = browser.new_page(viewport={"width": 1440, "height": 756}, reduced_motion="reduce")
        page.goto(console.url)
        page.get_by_role("button", name="Open the playground").click()
        page.get_by_role("img", name="Dawnbringer").wait_for()
        dress(inventory, loot)
        pose(page)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
