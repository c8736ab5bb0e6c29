"""The catalog that the inventory tests play in."""

RECTANGLES = {f"r{w}x{h}": {"size": [w, h]} for w in range(1, 5) for h in range(1, 5)}

ITEMS = RECTANGLES | {
    "gold": {"max_stack": 5000, "tags": ["Currency"]},
    "dust": {"max_stack": 10**12},
    "arrow": {"name": "Arrow", "max_stack": 100, "tags": ["Item.Ammo"]},
    "potion": {"max_stack": 5, "tags": ["Item.Potion"], "equippable": False},
    "ore": {"max_stack": 20, "weight": 1.5, "tags": ["Item.Material.Ore"]},
    "coal": {"max_stack": 20, "weight": 0.1, "tags": ["Item.Material.Fuel"]},
    "log": {"max_stack": 20, "tags": ["Item.Material.Fuel"]},
    "hammer": {"size": [1, 2], "tags": ["Item.Weapon.Hammer", "Tool"]},
    "sword": {"name": "Iron Sword", "size": [1, 3], "tags": ["Item.Weapon.Sword"], "weight": 3},
    "dagger": {"size": [1, 2], "tags": ["Item.Weapon.Dagger", "Item.OffHand"]},
    "shield": {"size": [2, 2], "tags": ["Item.OffHand"]},
    "greatsword": {"size": [2, 3], "tags": ["Item.Weapon.Sword"], "blocks": ["off_hand"]},
    "armour": {"size": [2, 2], "tags": ["Item.Armour"]},
    "ring": {"tags": ["Item.Ring"], "notify_on_pickup": True},
    "gem": {"max_stack": 10, "notify_on_pickup": True},
    "relic": {"binds": "pickup", "max_stack": 3},
    "crown": {"binds": "equip", "tags": ["Item.Armour"]},
    "ell": {"shape": ["#.", "#.", "##"]},
    "tee": {"shape": ["###", ".#."]},
    "ice": {"max_stack": 10, "lifetime_seconds": 3600},
    "pouch": {"weight": 0.5, "container": {"kind": "grid", "size": [3, 3]}, "tags": ["Item.Armour.Pack"]},
    "quiver": {"container": {"kind": "list", "capacity": 2, "accepts": ["Item.Ammo"]}},
    "sack": {"container": {"kind": "list", "max_weight": 6}},
}

GUN_SLOTS = {"optic": ["Mod.Optic"], "magazine": ["Mod.Magazine"]}

ITEMS |= {
    "gun": {
        "size": [2, 1],
        "weight": 4,
        "tags": ["Item.Weapon.Gun"],
        "containers": {"mods": {"kind": "equipment", "slots": GUN_SLOTS}},
    },
    "scope": {"tags": ["Mod.Optic"], "weight": 1, "equippable": False},
    "night_scope": {"tags": ["Mod.Optic"], "max_owned": 1},
    "magazine": {"tags": ["Mod.Magazine"], "container": {"kind": "list", "max_count": 30}},
    "rig": {
        "tags": ["Item.Armour.Rig"],
        "containers": {"left": {"size": [1, 2], "auto_place": True}, "right": {"size": [1, 1]}},
    },
    "torc": {"container": {"kind": "equipment", "slots": {"a": [], "b": [], "c": []}, "closed_slots": 2}},
    "case": {"container": {"kind": "list"}},
    "letter": {"container": {"kind": "list", "sealed": True}},
    "cap": {"max_stack": 10, "tags": ["Hat"]},
    "key": {"max_stack": 5, "max_owned": 3, "tags": ["Quest"]},
    "signet": {"max_worn": 1, "tags": ["Item.Ring"]},
    "lens": {"tags": ["Glass.Lens"]},
    "fine_lens": {"tags": ["Glass.Lens.Fine"]},
    "bow": {},
    "shell": {"max_stack": 100},
}

GEAR = {
    "kind": "equipment",
    "slots": {
        "body": ["Item.Armour"],
        "main_hand": ["Item.Weapon"],
        "off_hand": ["Item.OffHand"],
        "ring_left": ["Item.Ring"],
        "ring_right": ["Item.Ring"],
    },
}

