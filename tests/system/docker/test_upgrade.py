"""A compose stack of the first release, with a played game in its volume, becomes this release."""

import shutil
import subprocess

import pytest

from haversack import Mirror, errors, ops
from tests.system.docker.game import Game
from tests.system.docker.stack import ROOT, Stack, copy_checkout

pytestmark = [pytest.mark.docker, pytest.mark.timeout(1200)]

RELEASE = "6075753"


def check_out(stack, fill):
    """Replaces the stack's files, as git would, and leaves its .env."""
    secrets = stack.env_path.read_bytes()
    shutil.rmtree(stack.folder)
    stack.folder.mkdir()
    fill(stack.folder)
    stack.env_path.write_bytes(secrets)


def holdings(game):
    inventory, owners = game.inventory, (game.player, game.zone)
    return {
        "items": [{item.id: item for item in inventory.get(owner).items} for owner in owners],
        "history": [[(each.id, each.kind, each.item) for each in inventory.history(one)] for one in owners],
        "rolls": [(roll.id, roll.seed, roll.status) for roll in game.loot.list_rolls(game.player)],
        "pity": game.loot.get_pity(game.player),
        "versions": (inventory.get_catalog().version, game.loot.get_tables().version),
    }


def test_the_changelogs_steps_keep_everything(engine, images, clean_environment, tmp_path, cleanup):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks the release's commit, {RELEASE}.")
    stack = Stack(tmp_path / "checkout", engine, images)
    check_out(
        stack, lambda folder: subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    )
    cleanup.callback(stack.remove_image)
    cleanup.callback(stack.compose, "down", "--volumes")
    stack.make("up")
    game = Game(*stack.clients(cleanup), cleanup)
    ada = game.inventory.owner(game.player)
    game.win_a_key()
    ada.using(once_key="order-1").add("gold", 500)
    gift = game.loot.grant(game.player, table="loot_box", draws=5, once_key="gift")
    ada.apply(ops.add("iron_sword", to="stash"), ops.remove(ops.made_by(0)))
    before = holdings(game)
    assert before["pity"] and len(before["rolls"]) == 2

    stack.make("down")
    check_out(stack, copy_checkout)
    stack.make("up")

    stack.wait_until_trimmed(game.player)
    assert holdings(game) == before
    with pytest.raises(errors.AlreadyApplied):
        ada.using(once_key="order-1").add("gold", 500)
    assert game.loot.grant(game.player, table="loot_box", draws=5, once_key="gift").roll.id == gift.roll.id
    game.mirror = cleanup.enter_context(Mirror(game.inventory, [game.player]))
    game.win_a_key()

    def haversack(*arguments):
        return stack.compose(
            "run", "--rm", "--no-deps", "--no-TTY", "--entrypoint", "haversack", "publish", *arguments
        )

    lost = before["history"][0][0][0]
    assert "Restored 1 × iron_sword" in haversack("restore", game.player, lost)
    assert "3 matched, 0 differed" in haversack("replay", game.player)
    assert "OK: 2 owners" in haversack("audit")
