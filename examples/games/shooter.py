"""An extraction shooter. What a player carries is lost with their life, unless it is secured or insured."""

from contextlib import suppress

from terminal import Server, listed, serve, won

from haversack import Inventory, Loot, attributes_of, errors, ops

TRADER = "trader"
CARRIED = ("gear", "pockets")


class Shooter(Server):
    def __init__(self, inventory: Inventory, loot: Loot) -> None:
        super().__init__(inventory, loot)
        inventory.create(TRADER, "trader")

    def buy(self, player: str, definition: str) -> str:
        purchase = ops.buy(ops.of(definition, 1), pay_from="stash", to="stash")
        self.inventory.apply(player, purchase, counterparty=TRADER)
        return f"bought {definition}"

    def sell(self, player: str, definition: str) -> str:
        sale = ops.sell(self._find(player, definition), to="stash")
        return f"sold for {self.inventory.apply(player, sale, counterparty=TRADER).results[0].price}"

    def wear(self, player: str, definition: str) -> str:
        self.inventory.apply(player, ops.equip(self._find(player, definition), evict_to="stash"))
        return f"wearing {definition}"

    def attach(self, player: str, part: str, gun: str) -> str:
        mods = ops.inside(self._find(player, gun), "mods")
        self.inventory.apply(player, ops.equip(self._find(player, part), container=mods, evict_to="stash"))
        return f"attached {part}"

    def secure(self, player: str, definition: str) -> str:
        case = ops.inside(self._find(player, "secure_case"))
        self.inventory.apply(player, ops.transfer(self._find(player, definition), case))
        return f"secured {definition}"

    def insure(self, player: str, definition: str) -> str:
        signing = ops.update(self._find(player, definition), set={"insured_by": player})
        self.inventory.apply(player, ops.remove(ops.of("policy", 1, within="stash")), signing)
        return f"insured {definition}"

    def search(self, player: str, table: str, spot: str) -> str:
        return "found " + won(self.loot.grant(player, table=table, once_key=spot).roll)

    def extract(self, player: str) -> str:
        """Empties the pockets and all worn bags into the stash. Parts stay on the gun."""
        view = self._view(player)
        worn = [*view.items("gear"), *view.items("secure")]
        bags = [bag for item in worn for bag in item.containers if not view.containers[bag].spec.slots]
        haul = map(ops.everything_in, ["pockets", *bags])
        outcome = self.inventory.apply(player, ops.transfer(haul, "stash", on_no_room="overflow"))
        return "brought out " + listed(
            f"{each.count} {each.definition}" for each in outcome.results[0].landed
        )

    def die(self, player: str, corpse: str) -> str:
        self.inventory.create(corpse, "corpse")
        dropping = ops.exchange(give=map(ops.everything_in, CARRIED), authority="server")
        self.inventory.apply(player, dropping, counterparty=corpse, once_key=corpse)
        return "died"

    def take(self, player: str, corpse: str, definition: str) -> str:
        self.inventory.apply(player, ops.exchange(take=self._find(corpse, definition)), counterparty=corpse)
        return f"took {definition}"

    def end_raid(self, player: str, corpse: str) -> str:
        """What nobody took goes to the insurer, who mails it when the policy says."""
        delay = self.inventory.get_catalog().items["policy"]["properties"]["returns_after_seconds"]
        insured = [
            item for item in self._view(corpse).items() if attributes_of(item).get("insured_by") == player
        ]
        for item in insured:
            with suppress(errors.ItemNotFound):  # It came back inside another.
                self.inventory.apply(
                    player,
                    ops.exchange(take=item, take_to="insurer", authority="server"),
                    ops.update(ops.made_by(0), unset="insured_by", lifetime_seconds=delay, move_to="mail"),
                    counterparty=corpse,
                )
        self.inventory.delete(corpse)
        return "on its way: " + listed(item.definition for item in insured)

    def mail(self, player: str) -> str:
        outcome = self.inventory.apply(player, ops.transfer(ops.everything_in("mail"), "stash"))
        return "claimed " + listed(each.definition for each in outcome.results[0].landed)


if __name__ == "__main__":
    serve(Shooter)
