"""Both services with a little content, for tests about running them."""

import json
import re
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from haversack import Credentials, Inventory, Loot, Mirror
from tests.helpers.world import CATALOG

TABLES = {"tables": {"armoury": {"entries": [{"item": "sword"}]}}}


class Services:
    """`settings` go to both services, and `credentials` are an admin's."""

    def __init__(self, deployment, credentials=None, *, loot_settings=None, **settings):
        credentials = credentials or Credentials()
        self.inventory_service = deployment.start("inventory", **settings)
        to_inventory = {"inventory_address": self.inventory_service.address}
        self.loot_service = deployment.start("loot", **settings | to_inventory | (loot_settings or {}))
        self.inventory = deployment.enter_context(
            Inventory(self.inventory_service.address, credentials=credentials, timeout=30)
        )
        self.loot = deployment.enter_context(
            Loot(self.loot_service.address, credentials=credentials, timeout=30)
        )

    def publish(self):
        self.inventory.publish_catalog(CATALOG)
        self.loot.publish_tables(TABLES)
        self.inventory.create("ada", "player")
        self.inventory.create("cave", "zone")
        return self

    def play_the_loop(self):
        with Mirror(self.inventory, ["ada"]) as mirror:
            swords = mirror["ada"].count("sword")
            (drop,) = self.loot.drop("cave", (0, 0), table="armoury").drops
            mirror.wait_for(self.loot.pickup("ada", "cave", drop).outcome)
            assert mirror["ada"].count("sword") == swords + 1

    def output(self):
        return self.inventory_service.process.output() + self.loot_service.process.output()


def log_of(service, event):
    lines = re.findall(r"^\{.*\}$", service.process.output(), re.MULTILINE)
    return [entry for entry in map(json.loads, lines) if entry["event"].startswith(event)]


def metrics_page(service, worker=0):
    port = log_of(service, "listening")[worker]["metrics_port"]
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as page:
        return page.read().decode()


def metric(service, name, *, worker=0, **labels):
    families = text_string_to_metric_families(metrics_page(service, worker))
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
