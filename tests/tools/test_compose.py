"""The promises that docs/running.md makes of the compose file, as far as they can be read off it."""

import re
from pathlib import Path

import yaml

from haversack_inventory.settings import InventorySettings
from haversack_kit.settings import PREFIX
from haversack_loot.settings import LootSettings
from haversack_tools.pack import SAMPLE

ROOT = Path(__file__).parents[2]
WITH_DEFAULTS = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", (ROOT / "docker-compose.yml").read_text())
SERVICES = yaml.safe_load(WITH_DEFAULTS)["services"]


def test_only_the_services_own_ports_are_published_and_only_on_loopback():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    inventory = InventorySettings.model_fields["inventory_port"].default
    loot = LootSettings.model_fields["loot_port"].default
    assert published == {
        "inventory": [f"127.0.0.1:{inventory}:{inventory}"],
        "loot": [f"127.0.0.1:{loot}:{loot}"],
    }


def test_redis_keeps_every_answered_write():
    options = dict(re.findall(r"--(\S+) (\S+)", SERVICES["redis"]["command"]))
    assert (
        options.items()
        >= {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}.items()
    )
    assert SERVICES["redis"]["volumes"] == [f"redis-data:{options['dir']}"]


def test_its_variables_and_its_pack_exist():
    settings = {f"{PREFIX}{name.upper()}" for name in LootSettings.model_fields}
    assert SERVICES["loot"]["environment"].keys() - settings == {"HAVERSACK_LOOT_ADDRESS"}  # For `publish`.
    (mount,) = SERVICES["publish"]["volumes"]
    assert (ROOT / mount.partition(":")[0]).samefile(SAMPLE)


def test_both_services_accept_their_settings(monkeypatch):
    in_the_image = dict(re.findall(rf"({PREFIX}\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))
    for name, settings in (("inventory", InventorySettings), ("loot", LootSettings)):
        for variable, value in (in_the_image | SERVICES[name]["environment"]).items():
            monkeypatch.setenv(variable, value)
        assert settings().host == "0.0.0.0"
