"""A boss dies, a player loots it, and then tidies the bag. Start the services first with `make run`."""

import secrets
import sys

from haversack import Inventory, InventoryView, Loot, Mirror, errors, events, ops


def play(inventory: Inventory, loot: Loot, mirror: Mirror) -> None:
    player, zone = (
        inventory.create(f"{template}-{secrets.token_hex(8)}", template, lifetime_seconds=3600).owner
        for template in ("player", "zone")
    )
    mirror.on(events.Event, report)
    mirror.follow(player)
    print(f"{player} enters {zone}")

    for drop in loot.drop(zone, (1200, -340), source="barrow_king").drops:
        pickup = loot.pickup(player, zone, drop, note="looted the boss")
        print(f"Picked up {pickup.picked_up} {drop.definition}{' (replayed)' * pickup.outcome.replayed}")
        mirror.wait_for(pickup.outcome)

    torch, scroll = mirror[player].first("torch"), mirror[player].first("homeward_scroll")
    assert torch and scroll
    # `as_seen` refuses the transaction unless the item is still as the player saw it.
    click = ops.displace(ops.as_seen(torch), ops.as_seen(scroll), scroll.position)
    mirror.wait_for(inventory.apply(player, click))
    print("The torch displaced the scroll")

    try:
        inventory.apply(player, click)
    except errors.OutOfSync as refusal:
        print(
            f"A stale click: {refusal.reason} in operation {refusal.operation} at revision {refusal.revision}"
        )
        mirror.wait_for_revision(player, refusal.revision)
    show(mirror[player])


def report(event: events.Event) -> None:
    match event:
        case events.ContentsChanged(view=InventoryView(revision=revision), delta=None):
            print(f"Snapshot at revision {revision}", file=sys.stderr)
        case events.Disconnected(error=error):
            print(f"Resuming the watch: {error}", file=sys.stderr)


def show(view: InventoryView) -> None:
    print(f"The mirror at revision {view.revision}:")
    for item in view.items():
        at = item.position
        cell = f" at {at.cell.x},{at.cell.y}" if at.HasField("cell") else ""
        print(f"  {item.count} {view.rules(item).name} in {at.container}{cell}")


if __name__ == "__main__":
    try:
        with Inventory() as inventory, Loot() as loot, Mirror(inventory) as mirror:
            play(inventory, loot, mirror)
    except errors.HaversackError as error:
        sys.exit(f"error: {error.message} ({error.reason})")