CATALOG = {
    "items": ITEMS,
    "templates": {
        "player": {
            "binds_items": True,
            "containers": {
                "bag": {"kind": "grid"},
                "stash": {"kind": "grid", "size": [4, 4]},
                "wallet": {"kind": "list", "accepts": ["Currency"]},
                "mail": {"kind": "list", "deposit": "open"},
                "gear": GEAR,
                "hotbar": {"kind": "hotbar"},
            },
        },
        "recruit": {
            "containers": {
                "gear": GEAR,
                "wallet": {"kind": "list", "accepts": ["Currency"], "auto_place": True},
                "bag": {"size": [2, 2], "auto_place": True, "auto_rotate": True},
            },
            "items": [
                {"item": "gold", "count": 7},
                {"item": "sword", "container": "gear", "level": 3, "attributes": {"durability": 40}},
                {"item": "potion", "count": 7},
                {"item": "ring"},
                {"item": "greatsword"},
            ],
        },
        "raider": {
            "binds_items": True,
            "max_weight": 20,
            "containers": {
                "gear": {
                    "kind": "equipment",
                    "slots": GEAR["slots"]
                    | {"head": {"accepts": ["Hat"], "max_count": 1}, "ammo": ["Item.Ammo"]},
                },
                "bag": {"size": [4, 2], "auto_place": True},
                "stash": {"kind": "list", "sealed": True, "rejects": ["Quest"]},
                "mail": {"kind": "list", "sealed": True, "deposit": "open"},
            },
        },
        "veteran": {
            "containers": {"bag": {"kind": "list"}},
            "items": [{"item": "gun", "contents": [{"item": "scope", "container": "mods", "slot": "optic"}]}],
        },
        "gunsmith": {"vendor": "gunsmith", "containers": {"bag": {"kind": "list"}}},
        "zone": {"containers": {"ground": {"kind": "ground"}}},
        "arena": {"containers": {"ground": {"kind": "ground", "drop_lifetime_seconds": 600}}},
        "shrine": {"containers": {"ground": {"kind": "ground", "accepts": ["Item.Weapon"]}}},
        "chest": {"containers": {"bag": {"size": [4, 4], "deposit": "open", "withdraw": "open"}}},
        "guild": {"containers": {"bag": {"size": [4, 4], "deposit": "members", "withdraw": "members"}}},
        "corpse": {
            "containers": {"remains": {"kind": "list", "withdraw": "members"}},
            "lifetime_seconds": 600,
        },
        "smith": {
            "vendor": "smith",
            "containers": {"bag": {"size": [4, 3], "withdraw": "open"}},
            "items": [
                {"item": "sword", "level": 4},
                {"item": "ore", "count": 10},
                {"item": "potion", "level": 2},
            ],
        },
        "junk_dealer": {"vendor": "junk_dealer", "containers": {"bag": {"kind": "list"}}},
    },
    "recipes": {
        "sword": {
            "inputs": [{"tag": "Item.Material", "count": 1}, {"item": "ore", "count": 2}],
            "tools": [{"tag": "Tool"}],
            "outputs": [{"item": "sword", "level": 2, "attributes": {"maker": "forge"}}],
        },
        "telescope": {
            "inputs": [{"tag": "Glass.Lens"}, {"tag": "Glass.Lens.Fine"}],
            "outputs": [{"item": "gun", "contents": [{"item": "scope"}]}],
        },
        "crown": {"inputs": [{"item": "bow"}], "outputs": [{"item": "crown"}, {"item": "log"}]},
        "snow": {"inputs": [{"item": "ice"}], "outputs": [{"item": "log"}]},
        "arrows": {"inputs": [{"item": "log"}], "outputs": [{"item": "arrow", "count": 30}]},
    },
    "vendors": {
        "smith": {
            "currency": "gold",
            "resells": True,
            "offers": {
                "sword": {"buy_price": 50, "sell_price": 20},
                "ore": {"buy_price": 3, "sell_price": 1},
                "potion": {"buy_price": 10, "sell_price": 2, "endless": True},
                "ring": {"buy_price": 2, "endless": True, "currency": "gem"},
                "pouch": {"sell_price": 5},
                "relic": {"sell_price": 5},
                "dust": {"buy_price": 10**12, "endless": True},
            },
        },
        "gunsmith": {
            "currency": "gold",
            "resells": True,
            "offers": {
                "gun": {
                    "buy_price": 200,
                    "sell_price": 100,
                    "scales_with": {"attribute": "wear", "full": 30},
                },
                "scope": {"buy_price": 40, "sell_price": 20},
                "magazine": {"sell_price": 3},
                "case": {
                    "price": [{"item": "ore", "count": 2}, {"tag": "Item.Material.Fuel"}],
                    "endless": True,
                    "contents": [{"item": "arrow", "count": 7}],
                },
                "key": {"buy_price": 1, "endless": True},
                "cap": {"buy_price": 1, "endless": True, "limit": {"count": 3}},
                "log": {"buy_price": 1, "endless": True, "limit": {"count": 2, "per_seconds": 2}},
                "shell": {"buy_price": 1, "restock": {"count": 10, "per_seconds": 2}},
            },
        },
        "junk_dealer": {"currency": "gold", "offers": {"sword": {"sell_price": 6000}}},
    },
}
