"""Other catalogs than the first: random ones that force a refit, one with periods and one with renames."""

import copy
import json

from tests.model.catalog import CATALOG, GUN
from tests.model.lifetimes import PERIOD_MS

CONTAINERS = (
    {"size": [1, 1]},
    {"size": [2, 2]},
    {"size": [2, 4], "auto_rotate": True},
    {"size": [3, 3], "max_weight": 1, "rejects": ["Material"]},
    {"kind": "list"},
    {"kind": "list", "capacity": 1},
    {"kind": "list", "accepts": ["Hand", "Bag"]},
)
ITEM_CONTAINERS = (*CONTAINERS, {"kind": "equipment", "slots": {"well": []}})
TEMPLATE_CONTAINERS = (
    *CONTAINERS,
    {"kind": "hotbar", "capacity": 2},
    {"kind": "equipment", "slots": {"off_hand": [], "belt": ["Bag"]}},
    {"kind": "ground"},
)


def _change_an_item(random, pack):
    item = random.choice(list(pack["items"].values()))
    match random.choice(("size", "size", "shape", "stack", "bag", "bag", "tags", "wearing")):
        case "size":
            item.pop("shape", None)
            item["size"] = [random.randint(1, 3), random.randint(1, 3)]
        case "shape":
            item.pop("size", None)
            item["shape"] = random.choice((["###", ".#."], ["#.", ".#"]))
        case "stack":
            item.pop("container", None)
            item.pop("containers", None)
            item["max_stack"] = random.choice((1, 2, 7))
        case "bag":
            item.pop("container", None)
            names = random.sample(("contents", "contents", "mods", "left"), random.randint(1, 2))
            item.update(max_stack=1, containers={name: random.choice(ITEM_CONTAINERS) for name in names})
        case "tags":
            item.update(tags=random.choice(([], ["Hand.Main"], ["Material"])), weight=random.choice((0, 3)))
        case "wearing":
            item.update(equippable=random.random() < 0.5, blocks=random.choice(([], ["off_hand"])))


def _change_a_container(random, pack):
    template = random.choice([pack["templates"]["player"], *pack["templates"].values()])
    name = random.choice([*template["containers"], "satchel"])
    template["items"] = []
    if random.random() < 0.3:
        template["containers"].pop(name, None)
    else:
        template["containers"][name] = random.choice(TEMPLATE_CONTAINERS)


def _without_contents(value):
    if isinstance(value, dict):
        return {key: _without_contents(each) for key, each in value.items() if key != "contents"}
    return list(map(_without_contents, value)) if isinstance(value, list) else value


def changed_catalog(random):
    """Always made from the first catalog, so each one also undoes the changes before it."""
    pack = _without_contents(CATALOG)  # A change might leave them no room, and the pack would be refused.
    for _ in range(random.randint(1, 6)):
        random.choice((_change_an_item, _change_an_item, _change_a_container))(random, pack)
    # Keeps the slot that two-handers block in the pack, whatever has become of the players' gear.
    pack["templates"]["mannequin"] = {
        "containers": {"gear": {"kind": "equipment", "slots": {"off_hand": []}}}
    }
    return pack


def with_periods():
    """Returns the first catalog, with stock that returns and limits that begin again."""
    pack, period = copy.deepcopy(CATALOG), {"per_seconds": PERIOD_MS / 1000}
    offers = pack["vendors"]["shop"]["offers"]
    offers["ore"]["restock"] = {"count": 9, **period}
    offers["gun"] |= {"restock": {"count": 2, **period}, "contents": GUN["contents"]}
    offers["sword"]["restock"] = {"count": 3, **period}
    for name in ("ore", "dart", "gem"):
        offers[name]["limit"] = {"count": 3, **period}
    return pack


def renamed(*names):
    """Returns the first catalog, with these items under new ids."""
    text = json.dumps(CATALOG)
    for name in names:
        text = text.replace(f'"{name}"', f'"new_{name}"')
    pack = json.loads(text)
    for name in names:
        pack["items"][f"new_{name}"]["renamed_from"] = [name]
    return pack
