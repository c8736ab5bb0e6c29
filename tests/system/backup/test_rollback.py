"""Rolling an owner back to an export, after it has traded."""

import json
import threading
from datetime import UTC, datetime

import pytest

from haversack import Inventory, errors, ops
from haversack.sync import inventory as sdk
from haversack.v1.history_pb2 import HISTORY_KIND_ROLLED_BACK
from haversack_tools.local.ports import free_port
from haversack_tools.support import backup, export_file
from tests.helpers.deployment import Deployment
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.ledger import game as ledger_game
from tests.system.backup.states import imbalances, wait_until_trimmed
from tests.tools.support.game import Game, give


@pytest.fixture
def exported(game, haversack, file):
    game.ada.add("gold", 1500)
    give(game.ada, game.cat, ops.of("gold", 500))  # This one is in the file, on both sides.
    haversack("export", file)
    return file


@pytest.fixture
def roll_back(haversack, exported):
    def run(*owners, force=False, status=0):
        options = [part for owner in owners for part in ("--owner", owner)] + ["--force"] * force
        return haversack("import", exported, "--overwrite", *options, status=status)

    return run


def gold(game):
    return [game.count(owner, "gold") for owner in (game.ada, game.bob, game.cat)]


def pay(giver, receiver, amount, **options):
    return give(giver.using(**options), receiver, ops.of("gold", amount))


@pytest.mark.parametrize("history_is_in", ["redis", "the ledger"])
def test_giving_1000_gold_away_and_rolling_back_is_refused_unless_forced_and_then_audited(
    game, roll_back, history_is_in
):
    game.loot.grant("ada", table="wish")
    pay(game.ada, game.bob, 1000, request_id="trade-17")
    if history_is_in == "the ledger":
        wait_until_trimmed(game.deployment)

    printed = roll_back("ada", "cave", status=1)
    assert "'ada' has traded since the export: gave 1,000 gold to 'bob' at 20" in printed
    assert "(request 'trade-17')" in printed and "'cat'" not in printed
    assert (gold(game), game.loot.get_pity("ada")) == ([0, 1000, 500], {"ring": 1})
    assert game.inventory.get("cave").revision == 1

    assert "haversack audit" in roll_back("ada", force=True)
    assert gold(game) == [1000, 1000, 500]
    assert imbalances(game.inventory) == [("NOT_GIVEN", "bob", "gold", 1000)]
    (entry,) = game.inventory.history("ada", kinds=[HISTORY_KIND_ROLLED_BACK])
    assert (entry.trade.request_id, entry.trade.given, entry.amount) == ("trade-17", 1000, 0)


def test_what_was_received_is_reported_as_lost(game, roll_back):
    pay(game.cat, game.ada, 30)
    assert "received 30 gold from 'cat'" in roll_back("ada", status=1)
    roll_back("ada", force=True)
    assert imbalances(game.inventory) == [("NOT_RECEIVED", "cat", "gold", 30)]


def test_owners_that_traded_only_with_each_other_go_back_together(game, roll_back):
    pay(game.ada, game.bob, 1000)
    pay(game.bob, game.cat, 10)
    printed = roll_back("ada", "bob", status=1)
    assert "'bob' has traded since the export: gave 10 gold to 'cat'" in printed and "'ada'" not in printed
    roll_back()
    assert (gold(game), imbalances(game.inventory)) == ([1000, 0, 500], [])


def test_a_partner_that_is_newer_than_the_export_cannot_go_back_to_it(game, roll_back):
    pay(game.ada, game.owner("eve"), 5)
    assert "gave 5 gold to 'eve'" in roll_back(status=1)


def test_a_trade_is_reported_once_and_no_longer_when_its_other_side_goes_back(game, roll_back):
    pay(game.ada, game.bob, 1000)
    roll_back("ada", force=True)
    roll_back("ada")
    assert imbalances(game.inventory) == [("NOT_GIVEN", "bob", "gold", 1000)]
    roll_back("ada", "bob")
    assert (gold(game), imbalances(game.inventory)) == ([1000, 0, 500], [])


def test_going_forward_again_to_a_later_copy_mends_the_books(game, roll_back):
    pay(game.ada, game.bob, 1000)
    later = game.inventory.export_owner("ada")
    roll_back("ada", force=True)
    with pytest.raises(errors.TradedSince, match="which an import has undone"):
        game.inventory.import_owner(later, overwrite=True)
    game.inventory.import_owner(later, overwrite=True, force=True)
    assert (gold(game), imbalances(game.inventory)) == ([0, 1000, 500], [])


def test_a_deleted_owner_is_checked_too_and_the_audit_hears_if_it_is_merely_added(
    game, haversack, exported, roll_back
):
    pay(game.ada, game.bob, 1000)
    game.inventory.delete("ada")
    assert "gave 1,000 gold" in roll_back("ada", status=1)
    haversack("import", exported, "--owner", "ada")
    assert imbalances(game.inventory) == [("NOT_GIVEN", "bob", "gold", 1000)]


@pytest.mark.parametrize("piece_bytes", [sdk.UPLOADED_AT_ONCE, 100], ids=["import", "upload"])
def test_the_service_refuses_by_itself_and_names_a_few_trades(game, monkeypatch, piece_bytes):
    monkeypatch.setattr(sdk, "UPLOADED_AT_ONCE", piece_bytes)
    game.ada.add("gold", 100)
    copy = game.inventory.export_owner("ada")
    for _ in range(7):
        pay(game.ada, game.bob, 1)
    pay(game.ada, game.cat, 2)
    with pytest.raises(errors.TradedSince, match=r"gave 2 gold to 'cat'.*; and 3 more$"):
        game.inventory.import_owner(copy, overwrite=True)
    assert game.inventory.import_owner(copy, overwrite=True, together_with=["bob", "cat"])
    pay(game.ada, game.bob, 1)
    assert game.inventory.import_owner(copy, overwrite=True, force=True)


