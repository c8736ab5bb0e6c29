"""The commands that read the ledger, and the warehouse example."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from haversack import ops, transaction
from haversack_tools.pack import SAMPLE
from tests.helpers.paths import ROOT
from tests.helpers.waiting import wait_until
from tests.ledger.game import QUICK
from tests.tools.support.game import HERE, give, made


@pytest.fixture
def game_settings():
    return QUICK


def rows(printed):
    return [line.split() for line in printed.splitlines()]


def test_a_sword_is_found_and_restored_after_more_commits_than_redis_ever_kept(game, haversack):
    sword = made(game.ada.add("sword", level=3))
    game.ada.remove(sword)
    for _ in range(11):
        game.inventory.batch_apply([transaction("ada", ops.add("gold")) for _ in range(100)])
    wait_until(lambda: not game.keys_with("{ada}:history"))

    assert "destroyed" in haversack("history", "ada", "--definition", "sword")
    assert "To give it back" in haversack("trail", sword.id)
    assert "Restored 1 × sword (level 3)" in haversack("restore", "ada", sword.id)


def test_history_shows_updates_and_resizes_with_before_and_after(game, haversack):
    sword = made(game.ada.add("sword", attributes={"damage": 5}))
    game.ada.apply(ops.update(sword, level=4, set={"damage": 9, "name": "Ex\ncalibur"}))
    game.ada.apply(ops.resize("bag", width=12))
    resized, changed, _ = haversack("history", "ada").splitlines()[1:]
    assert "resized bag: width " in resized and "-> 12" in resized
    assert all(each in changed for each in ("level 1 -> 4", "damage 5 -> 9", "name none -> 'Ex\\ncalibur'"))


@pytest.mark.parametrize("game_settings", [{"ledger_url": "none", "history_length": 2}])
def test_with_no_ledger_each_command_says_where_the_record_is_cut(game, haversack):
    sword = made(game.ada.add("sword"))
    game.ada.remove(sword)
    for _ in range(3):
        game.inventory.batch_apply([transaction("ada", ops.add("gold")) for _ in range(100)])
    for arguments, status in [
        (["history", "ada", "--definition", "sword"], 0),
        (["trail", "ada", sword.id], 1),
        (["restore", "ada", sword.id], 1),
        (["rolls", "ada"], 0),
        (["replay", "ada"], 1),
    ]:
        assert "UTC may be missing" in " ".join(haversack(*arguments, status=status).split()), arguments
    assert "NO_LEDGER" in haversack("economy", status=1)
    assert rows(haversack("ledger")) == [["inventory", "none"], ["loot", "none"]]
    haversack("audit")


def test_the_economy_the_holders_and_a_trail_from_an_id_alone(game, haversack):
    game.ada.add("gold", 100)
    give(game.ada, game.bob, ops.of("gold"), 70)
    game.bob.remove(ops.of("gold", 5))
    sword = made(game.ada.add("sword"))
    give(game.ada, game.cat, sword)

    (_, (item, _, *figures)) = rows(haversack("economy", "gold", "--since", "1d"))
    assert [item, *figures] == ["gold", "100", "5", "70", "95", "add", "+100,", "remove", "-5"]
    assert json.loads(haversack("economy", "--json"))["days"][-1]["definition"] == "sword"
    assert rows(haversack("holders", "gold"))[1:] == [["bob", "65"], ["ada", "30"]]
    assert rows(haversack("holders", sword.id))[1:] == [["cat", "1"]]
    assert haversack("holders", "gem") == "Nobody holds gem.\n"
    assert haversack("trail", sword.id) == haversack("trail", "ada", sword.id)
    assert "the ledger has no item" in haversack("trail", "absent", status=1)


def test_rates_stand_beside_the_odds(game, haversack):
    game.loot.grant("ada", table="wish", draws=10)
    printed = haversack("rates", "wish")
    assert rows(printed)[0] == ["10", "draws", "of", "table", "wish"]
    assert rows(printed)[2:4] == [
        ["arrow", "8", "80%", "80%", "+0.0σ", "0.8", "0.8"],
        ["ring", "2", "20%", "20%", "+0.0σ", "0.2", "0.2"],
    ]
    assert "long-run rates" in printed
    assert haversack("rates", "empty").startswith("0 draws")


def test_the_feed_prints_from_the_start_or_from_a_place(game, haversack):
    game.ada.add("gold", 5)
    game.loot.drop("cave", HERE, table="wish", player="ada")
    game.loot.set_pity("ada", {"ring": 2})
    game.inventory.erase_owner("cat")
    haversack("publish", SAMPLE, "--allow-removal", "--note", "spring sale")

    def feed(*options):
        return [json.loads(line) for line in haversack("feed", "--jsonl", *options).splitlines()]

    whole = feed()
    assert whole[-1]["publication"]["note"] == "spring sale"
    assert feed("--after", whole[1]["position"]) == feed("--after", whole[1]["resume_token"]) == whole[2:]
    assert [each["entry"]["owner"] for each in feed("--definition", "gold") if "entry" in each] == ["ada"]
    assert [each["roll"]["receiver"] for each in feed("--rolls", "--kind", "drop")] == ["cave"]
    printed = haversack("feed") + haversack("feed", "--rolls")
    for line in ("ada  created  5 × gold", "cat was erased", "published 'spring sale'", "set to {'ring': 2}"):
        assert line in printed
    assert "choose from created" in haversack("feed", "--kind", "made", status=1)
    assert "resume_token" in haversack("feed", "--after", "yesterday", status=1)


def running(game, *arguments):
    environment = os.environ | {"HAVERSACK_INVENTORY_ADDRESS": game.inventory_service.address}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=subprocess.PIPE)


def test_a_followed_feed_prints_each_record_as_it_comes(game):
    with running(game, "-m", "haversack_tools", "feed", "--jsonl", "--follow", "--owner", "ada") as process:
        try:
            for count in (1, 2):
                game.ada.add("gold", count)
                assert json.loads(process.stdout.readline())["entry"]["amount"] == str(count)
        finally:
            process.terminate()


def test_the_warehouse_stays_equal_to_the_game_through_kills_and_a_lost_position(game, tmp_path):
    path, example = tmp_path / "warehouse.sqlite", ROOT / "examples" / "warehouse.py"

    def sql(statement):
        with closing(sqlite3.connect(path, isolation_level=None)) as warehouse:
            return warehouse.execute(statement).fetchall()

    def is_equal():
        owners = [game.inventory.owner(name) for name in game.inventory.list_owners()]
        held = {(owner.id, "gold", game.count(owner, "gold")) for owner in owners if game.items(owner)}
        return set(sql("SELECT * FROM holdings")) == held

    assert running(game, example, path).wait() == 0
    for _ in range(2):
        with running(game, example, path, "--follow") as process:
            try:
                game.ada.add("gold", 50)
                wait_until(is_equal)
                give(game.ada, game.bob, ops.of("gold"), 20)
            finally:
                process.send_signal(signal.SIGKILL)
    game.cat.add("gold", 9)
    game.inventory.erase_owner("bob")
    (last,) = sql("SELECT max(position) + 1 FROM checkpoints")[0]
    sql(f"INSERT INTO checkpoints VALUES ({last}, '{last}-dead')")
    sql(f"INSERT INTO events (position, owner, definition, amount) VALUES ({last}, 'ada', 'gold', 1)")

    assert running(game, example, path).wait() == 0
    assert is_equal()
