"""Click to hold an item, swap it along, wear it and sell it. Start the services first with `make run`."""

import secrets

from haversack import Cursor, Inventory, Mirror, ops
from haversack.cursor import Resolution


def main() -> None:
    run = secrets.token_hex(4)
    ada, smith = f"ada-{run}", f"smith-{run}"
    with Inventory() as inventory:
        inventory.create(ada, "player", lifetime_seconds=600)
        inventory.create(smith, "blacksmith", lifetime_seconds=600)
        inventory.apply(
            ada,
            ops.add("rusty_sword", to=ops.cell("bag", 4, 0)),
            ops.add("wooden_shield", to=ops.cell("bag", 8, 0)),
            ops.add("health_potion", 9, to=ops.cell("bag", 12, 0)),
        )
        catalog = inventory.get_catalog()
        with Mirror(inventory, [ada, smith]) as mirror, Cursor(mirror, ada, catalog=catalog) as cursor:
            play(cursor, smith)


def play(cursor: Cursor, smith: str) -> None:
    def show(gesture: str, result: Resolution) -> None:
        held = cursor.held_item
        holding = f"{held.count} {held.definition}" if held else "nothing"
        detail = result.message or (result.price and f"{result.price} {result.currency}")
        print(f"{gesture}: {result.action}{f' ({detail})' if detail else ''}; holding {holding}")

    show("Click the sword", cursor.click(ops.cell("bag", 4, 1)))
    show("Click the shield", cursor.click(ops.cell("bag", 8, 0)))
    show("Click the head slot", cursor.click(ops.slot("gear", "head")))
    show("Click the off hand", cursor.click(ops.slot("gear", "off_hand")))

    show("Click the two potions", cursor.click(ops.cell("bag", 0, 0)))
    show("Click the nine potions", cursor.click(ops.cell("bag", 12, 0)))
    cursor.cancel()

    show("Click the sword", cursor.click(ops.cell("bag", 8, 0)))
    show("Hover over the bottom row", cursor.preview(ops.cell("bag", 0, 7)))
    cursor.rotate()
    show("Rotate, and hover again", cursor.preview(ops.cell("bag", 0, 7)))
    show("Click the smith's stock", cursor.click("stock", owner=smith))

    for wanted in ("greatsword", "iron_sword"):
        if on_show := cursor.mirror[smith].first(wanted):
            show(f"Drag the smith's {wanted}", cursor.drag(on_show, "bag", from_owner=smith))


if __name__ == "__main__":
    main()
