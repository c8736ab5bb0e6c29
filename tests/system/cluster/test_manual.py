"""docs/deploy.md's commands that grow a cluster, and its settings, with local nodes in place of its hosts."""

import os
import re
import subprocess
from contextlib import ExitStack, closing

import pytest

from chaos.redis_node import Node, program_with_waitaof
from chaos.topologies.single import is_in_step
from haversack_tools.local.ports import free_port
from tests.docs import pages
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import Game

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

PAGE = "docs/deploy.md"
PASSWORD = "PASSWORD"
PATIENCE_SECONDS = 120


class Hosts:
    """Empty nodes named redis-1 to redis-6. The first has every slot."""

    def __init__(self, folder, cleanup):
        self._program = program_with_waitaof()
        self.nodes = [cleanup.enter_context(closing(self._start(folder / str(n)))) for n in range(6)]
        self.nodes[0].ask("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        self._wait_until_agreed(self.nodes[:1])

    def _start(self, folder):
        config = [
            *("cluster-enabled yes", f"cluster-port {free_port()}"),
            *("appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0"),
            *(f"requirepass {PASSWORD}", f"masterauth {PASSWORD}"),
            f"user haversack on >{PASSWORD} ~* &* +@all",
        ]
        return Node(self._program, folder, config, user=None, password=PASSWORD)

    def localised(self, text):
        return re.sub(r"redis-(\d):6379", lambda host: self.nodes[int(host[1]) - 1].address, text)

    def run(self, command, members):
        """Afterwards the cluster has so many `members`."""
        env = {"PATH": f"{self._program.parent}{os.pathsep}{os.defpath}", "REDISCLI_AUTH": PASSWORD}
        done = subprocess.run(self.localised(command), shell=True, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        self._wait_until_agreed(self.nodes[:members])

    def _wait_until_agreed(self, members):
        def is_agreed():
            maps = {
                str(sorted((first, last, at[1]) for first, last, at, *_ in each.ask("CLUSTER", "SLOTS")))
                for each in members
            }
            known = f"cluster_known_nodes:{len(members)}"
            return len(maps) == 1 and all(
                {"cluster_state:ok", known} <= set(each.ask("CLUSTER", "INFO").split()) for each in members
            )

        wait_until(is_agreed, PATIENCE_SECONDS)


def test_a_running_game_spreads_over_new_nodes_and_then_waits_for_their_replicas(tmp_path):
    add_primary, add_replica, rebalance = pages.steps(
        pages.section(PAGE, "Move an existing game onto a cluster")
    )
    with ExitStack() as cleanup:
        hosts = Hosts(tmp_path, cleanup)
        deployment = cleanup.enter_context(
            Deployment(f"redis://:{PASSWORD}@{hosts.nodes[0].address}", tmp_path)
        )
        game = Game(deployment)
        players = [game.owner(gem=10) for _ in range(30)]

        for number in (2, 3):
            hosts.run(add_primary.command.replace("redis-2", f"redis-{number}"), members=number)
        for number in (4, 5, 6):
            hosts.run(add_replica.command.replace("redis-4", f"redis-{number}"), members=number)
        hosts.run(rebalance.command, members=6)

        primaries, replicas = hosts.nodes[:3], hosts.nodes[3:]
        assert all(primary.ask("DBSIZE") for primary in primaries)
        for primary in primaries:
            (replica,) = [
                each for each in replicas if each.info("replication")["master_port"] == primary.port
            ]
            wait_until(lambda a=primary, b=replica: is_in_step(a, [b]), PATIENCE_SECONDS)
        assert [game.holdings(player) for player in players] == [{"gem": 10}] * len(players)

        deployment.settings = {
            name.removeprefix("HAVERSACK_").lower(): hosts.localised(value)
            for name, value in pages.settings(pages.read(PAGE)).items()
        }
        durable = Game(deployment)
        for player in players:
            durable.loot.grant(player, table="hoard")
        assert [durable.holdings(player) for player in players] == [{"gem": 10, "gold": 250}] * len(players)
