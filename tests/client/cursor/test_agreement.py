"""The resolution against the server's dry run, in both directions."""

import os
import secrets
from collections import Counter
from contextlib import suppress
from random import Random

from haversack import InventoryView, errors, ops
from haversack.cursor import Action, Gesture, moves, resolve
from haversack.v1 import state_pb2 as pb
from tests.client.cursor.cramped import ITEMS, LOOT

WORLDS = int(os.environ.get("CURSOR_WORLDS", 25))
GESTURES_IN_WORLD = 120
HAND_GEAR = ["greatsword", "greatsword", "shield", "dagger", "bolt", "gauntlets", "belt"]
THEMES = [
    ["gun", "gun", "torc", "scope", "night_scope", "magazine", "arrow"],
    ["key", "key", "signet", "signet", "rig", "cap"],
]

FORESEEN_REASONS = {
    "ACCESS_DENIED",
    "BAG_CYCLE",
    "CONTAINER_NOT_FOUND",
    "INVALID_POSITION",
    "ITEM_BOUND",
    "LIMIT_REACHED",
    "NOT_ACCEPTED",
    "NOT_COVERING",
    "NOT_EMPTY",
    "NOT_ENOUGH",
    "NOT_STACKABLE",
    "NOT_TRADED",
    "NO_ROOM",
    "OCCUPIED",
    "OUT_OF_REACH",
    "RESERVED",
    "SAME_ITEM",
    "STACK_FULL",
    "TOO_HEAVY",
    "WRONG_CONTAINER_KIND",
}


class World:
    """A player, a camp and a trader with random things in them."""

    def __init__(self, inventory, catalog, random):
        self.inventory, self.catalog, self.random = inventory, catalog, random
        self.views = {}
        # Few definitions in each world, so that alike stacks meet.
        self.definitions = [*random.sample(LOOT, 5), "gold", *random.sample(["pouch", "satchel", "sack"], 2)]
        self.definitions += 2 * random.sample(["ore", "ingot", "bolt", "token", "ice"], 2)
        self.definitions += random.sample(HAND_GEAR, 2) + random.choice(THEMES)
        templates = random.choice(["pedlar", "porter"]), "camp", "trader"
        self.player, self.camp, self.trader = map(self._create, templates)
        member = ops.access(add=self.player)
        self.apply(self.camp, ops.set_access("rack", **{random.choice(["deposit", "withdraw"]): member}))
        # Chance alone seldom brings a two-hander and an off hand together.
        for definition in random.sample(HAND_GEAR, 3):
            self.apply(self.player, ops.add(definition, to=["gear", "bag"], on_no_room="overflow"))
        if "gun" in self.definitions:  # Or a part and its gun.
            scoped = ops.add("gun", contents=[ops.new_item("scope")], on_no_room="overflow")
            self.apply(self.player, scoped)
        for owner, stacks in ((self.player, 22), (self.camp, 12), (self.trader, 8)):
            for _ in range(stacks):
                self._add_something(owner)
        if random.random() < 0.7:
            self.apply(self.player, ops.add("gold", random.randint(1, 30), on_no_room="overflow"))
        if random.random() < 0.5:
            self.apply(self.player, ops.resize("bag", max_weight=random.choice([1, 4])))

    def apply(self, owner, operation, **options):
        outcome = self.inventory.apply(owner, operation, **options)
        for delta in (outcome.delta, outcome.counterparty_delta):
            if delta.owner:
                self.views[delta.owner] = self.views[delta.owner].after(delta)

    def dry_run(self, operation, counterparty=""):
        """The reason of the refusal, and how many landed in the player."""
        try:
            outcome = self.inventory.apply(self.player, operation, counterparty=counterparty, dry_run=True)
        except errors.Refused as refusal:
            return refusal.reason, 0
        return "", sum(portion.count for portion in outcome.results[0].landed)

    def some_gesture(self):
        player, camp, trader = self.player, self.camp, self.trader
        routes = [(player, player), (camp, player), (player, camp), (trader, player), (player, trader)]
        source, target = self.random.choices(routes, [12, 3, 2, 3, 1])[0]
        kind = self.random.choice(["click", "drag"]) if source == player else "drag"
        reach = self.random.choice([None, ops.reach(0, 0, distance=2.5)])
        item = self.some_item(source)
        namesakes = [each for each in self.views[target].items() if each.definition == item.definition]
        aims_at_namesake = namesakes and self.random.random() < 0.3
        to = self.random.choice(namesakes).position if aims_at_namesake else self.some_position(target)
        if ITEMS[item.definition].get("tags", [""])[0].startswith("Mod") and (
            gun := self.views[target].first("gun")
        ):
            to = self.random.choice([to, gun.position])
        if target == player and item.definition in HAND_GEAR and self.random.random() < 0.5:
            to = ops.slot("gear", self.random.choice(["main_hand", "off_hand", "ring_left", "ring_right"]))
        count = self.random.randint(1, item.count) if self.random.random() < 0.2 else 0
        gesture = Gesture(kind, item.id, to, source, target, reach, count=count)
        other = self.views[target if source == player else source]
        return gesture, resolve(gesture, self.views[player], other, catalog=self.catalog)

    def some_named_move(self):
        """What the cursor's methods other than click and drag ask for."""
        view, random = self.views[self.player], self.random
        item, other = self.some_item(self.player), self.some_item(self.player)
        alike = random.choice([each for each in view.items() if each.definition == item.definition])
        to = random.choice([other.position, self.some_position(self.player)])
        if random.random() < 0.4:
            return moves.merge(view, item, random.choice([other, alike, alike]))
        if random.random() < 0.3 and (parts := [each for each in view.items() if moves.is_part(view, each)]):
            return moves.detach(view, random.choice(parts))
        if random.random() < 0.5 and to.WhichOneof("spot"):
            return moves.displace(view, item, other, to)
        slots = [name for name, each in view.containers.items() if each.spec.slots]
        return moves.equip(
            view, item, random.choice(["", "", "off_hand"]), random.choice(["", "bag", *slots])
        )

    def some_item(self, owner):
        while not self.views[owner].items():
            self._add_something(owner)
        return self.random.choice(self.views[owner].items())

    def some_position(self, owner):
        """Mostly one that exists, and often on top of something."""
        random, view = self.random, self.views[owner]
        containers = [*view.info.containers, *(each for item in view.items() for each in item.containers)]
        name, luck = random.choice(containers), random.random()
        spec = view.containers[name].spec
        if luck < 0.05:
            name = random.choice([name, name, "attic"])
            wrong = ops.cell(name, -1, 0), ops.slot(name, "tail"), ops.slot(name, 7), ops.point(name, 0, 0)
            return random.choice(wrong)
        if luck < 0.3 and view.items():
            return random.choice(view.items()).position
        if luck < 0.5 or spec.kind == pb.CONTAINER_KIND_LIST:
            return pb.Position(container=name)
        match spec.kind:
            case pb.CONTAINER_KIND_GRID:
                return ops.cell(name, *map(random.randrange, (spec.width, spec.height, 4)))
            case pb.CONTAINER_KIND_EQUIPMENT:
                return ops.slot(name, random.choice(spec.slots).name)
            case pb.CONTAINER_KIND_HOTBAR:
                return ops.slot(name, random.randrange(spec.capacity))
        return ops.point(name, random.randrange(4), random.randrange(4))

    def _create(self, template):
        snapshot = self.inventory.create(f"{template}-{secrets.token_hex(4)}", template)
        self.views[snapshot.owner] = InventoryView.from_snapshot(snapshot)
        return snapshot.owner

    def _add_something(self, owner):
        random = self.random
        definition = random.choice(self.definitions)
        limit = ITEMS[definition].get("max_stack", 1)
        addition = ops.add(
            definition,
            random.choice([1, limit, random.randint(1, min(limit, 12))]),
            to=self.some_position(owner),
            level=random.choice([1] * 7 + [2]),
            bound=random.random() < 0.05,
            on_no_room=random.choice(["partial"] * 7 + ["overflow"]),
            drop=ops.drop_terms(reserved_for=random.choice([[], [self.player], ["a rival"]])),
        )
        with suppress(errors.Refused):
            self.apply(owner, addition)


