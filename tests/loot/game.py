"""A small game on real services, which the loot tests share. Each test makes owners of its own."""

import secrets
from collections import Counter

from haversack import Inventory, Loot, ops

CATALOG = {
    "items": {
        "bone": {"name": "Old Bone", "max_stack": 100},
        "gold": {"max_stack": 100},
        "gem": {"max_stack": 10_000},
        "sword": {"size": [1, 3]},
        "ring": {},
        "pebble": {},
        "key": {},
        "blade": {
            "tags": ["Rarity.Legendary"],
            "container": {
                "kind": "equipment",
                "slots": {"one": [], "two": [], "three": []},
                "closed_slots": 2,
            },
        },
        "ore": {"max_stack": 2, "weight": 1},
        "case": {"container": {"kind": "list", "accepts": [f"Item.{'Long' * 25}.K{n}" for n in range(64)]}},
    },
    "templates": {
        "player": {"containers": {"bag": {"size": [14, 8]}, "stash": {"kind": "list"}}},
        "pocket": {"containers": {"bag": {"size": [1, 1]}, "stash": {"kind": "list"}}},
        "mule": {"containers": {"bag": {"kind": "list", "max_weight": 1}, "stash": {"kind": "list"}}},
        "zone": {"containers": {"ground": {"kind": "ground"}, "cellar": {"kind": "ground"}}},
    },
}
CENTURY = 100 * 365 * 86400
# The ring is so rare that it comes exactly when pity makes it certain.
RING = {"item": "ring", "weight": 1e-15, "pity": {"counter": "ring", "certain_at": 5}}
TABLES = {
    "tables": {
        "skeleton": {
            "rolls": [2, 4],
            "entries": [
                {"item": "bone", "count": [1, 90]},
                {"item": "sword", "level_offset": [-2, 2], "attributes": {"edge": [1, 10**6]}},
            ],
            "materials": [{"item": "gold", "count": [5, 25]}],
        },
        "hoard": {"entries": [{"item": "gold", "count": 250}]},
        "wish": {"entries": [RING, {"item": "pebble"}]},
        "other_wish": {"entries": [RING, {"item": "bone"}]},
        "box": {"entries": [{"item": "ring"}, {"item": "sword", "weight": 1000}]},
        "luggage": {"entries": [RING, {"item": "case"}]},
        "empty": {},
        "banner": {"entries": [{"table": "hoard", "required_tags": ["Event.Spring"]}, {"nothing": True}]},
        "vein": {"entries": [{"item": "ore", "count": 2}]},
        "prizes": {
            "box": True,
            "cost": [{"item": "gem", "count": 10}],
            "entries": [
                {"item": "ring"},
                {"item": "gold", "weight": 2, "count": 50},
                {"item": "gold", "weight": 9},
            ],
        },
        "hero": {
            "entries": [{"item": "key", "limit": {"count": 2, "otherwise": {"item": "bone", "count": 10}}}]
        },
        "rationed": {"entries": [{"item": "ring", "limit": {"count": 3, "per_seconds": CENTURY}}]},
        "past": {"until": "2020-01-01T00:00Z", "entries": [{"item": "ring"}]},
        "future": {"from": "2999-01-01T00:00Z", "entries": [{"item": "ring"}]},
        "seasons": {"entries": [{"table": "past"}, {"table": "future"}, {"item": "pebble"}]},
        "armoury": {"entries": [{"item": "blade", "contents": [{"item": "pebble"}], "modifiers": "sockets"}]},
        "sockets": {"entries": [{"nothing": True, "weight": 2}, {"slots": 1}, {"slots": 2}]},
        "reroll": {
            "cost": [{"item": "gem", "count": 5}],
            "pick": "each",
            "entries": [
                {"unset": ["edge", "slots"]},
                {"modifier": "edge", "set": {"edge": [1, 10**9]}},
                {"increment": {"rerolls": {"by": 1, "at_most": 2}}, "min_level": 5},
            ],
        },
        "upgrade": {
            "cost": [{"item": "gem", "count": 5}],
            "entries": [{"increment": {"plus": 1}}, {"table": "smash"}],
        },
        "smash": {"pick": "each", "entries": [{"destroy": True}, {"item": "bone"}]},
    },
    "sources": {"boss": {"table": "hoard", "level_override": 30, "guaranteed_items": [{"item": "key"}]}},
    "pools": {"Era.Ancient": {"table": "hoard"}},
}
HERE = (0, 0, 0)


class Game:
    """Replicas sweep only when a test asks for one that does."""

    def __init__(self, deployment, **inventory_settings):
        self.deployment = deployment
        self._ledger = {name: url for name, url in inventory_settings.items() if name == "ledger_url"}
        self.inventory_service = deployment.start("inventory", **inventory_settings)
        self.inventory = deployment.enter_context(Inventory(self.inventory_service.address, timeout=30))
        self.inventory.publish_catalog(CATALOG)
        self.loot_service, self.loot = self.replica()
        self.loot.publish_tables(TABLES)

    def replica(self, **settings):
        defaults = {"inventory_address": self.inventory_service.address, "sweep_seconds": 3600}
        service = self.deployment.start("loot", **defaults | self._ledger | settings)
        return service, self.deployment.enter_context(Loot(service.address, timeout=30))

    def owner(self, template="player", lifetime_seconds=0, **items):
        """A new owner. Gems go to its stash, and the rest to its bag."""
        name = f"{template}-{secrets.token_hex(4)}"
        self.inventory.create(name, template, lifetime_seconds=lifetime_seconds)
        for item, count in items.items():
            self.inventory.apply(name, ops.add(item, count, to="stash" if item == "gem" else "bag"))
        return name

    def keys_with(self, text):
        """The loot service's keys that hold this text."""
        every = self.deployment.keys()
        return [key for key in every if ":loot:" in key and text in key]

    def holdings(self, owner, container=None):
        items = self.inventory.get(owner).items
        return tally(item for item in items if container in (None, item.position.container))


def tally(items):
    counts = Counter()
    for item in items:
        counts[item.definition] += item.count
    return counts


def won(*rolls):
    return tally(item for roll in rolls for each in roll.results for item in (*each.items, *each.materials))
