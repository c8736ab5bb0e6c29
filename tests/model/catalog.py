"""A small, crowded game: the containers are tiny, so that most moves meet an obstacle."""

from tests.model.lifetimes import MONTH, WEEK

ITEMS = {
    "coin": {"max_stack": 20, "tags": ["Currency"], "equippable": False},
    "gem": {"max_stack": 3, "tags": ["Currency.Gem"], "notify_on_pickup": True},
    "ore": {"max_stack": 5, "weight": 0.7, "tags": ["Material.Ore"], "equippable": False},
    "log": {"size": [2, 1], "max_stack": 4, "weight": 0.3, "tags": ["Material.Wood"]},
    "dart": {"max_stack": 4, "weight": 0.1, "tags": ["Hand.Off", "Ammo"]},
    "berry": {"max_stack": 6, "lifetime_seconds": WEEK},
    "relic": {"max_stack": 3, "binds": "pickup", "tags": ["Materialistic"]},
    "ring": {"tags": ["Trinket"], "binds": "equip", "notify_on_pickup": True},
    "sword": {"size": [1, 2], "weight": 1, "tags": ["Hand.Main", "Tool"]},
    "shield": {"size": [2, 2], "weight": 2, "tags": ["Hand.Off"]},
    "pike": {"size": [1, 3], "weight": 1.5, "tags": ["Hand.Main"], "blocks": ["off_hand"]},
    "bow": {"shape": ["#.", "#.", "##"], "tags": ["Hand.Main"], "blocks": ["off_hand"], "binds": "equip"},
    "hook": {"shape": [".#", "##"], "tags": ["Tool", "Hand.Main", "Hand.Off"]},
    "pouch": {"weight": 0.2, "tags": ["Bag"], "container": {"size": [2, 2], "auto_rotate": True}},
    "sack": {"tags": ["Bag"], "container": {"kind": "list", "capacity": 3, "max_weight": 2.5}},
    "quiver": {
        "size": [1, 2],
        "tags": ["Bag.Quiver"],
        "container": {"kind": "list", "capacity": 2, "accepts": ["Ammo", "Material"]},
    },
    "gun": {
        "weight": 1,
        "tags": ["Hand.Main"],
        "containers": {
            "mods": {
                "kind": "equipment",
                "slots": {
                    "socket": {"accepts": ["Currency", "Trinket"], "max_count": 2},
                    "well": ["Bag", "Ammo"],
                    "rail": [],
                },
                "closed_slots": 1,
            }
        },
    },
    "clip": {"tags": ["Bag"], "container": {"kind": "list", "max_count": 3, "sealed": True}},
    "rig": {
        "tags": ["Bag"],
        "containers": {
            "left": {"size": [1, 2], "auto_place": True},
            "right": {"kind": "list", "capacity": 1},
        },
    },
    "key": {"max_stack": 3, "max_owned": 3, "max_worn": 2, "tags": ["Trinket", "Hand.Off"]},
}
GUN = {"item": "gun", "contents": [{"item": "coin", "count": 2}, {"item": "dart"}]}

PLAYER = {
    "binds_items": True,
    "max_weight": 13,
    "containers": {
        "gear": {
            "kind": "equipment",
            "slots": {
                "main_hand": ["Hand.Main"],
                "off_hand": ["hand.off"],
                "belt": {"accepts": ["Bag", "Trinket", "Hand"], "max_count": 2},
            },
        },
        "wallet": {"kind": "list", "capacity": 2, "accepts": ["currency"], "auto_place": True},
        "pack": {"size": [4, 3], "max_weight": 8, "auto_place": True},
        "locker": {"size": [3, 2], "auto_rotate": True, "rejects": ["Currency.Gem"], "withdraw": "members"},
        "hotbar": {"kind": "hotbar", "capacity": 3},
        "mail": {"kind": "list", "capacity": 3, "deposit": "open", "sealed": True},
    },
    "items": [
        {"item": "coin", "count": 26},
        {"item": "sword", "container": "gear", "attributes": {"wear": 1}},
        {"item": "pouch"},
        {"item": "ore", "count": 7},
        {"item": "ring"},
        {"item": "dart", "count": 5, "container": "hotbar"},
        {"item": "pike", "container": "locker"},
        {"item": "sack", "container": "mail"},
        {"item": "relic", "container": "mail"},
        {"item": "key", "count": 2},
        GUN,
    ],
}

CATALOG = {
    "items": ITEMS,
    "templates": {
        "player": PLAYER,
        "zone": {
            "containers": {"ground": {"kind": "ground", "drop_lifetime_seconds": MONTH, "rejects": ["Ammo"]}}
        },
        "chest": {
            "containers": {
                "tray": {"size": [3, 3], "deposit": "open", "withdraw": "open", "max_weight": 5},
                "vault": {"kind": "list", "capacity": 3, "deposit": "members", "withdraw": "members"},
            },
            "items": [
                {"item": "log", "count": 6},
                {"item": "relic", "count": 2},
                {"item": "quiver"},
                {"item": "gem", "count": 2, "container": "vault"},
            ],
        },
        "shop": {
            "vendor": "shop",
            "containers": {"shelf": {"size": [3, 3], "withdraw": "open"}},
            "items": [
                {"item": "ore", "count": 8},
                {"item": "dart", "count": 2, "level": 2, "attributes": {"wear": 1}},
                {"item": "hook"},
                GUN | {"attributes": {"wear": 1}},
                {"item": "relic", "count": 2},
            ],
        },
    },
    "recipes": {
        "darts": {"inputs": [{"tag": "Material"}], "outputs": [{"item": "dart", "count": 3}]},
        "ring": {
            "inputs": [{"tag": "Material"}, {"item": "ore", "count": 2}],
            "tools": [{"tag": "Tool"}],
            "outputs": [{"item": "ring", "level": 2, "attributes": {"wear": 1}}, {"item": "relic"}],
        },
        "gun": {"inputs": [{"tag": "Currency"}, {"tag": "Currency.Gem"}], "outputs": [GUN]},
        "melt": {"inputs": [{"tag": "Hand"}], "tools": [{"tag": "Tool"}], "outputs": [{"item": "ore"}]},
    },
    "vendors": {
        "shop": {
            "currency": "coin",
            "resells": True,
            "offers": {
                "ore": {"buy_price": 2, "sell_price": 1},
                "log": {"sell_price": 2},
                "dart": {"buy_price": 1, "sell_price": 1, "endless": True},
                "relic": {"buy_price": 3, "sell_price": 2},
                "hook": {"buy_price": 4, "sell_price": 0},
                "sword": {"buy_price": 9, "sell_price": 23},
                "gem": {"buy_price": 0, "endless": True},
                "ring": {"buy_price": 1, "endless": True, "currency": "gem"},
                "pouch": {"buy_price": 2, "sell_price": 3},
                "gun": {"buy_price": 7, "sell_price": 5, "scales_with": {"attribute": "wear", "full": 3}},
                "coin": {"sell_price": 1},
                "key": {"buy_price": 1, "endless": True, "limit": {"count": 4}},
                "clip": {
                    "price": [{"tag": "Material"}],
                    "endless": True,
                    "contents": [{"item": "dart", "count": 2}],
                },
            },
        }
    },
}

CAST = {"ada": "player", "bo": "player", "zone": "zone", "chest": "chest", "shop": "shop"}
"""The owners of one game, and their templates."""
