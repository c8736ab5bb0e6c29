"""A game server on the sample game, which docs/tutorial.md walks through.

Standard input and output stand in for the players' connections: type `kai join`, then `kai buy torch 1`.
"""

import sys
from dataclasses import dataclass

from haversack import Inventory, Loot, Mirror, Owner, errors, events, ops
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Item

ZONE, SMITH = "tomb", "tomb-smith"
PEARLS_FOR_A_BOX = 10
USAGE = """PLAYER join | leave | kill SOURCE MONSTER_ID | loot | equip ITEM | buy ITEM COUNT | craft RECIPE
PLAYER offer ITEM OTHER_PLAYER THEIR_ITEM | accept | open ORDER_ID"""


@dataclass
class Player:
    owner: Owner
    claim: int
    offered: tuple[str, Operation] | None = None
    """Who has offered this player a trade, and the exchange that accepts it."""


class Game:
    def __init__(self, inventory: Inventory, loot: Loot, mirror: Mirror) -> None:
        self.inventory, self.loot, self.mirror = inventory, loot, mirror
        self.players: dict[str, Player] = {}
        self.catalog = inventory.get_catalog()
        inventory.create(ZONE, "zone")
        self.price_list = inventory.create(SMITH, "blacksmith").info.vendor

    def join(self, name: str) -> None:
        self.inventory.create(name, "player")
        owner = self.inventory.owner(name)
        claim = owner.claim()
        self.mirror.follow(name)
        self.players[name] = Player(owner, claim)

    def leave(self, name: str) -> None:
        del self.players[name]
        self.mirror.unfollow(name)
        say(f"{name} has left")

    def kill(self, name: str, source: str, monster_id: str) -> None:
        terms = ops.drop_terms(reserved_for=name, reserved_seconds=60)
        dropped = self.loot.drop(ZONE, (0, 0), source=source, player=name, once_key=monster_id, terms=terms)
        self.mirror.wait_for_revision(ZONE, max((drop.revision for drop in dropped.drops), default=0))

    def pick_up_everything(self, name: str) -> None:
        for drop in self.mirror[ZONE].items("ground"):
            try:
                pickup = self.loot.pickup(name, ZONE, drop, partial=True, claim=self.players[name].claim)
                self.mirror.wait_for(pickup.outcome)
            except (errors.ItemNotFound, errors.Reserved):
                say(f"{name}: someone else has the {drop.definition}")

    def equip(self, name: str, definition: str) -> None:
        self.mirror.wait_for(self.players[name].owner.equip(ops.as_seen(self.find(name, definition))))

    def craft(self, name: str, recipe: str) -> None:
        self.mirror.wait_for(self.players[name].owner.craft(recipe))

    def buy(self, name: str, definition: str, count: int) -> None:
        shown_price = self.catalog.offer(self.price_list, definition).buy_price or 0
        at_the_smith = self.players[name].owner.using(counterparty=SMITH)
        try:
            bought = at_the_smith.buy(ops.of(definition, count), expected_price=shown_price * count)
            self.mirror.wait_for(bought)
        except errors.PriceChanged:
            self.catalog = self.inventory.get_catalog()
            offer = self.catalog.offer(self.price_list, definition)
            say(f"{name}: {definition} now costs {offer.buy_price} {offer.currency}")

    def offer(self, name: str, mine: str, other: str, theirs: str) -> None:
        offered, wanted = self.find(name, mine), self.find(other, theirs)
        trade = ops.exchange(give=ops.unchanged(wanted), take=ops.unchanged(offered), authority="agreed")
        self.players[other].offered = name, trade
        say(f"{other}: {name} offers {mine} for your {theirs}")

    def accept(self, name: str) -> None:
        player = self.players[name]
        if player.offered:
            (other, trade), player.offered = player.offered, None
            self.mirror.wait_for(player.owner.using(counterparty=other).apply(trade))

    def open_box(self, name: str, order_id: str) -> None:
        cost, claim = ops.of("moon_pearl", PEARLS_FOR_A_BOX), self.players[name].claim
        grant = self.loot.grant(name, table="loot_box", cost=cost, once_key=order_id, claim=claim)
        self.mirror.wait_for(grant.outcome)
        if grant.replayed:
            say(f"{name}: {order_id} is already open")

    def find(self, name: str, definition: str) -> Item:
        view = self.mirror.get(name)
        if item := view and view.first(definition):
            return item
        raise errors.ItemNotFound(f"{name} has no {definition}")

    def handle(self, name: str, command: list[str]) -> None:
        try:
            self.dispatch(name, command)
        except errors.StaleClaim:
            say(f"{name} is playing on another server")
            self.leave(name)
        except errors.Refused as refusal:
            say(f"{name}: refused, {refusal.reason}: {refusal.message}")
        except errors.Unavailable:
            say(f"{name}: no answer; if it happened, you will see it")

    def dispatch(self, name: str, command: list[str]) -> None:
        match command:
            case ["join"]:
                self.join(name)
            case _ if name not in self.players:
                say(f"{name} has not joined")
            case ["leave"]:
                self.leave(name)
            case ["kill", source, monster_id]:
                self.kill(name, source, monster_id)
            case ["loot"]:
                self.pick_up_everything(name)
            case ["equip", definition]:
                self.equip(name, definition)
            case ["craft", recipe]:
                self.craft(name, recipe)
            case ["buy", definition, count] if count.isdecimal() and len(count) < 7:
                self.buy(name, definition, int(count))
            case ["offer", mine, other, theirs] if other in self.players:
                self.offer(name, mine, other, theirs)
            case ["accept"]:
                self.accept(name)
            case ["open", order_id]:
                self.open_box(name, order_id)
            case _:
                say(USAGE)


def tell_players(event: events.Event) -> None:
    match event:
        case events.ItemAdded(owner, item):
            say(f"{owner} + {item.count} {item.definition} in {item.position.container}")
        case events.ItemChanged(owner, item):
            say(f"{owner} ~ {item.count} {item.definition} in {item.position.container}")
        case events.ItemRemoved(owner, item):
            say(f"{owner} - {item.count} {item.definition}")
        case events.Disconnected(error):
            say(f"Inventories are paused: {error.reason}")
        case events.Reconnected():
            say("Inventories are back")


def say(line: str) -> None:
    # One write, so that lines from the mirror's thread and from this one do not mingle.
    print(f"{line}\n", end="", flush=True)


def main() -> None:
    with Inventory() as inventory, Loot() as loot, Mirror(inventory, [ZONE]) as mirror:
        game = Game(inventory, loot, mirror)
        mirror.on(events.Event, tell_players)
        say("Ready")
        for name, *command in filter(None, map(str.split, sys.stdin)):
            game.handle(name, command)


if __name__ == "__main__":
    main()
