"""An action RPG. Monsters drop gear with affixes and sockets, which players reroll, upgrade and hoard."""

from terminal import Server, listed, serve, won

from haversack import Inventory, Loot, attributes_of, ops

DUNGEON, MERCHANT = "dungeon", "merchant"


class Rpg(Server):
    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        super().__init__(inventory, loot)
        inventory.create(MERCHANT, "merchant")

    def kill(self, player: str, source: str, monster: str) -> str:
        self.inventory.create(DUNGEON, "dungeon")
        terms = ops.drop_terms(reserved_for=player)
        kill = self.loot.drop(DUNGEON, (0, 0), source=source, player=player, once_key=monster, terms=terms)
        return "dropped " + won(*kill.rolls)

    def take(self, player: str, definition: str) -> str:
        pickup = self.loot.pickup(player, DUNGEON, self._find(DUNGEON, definition))
        return f"took {pickup.picked_up} {definition}"

    def inspect(self, player: str, definition: str) -> str:
        item = self._find(player, definition)
        attributes = (f"{name}={value}" for name, value in sorted(attributes_of(item).items()))
        return listed([*attributes, *(part.definition for part in self._view(player).parts(item))])

    def wear(self, player: str, definition: str) -> str:
        self.inventory.apply(player, ops.equip(self._find(player, definition)))
        return f"wearing {definition}"

    def socket(self, player: str, gem: str, definition: str) -> str:
        sockets = ops.inside(self._find(player, definition), "sockets")
        self.inventory.apply(player, ops.transfer(ops.of(gem, 1), sockets))
        return f"socketed {gem}"

    def reroll(self, player: str, definition: str) -> str:
        return self._gamble(player, "reroll", definition)

    def upgrade(self, player: str, definition: str) -> str:
        return self._gamble(player, "upgrade", definition)

    def buy(self, player: str, definition: str) -> str:
        self.inventory.apply(player, ops.buy(ops.of(definition, 1)), counterparty=MERCHANT)
        return f"bought {definition}"

    def stash(self, player: str, definition: str) -> str:
        tabs = [ops.inside(tab) for tab in self._view(player).items("tabs")]
        if not tabs:
            return "no: buy a stash_tab first"
        self.inventory.apply(player, ops.transfer(ops.of(definition, within="bag"), tabs))
        return f"stashed {definition}"

    def _gamble(self, player: str, table: str, definition: str) -> str:
        target = ops.unchanged(self._find(player, definition))
        return won(self.loot.grant(player, table=table, target=target).roll)


if __name__ == "__main__":
    serve(Rpg)
