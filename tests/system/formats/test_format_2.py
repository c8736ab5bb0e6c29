"""Every later release must pass these. The files in format_2/ never change: if one fails, mend the code."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

from haversack import errors, ops
from haversack_tools.support import backup
from haversack_tools.support.replay import roll_again, ruleset_from
from tests.helpers.services import Services
from tests.system.formats import answers, raw_keys, raw_tables
from tests.system.formats.make_fixture import SETTINGS, wait_for_ledgers
from tests.tools.support.game import command

FIXTURE = Path(__file__).with_name("format_2")
STORES = ["sqlite", "postgresql"]
only_stored = pytest.mark.parametrize("game", STORES, indirect=True)


@pytest.fixture(params=[*STORES, "export"])
def game(deployment, request):
    """Starts on Redis and a ledger as they were left; or on nothing, and imports the export."""
    source = request.param
    folder = FIXTURE / ("sqlite" if source == "export" else source)
    if source == "postgresql":
        deployment.new_ledger = request.getfixturevalue("postgresql").new_ledger
    if source in STORES:
        raw_keys.load(deployment.redis, deployment.namespace, json.loads((folder / "redis.json").read_text()))
        raw_tables.load(deployment.ledger_url(), (folder / "ledger.sql").read_text("utf-8"))
    services = Services(deployment, **SETTINGS, ledger_drain_seconds=0.05)
    if source == "export":
        backup.Import(folder / "export.jsonl").run(services.inventory, services.loot)
    wait_for_ledgers(services)
    services.answered = defaultdict(list)
    for name, each in map(json.loads, (folder / "answers.jsonl").read_text().splitlines()):
        services.answered[name].append(each)
    return services


def known_part(now, then):
    """Returns an answer without the fields that it has gained, which a later release may add."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def count(game, owner, definition):
    return sum(item.count for item in game.inventory.get(owner).items if item.definition == definition)


def test_owners_rolls_and_counters_read_as_they_did(game):
    state = answers.of_state(game.inventory, game.loot)
    for name, now in state.items():
        if name not in ("items of smith", "containers of smith"):  # Its stock has returned.
            assert known_part(now, game.answered[name]) == game.answered[name], name
    assert (len(state["items of eve"]), len(state["rolls of eve"])) == (13, 3)


@only_stored
def test_the_ledger_reads_as_it_did_and_goes_on_from_there(game):
    for name, now in answers.of_ledger(game.inventory, game.loot).items():
        then = game.answered[name]
        assert then and known_part(now[: len(then)], then) == then, name
    assert not list(game.inventory.history("erased"))


@only_stored
def test_what_had_not_reached_the_ledger_joins_its_feed(game):
    def rest(client, name):
        return list(client.feed(after_position=int(game.answered[name][-1]["position"])))

    gains = [record.entry for record in rest(game.inventory, "feed of events") if record.entry.owner == "bob"]
    assert [entry.item.definition for entry in gains] == ["ell", "arrow"]
    assert [record.roll.id for record in rest(game.loot, "feed of rolls")] == [gains[1].roll_id]


def test_every_roll_that_has_a_result_replays(game):
    loot = game.loot
    rolls = [roll for owner in ("ada", "bob", "dan", "eve") for roll in loot.list_rolls(owner)]
    finished = [roll for roll in rolls if roll.HasField("seed")]
    assert sorted(roll.seed for roll in finished) == [1, 2, 3, 4, 5, 6, 7]
    assert all(
        roll_again(roll, ruleset_from(loot.get_tables(roll.tables_version))).matches for roll in finished
    )


def test_once_keys_still_refuse_unless_they_have_expired(game):
    for key in ("order-1", "season-1"):
        with pytest.raises(errors.AlreadyApplied):
            game.inventory.apply("ada", ops.add("ring"), once_key=key)
    game.inventory.apply("ada", ops.add("ring"), once_key="daily")
    gift = game.loot.grant("bob", table="wish", once_key="gift")
    boss = game.loot.drop("cave", (0, 0), table="wish", once_key="boss")
    barrel = game.loot.spawn("cave", (0, 0), "ring", once_key="barrel")
    assert [each.replayed for each in (gift, boss, barrel)] == [True] * 3


@only_stored
def test_receipts_still_replay(game):
    assert game.inventory.owner("bob", request_id="first-gold").add("gold", 3, to="wallet").replayed


def test_the_freeze_and_the_limits_of_items_and_offers_hold(game):
    eve = game.inventory.owner("eve")
    with pytest.raises(errors.OwnerFrozen):
        eve.add("gold")
    eve.unfreeze()
    shopping = eve.using(counterparty="smith")
    for refused in (lambda: eve.add("crown"), lambda: shopping.buy(ops.of("sight", 2))):
        with pytest.raises(errors.LimitReached):
            refused()
    shopping.buy(ops.of("sight", 1))
    shopping.buy(ops.of("potion", 3))
    eve.add("stone")
    assert [count(game, "eve", name) for name in ("sight", "potion", "pebble")] == [3, 4, 1]


def test_pity_limits_and_boxes_go_on(game):
    game.inventory.owner("eve").unfreeze()
    assert game.loot.grant("ada", table="wish").roll.results[0].items[0].definition == "ring"
    game.loot.grant("eve", table="lucky_box")
    with pytest.raises(errors.LimitReached):
        game.loot.grant("eve", table="lucky_box")
    game.loot.grant("eve", table="throne")
    assert [count(game, "eve", name) for name in ("crown", "egg")] == [1, 3]


def test_the_unfinished_rolls_can_be_finished_and_then_the_audit_is_clean(game, monkeypatch, capsys):
    haversack = command(game, monkeypatch, capsys)
    findings = json.loads(haversack("audit", "--json", status=1))["findings"]
    assert [(each["kind"], each["owner"]) for each in findings] == [("stuck", "cat"), ("in_doubt", "dan")]
    assert game.loot.get_pity("cat") == {"ring": 1}
    (roll,) = game.loot.list_rolls("dan")
    haversack("settle", "dan", roll.id, "--deliver")
    assert [count(game, player, "arrow") for player in ("cat", "dan")] == [1, 1]
    assert haversack("audit").startswith("OK: 7 owners")
