"""What the three servers share: lines such as `ada join` stand in for the players' connections."""

import inspect
import sys
from collections.abc import Callable, Iterable

from haversack import Inventory, InventoryView, Loot, errors
from haversack.v1.loot_pb2 import RollRecord
from haversack.v1.state_pb2 import Item

# Long enough for a service to restart.
TIMEOUT_SECONDS = 60


class Server:
    """Each public method of a subclass is a command. It takes the player, and returns what to tell them."""

    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        self.inventory, self.loot = inventory, loot

    def join(self, player: str) -> str:
        self.inventory.create(player, "player")
        return self.look(player)

    def look(self, player: str) -> str:
        return listed(f"{item.count} {item.definition}" for item in self._view(player).items())

    def _view(self, owner: str) -> InventoryView:
        return InventoryView.from_snapshot(self.inventory.get(owner))

    def _find(self, owner: str, definition: str) -> Item:
        """A real client would send the id of the item that was clicked."""
        if item := self._view(owner).first(definition):
            return item
        raise errors.ItemNotFound(f"there is no {definition}")


def listed(parts: Iterable[str]) -> str:
    return ", ".join(parts) or "nothing"


def won(*rolls: RollRecord) -> str:
    results = [result for roll in rolls for result in roll.results]
    items = [f"{item.count} {item.definition}" for each in results for item in (*each.items, *each.materials)]
    return listed([*items, *(modifier.name for each in results for modifier in each.modifiers)])


def serve(make: Callable[[Inventory, Loot], Server]) -> None:
    with Inventory(timeout=TIMEOUT_SECONDS) as inventory, Loot(timeout=TIMEOUT_SECONDS) as loot:
        methods = inspect.getmembers(make(inventory, loot), inspect.ismethod)
        commands = {name: method for name, method in methods if not name.startswith("_")}
        arguments = {name: list(inspect.signature(each).parameters)[1:] for name, each in commands.items()}
        for line in sys.stdin:
            match line.split():
                case [player, verb, *words] if verb in commands and len(words) == len(arguments[verb]):
                    try:
                        answer = commands[verb](player, *words)
                    except errors.Refused as refusal:
                        answer = f"no: {refusal.reason}: {refusal.message}"
                case _:
                    answer = "PLAYER " + " | ".join(
                        " ".join([name, *each]) for name, each in arguments.items()
                    )
            print(answer, flush=True)
