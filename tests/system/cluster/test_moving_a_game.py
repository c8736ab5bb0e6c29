"""docs/deploy.md's way from one Redis to a cluster keeps everything, receipts and history included."""

import shutil
from contextlib import ExitStack, closing

import pytest

from chaos.redis_node import Node
from haversack import ops
from haversack_tools.local.ports import free_port
from haversack_tools.local.redis_server import find_program
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import Game

pytestmark = pytest.mark.cluster


def start_redis(folder, *config):
    config = ["requirepass secret", "appendonly yes", "appendfsync always", *config]
    return closing(Node(find_program(), folder, config, user=None, password="secret"))


def record_of(game, *owners):
    return [
        (game.inventory.get(owner), list(game.inventory.history(owner)), list(game.loot.list_rolls(owner)))
        for owner in owners
    ]


def test_a_game_moves_onto_a_cluster_with_its_append_only_file(tmp_path):
    with ExitStack() as stack:
        old = stack.enter_context(start_redis(tmp_path / "old"))
        before = Game(stack.enter_context(Deployment(f"redis://:secret@{old.address}", tmp_path)))
        ada, zone = before.owner(gem=1000), before.owner("zone")
        before.loot.grant(ada, table="wish", cost=ops.of("gem", 100))
        drop = ops.exchange(give=ops.of("gem", 5), give_to=ops.point("ground", 0, 0))
        before.inventory.apply(ada, drop, counterparty=zone, request_id="drop")
        expected = record_of(before, ada, zone)
        before.loot_service.stop()
        before.inventory_service.stop()
        old.ask("BGREWRITEAOF")
        wait_until(lambda: not old.info("persistence")["aof_rewrite_in_progress"])
        old.process.stop()

        new = stack.enter_context(
            start_redis(tmp_path / "new", "cluster-enabled yes", f"cluster-port {free_port()}")
        )
        new.ask("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        new.process.stop()
        shutil.rmtree(tmp_path / "new/appendonlydir")
        shutil.copytree(tmp_path / "old/appendonlydir", tmp_path / "new/appendonlydir")
        new.start()
        wait_until(lambda: "cluster_state:ok" in new.ask("CLUSTER", "INFO"))

        deployment = stack.enter_context(Deployment(f"redis://:secret@{new.address}", tmp_path))
        deployment.namespace = before.deployment.namespace
        after = Game(deployment)
        assert record_of(after, ada, zone) == expected
        assert after.inventory.apply(ada, drop, counterparty=zone, request_id="drop").replayed
        after.inventory.apply(ada, ops.exchange(take=ops.of("gem")), counterparty=zone)
        assert (after.holdings(ada)["gem"], after.holdings(zone)) == (900, {})
