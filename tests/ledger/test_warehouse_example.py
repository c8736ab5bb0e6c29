"""examples/warehouse.py never deletes records that the feed cannot give it again."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.helpers.paths import ROOT
from tests.helpers.waiting import wait_until


def load(game, path):
    environment = os.environ | {"HAVERSACK_INVENTORY_ADDRESS": game.service.address}
    command = [sys.executable, ROOT / "examples" / "warehouse.py", path]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def contents(path):
    with closing(sqlite3.connect(path)) as warehouse:
        return list(warehouse.iterdump())


def assert_it_stops_and_keeps_everything(game, path, message):
    before = contents(path)
    run = load(game, path)
    assert contents(path) == before
    assert (run.returncode, message in run.stderr) == (1, True)


def test_it_stops_when_retention_has_passed_it(game, tmp_path):
    ada, path = game.new(), tmp_path / "warehouse.sqlite"
    ada.add("gold", 5)
    assert load(game, path).returncode == 0
    ada.add("gold", 1)
    game.restart(history_seconds=0.2)
    wait_until(lambda: not game.story(ada))

    assert_it_stops_and_keeps_everything(game, path, "Retention has passed")


def test_it_stops_when_an_old_copy_of_the_database_is_adopted(game, tmp_path):
    ada, path = game.new(), tmp_path / "warehouse.sqlite"
    ada.add("gold", 5)
    assert load(game, path).returncode == 0
    game.wait_until_trimmed()
    put_back = game.save_ledger()
    game.restart()
    ada.add("gold", 1)
    assert load(game, path).returncode == 0
    game.wait_until_trimmed()
    put_back()
    game.restart()
    game.inventory.adopt_ledger()

    assert_it_stops_and_keeps_everything(game, path, "lost records for good")
