"""What a bot may do next. It chooses from its mirrors, which lag, so some moves are rightly refused."""

import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence

from chaos import content
from chaos.checker.holdings import Effect
from chaos.checker.mirror import Mirror
from chaos.checker.records import Move
from chaos.content import VENDOR, ZONES
from haversack import ops
from haversack.v1 import loot_pb2
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Item, Point

# Past these, bots take away and do not add, which keeps every owner small.
STACKS_IN_BAG, STACKS_ON_GROUND, STACKS_IN_STOCK, GOLD_STACK = 12, 30, 20, 3000
# Few enough that bots collide over one drop, and over one player's pity.
CONTESTED_DROPS, GAMBLERS, SUSPECTS = 12, 12, 2


class Moves:
    def __init__(self, name: str, seed: int, players: Sequence[str], mirrors: Mapping[str, Mirror]) -> None:
        self._chance = random.Random(f"{seed} {name}")
        self._ids = (f"{name}-{number}" for number in itertools.count())
        self._players = players
        self._mirrors = mirrors
        self._weights: dict[Callable[[str], Move | None], float] = {
            self._trade: 22,
            self._buy: 14,
            self._earn: 12,
            self._use_up: 14,
            self._craft: 6,
            self._sell: 4,
            self._buy_from_stock: 4,
            self._barter: 2,
            self._wear: 3,
            self._rearrange: 6,
            self._move_part: 2,
            self._insure: 1,
            self._claim_mail: 3,
            self._freeze_or_thaw: 0.5,
            self._overreach: 1,
            self._put_down: 2,
            self._pick_up: 8,
            self._slay: 1.5,
            self._wish: 1,
        }

    def choose(self, count: int) -> list[Move]:
        kinds = self._chance.choices(list(self._weights), list(self._weights.values()), k=count)
        players = self._chance.choices(self._players, k=count)
        return [kind(player) or self._earn(player) for kind, player in zip(kinds, players, strict=True)]

    def _transaction(
        self, owner: str, operations: Sequence[Operation], effects: Sequence[Effect], counterparty: str = ""
    ) -> Move:
        name = next(self._ids)
        request = Transaction(
            owner=owner, request_id=name, note=name, operations=operations, counterparty=counterparty
        )
        return Move(request, effects)

    def _items(self, owner: str) -> list[Item]:
        items = self._mirrors[owner].items.values()
        return [item for item in items if item.definition not in content.NEVER_PARTED_WITH]

    def _any_item(self, owner: str) -> Item | None:
        items = self._items(owner)
        return self._chance.choice(items) if items else None

    def _stacks_of(self, owner: str, definition: str) -> list[Item]:
        return [item for item in self._items(owner) if item.definition == definition]

    def _some_of(self, item: Item) -> int:
        return self._chance.randint(1, min(item.count, 20))

    def _earn(self, player: str) -> Move:
        gold = self._chance.randint(1, 60)
        return self._transaction(player, [ops.add("gold", gold)], [(player, "gold", gold)])

    def _use_up(self, player: str) -> Move | None:
        items = [item for item in self._items(player) if item.definition != "heirloom"]
        if not items:
            return None
        item = self._chance.choice(items)
        is_surplus = item.count > GOLD_STACK if item.definition == "gold" else len(items) > STACKS_IN_BAG / 2
        count = item.count if is_surplus else 1
        removal = ops.remove(item.id, count, with_contents=True)
        return self._transaction(player, [removal], _gain(player, item.definition, -count))

    def _trade(self, player: str) -> Move | None:
        """Mostly with one partner, so that A → B often races B → A."""
        partner = self._players[self._players.index(player) ^ 1]
        other = partner if self._chance.random() < 0.5 else self._chance.choice(self._players)
        mine, theirs = self._any_item(player), self._any_item(other)
        if other == player or not mine or not theirs:
            return None
        given, taken = self._some_of(mine), self._some_of(theirs)
        trade = ops.exchange(
            give=ops.of(mine.definition, given), take=ops.of(theirs.definition, taken), authority="agreed"
        )
        effects = _passing(mine.definition, given, player, other) + _passing(
            theirs.definition, taken, other, player
        )
        return self._transaction(player, [trade], effects, other)

    def _buy(self, player: str) -> Move | None:
        if len(self._items(player)) > STACKS_IN_BAG:
            return self._use_up(player)
        goods = self._chance.choice((*4 * ["ore"], *3 * ["bone"], "key", content.RESTOCKED))
        count = self._chance.randint(1, 6)
        effects = [(player, goods, count), (player, "gold", -count * content.BUY_PRICES[goods])]
        effects += [(VENDOR, goods, -count)] if goods == content.RESTOCKED else []
        return self._transaction(player, [ops.buy(ops.of(goods, count))], effects, VENDOR)

    def _barter(self, player: str) -> Move:
        effects = [(player, item, -count) for item, count in content.CHARM_PRICE.items()]
        return self._transaction(
            player, [ops.buy(ops.of("charm", 1))], [*effects, (player, "charm", 1)], VENDOR
        )

    def _buy_from_stock(self, player: str) -> Move | None:
        if not (swords := self._stacks_of(VENDOR, "sword")):
            return None
        sword = self._chance.choice(swords)
        price = math.ceil(content.BUY_PRICES["sword"] * _worth(sword))
        effects = [*_passing("sword", 1, VENDOR, player), (player, "gold", -price)]
        return self._transaction(player, [ops.buy(sword.id)], effects, VENDOR)

    def _sell(self, player: str) -> Move | None:
        if len(self._items(VENDOR)) > STACKS_IN_STOCK or not (swords := self._stacks_of(player, "sword")):
            return None
        sword = self._chance.choice(swords)
        price = math.floor(content.SWORD_SELLS_FOR * _worth(sword))
        effects = [*_passing("sword", 1, player, VENDOR), (player, "gold", price)]
        return self._transaction(player, [ops.sell(sword.id)], effects, VENDOR)

    def _wear(self, player: str) -> Move | None:
        if not (items := self._stacks_of(player, self._chance.choice(("charm", "charm", "ore")))):
            return None
        item, slot = self._chance.choice(items), self._chance.choice(("neck", "belt"))
        return self._transaction(player, [ops.equip(item.id, slot)], ())

    def _craft(self, player: str) -> Move | None:
        if not all(self._stacks_of(player, item) for item in content.SWORD_RECIPE):
            return self._buy(player)
        effects = [(player, item, -count) for item, count in content.SWORD_RECIPE.items()]
        return self._transaction(player, [ops.craft("sword")], [*effects, (player, "sword", 1)])

    def _rearrange(self, player: str) -> Move | None:
        item = self._any_item(player)
        if not item or self._chance.random() < 0.2:
            return self._transaction(player, [ops.sort("bag")], ())
        x, y, rotation = self._chance.randrange(6), self._chance.randrange(3), self._chance.randrange(4)
        return self._transaction(player, [ops.place(item.id, ops.cell("bag", x, y, rotation))], ())

    def _move_part(self, player: str) -> Move | None:
        parts = [item for item in self._mirrors[player].items.values() if item.definition == content.PART]
        if not parts:
            return None
        part, rail = self._chance.choice(parts), self._chance.choice(content.RAILS)
        return self._transaction(player, [ops.equip(part.id, rail, container=part.position.container)], ())

    def _insure(self, player: str) -> Move | None:
        if not (item := self._any_item(player)):
            return None
        return self._transaction(player, [ops.update(item.id, lifetime_seconds=0.2, move_to="mail")], ())

    def _claim_mail(self, player: str) -> Move:
        claim = ops.transfer(ops.everything_in("mail"), "bag", on_no_room="partial")
        return self._transaction(player, [claim], ())

    def _freeze_or_thaw(self, _: str) -> Move:
        """A freeze's reason becomes its entry's note, by which the checker knows the request."""
        name, player = next(self._ids), self._chance.choice(self._players[-SUSPECTS:])
        change = ops.freeze(name) if self._chance.random() < 0.3 else ops.unfreeze()
        return Move(Transaction(owner=player, request_id=name, note=name, operations=[change]))

    def _overreach(self, player: str) -> Move:
        """Its last operation must fail, and take the first with it."""
        operations = [ops.add("gold", 7), ops.remove(ops.of("ring", 10**6))]
        return self._transaction(player, operations, [(player, "gold", 7), (player, "ring", -(10**6))])

    def _put_down(self, player: str) -> Move | None:
        zone, item = self._chance.choice(ZONES), self._any_item(player)
        if not item or len(self._items(zone)) > STACKS_ON_GROUND:
            return None
        count = self._some_of(item)
        drop = ops.exchange(give=ops.lot(item.id, count), give_to=ops.point("ground", 0, 0, 0))
        return self._transaction(player, [drop], _passing(item.definition, count, player, zone), zone)

    def _pick_up(self, player: str) -> Move | None:
        zone = self._chance.choice(ZONES)
        if not (drops := self._items(zone)[:CONTESTED_DROPS]):
            return None
        item, name = self._chance.choice(drops), next(self._ids)
        request = loot_pb2.PickupRequest(
            player=player, zone=zone, item_id=item.id, count=item.count, request_id=name, note=name
        )
        return Move(request, _passing(item.definition, item.count, zone, player))

    def _slay(self, _: str) -> Move | None:
        zone, name = self._chance.choice(ZONES), next(self._ids)
        if len(self._items(zone)) > STACKS_ON_GROUND:
            return None
        origin, scatter = loot_pb2.LootOrigin(table="monster"), loot_pb2.Scatter(origin=Point())
        return Move(
            loot_pb2.DropRequest(zone=zone, origin=origin, scatter=scatter, request_id=name, note=name)
        )

    def _wish(self, _: str) -> Move:
        player, name = self._chance.choice(self._players[:GAMBLERS]), next(self._ids)
        draws = self._chance.randint(1, 3)
        price = draws * content.WISH_PRICE
        request = loot_pb2.GrantRequest(
            owner=player,
            origin=loot_pb2.LootOrigin(table="wish"),
            draws=draws,
            cost=[ops.of("gold", price)],
            request_id=name,
            note=name,
        )
        return Move(request, [(player, "gold", -price)])


def _worth(sword: Item) -> float:
    """Returns its share of a full price."""
    return sword.attributes["edge"].integer / content.FULL_EDGE if "edge" in sword.attributes else 1


def _gain(owner: str, definition: str, count: int) -> list[Effect]:
    together = (definition, content.PART) if definition == content.GUN else (definition,)
    return [(owner, each, count) for each in together]


def _passing(definition: str, count: int, giver: str, receiver: str) -> list[Effect]:
    return _gain(giver, definition, -count) + _gain(receiver, definition, count)
