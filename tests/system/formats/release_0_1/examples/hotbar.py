"""A five-slot hotbar, driven by gameplay tags. Start the services first with `make run`."""

import secrets

from haversack import Inventory, InventoryView, errors, ops

ON_THE_GROUND = ["rusty_sword", "crypt_key", "torch", "pickaxe", "rye_loaf", "yew_bow"]


def main() -> None:
    run = secrets.token_hex(4)
    player, zone = f"ada-{run}", f"meadow-{run}"
    with Inventory() as inventory:
        catalog = inventory.get_catalog()
        inventory.create(player, "player", lifetime_seconds=600)
        inventory.create(zone, "zone", lifetime_seconds=600)
        ada = inventory.owner(player, counterparty=zone)

        def show(event: str) -> None:
            view = InventoryView.from_snapshot(inventory.get(player))
            slots = (view.item_in_slot("hotbar", index) for index in range(5))
            line = f"{event}: {' '.join(item.definition if item else '-' for item in slots)}"
            if in_hand := view.active_item():
                socket = catalog.items[in_hand.definition]["properties"]["socket"]
                line += f"; {view.rules(in_hand).name} on {socket}"
            print(line)

        for x, definition in enumerate(ON_THE_GROUND):
            drop = inventory.apply(zone, ops.add(definition, to=ops.point("ground", x, 0))).delta.added[0]
            try:
                ada.event("Event.Inventory.EquipItemActor", drop)
            except errors.NoRoom:
                print(f"No room for {definition}")
        show("EquipItemActor")

        # The key cannot be equipped, so cycling passes it over.
        for event in ("EquipNext", "EquipNext", "EquipPrevious", "UnequipItem", "EquipNext"):
            ada.event(f"Event.Inventory.{event}")
            show(event)

        ada.event("Event.Inventory.DropItem", drop_to=ops.point("ground", 10, 0))
        show("DropItem")
        print("On the ground:", *(item.definition for item in inventory.get(zone).items))


if __name__ == "__main__":
    main()
