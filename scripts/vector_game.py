"""The small game that the test vectors are played in."""

from typing import Any

HANDS = {"kind": "equipment", "slots": {"main_hand": ["Weapon"], "off_hand": ["Shield"]}}
HOTBAR = {"kind": "hotbar", "capacity": 2}

CATALOG: dict[str, Any] = {
    "items": {
        "gold": {"max_stack": 1000, "tags": ["Currency"]},
        "potion": {"max_stack": 5},
        "ring": {},
        "anvil": {"weight": 50},
        "sword": {"size": [1, 3], "tags": ["Weapon.Sword"]},
        "greatsword": {"size": [2, 3], "tags": ["Weapon.Sword"], "blocks": ["off_hand"]},
        "shield": {"size": [2, 2], "tags": ["Shield"]},
        "boot": {"shape": ["#.", "#.", "##"]},
        "lens": {"tags": ["Optic"]},
        "spyglass": {"containers": {"mount": {"kind": "equipment", "slots": {"eyepiece": ["Optic"]}}}},
        "pouch": {"container": {"kind": "list", "max_weight": 5}},
    },
    "templates": {
        "player": {
            "containers": {
                "wallet": {"kind": "list", "accepts": ["Currency"], "auto_place": True},
                "bag": {"size": [6, 4], "auto_place": True},
                "gear": HANDS,
                "hotbar": HOTBAR,
            }
        },
        "porter": {"containers": {"bag": {"size": [3, 3]}}},
        "fighter": {"containers": {"bag": {"size": [3, 3]}, "gear": HANDS}},
        "juggler": {"containers": {"hotbar": HOTBAR}},
        "chest": {
            "containers": {
                "tray": {"size": [2, 1], "deposit": "open", "withdraw": "open"},
                "safe": {"kind": "list"},
            }
        },
        "zone": {"containers": {"ground": {"kind": "ground"}}},
        "baker": {"vendor": "baker", "containers": {"stock": {"kind": "list"}}},
        "smith": {"vendor": "smith", "containers": {"stock": {"kind": "list"}}},
    },
    "vendors": {
        "baker": {
            "currency": "gold",
            "offers": {"potion": {"buy_price": 1, "restock": {"count": 2, "per_seconds": 1}}},
        },
        "smith": {
            "currency": "gold",
            "offers": {
                "potion": {"buy_price": 10, "sell_price": 2},
                "sword": {"buy_price": 500, "sell_price": 20},
                "pouch": {"sell_price": 5},
            },
        },
    },
}
