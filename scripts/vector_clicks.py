"""The cases of vectors/clicks.json.

The action of each is written here, the SDK builds the operation, and the service's dry run of that
operation gives the reason and the price. A disagreement between the three stops the run.
"""

import time
from dataclasses import replace
from typing import Any

from vector_text import START_MS, Names, layout

from haversack import Catalog, Inventory, InventoryView, errors, ops
from haversack.cursor import Gesture, Resolution, resolve
from haversack.ops import cell, point, slot
from haversack.v1.operations_pb2 import Reach
from haversack.v1.state_pb2 import Position

TEMPLATES = {
    "ada": "player",
    "bo": "fighter",
    "cy": "fighter",
    "dee": "porter",
    "fay": "porter",
    "gus": "porter",
    "chest": "chest",
    "cave": "zone",
    "smith": "smith",
}


def anywhere(container: str) -> Position:
    return Position(container=container)


def click(item: str, to: Position, of: str = "") -> Gesture:
    return Gesture("click", item, to, to_owner=of)


def drag(item: str, to: Position, of: str = "", *, out_of: str = "", reach: Reach | None = None) -> Gesture:
    return Gesture("drag", item, to, out_of, of, reach)


# By owner: the item's id in the vectors, its definition, its count, its position, and anything else.
ITEMS: dict[str, list[tuple[str, str, int, Position, dict[str, Any]]]] = {
    "ada": [
        ("gold", "gold", 100, anywhere("wallet"), {}),
        ("sword", "sword", 1, cell("bag", 0, 0), {}),
        ("shield", "shield", 1, cell("bag", 1, 0), {}),
        ("3-potions", "potion", 3, cell("bag", 3, 0), {}),
        ("4-potions", "potion", 4, cell("bag", 4, 0), {}),
        ("5-potions", "potion", 5, cell("bag", 5, 0), {}),
        ("bound-ring", "ring", 1, cell("bag", 3, 1), {"bound": True}),
        ("anvil", "anvil", 1, cell("bag", 4, 1), {}),
        ("pouch", "pouch", 1, cell("bag", 5, 1), {}),
        ("ring", "ring", 1, anywhere("@pouch"), {}),
        ("strong-potion", "potion", 1, slot("hotbar", 0), {"level": 2}),
    ],
    "bo": [
        ("bo-greatsword", "greatsword", 1, cell("bag", 0, 0), {}),
        ("bo-sword", "sword", 1, slot("gear", "main_hand"), {}),
        ("bo-shield", "shield", 1, slot("gear", "off_hand"), {}),
    ],
    "cy": [
        ("cy-greatsword", "greatsword", 1, cell("bag", 0, 0), {}),
        ("cy-ring", "ring", 1, cell("bag", 2, 1), {}),
        ("cy-sword", "sword", 1, slot("gear", "main_hand"), {}),
        ("cy-shield", "shield", 1, slot("gear", "off_hand"), {}),
    ],
    "dee": [
        ("boot", "boot", 1, cell("bag", 0, 0), {}),
        ("spare-pouch", "pouch", 1, cell("bag", 2, 2), {}),
        ("pouch-1", "pouch", 1, cell("bag", 2, 0), {}),
        *((f"pouch-{depth + 1}", "pouch", 1, anywhere(f"@pouch-{depth}"), {}) for depth in range(1, 8)),
    ],
    "fay": [
        ("spyglass", "spyglass", 1, cell("bag", 0, 0), {}),
        ("fitted-lens", "lens", 1, anywhere("@spyglass/mount"), {}),
        ("loose-lens", "lens", 1, cell("bag", 1, 0), {}),
        ("fay-potions", "potion", 5, cell("bag", 2, 0), {}),
    ],
    "gus": [("gus-ring", "ring", 1, cell("bag", 0, 0), {})],
    "chest": [
        ("chest-potions", "potion", 4, cell("tray", 0, 0), {}),
        ("safe-ring", "ring", 1, anywhere("safe"), {}),
    ],
    "cave": [
        ("dropped-ring", "ring", 1, point("ground", 3, 4), {}),
        ("prize", "ring", 1, point("ground", 0, 0), {"drop": ops.drop_terms(reserved_for="bo")}),
        (
            "lapsing-prize",
            "ring",
            1,
            point("ground", 1, 0),
            {"drop": ops.drop_terms(reserved_for="bo", reserved_seconds=3600)},
        ),
    ],
    "smith": [
        ("smith-potions", "potion", 2, anywhere("stock"), {}),
        ("smith-sword", "sword", 1, anywhere("stock"), {}),
        ("smith-anvil", "anvil", 1, anywhere("stock"), {}),
    ],
}

FROZEN = "gus"
BAG, NEAR, FAR = anywhere("bag"), ops.reach(0, 0, distance=5), ops.reach(0, 0, distance=4.9)

