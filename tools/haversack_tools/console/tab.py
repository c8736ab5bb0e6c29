"""What one browser tab plays with: a mirror of the owners on show, and one owner's cursor."""

from dataclasses import dataclass

from haversack import AsyncCursor, AsyncLoot, Catalog, errors
from haversack.cursor import Action, Resolution
from haversack.v1.inventory_pb2 import Outcome
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Item
from haversack_tools.console.answers import Json

NOTE = "console"

_PHRASES = {
    Action.PICK_UP: "Hold {item}",
    Action.PLACE: "Place {item}",
    Action.MERGE: "Add to {occupant}",
    Action.DISPLACE: "Place it, and hold {occupant}",
    Action.SWAP: "Swap with {occupant}",
    Action.SPLIT: "Split {item}",
    Action.EQUIP: "Equip {item}",
    Action.ATTACH: "Attach {item}",
    Action.DETACH: "Detach {item}",
    Action.BUY: "Buy {item} for {price}",
    Action.SELL: "Sell {item} for {price}",
    Action.TAKE: "Take {item} from {other}",
    Action.GIVE: "Give {item} to {other}",
    Action.DROP: "Drop {item}",
}


@dataclass(frozen=True)
class Tab:
    cursor: AsyncCursor
    loot: AsyncLoot
    is_editing: bool
    note: str

    @property
    def catalog(self) -> Catalog:
        assert self.cursor.catalog
        return self.cursor.catalog

    def item(self, item_id: str, owner: str = "") -> Item:
        """Returns an item of `owner`, by default the player, or raises `ItemNotFound`."""
        owner = owner or self.cursor.owner
        view = self.cursor.mirror.get(owner)
        if item := view and view.item(item_id):
            return item
        raise errors.ItemNotFound(f"{owner} no longer has that item")

    def name_of(self, definition: str) -> str:
        return self.catalog.items.get(definition, {}).get("name") or definition

    async def apply(self, operation: Operation) -> Outcome:
        """Runs an operation that the cursor has no gesture for, and waits until the mirror shows it."""
        outcome = await self.cursor.mirror.inventory.apply(self.cursor.owner, operation, note=self.note)
        await self.cursor.mirror.wait_for(outcome)
        return outcome

    def describe(self, resolution: Resolution) -> Json:
        if not resolution:
            return {"action": resolution.action, "reason": resolution.reason, "message": resolution.message}
        item, occupant = (
            self.name_of(each.definition) if each else "" for each in (resolution.item, resolution.occupant)
        )
        price = f"{resolution.price:,} {self.name_of(resolution.currency)}"
        words = _PHRASES[resolution.action].format(
            item=item, occupant=occupant, price=price, other=resolution.counterparty
        )
        return {"action": resolution.action, "message": words}
