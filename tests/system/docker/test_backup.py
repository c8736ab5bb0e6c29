"""docs/backup.md, followed word for word."""

import subprocess

import pytest

from haversack import ops
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST
from tests.docs import pages
from tests.system.docker.game import Game
from tests.system.docker.stack import COMPOSE

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]


def follow(stack, steps):
    addresses = {f"HAVERSACK_{name}_ADDRESS": stack.address(name) for name in ("INVENTORY", "LOOT")}
    script = "\n".join(step.command.replace("docker compose", COMPOSE) for step in steps)
    environment = pages.shell_environment(addresses)
    done = subprocess.run(
        ["sh", "-ec", script], cwd=stack.folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_whole_deployment_is_backed_up_and_restored(stack, cleanup):
    page = pages.read("docs/backup.md").partition("## Exports")[0]
    (token, *backing_up), restoring = map(pages.steps, page.split("## Restore it"))
    game = Game(*stack.clients(cleanup), cleanup)
    game.play_the_loop()
    game.loot.grant(game.player, table="loot_box", draws=3)
    stack.wait_until_trimmed(game.player)

    def state():
        loot, player = game.loot, game.player
        items = {item.id: item.count for item in game.inventory.get(player).items}
        return items, loot.get_pity(player), list(loot.list_rolls(player))

    before, history = state(), list(game.inventory.history(game.player))
    follow(stack, [token, *backing_up])
    game.inventory.apply(game.player, ops.add("jade"))
    follow(stack, [token, *restoring])

    assert state() == before
    gaps = []
    assert list(game.inventory.history(game.player, on_gap=gaps.append))[-len(history) :] == history
    assert [gap.cause for gap in gaps] == [GAP_CAUSE_LOST]
    stack.start()  # Other tests look at the publish job.