# By player and action.
CASES: dict[tuple[str, str], dict[str, Gesture]] = {
    ("ada", "pick_up"): {
        "a click on any cell of an item picks it up": click("", cell("bag", 2, 1)),
        "a click on a hotbar slot picks up its item": click("", slot("hotbar", 0)),
    },
    ("ada", "place"): {
        "an item goes to free cells": click("shield", cell("bag", 2, 2)),
        "an item may overlap its own cells": click("sword", cell("bag", 0, 1)),
        "a turned item lies across": click("sword", cell("bag", 1, 3, 1)),
        "an item goes to an empty hotbar slot": drag("sword", slot("hotbar", 1)),
        "an item goes anywhere in a bag": drag("bound-ring", anywhere("@pouch")),
    },
    ("ada", "merge"): {
        "a stack merges into an alike one with room": click("3-potions", cell("bag", 4, 0)),
        "without a spot, a stack merges into the first with room": drag("5-potions", BAG),
    },
    ("ada", "displace"): {
        "a click on one item displaces it": click("bound-ring", cell("bag", 4, 1)),
        "a displaced item too big for the anchor finds a free place": click("sword", cell("bag", 1, 0)),
        "a full stack is displaced": click("3-potions", cell("bag", 5, 0)),
        "a stack of another level is displaced": click("3-potions", slot("hotbar", 0)),
    },
    ("ada", "swap"): {"a drag onto one item swaps the two": drag("bound-ring", cell("bag", 4, 1))},
    ("ada", "equip"): {
        "an item is worn in a slot": click("sword", slot("gear", "main_hand")),
        "an item is worn wherever it suits": drag("shield", anywhere("gear")),
    },
    ("ada", "give"): {
        "a stack goes into a chest": click("3-potions", anywhere("tray"), "chest"),
        "only as many are given as fit": drag("3-potions", cell("tray", 0, 0), "chest"),
    },
    ("ada", "drop"): {"an item is dropped at a point": click("sword", point("ground", 8, 2), "cave")},
    ("ada", "take"): {
        "a stack is taken from a chest": drag("chest-potions", BAG, out_of="chest"),
        "only as many are taken as fit": drag("chest-potions", cell("bag", 3, 0), out_of="chest"),
        "a drop at the edge of reach is taken": drag("dropped-ring", BAG, out_of="cave", reach=NEAR),
    },
    ("ada", "buy"): {"a vendor's stack is bought whole": drag("smith-potions", BAG, out_of="smith")},
    ("ada", "sell"): {"a stack is sold whole": click("3-potions", anywhere("stock"), "smith")},
    ("ada", "reject"): {
        "an empty cell has nothing to pick up": click("", cell("bag", 5, 3)),
        "another owner's item cannot be held": click("", cell("tray", 0, 0), "chest"),
        "an item that has gone cannot move": drag("gone", BAG),
        "an owner that is not in view gets nothing": drag("sword", BAG, "nobody"),
        "another owner's items cannot be rearranged": drag(
            "chest-potions", cell("tray", 1, 0), "chest", out_of="chest"
        ),
        "the container must exist": click("sword", anywhere("attic")),
        "an item may not stick out": click("sword", cell("bag", 1, 2)),
        "a grid has no slots": click("sword", slot("bag", 0)),
        "an item may not cover several": click("sword", cell("bag", 3, 0, 1)),
        "both items of a swap must fit": drag("sword", cell("bag", 1, 0)),
        "a container takes only its tags": click("sword", anywhere("wallet")),
        "a slot takes only its tags": click("shield", slot("gear", "main_hand")),
        "nothing is put in overflow": click("sword", anywhere("overflow")),
        "a bag bears only so much": click("anvil", anywhere("@pouch")),
        "a bag cannot go inside itself": click("pouch", anywhere("@pouch")),
        "a chest has no room for a sword": click("sword", anywhere("tray"), "chest"),
        "a bound item cannot be given": click("bound-ring", anywhere("tray"), "chest"),
        "a private container takes nothing": click("sword", anywhere("safe"), "chest"),
        "a private container gives nothing": drag("safe-ring", BAG, out_of="chest"),
        "a drop is reserved for good": drag("prize", BAG, out_of="cave"),
        "a drop is still reserved": drag("lapsing-prize", BAG, out_of="cave"),
        "a drop is out of reach": drag("dropped-ring", BAG, out_of="cave", reach=FAR),
        "the buyer has too little": drag("smith-sword", BAG, out_of="smith"),
        "the vendor does not sell it": drag("smith-anvil", BAG, out_of="smith"),
        "the vendor does not buy it": click("shield", anywhere("stock"), "smith"),
        "a bag with contents is not sold": click("pouch", anywhere("stock"), "smith"),
    },
    ("bo", "equip"): {"a two-hander evicts both hands": click("bo-greatsword", slot("gear", "main_hand"))},
    ("bo", "take"): {"a reserved drop is taken by its owner": drag("prize", BAG, out_of="cave")},
    ("cy", "reject"): {"evicted items need room": click("cy-greatsword", slot("gear", "main_hand"))},
    ("fay", "attach"): {"a part put on its item goes into a slot": click("loose-lens", cell("bag", 0, 0))},
    ("fay", "detach"): {"a part put elsewhere comes off": click("fitted-lens", cell("bag", 1, 1))},
    ("fay", "split"): {
        "a part of a stack makes a new one": replace(click("fay-potions", cell("bag", 2, 2)), count=2)
    },
    ("gus", "reject"): {"a frozen player gives nothing": click("gus-ring", anywhere("tray"), "chest")},
    ("dee", "place"): {
        "an item fits in the gap of a shape": click("spare-pouch", cell("bag", 1, 1)),
        "a shape turns clockwise": click("boot", cell("bag", 0, 1, 1)),
    },
    ("dee", "reject"): {
        "the gap of a shape has nothing to pick up": click("", cell("bag", 1, 0)),
        "bags nest eight deep": click("spare-pouch", anywhere("@pouch-8")),
    },
}


