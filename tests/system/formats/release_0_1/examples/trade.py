"""A trade that happens only as both players saw it. Start the services first with `make run`."""

import secrets

from haversack import Inventory, InventoryView, errors, ops
from haversack.v1.operations_pb2 import Operation


def agreed_trade(ada: InventoryView, bo: InventoryView) -> Operation:
    """Ada's backpack for Bo's sword. `unchanged` guards every detail, the backpack's contents included."""
    backpack, sword = ada.first("backpack"), bo.first("iron_sword")
    assert backpack and sword
    garnets = ada.count("garnet", container=backpack.contents)
    print(f"Both accept: a backpack with {garnets} garnets for a level {sword.level} sword")
    return ops.exchange(give=ops.unchanged(backpack), take=ops.unchanged(sword), authority="agreed")


def main() -> None:
    run = secrets.token_hex(4)
    ada, bo = f"ada-{run}", f"bo-{run}"
    with Inventory() as inventory:

        def look_at(owner: str) -> InventoryView:
            return InventoryView.from_snapshot(inventory.get(owner))

        for player in (ada, bo):
            inventory.create(player, "player", lifetime_seconds=600)
        backpack = inventory.apply(ada, ops.add("backpack")).delta.added[0]
        inventory.apply(ada, ops.add("garnet", 5, to=backpack.contents))
        inventory.apply(bo, ops.add("iron_sword", level=9))

        trade = agreed_trade(look_at(ada), look_at(bo))
        print("Ada slips 3 garnets out of the backpack")
        inventory.apply(ada, ops.transfer(ops.of("garnet", 3), "stash"))
        try:
            inventory.apply(ada, trade, counterparty=bo)
        except errors.OutOfSync as refusal:
            print(f"The trade is refused: {refusal.reason}")

        inventory.apply(ada, agreed_trade(look_at(ada), look_at(bo)), counterparty=bo)
        for name, view in (("Ada", look_at(ada)), ("Bo", look_at(bo))):
            holdings = (f"{view.count(each)} {each}" for each in ("iron_sword", "backpack", "garnet"))
            print(f"{name} has {', '.join(holdings)}")


if __name__ == "__main__":
    main()
