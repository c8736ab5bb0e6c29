"""`publish` and `republish`, against running services."""

import pytest

from haversack import Inventory, Loot, ops
from tests.support.waiting import wait_until


def game(item):
    return f"items: {{{item}: {{}}}}\ntables: {{t: {{entries: [{{item: {item}}}]}}}}"


class Services:
    def __init__(self, deployment, haversack):
        inventory = deployment.start("inventory")
        self.loot_service = deployment.start("loot", inventory_address=inventory.address)
        self.inventory = deployment.enter_context(Inventory(inventory.address))
        self.loot = deployment.enter_context(Loot(self.loot_service.address))
        haversack.env["HAVERSACK_INVENTORY_ADDRESS"] = inventory.address
        haversack.env["HAVERSACK_LOOT_ADDRESS"] = self.loot_service.address

    def versions(self):
        return self.inventory.get_catalog().version, self.loot.get_tables().version

    def drop(self):
        return self.loot.roll(table="t").results[0].items[0].definition


@pytest.fixture
def services(deployment, haversack):
    return Services(deployment, haversack)


def test_publishing_and_going_back(haversack, services, pack):
    said = haversack("publish", pack.write("game.yaml", game("bone")).path)
    assert said.stdout == "Published catalog version 1 (new) and tables version 1 (new).\n"
    assert haversack("publish", pack.path).stdout.count("version 1 (unchanged)") == 2

    haversack("publish", pack.write("game.yaml", game("ring")).path)
    wait_until(lambda: services.drop() == "ring")

    haversack("republish", "--catalog", 1, "--tables", 1)
    assert services.versions() == (3, 3)
    wait_until(lambda: services.drop() == "bone")
    items = services.inventory.get_catalog().items
    assert (items["bone"]["retired"], items["ring"]["retired"]) == (False, True)

    assert "there is no version 9" in haversack("republish", "--catalog", 2, "--tables", 9, status=1).stderr
    assert services.versions() == (3, 3)


def test_a_publish_that_cannot_finish_changes_nothing(haversack, services, pack):
    pack.write("game.yaml", "items: {bone: {}}\ntables: {t: {entries: [{item: ring}]}}")
    assert "game.yaml:2: error" in haversack("publish", pack.path, status=1).stderr

    pack.write("game.yaml", game("bone"))
    for option in ("--replaces-catalog", "--replaces-tables"):
        assert "(VERSION_CONFLICT)" in haversack("publish", pack.path, option, 4, status=1).stderr
    assert services.versions() == (0, 0)

    services.loot_service.stop()
    assert services.loot_service.address in haversack("publish", pack.path, "--timeout", 0.2, status=1).stderr
    assert services.inventory.get_catalog().version == 0


def test_a_second_replica_of_each_service_follows_with_no_restart(haversack, deployment, services, pack):
    """Only numbers change: an unknown name or a new owner would make a replica look for new content."""

    def publish(count):
        content = f"""
            items: {{coin: {{max_stack: {count}}}}}
            templates: {{player: {{containers: {{bag: {{}}}}}}}}
            tables: {{purse: {{entries: [{{item: coin, count: {count}}}]}}}}
            """
        haversack("publish", pack.write("game.yaml", content).path)

    def served():
        stacks = inventory.apply("ada", ops.add("coin", 2), dry_run=True).delta.added
        return stacks[0].count, loot.roll(table="purse").results[0].items[0].count

    publish(1)
    services.inventory.create("ada", "player")
    inventory = deployment.enter_context(Inventory(deployment.start("inventory").address))
    loot = deployment.enter_context(
        Loot(deployment.start("loot", inventory_address=inventory.address).address)
    )
    assert served() == (1, 1)

    publish(2)
    wait_until(lambda: served() == (2, 2))
