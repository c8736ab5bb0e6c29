"""A short game that stores something of every kind. make_fixture.py plays it."""

from contextlib import suppress

from haversack import errors, ops
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec

LONG = 99 * 365 * 24 * 3600

SLOTS = {"kind": "equipment", "slots": {"optic": [], "spare": []}, "closed_slots": 1}
ITEMS = {
    "gold": {"max_stack": 10**12, "tags": ["Currency"]},
    "arrow": {"max_stack": 100},
    "potion": {"max_stack": 5},
    "ring": {"notify_on_pickup": True},
    "sword": {"name": "Iron Sword", "size": [1, 3], "weight": 3.5, "tags": ["Weapon"]},
    "greatsword": {"size": [2, 3], "tags": ["Weapon"], "blocks": ["off_hand"], "binds": "equip"},
    "ell": {"shape": ["#.", "#.", "##"]},
    "pouch": {"container": {"kind": "grid", "size": [3, 3], "max_weight": 20}},
    "quiver": {"container": {"kind": "list", "capacity": 2}},
    "bow": {"weight": 1, "containers": {"mods": SLOTS, "rack": {"kind": "list", "max_count": 5}}},
    "sight": {},
    "crown": {"max_owned": 1},
    "egg": {"max_stack": 9},
}
PLAYER = {
    "bag": {"size": [6, 4]},
    "wallet": {"kind": "list", "accepts": ["Currency"]},
    "gear": {"kind": "equipment", "slots": {"main_hand": ["Weapon"], "off_hand": []}},
    "hotbar": {"kind": "hotbar"},
    "mail": {"kind": "list", "sealed": True},
}
OFFERS = {
    "sword": {"buy_price": 50},
    "sight": {"price": [{"item": "gold", "count": 2}], "endless": True, "limit": {"count": 2}},
    "potion": {"buy_price": 1, "restock": {"count": 3, "per_seconds": 3600}},
}
CATALOG = {
    "items": ITEMS,
    "templates": {
        "player": {"binds_items": True, "max_weight": 50, "containers": PLAYER},
        "zone": {"containers": {"ground": {"kind": "ground"}}},
        "smith": {"vendor": "smith", "containers": {"bag": {"kind": "list"}}, "items": [{"item": "sword"}]},
    },
    "recipes": {"arrows": {"inputs": [{"item": "gold"}], "outputs": [{"item": "arrow", "count": 3}]}},
    "vendors": {"smith": {"currency": "gold", "offers": OFFERS}},
}
RING = {"item": "ring", "weight": 1e-15, "pity": {"counter": "ring", "certain_at": 5}}
TABLES = {
    "wish": {"entries": [RING, {"item": "arrow"}]},
    "skeleton": {"rolls": 2, "entries": [{"item": "sword", "attributes": {"edge": [1, 10**6]}}]},
    "lucky_box": {"box": True, "entries": [{"item": "egg", "weight": 2}, {"item": "arrow", "weight": 2}]},
    "throne": {
        "from": "2019-01-01T00:00Z",
        "until": "2119-01-01T00:00Z",
        "cost": [{"item": "gold", "count": 10}],
        "pick": "each",
        "max_drops": 2,
        "entries": [
            {"item": "crown", "modifiers": "polish", "limit": {"count": 1, "otherwise": {"item": "egg"}}},
            {"item": "pouch", "contents": [{"item": "arrow", "count": 4}]},
            {"item": "ring"},
        ],
    },
    "polish": {"pick": "first", "entries": [{"modifier": "shiny", "increment": {"shine": [1, 10**6]}}]},
}


def begin(inventory, loot):
    inventory.publish_catalog(CATALOG | {"items": ITEMS | {"relic": {"binds": "pickup"}, "stone": {}}})
    loot.publish_tables({"tables": TABLES}, min_catalog_version=1, note="the first")
    for name in ("ada", "bob", "cat", "dan", "eve", "gone", "erased"):
        inventory.create(name, "player")
    inventory.create("cave", "zone", lifetime_seconds=LONG)
    inventory.create("smith", "smith")
    furnish_ada(inventory.owner("ada"))
    furnish_eve(inventory.owner("eve"), loot)
    for name, end in (("gone", inventory.delete), ("erased", inventory.erase_owner)):
        inventory.owner(name).add("potion", 2)
        end(name)


