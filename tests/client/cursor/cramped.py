"""Owners so small and so full of rules that random gestures meet every refusal."""

from tests.helpers import world

ITEMS = world.ITEMS | {
    "bolt": {"size": [1, 2], "max_stack": 6, "weight": 0.25, "tags": ["Item.Ammo", "Item.OffHand"]},
    "ingot": {"size": [2, 1], "max_stack": 4, "weight": 1},
    "token": {"max_stack": 4, "binds": "pickup", "weight": 0.2},
    "satchel": {"weight": 1, "container": {"size": [3, 2], "max_weight": 5, "auto_rotate": True}},
    "belt": {"tags": ["Item.Ring"], "container": {"kind": "list", "capacity": 3, "rejects": ["Item.Ring"]}},
    "gauntlets": {"tags": ["Item.Armour", "Item.Ring"], "blocks": ["ring_left"], "weight": 2},
}

LOOT = [name for name in ITEMS if name not in world.RECTANGLES and name != "dust"]

TEMPLATES = {
    "pedlar": {
        "binds_items": True,
        "max_weight": 30,
        "containers": {
            "wallet": {"kind": "list", "accepts": ["Currency"], "capacity": 1, "auto_place": True},
            "bag": {"size": [4, 3], "auto_place": True, "max_weight": 25},
            "stash": {"size": [3, 3], "auto_rotate": True, "rejects": ["Item.Potion"]},
            "gear": world.GEAR | {"max_weight": 6},
            "hotbar": {"kind": "hotbar", "capacity": 3},
        },
    },
    "porter": {
        "containers": {
            "gear": {"kind": "equipment", "slots": world.GEAR["slots"] | {"head": {"max_count": 2}}},
            "bag": {"size": [3, 4], "auto_rotate": True},
            "mail": {"kind": "list", "capacity": 2, "sealed": True, "max_count": 9},
            "floor": {"kind": "ground"},
        },
    },
    "camp": {
        "binds_items": True,
        "containers": {
            "crate": {"size": [3, 3], "deposit": "open", "withdraw": "open", "max_weight": 12},
            "rack": {"kind": "hotbar", "capacity": 2, "deposit": "members", "withdraw": "members"},
            "safe": {"kind": "list"},
            "ground": {"kind": "ground"},
        },
    },
    "trader": {"vendor": "trader", "containers": {"stock": {"size": [6, 5]}}},
}

OFFERS = {
    name: {
        "buy_price": number % 4,
        "sell_price": None if number % 5 == 0 else number % 7,
        "endless": number % 3 == 0,
        "currency": [None, "token", None, "ingot", None, "ice", None][number % 7],
    }
    for number, name in enumerate(LOOT)
    if name != "hammer"
}

CATALOG = world.CATALOG | {
    "items": ITEMS,
    "templates": world.CATALOG["templates"] | TEMPLATES,
    "vendors": world.CATALOG["vendors"] | {"trader": {"currency": "gold", "resells": True, "offers": OFFERS}},
}
