"""The sample game as release 0.1.0 left it, played on by that release's own examples.

The files in release_0_1/ were written by commit 6075753, and never change: if a test fails, mend the code.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from haversack import attributes_of, errors, ops
from haversack.v1 import loot_pb2
from haversack_tools.support import backup
from tests.docs.test_examples import PRINTED
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.cluster.stepper import left_for_good
from tests.system.formats import raw_keys
from tests.system.formats.make_fixture import SETTINGS
from tests.tools.support.game import command

FIXTURE = Path(__file__).with_name("release_0_1")
STORED, ON_A_CLUSTER = (json.loads((FIXTURE / name).read_text()) for name in ("redis.json", "cluster.json"))
HERE = (0, 0, 0)
ROLES, STEPS = ("giver", "taker"), ("prepare", "decide", "finish")
EXCHANGERS = [f"{role}-{step}" for role in ROLES for step in STEPS]


@pytest.fixture(scope="module", params=["redis", "export"])
def game(request, redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("release")) as deployment:
        if request.param == "redis":
            raw_keys.load(deployment.redis, deployment.namespace, STORED)
        services = Services(deployment, **SETTINGS)
        if request.param == "export":
            backup.Import(FIXTURE / "export.jsonl").run(services.inventory, services.loot)
        services.source = request.param
        yield services


def holdings(game, owner):
    counts = Counter()
    for item in game.inventory.get(owner).items:
        counts[item.definition] += item.count
    return counts


def run_example(game, name, typed=""):
    addresses = {
        "HAVERSACK_INVENTORY_ADDRESS": game.inventory_service.address,
        "HAVERSACK_LOOT_ADDRESS": game.loot_service.address,
    }
    program = [sys.executable, FIXTURE / "examples" / name]
    run = subprocess.run(program, input=typed, env=os.environ | addresses, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


def test_the_fixture_has_every_kind_of_key_that_the_release_stores():
    kinds = {re.sub(r"\{[^}]*\}:?", "", name).split(":")[:2][-1] for name in STORED | ON_A_CLUSTER}
    assert kinds == {
        *("catalog", "", "index", "log", "history", "receipt", "exchange"),
        *("tables", "pending", "doubts", "reviews", "pity-reviews", "roll", "answer", "expiries", "turn"),
        *("once", "spent", "pity", "mortal", "pity-receipt", "import-receipt"),
    }


def test_bags_keep_their_size_and_contents_and_the_smith_what_it_bought(game):
    kai = game.inventory.get("kai")
    items, containers = ({each.id: each for each in part} for part in (kai.items, kai.containers))
    (herbs,) = (item for item in kai.items if item.definition == "red_cap")
    pouch = items[containers[herbs.position.container].bag]
    assert (herbs.count, containers[pouch.position.container].spec.width) == (9, 6)
    assert {"durability": 7} in map(attributes_of, game.inventory.get("tomb-smith").items)


def test_every_once_key_still_holds_in_the_life_that_used_it(game):
    inventory, loot = game.inventory, game.loot
    before = [inventory.get(owner).items for owner in ("kai", "tomb", "dungeon", "coffer")]
    for key in ("order-1", "season-1"):
        with pytest.raises(errors.AlreadyApplied):
            inventory.apply("kai", ops.add("gold"), once_key=key)
    repeats = [
        loot.grant("kai", table="gems", once_key="box-1"),
        loot.grant("kai", table="gems", once_key="weekly"),
        loot.grant("coffer", table="gems", once_key="filled"),
        loot.drop("tomb", HERE, table="gems", once_key="king-1"),
        loot.drop("dungeon", HERE, table="gems", once_key="king-2"),
        loot.spawn("tomb", HERE, "jade", once_key="barrel"),
    ]
    assert [each.replayed for each in repeats] == [True] * 6
    assert [inventory.get(owner).items for owner in ("kai", "tomb", "dungeon", "coffer")] == before
    assert not loot.grant("respawning", table="gems", once_key="filled").replayed


def test_the_pending_roll_arrives_once_at_its_price_and_the_one_in_doubt_stays(game):
    first, repeat = (game.loot.grant("pat", table="gems", once_key="box-1") for _ in range(2))
    assert (first.roll.origin.table, first.roll.id) == ("loot_box", repeat.roll.id)
    (won,) = first.roll.results[0].items
    assert holdings(game, "pat") - holdings(game, "dot") == {won.definition: won.count}
    assert holdings(game, "dot") - holdings(game, "pat") == {"gold": 30}
    assert [(roll.player, roll.status) for roll in game.loot.audit_rolls()] == [
        ("dot", loot_pb2.ROLL_STATUS_IN_DOUBT)
    ]


def test_rolls_replay_and_pity_goes_on(game, monkeypatch, capsys):
    assert "4 matched, 0 differed" in command(game, monkeypatch, capsys)("replay", "kai")
    assert game.loot.grant("mia", table="loot_box").roll.results[0].items[0].definition == "dawnbringer"


def test_receipts_replay_and_history_restores(game, monkeypatch, capsys):
    """An export has neither."""
    inventory, is_whole = game.inventory, game.source == "redis"
    assert inventory.delete("old-chest", request_id="cleared") == is_whole
    assert bool(inventory.get_life("old-chest").life.ended_at_ms) == is_whole
    if is_whole:
        assert inventory.owner("kai", request_id="pearls", once_key="order-1").add("moon_pearl", 500).replayed
        price = ops.of("moon_pearl", 10)
        box = {"table": "loot_box", "draws": 3, "cost": price, "once_key": "box-1", "seed": 1}
        assert game.loot.grant("kai", **box, request_id="box").replayed
        lost = next(
            each for each in inventory.history("kai") if each.operation == "remove" and each.item.contents
        )
        assert "Restored 4 × jade" in command(game, monkeypatch, capsys)("restore", "kai", lost.id)


@pytest.mark.parametrize("example", PRINTED)
def test_the_releases_short_examples_print_what_they_did(game, example):
    assert run_example(game, example) == PRINTED[example]


def test_the_releases_game_server_plays_on_with_the_stored_players(game, monkeypatch, capsys):
    before = holdings(game, "kai")
    moves = ["join", "open box-1", "kill altar king-1", "buy arrow 5", "open box-2", "kill altar altar-1"]
    printed = run_example(game, "game_server.py", "".join(f"kai {move}\n" for move in moves))
    assert [line for line in printed if line.startswith("kai:")] == ["kai: box-1 is already open"]
    assert before - holdings(game, "kai") == {"gold": 5, "moon_pearl": 10}
    assert holdings(game, "tomb")["wisp_jar"] == 1
    game.loot.get_pity("pat")
    command(game, monkeypatch, capsys)("audit", "--doubts-since", "2021-01-01")


@pytest.mark.cluster
def test_exchanges_that_the_release_broke_off_on_a_cluster_end_whole(cluster, tmp_path):
    with Deployment(cluster.settings()["redis_url"], tmp_path) as deployment:
        raw_keys.load(deployment.redis, deployment.namespace, ON_A_CLUSTER)
        game = Services(deployment, **SETTINGS, exchange_sweep_seconds=0.01)
        wait_until(lambda: not left_for_good(deployment, *map(game.inventory.owner, EXCHANGERS)))
        gold = {step: [holdings(game, f"{role}-{step}")["gold"] for role in ROLES] for step in STEPS}
    # The one that was only prepared is long past its deadline.
    assert gold == {"prepare": [100, 100], "decide": [60, 140], "finish": [60, 140]}