class Scene:
    """The owners, as the service holds them. No case changes them."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.catalog, self.names = inventory, inventory.get_catalog(), Names()
        self._ids: dict[str, str] = {}
        self.views = {owner: self._create(owner) for owner in TEMPLATES}

    def case(self, name: str, player: str, action: str, gesture: Gesture) -> dict[str, Any]:
        real = replace(gesture, item=self._ids.get(gesture.item, gesture.item), to=self._real(gesture.to))
        other = self.views.get(gesture.from_owner or gesture.to_owner)
        move = resolve(real, self.views[player], other, catalog=self.catalog, now_ms=int(time.time() * 1000))
        reason, price = self._answer(player, move)
        if (move.action, move.reason, move.price) != (action, reason, price):
            raise SystemExit(f"{name}: expected {action} {reason} at {price}, and the SDK gives {move}")
        given = {"kind": gesture.kind, "item": gesture.item, "to": gesture.to, "reach": gesture.reach}
        given |= {"fromOwner": gesture.from_owner, "toOwner": gesture.to_owner, "count": gesture.count}
        expected = {
            "action": action,
            "reason": reason,
            "item": move.item and move.item.id,
            "occupant": move.occupant and move.occupant.id,
            "counterparty": move.counterparty,
            "price": price and str(price),
            "currency": move.currency,
            "operation": move.operation,
        }
        return {"name": name, "player": player, "gesture": _present(given), "expect": _present(expected)}

    def _answer(self, player: str, move: Resolution) -> tuple[str, int]:
        """The reason and the price: the service's, wherever there is something to ask it."""
        if move.operation is None:
            return move.reason, 0
        try:
            outcome = self.inventory.apply(
                player, move.operation, counterparty=move.counterparty, dry_run=True
            )
        except errors.Refused as refusal:
            return refusal.reason, move.price
        return "", outcome.results[0].price

    def _create(self, owner: str) -> InventoryView:
        self.inventory.create(owner, TEMPLATES[owner])
        for name, definition, count, at, options in ITEMS[owner]:
            outcome = self.inventory.apply(owner, ops.add(definition, count, to=self._real(at), **options))
            self._ids[name] = outcome.results[0].landed[0].item_id
            self.names.give(self._ids[name], name)
        if owner == FROZEN:
            self.inventory.apply(owner, ops.freeze("a dispute"))
        snapshot = self.inventory.get(owner)
        self.names.number(snapshot.commit_id, "commit")
        return InventoryView.from_snapshot(snapshot)

    def _real(self, at: Position) -> Position:
        bag, slash, name = at.container[1:].partition("/")
        return anywhere(f"@{self._ids[bag]}{slash}{name}") if at.container.startswith("@") else at


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _price_lists(catalog: Catalog) -> dict[str, Any]:
    """The part of the catalog that resolution reads."""
    return {"vendors": {"smith": catalog.vendors["smith"]}, "items": {"gold": catalog.items["gold"]}}


def click_vectors(inventory: Inventory) -> str:
    scene = Scene(inventory)
    cases = [
        scene.case(name, player, action, gesture)
        for (player, action), gestures in CASES.items()
        for name, gesture in gestures.items()
    ]
    owners = {owner: view.to_snapshot() for owner, view in scene.views.items()}
    document = {
        "nowMs": str(START_MS),
        "cases": cases,
        "owners": owners,
        "catalog": _price_lists(scene.catalog),
    }
    return layout(scene.names.plain(document)) + "\n"