def furnish_ada(ada):
    ada.using(once_key="order-1").add("gold", 10**12 - 1, to="wallet")
    ada.claim()
    ada.using(once_key="season-1", once_key_seconds=LONG).add("ring", to=ops.cell("bag", 5, 3))
    ada.using(once_key="daily", once_key_seconds=3600).add("stone", to=ops.cell("bag", 4, 3))
    traits = {"edge": -(2**63), "speed": 1.25, "name": "Ægis ⚔", "cursed": True}
    ada.add("sword", level=7, attributes=traits, lifetime_seconds=LONG, to=ops.cell("bag", 0, 3, 1))
    ada.add("ell", to=ops.cell("bag", 0, 0))
    ada.apply(ops.add("greatsword", to=ops.cell("bag", 2, 0)), ops.equip(ops.made_by(0)))
    ada.apply(ops.add("potion", 3, to=ops.slot("hotbar", 2)), ops.select(2))
    (pouch,) = ada.add("pouch", to=ops.cell("bag", 2, 0)).delta.added
    (quiver,) = ada.add("quiver", to=ops.cell(pouch.contents, 1, 1)).delta.added
    (arrows,) = ada.add("arrow", 40, to=quiver.contents).delta.added
    (part,) = ada.split(arrows, 15).delta.added
    ada.merge(part, arrows, at_most=5)
    ada.using(counterparty="bob", note="a gift").exchange(give=part, authority="agreed")
    ada.add("relic", to="wallet", on_no_room="overflow")
    ada.add_container("vault", ContainerSpec(kind=CONTAINER_KIND_LIST, capacity=3))
    ada.set_access("vault", deposit=ops.access("members", add="bob"))
    ada.apply(ops.add("sword", level=2, to="vault"), ops.remove(ops.made_by(0)))


def furnish_eve(eve, loot):
    eve.add("gold", 100, to="wallet")
    eve.add("bow", contents=[ops.new_item("sight"), ops.new_item("arrow", 5)])
    eve.add("ring", lifetime_seconds=LONG, move_to="mail")
    for goods in ("sight", "potion"):
        eve.using(counterparty="smith").buy(ops.of(goods, 1))
    loot.grant("eve", table="throne", once_key="coronation", seed=4)
    loot.grant("eve", table="lucky_box", draws=3, seed=5)
    (sword,) = eve.add("sword").delta.added
    loot.grant("eve", table="polish", target=sword, seed=6)
    eve.freeze("a dispute")


def go_on(inventory, loot):
    items = ITEMS | {"relic": {"binds": "pickup"}, "pebble": {"renamed_from": ["stone"]}}
    inventory.publish_catalog(CATALOG | {"items": items}, note="stones are pebbles")
    inventory.owner("bob", request_id="first-gold").add("gold", 3, to="wallet")
    loot.grant("bob", table="wish", draws=2, once_key="gift", seed=1)
    terms = ops.drop_terms(reserved_for="ada", reserved_seconds=LONG, lifetime_seconds=LONG)
    loot.drop("cave", (1.5, -2, 3), table="skeleton", player="ada", once_key="boss", terms=terms, seed=2)
    loot.spawn("cave", (0, 0, 0), ops.new_item("gold", 9), once_key="barrel")
    loot.publish_tables({"tables": TABLES | {"skeleton": {"entries": [{"item": "potion"}]}}})
    loot.set_pity("ada", {"ring": 4}, request_id="pity", note="an apology")
    with suppress(errors.NotEnough):
        loot.grant("bob", table="wish", cost=ops.of("gold", 5))


def end(inventory, loot):
    inventory.owner("bob").add("ell")
    loot.grant("bob", table="wish", seed=7)


def retire_the_relic(inventory):
    inventory.publish_catalog(CATALOG | {"items": ITEMS | {"pebble": {"renamed_from": ["stone"]}}})
