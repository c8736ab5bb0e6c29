"""The game that the benchmarks play."""

from typing import Any

from haversack import limits

SIDE = limits.GRID_SIDE
# Their stacks never fill, so a bag still holds 40 items after any number of pickups.
MATERIALS = [f"material_{n}" for n in range(10)]
WEAPONS = [f"weapon_{n}" for n in range(7)]
TRINKETS = [f"trinket_{n}" for n in range(4)]
# For the hard cases.
CRATES = {f"crate_{width}x{height}": [width, height] for width in range(1, 4) for height in range(1, 5)}
COMBS = [f"comb_{n}" for n in range(40)]


def _comb(teeth: int) -> dict[str, Any]:
    """Every tooth is tested apart at every place. The spine comes last, and is what does not fit."""
    return {"shape": 24 * [teeth * "#." + "#"] + 8 * [(2 * teeth + 1) * "#"]}


_ITEMS = {
    **{name: {"max_stack": limits.STACK_COUNT, "tags": ["Item.Material"]} for name in MATERIALS},
    **{name: {"size": [1, 2], "tags": ["Item.Weapon"], "weight": 2.5} for name in WEAPONS},
    **{name: {"tags": ["Item.Trinket"]} for name in TRINKETS},
    **{name: {"size": size} for name, size in CRATES.items()},
    **{name: _comb(teeth) for teeth, name in enumerate(COMBS, 4)},
    "pebble": {},
    # For the mixed game.
    **{name: {"max_stack": limits.STACK_COUNT} for name in ("gold", "gem", "ore", "ingot", "potion")},
    "helmet": {"tags": ["Item.Armour.Head"], "weight": 1.5},
}
# First fit packs these 40 stacks into the upper half of the bag.
_STARTING_ITEMS = [
    *({"item": name, "count": 2, "level": 12, "attributes": {"durability": 80}} for name in WEAPONS),
    *({"item": name, "count": 4} for name in TRINKETS),
    *({"item": name, "count": 5} for name in MATERIALS),
]

CATALOG: dict[str, Any] = {
    "items": _ITEMS,
    "templates": {
        "player": {"containers": {"bag": {"size": [14, 8], "auto_place": True}}, "items": _STARTING_ITEMS},
        "warehouse": {
            "containers": {
                "bag": {"size": [SIDE, SIDE], "auto_place": True, "auto_rotate": True},
                "ground": {"kind": "ground"},
            }
        },
        "hero": {
            "containers": {
                "bag": {"size": [14, 8]},
                "pouch": {"kind": "list", "auto_place": True},
                "worn": {
                    "kind": "equipment",
                    "slots": {"head": ["Item.Armour.Head"], "hand": ["Item.Weapon"]},
                },
            },
            "items": [
                *(each | {"container": "bag"} for each in _STARTING_ITEMS),
                *({"item": name, "count": 10**9} for name in ("gold", "gem", "ore")),
                {"item": "helmet", "count": 2},
            ],
        },
        "shop": {"containers": {"shelf": {"kind": "list"}}, "items": [{"item": "potion"}], "vendor": "shop"},
        "hoard": {"containers": {"pile": {"kind": "list"}}},
        "zone": {"containers": {"ground": {"kind": "ground", "drop_lifetime_seconds": 1800}}},
    },
    "vendors": {"shop": {"currency": "gold", "offers": {"potion": {"buy_price": 5, "endless": True}}}},
    "recipes": {"smelt": {"inputs": [{"item": "ore", "count": 2}], "outputs": [{"item": "ingot"}]}},
}
_PITY = [
    {"counter": "legendary", "starts_at": 40, "step": 0.05, "certain_at": 60},
    {"counter": "rare", "certain_at": 10},
]
TABLES = {
    "tables": {
        "monster": {
            "entries": [{"item": name, "weight": n + 1, "count": [1, 5]} for n, name in enumerate(MATERIALS)]
        },
        "elite": {
            "entries": [
                {"item": name, "attributes": {"durability": 100, "damage": 20 + n, "maker": "the deep forge"}}
                for n, name in enumerate(WEAPONS)
            ]
        },
        # It is like the sample game's loot box.
        "coffer": {
            "entries": [
                *({"item": WEAPONS[n], "weight": 1 + 8 * n, "pity": pity} for n, pity in enumerate(_PITY)),
                {"item": MATERIALS[0], "weight": 90, "count": [1, 3]},
            ]
        },
        # For the hostile neighbours.
        "raffle": {
            "unique": True,
            "rolls": 400,
            "entries": [{"item": "pebble", "weight": n} for n in range(1, 501)],
        },
    }
}
