"""Plays a short game, and writes what is stored to a new folder. A fixture, once committed, never changes.

    faketime 2020-01-01 redis-server --port 6390 --save "" &
    python -m tests.system.formats.make_fixture redis://127.0.0.1:6390 tests/system/formats/format_2

Redis's clock must be in the past, and what is kept lasts 99 years, so that it opens the same on any date.
"""

import json
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from haversack import Loot, errors, ops
from haversack.v1.state_pb2 import CONTAINER_KIND_LIST, ContainerSpec
from haversack_tools.support import backup
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.formats import raw_keys

LONG = 99 * 365 * 24 * 3600
SETTINGS = dict.fromkeys(
    (
        *("receipt_seconds", "delta_log_seconds", "history_seconds", "sweep_seconds"),
        *("grant_log_seconds", "drop_log_seconds", "grant_delivery_seconds", "drop_delivery_seconds"),
    ),
    LONG,
)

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
    "ice": {"lifetime_seconds": 3600},
}
PLAYER = {
    "bag": {"size": [6, 4]},
    "wallet": {"kind": "list", "accepts": ["Currency"]},
    "gear": {"kind": "equipment", "slots": {"main_hand": ["Weapon"], "off_hand": []}},
    "hotbar": {"kind": "hotbar"},
}
CATALOG = {
    "items": ITEMS,
    "templates": {
        "player": {"binds_items": True, "containers": PLAYER},
        "zone": {"containers": {"ground": {"kind": "ground"}}},
        "smith": {"vendor": "smith", "containers": {"bag": {"kind": "list"}}, "items": [{"item": "sword"}]},
    },
    "recipes": {"arrows": {"inputs": [{"item": "gold"}], "outputs": [{"item": "arrow", "count": 3}]}},
    "vendors": {"smith": {"currency": "gold", "offers": {"sword": {"buy_price": 50}}}},
}
RING = {"item": "ring", "weight": 1e-15, "pity": {"counter": "ring", "certain_at": 5}}
WISH = {"entries": [RING, {"item": "arrow"}]}
SKELETON = {"rolls": 2, "entries": [{"item": "sword", "attributes": {"edge": [1, 10**6]}}]}


def furnish(inventory):
    ada = inventory.owner("ada")
    ada.using(once_key="order-1", request_id="first-gold").add("gold", 10**12 - 1, to="wallet")
    ada.claim()
    ada.using(once_key="season-1", once_key_seconds=LONG).add("ring", to=ops.cell("bag", 5, 3))
    ada.using(once_key="daily", once_key_seconds=3600).add("ice", to=ops.cell("bag", 4, 3))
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
    trade = ops.exchange(give=part, authority="agreed")
    ada.using(counterparty="bob", note="a gift").apply(trade)
    ada.add("relic", to="wallet", on_no_room="overflow")
    ada.add_container("vault", ContainerSpec(kind=CONTAINER_KIND_LIST, capacity=3))
    ada.set_access("vault", deposit=ops.access("members", add="bob"))
    ada.apply(ops.add("sword", level=2, to="vault"), ops.remove(ops.made_by(0)))
    inventory.owner("gone").add("potion", 2)
    inventory.delete("gone")


def roll(loot):
    loot.grant("bob", table="wish", draws=2, once_key="gift", seed=1)
    terms = ops.drop_terms(reserved_for="ada", reserved_seconds=LONG, lifetime_seconds=LONG)
    loot.drop("cave", (1.5, -2, 3), table="skeleton", player="ada", once_key="boss", terms=terms, seed=2)
    loot.spawn("cave", (0, 0, 0), ops.new_item("gold", 9), once_key="barrel")
    loot.publish_tables({"tables": {"wish": WISH, "skeleton": {"entries": [{"item": "potion"}]}}})
    loot.set_pity("ada", {"ring": 4}, request_id="pity")
    with suppress(errors.NotEnough):
        loot.grant("bob", table="wish", cost=ops.of("gold", 5))


def leave_unfinished(deployment, services):
    """Cat's roll stays pending, and Dan's is past its deadline when the inventory service returns."""
    for player, window in (("cat", LONG), ("dan", 0.001)):
        settings = {"inventory_address": services.inventory_service.address, "grant_delivery_seconds": window}
        with Loot(deployment.start("loot", **SETTINGS | settings).address, retry=False) as loot:
            loot.roll(table="wish")
            services.inventory_service.stop()
            with suppress(errors.Unavailable):
                loot.grant(player, table="wish", seed=3)
            services.inventory_service.start()
    wait_until(lambda: services.loot.get_pity("dan"))


def play(deployment):
    services = Services(deployment, **SETTINGS)
    inventory, loot = services.inventory, services.loot
    inventory.publish_catalog(CATALOG | {"items": ITEMS | {"relic": {"binds": "pickup"}}})
    loot.publish_tables({"tables": {"wish": WISH, "skeleton": SKELETON}}, min_catalog_version=1)
    for name in ("ada", "bob", "cat", "dan", "gone"):
        inventory.create(name, "player")
    inventory.create("cave", "zone", lifetime_seconds=LONG)
    inventory.create("smith", "smith")
    furnish(inventory)
    roll(loot)
    leave_unfinished(deployment, services)
    inventory.publish_catalog(CATALOG)  # The relic is retired, and every owner has yet to be refitted.
    return services


def main(redis_url, folder):
    with tempfile.TemporaryDirectory() as logs, Deployment(redis_url, Path(logs)) as deployment:
        if datetime.fromtimestamp(deployment.redis.time()[0], UTC).year > 2020:
            sys.exit(__doc__)
        folder.mkdir()
        services = play(deployment)
        keys = raw_keys.dump(deployment.redis, deployment.namespace)
        (folder / "redis.json").write_text(json.dumps(keys, indent=1) + "\n")
        backup.export(services.inventory, services.loot, folder / "export.jsonl")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
