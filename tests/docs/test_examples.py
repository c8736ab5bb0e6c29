"""Each example, run as a reader would run it, on the sample game."""

import os
import subprocess
import sys
import time

import pytest

from tests.helpers.paths import ROOT
from tests.helpers.proxy import Proxy

EXAMPLES = ROOT / "examples"

PRINTED = {
    "cursor_play.py": [
        "Click the sword: pick_up; holding 1 rusty_sword",
        "Click the shield: displace; holding 1 wooden_shield",
        "Click the head slot: reject (head does not take Wooden Shield); holding 1 wooden_shield",
        "Click the off hand: equip; holding nothing",
        "Click the two potions: pick_up; holding 2 health_potion",
        "Click the nine potions: merge; holding 1 health_potion",
        "Click the sword: pick_up; holding 1 rusty_sword",
        "Hover over the bottom row: reject (Rusty Sword would stick out of bag); holding 1 rusty_sword",
        "Rotate, and hover again: place; holding 1 rusty_sword",
        "Click the smith's stock: sell (6 gold); holding nothing",
        "Drag the smith's greatsword: reject (it costs 240 Gold, and there is only 106); holding nothing",
        "Drag the smith's iron_sword: buy (80 gold); holding nothing",
    ],
    "trade.py": [
        "Both accept: a backpack with 5 garnets for a level 9 sword",
        "Ada slips 3 garnets out of the backpack",
        "The trade is refused: EXPECTATION_FAILED",
        "Both accept: a backpack with 2 garnets for a level 9 sword",
        "Ada has 1 iron_sword, 0 backpack, 3 garnet",
        "Bo has 0 iron_sword, 1 backpack, 2 garnet",
    ],
    "hotbar.py": [
        "No room for yew_bow",
        "EquipItemActor: rusty_sword crypt_key torch pickaxe rye_loaf",
        "EquipNext: rusty_sword crypt_key torch pickaxe rye_loaf; Rusty Sword on hand_r",
        "EquipNext: rusty_sword crypt_key torch pickaxe rye_loaf; Torch on hand_l",
        "EquipPrevious: rusty_sword crypt_key torch pickaxe rye_loaf; Rusty Sword on hand_r",
        "UnequipItem: rusty_sword crypt_key torch pickaxe rye_loaf",
        "EquipNext: rusty_sword crypt_key torch pickaxe rye_loaf; Rusty Sword on hand_r",
        "DropItem: - crypt_key torch pickaxe rye_loaf",
        "On the ground: yew_bow rusty_sword",
    ],
}


@pytest.mark.parametrize("example", PRINTED)
def test_an_example_prints_the_same_each_time_that_it_runs(game, example):
    environment = os.environ | game.environment()
    for _ in range(2):
        run = subprocess.run(
            [sys.executable, EXAMPLES / example], env=environment, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        assert run.stdout.splitlines() == PRINTED[example]


def test_each_command_of_the_game_server_sees_the_last_though_its_mirror_lags(game):
    commands = "pia join\npia kill barrow_king king-1\npia loot\npia offer crypt_key pia torch\n"
    with Proxy(game.inventory_service.address) as slow:
        slow.edit_reply = lambda chunk: time.sleep(0.1) or chunk
        environment = os.environ | game.environment() | {"HAVERSACK_INVENTORY_ADDRESS": slow.address}
        printed = subprocess.check_output(
            [sys.executable, EXAMPLES / "game_server.py"], env=environment, input=commands, text=True
        )
    assert "pia: pia offers crypt_key for your torch" in printed.splitlines()