def check_nothing_better_was_possible(world, gesture, move):
    """A resolution that always chose a doomed operation would agree with the server, and be useless."""
    if gesture.count:
        return
    if gesture.from_owner == gesture.to_owner and not move:
        assert world.dry_run(ops.place(gesture.item, gesture.to))[0]
    elif gesture.from_owner == world.camp:
        what_fits = ops.exchange(
            take=gesture.item, take_to=gesture.to, on_no_room="partial", reach=gesture.reach
        )
        taken = move.operation.exchange.take[0].count if move else 0
        assert world.dry_run(what_fits, world.camp)[1] == taken


def test_what_resolves_succeeds_and_what_is_rejected_is_refused_for_that_reason(inventory, catalog):
    actions, reasons = Counter(), Counter()

    for random in map(Random, range(WORLDS)):
        world = World(inventory, catalog, random)
        for _ in range(GESTURES_IN_WORLD):
            gesture, move = (
                world.some_gesture() if random.random() < 0.85 else (None, world.some_named_move())
            )
            assert world.dry_run(move.operation, move.counterparty)[0] == move.reason, (gesture, move)
            if gesture:
                check_nothing_better_was_possible(world, gesture, move)
                actions[move.action] += 1
            reasons[move.reason] += 1
            if move and random.random() < 0.5:
                world.apply(world.player, move.operation, counterparty=move.counterparty)

    print({str(action): count for action, count in actions.most_common()}, dict(reasons.most_common()))
    assert set(actions) == set(Action) - {Action.PICK_UP}
    assert set(reasons) >= FORESEEN_REASONS