def test_a_trade_between_the_services_check_and_its_write_is_noticed(game, deployment):
    game.ada.add("gold", 100)
    copy, has_traded = game.inventory.export_owner("ada"), threading.Event()

    def trade_first(chunk):
        if b"index_digest" in chunk and not has_traded.is_set():
            has_traded.set()
            pay(game.ada, game.bob, 100)
        return chunk

    with RedisProxies(deployment) as proxy:
        service = deployment.start("inventory", **proxy.settings)
        proxy.edit_request = trade_first
        with Inventory(service.address, timeout=30) as client, pytest.raises(errors.TradedSince):
            client.import_owner(copy, overwrite=True)
    assert gold(game) == [0, 100, 0]


def test_a_trade_after_the_commands_check_leaves_the_owner_and_its_pity_alone(game, exported):
    def progress(steps, label, total=None):
        if label == "Importing owners":
            pay(game.ada, game.bob, 1)
        return steps

    game.loot.grant("ada", table="wish")
    backup.export(game.inventory, game.loot, exported)
    game.loot.grant("ada", table="wish")
    job = backup.Import(exported, only=["ada"])
    job.run(game.inventory, game.loot, overwrite=True, progress=progress)
    assert "gave 1 gold to 'bob'" in job.tallies["owner"].refused[0]
    assert (gold(game), game.loot.get_pity("ada")) == ([999, 1, 500], {"ring": 2})


def test_a_file_of_format_1_is_judged_from_the_time_that_it_started(game, deployment, exported, roll_back):
    started = deployment.now_ms() // 1000 + 2
    records = list(export_file.read(exported))
    for record in records:
        record.data.pop("moment", None)
    export_file.write(exported, records)
    heading = {"kind": "haversack-export", "format": 1}
    heading["started"] = f"{datetime.fromtimestamp(started, UTC):%FT%TZ}"
    exported.write_text("\n".join([json.dumps(heading), *exported.read_text().splitlines()[1:]]))
    deployment.wait_for_clock(started * 1000)
    pay(game.ada, game.bob, 1000)
    printed = roll_back("ada", status=1)
    assert "gave 1,000 gold to 'bob'" in printed and "'cat'" not in printed

    (bare,) = [json.dumps(each.data) for each in records if (each.kind, each.name) == ("owner", "ada")]
    with pytest.raises(errors.TradedSince, match="gave 500 gold to 'cat'"):  # It may be as old as its owner.
        game.inventory.import_owner(bare, overwrite=True)


def test_an_erasure_hides_trades_and_so_needs_force(game, roll_back):
    pay(game.ada, game.bob, 1000)
    game.inventory.erase_owner("ada")
    assert "may have traded since the export: it has been erased since" in roll_back("ada", status=1)
    wait_until_trimmed(game.deployment)
    assert "it has been erased since" in roll_back("ada", status=1)


def test_a_history_that_is_cut_is_not_taken_for_one_without_trades(deployment):
    game = Game(deployment, ledger_url="none", history_length=3).publish().start_over()
    game.ada.add("gold", 100)
    copy = game.inventory.export_owner("ada")
    assert game.inventory.check_rollback("ada", json.loads(copy)["moment"]).objection == ""
    pay(game.ada, game.bob, 100)
    deployment.wait_for_clock(deployment.now_ms())
    for _ in range(3):
        game.ada.add("arrow")
    with pytest.raises(errors.TradedSince, match="its history is not whole before"):
        game.inventory.import_owner(copy, overwrite=True)


def test_with_the_ledger_away_a_rollback_needs_force(deployment):
    game = ledger_game.Game(deployment)
    ada = game.new()
    copy = game.inventory.export_owner(ada.id)
    game.restart(ledger_url=f"postgresql://nobody@127.0.0.1:{free_port()}/away")
    with pytest.raises(errors.TradedSince, match="its history cannot be read"):
        game.inventory.import_owner(copy, overwrite=True)
    assert game.inventory.import_owner(copy, overwrite=True, force=True)


def test_a_rollback_that_redis_loses_leaves_the_books_too(deployment):
    game = ledger_game.Game(deployment, **ledger_game.NEVER_TRIM)
    ada, bob = game.new(), game.new()
    ada.add("gold", 100)
    copy = game.inventory.export_owner(ada.id)
    pay(ada, bob, 100)
    lose_the_rest = game.save_redis()
    game.restart(**ledger_game.NEVER_TRIM)
    game.inventory.import_owner(copy, overwrite=True, force=True)
    assert imbalances(game.inventory) == [("NOT_GIVEN", bob.id, "gold", 100)]
    lose_the_rest()
    game.restart(**ledger_game.NEVER_TRIM)
    wait_until(lambda: not imbalances(game.inventory))
    game.assert_the_books_balance()


def test_an_import_into_an_empty_deployment_can_be_run_again(game, haversack, exported, redis_url, tmp_path):
    with Deployment(redis_url, tmp_path) as empty:
        copy = Game(empty)
        haversack("import", exported, at=copy)
        assert "4 replaced" in haversack("import", exported, "--overwrite", at=copy)


def test_force_alone_is_a_mistake(haversack, exported):
    assert "--force needs --overwrite" in haversack("import", exported, "--force", status=1)
