"""The game that the bots play. Each edition changes sizes, limits, odds and an id, but no price or recipe."""

from typing import Any

ZONES = [f"zone-{n}" for n in range(4)]
VENDOR = "smith"

BUY_PRICES = {"ore": 3, "bone": 2, "sword": 40, "key": 1, "lamp": 4}
SWORD_SELLS_FOR = 25
SWORD_RECIPE = {"ore": 3, "bone": 1}
WISH_PRICE = 10
PITY_COUNTER, PITIED_ITEM, CERTAIN_AT = "ring", "ring", 8
LIMITED_ITEM, MOST_WON = "charm", 5
GUN, PART, RAILS = "gun", "scope", ("top", "side")
"""Every gun is made with one scope, which stays on it."""
FULL_EDGE = 10**9
"""A dropped sword's price goes by its edge, up to this."""
CHARM_PRICE = {"bone": 2}
RESTOCKED, STOCKED_TO = "lamp", 6
MOST_KEYS, MOST_CHARMS_WORN, MOST_ON_BELT, MOST_IN_QUIVER, MOST_SWORDS_CARRIED = 3, 1, 10, 25, 4
NEVER_PARTED_WITH = (PART, "key", "quiver")


def hook(edition: int) -> str:
    """Returns the id of the item that every edition renames."""
    return f"hook-{edition}" if edition else "hook"


def first_id(definition: str) -> str:
    return definition.partition("-")[0]


def catalog(edition: int) -> dict[str, Any]:
    items: dict[str, Any] = {
        "gold": {"max_stack": 5000},
        "ore": {"max_stack": (50, 10, 30)[edition % 3]},
        "bone": {"max_stack": (20, 40)[edition % 2], "tags": ["Ammo"]},
        "sword": {"size": ([1, 3], [2, 3], [1, 2])[edition % 3], "weight": 1},
        hook(edition): {
            "shape": (["#.", "##"], ["###", ".#."])[edition % 2],
            "renamed_from": [hook(edition - 1)] if edition else [],
        },
        "charm": {"max_worn": MOST_CHARMS_WORN},
        "key": {"max_stack": 10},
        RESTOCKED: {"max_stack": 10},
        "quiver": {
            "container": {
                "kind": "list",
                "accepts": ["Ammo"],
                "max_count": MOST_IN_QUIVER,
                "auto_place": True,
            }
        },
        "ring": {"max_owned": (3, 1)[edition % 2]},
        GUN: {
            "size": [2, 1],
            "containers": {"mods": {"kind": "equipment", "slots": {rail: [] for rail in RAILS}}},
        },
        PART: {},
    }
    starting: list[dict[str, Any]] = [
        {"item": "gold", "count": 500},
        {"item": "ore", "count": 30},
        {"item": "sword"},
        {"item": "quiver", "container": "gear"},
    ]
    starting.append({"item": GUN, "contents": [{"item": PART}]})
    if edition % 2 == 0:  # Every other edition retires an item that the players hold.
        items["heirloom"] = {"size": [2, 2]}
        starting.append({"item": "heirloom"})
    bag = {"size": ([10, 6], [6, 5], [8, 8], [12, 3])[edition % 4], "auto_rotate": True}
    offers: dict[str, Any] = {
        item: {"buy_price": price, "endless": True} for item, price in BUY_PRICES.items()
    }
    offers["sword"] = {
        "buy_price": BUY_PRICES["sword"],
        "sell_price": SWORD_SELLS_FOR,
        "scales_with": {"attribute": "edge", "full": FULL_EDGE},
    }
    offers["key"]["limit"] = {"count": MOST_KEYS}
    offers[RESTOCKED] |= {"endless": False, "restock": {"count": STOCKED_TO, "per_seconds": 1}}
    barter = [{"item": item, "count": count} for item, count in CHARM_PRICE.items()]
    offers["charm"] = {"price": barter, "endless": True}
    gear = {"kind": "equipment", "slots": {"back": [], "neck": [], "belt": {"max_count": MOST_ON_BELT}}}
    inputs = [{"item": item, "count": count} for item, count in SWORD_RECIPE.items()]
    return {
        "items": items,
        "templates": {
            "player": {
                "containers": {"gear": gear, "bag": bag, "mail": {"kind": "list", "sealed": True}},
                "max_weight": MOST_SWORDS_CARRIED,
                "items": starting,
            },
            "zone": {"containers": {"ground": {"kind": "ground"}}},
            "vendor": {"vendor": VENDOR, "containers": {"stock": {"kind": "list"}}},
        },
        "recipes": {"sword": {"inputs": inputs, "outputs": [{"item": "sword"}]}},
        "vendors": {VENDOR: {"currency": "gold", "resells": True, "offers": offers}},
    }


def tables(edition: int) -> dict[str, Any]:
    pity = {"counter": PITY_COUNTER, "starts_at": 5, "step": 0.1, "certain_at": CERTAIN_AT}
    monster = [
        {"item": "bone", "weight": 50, "count": [1, 5]},
        {"item": "sword", "weight": 5 + 10 * (edition % 3), "attributes": {"edge": [1, FULL_EDGE]}},
        {"item": hook(edition), "weight": 10, "chance": 0.5},
        {"item": GUN, "weight": 15, "contents": [{"item": PART}]},
    ]
    wish = [{"item": PITIED_ITEM, "weight": 1 + edition % 2, "pity": pity}, {"item": "ore", "weight": 30}]
    wish.append(
        {"item": LIMITED_ITEM, "weight": 10, "limit": {"count": MOST_WON, "otherwise": {"item": "bone"}}}
    )
    gold = [{"item": "gold", "count": [5, 25]}]
    return {
        "tables": {
            "monster": {"rolls": [1, 2], "entries": monster, "materials": gold},
            "wish": {"entries": wish},
        }
    }
