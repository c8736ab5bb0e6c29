"""Plays the sample game until every kind of key is stored, and writes them to a new folder.

    faketime 2020-01-01 redis-server --port 6390 --save "" --appendonly yes --appendfsync always &
    python -m tests.system.formats.make_sample_fixture redis://127.0.0.1:6390 FOLDER

On a Redis that is a cluster of one node, it writes the locks and verdicts of unfinished exchanges instead.
As for make_fixture.py, Redis's clock must be in the past.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from haversack import Loot, errors, ops
from haversack_kit.link import RedisLink
from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.support import backup
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.cluster.stepper import Stepper
from tests.system.formats import raw_keys
from tests.system.formats.make_fixture import LONG, SETTINGS

FOR_LONG = ops.drop_terms(lifetime_seconds=LONG)
HERE = (0, 0, 0)
INVENTORY_SETTINGS = dict.fromkeys(("receipt_seconds", "delta_log_seconds", "history_seconds"), LONG)


def furnish(inventory):
    kai = inventory.owner("kai")
    kai.using(request_id="pearls", once_key="order-1").add("moon_pearl", 500)
    kai.using(once_key="season-1", once_key_seconds=LONG).add("iron_sword", attributes={"durability": 7})
    (backpack,) = kai.add("backpack").delta.added
    kai.resize(backpack.contents, width=6)
    (pouch,) = kai.add("herb_pouch", to=backpack.contents).delta.added
    kai.add("red_cap", 9, to=pouch.contents)
    kai.using(counterparty="tomb-smith").sell(ops.of("iron_sword", 1))
    (lost,) = kai.add("backpack").delta.added
    kai.add("jade", 4, to=lost.contents)
    kai.remove(lost, with_contents=True)
    inventory.create("old-chest", "chest", lifetime_seconds=LONG)
    inventory.delete("old-chest", request_id="cleared")
    inventory.import_owner(inventory.export_owner("mia"), overwrite=True)


def roll(inventory, loot):
    price = ops.of("moon_pearl", 10)
    loot.grant("kai", table="loot_box", draws=3, cost=price, once_key="box-1", request_id="box", seed=1)
    loot.grant("kai", table="gems", once_key="weekly", once_key_seconds=LONG, seed=2)
    loot.grant("coffer", table="loot_box", once_key="filled", seed=3)
    kill = {"source": "barrow_king", "terms": FOR_LONG}
    loot.drop("tomb", HERE, **kill, player="kai", once_key="king-1", seed=4)
    loot.drop("dungeon", HERE, **kill, party=["kai", "mia"], personal=True, once_key="king-2", seed=5)
    loot.spawn("tomb", HERE, "torch", terms=FOR_LONG, once_key="barrel", once_key_seconds=LONG)
    loot.import_player(list(loot.export_player("mia")), overwrite=True)
    loot.set_pity("mia", {"legendary": 59}, request_id="pity")
    with suppress(errors.NotEnough):
        loot.grant("mia", table="loot_box", cost=price)
    loot.grant("respawning", table="gems", once_key="filled", seed=6)
    inventory.delete("respawning")
    inventory.create("respawning", "chest")


def leave_unfinished(deployment, services):
    """Pat's roll stays pending, and Dot's is past its deadline when the inventory service returns."""
    for player, window in (("pat", LONG), ("dot", 0.001)):
        settings = {"inventory_address": services.inventory_service.address, "grant_delivery_seconds": window}
        with Loot(deployment.start("loot", **SETTINGS | settings).address, retry=False) as loot:
            loot.roll(table="loot_box")
            services.inventory_service.stop()
            with suppress(errors.Unavailable):
                loot.grant(player, table="loot_box", cost=ops.of("gold", 30), once_key="box-1", seed=1)
            services.inventory_service.start()
    wait_until(lambda: services.loot.get_pity("dot"))


def play(deployment, services):
    inventory = services.inventory
    for player in ("kai", "mia", "pat", "dot"):
        inventory.create(player, "player")
    for name, template in (("tomb", "zone"), ("tomb-smith", "blacksmith"), ("respawning", "chest")):
        inventory.create(name, template)
    for name, template in (("dungeon", "zone"), ("coffer", "chest")):
        inventory.create(name, template, lifetime_seconds=LONG)
    furnish(inventory)
    roll(inventory, services.loot)
    address = services.inventory_service.address
    reviewer = deployment.start("loot", **SETTINGS | {"inventory_address": address, "sweep_seconds": 0.1})
    wait_until(lambda: any(key.endswith(":mortal") for key in deployment.keys_of("coffer")))
    reviewer.stop()
    leave_unfinished(deployment, services)


async def break_off_exchanges(deployment, inventory):
    """Each giver hands 40 gold to its taker, as far as the step that they are named after."""
    settings = Stepper.settings_for(deployment, **INVENTORY_SETTINGS, exchange_seconds=3600)
    with closing(RedisLink(settings)) as link:
        stepper = await Stepper(link, settings).open()
        for step in ("prepare", "decide", "finish"):
            giver, taker = (inventory.owner(f"{role}-{step}") for role in ("giver", "taker"))
            for owner in (giver, taker):
                inventory.create(owner.id, "player")
            gift = ops.exchange(give=ops.of("gold", 40), authority="agreed")
            await stepper.begin(giver, taker, gift).through(step)


def main(redis_url, folder):
    with tempfile.TemporaryDirectory() as logs, Deployment(redis_url, Path(logs)) as deployment:
        if datetime.fromtimestamp(deployment.now_ms() / 1000, UTC).year > 2020:
            sys.exit(__doc__)
        folder.mkdir(exist_ok=True)
        services, pack = Services(deployment, **SETTINGS, exchange_sweep_seconds=3600), load_pack(SAMPLE)
        services.inventory.publish_catalog(pack.catalog.model_dump_json())
        services.loot.publish_tables(pack.tables.model_dump_json(), min_catalog_version=1)
        is_cluster = "redis_cluster_nodes" in deployment.settings
        if is_cluster:
            asyncio.run(break_off_exchanges(deployment, services.inventory))
        else:
            play(deployment, services)
        keys = raw_keys.dump(deployment.redis, deployment.namespace)
        with (folder / ("cluster.json" if is_cluster else "redis.json")).open("x") as file:
            file.write(json.dumps(keys, indent=1) + "\n")
        if not is_cluster:
            backup.export(services.inventory, services.loot, folder / "export.jsonl")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
