"""The roll log in the ledger."""

import json

import pytest

from haversack import errors, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.ledger_pb2 import GAP_CAUSE_NOT_KEPT, GAP_CAUSE_RETENTION
from tests.helpers import databases
from tests.helpers.waiting import wait_until
from tests.ledger.loot_game import LootGame
from tests.loot.game import HERE, RING, TABLES, won

UNREACHABLE = "sqlite:////no/such/folder/ledger.sqlite"


@pytest.fixture
def game(store, deployment):
    game = LootGame(deployment)
    yield game
    assert "Traceback" not in game.loot_service.process.output()


def test_rolls_leave_redis_and_the_log_still_has_each_once_in_order(game):
    ada, zone, loot = game.owner(), game.owner("zone"), game.loot

    def play():
        return [loot.grant(ada, table="wish").roll, *loot.drop(zone, HERE, table="hoard", player=ada).rolls]

    rolls = play() + play()
    game.wait_until_rolls_leave_redis()
    rolls += play()
    assert game.fed() == rolls  # The last two are now in both stores.

    request, listed = pb.ListRollsRequest(owner=ada, page_size=1), []
    for page in loot._pages("ListRolls", request, pb.ListRollsResponse):
        listed += page.rolls
    assert listed == list(loot.list_rolls(ada)) == rolls[::-1]
    assert list(loot.list_rolls(ada, kind="grant")) == rolls[-2::-2]
    assert (loot.get_roll(ada, rolls[0].id), game.gaps(ada)) == (rolls[0], [])
    with pytest.raises(errors.RollNotFound):
        loot.get_roll(zone, rolls[0].id)


def test_a_once_key_gets_its_first_answer_from_the_ledger(game):
    zone, party = game.owner("zone"), [game.owner(), game.owner()]

    def kill():
        return game.loot.drop(zone, HERE, table="skeleton", party=party, personal=True, once_key="boss")

    first = kill()
    game.wait_until_rolls_leave_redis()
    again = kill()
    assert (again.replayed, again.rolls, again.drops) == (True, first.rolls, first.drops)
    assert game.holdings(zone) == won(*first.rolls)


def test_with_no_database_a_late_repeat_is_refused_and_a_new_life_is_served(game):
    ada, chest = game.owner(), game.owner()
    for owner in (ada, chest):
        game.loot.grant(owner, table="hoard", once_key="gift")
    game.wait_until_rolls_leave_redis()
    game.inventory.delete(chest)
    game.inventory.create(chest, "player")
    game.restart(ledger_url=UNREACHABLE, receipt_seconds=1)

    with pytest.raises(errors.AlreadyApplied):
        game.loot.grant(ada, table="hoard", once_key="gift")
    assert not game.loot.grant(chest, table="hoard", once_key="gift").replayed
    assert [game.holdings(each) for each in (ada, chest)] == [{"gold": 250}] * 2


def test_with_no_database_the_log_gives_what_is_new_and_then_fails(game):
    ada = game.owner()
    game.restart(ledger_url=UNREACHABLE, receipt_seconds=60)
    roll = game.loot.grant(ada, table="wish").roll
    game.loot.timeout = 0.5
    log = game.loot.list_rolls(ada)
    assert next(log) == roll
    with pytest.raises(errors.Unavailable, match="database"):
        next(log)


def test_a_roll_that_both_stores_have_lost_is_not_delivered_again(game):
    game.restart(grant_delivery_seconds=1)
    ada = game.owner()
    game.loot.grant(ada, table="hoard", once_key="gift")
    (receipt,) = game.keys_with(f"{{{ada}}}:once:")
    keys = json.loads(game.inventory.export_owner(ada))["once_keys"]
    (rolls_key_ends_ms,) = (expiry for key, expiry in keys.items() if key.startswith("roll:"))
    assert rolls_key_ends_ms >= game.deployment.redis.pexpiretime(receipt)

    game.wait_until_rolls_leave_redis()
    game.restart(ledger_url="none", grant_delivery_seconds=1)
    game.deployment.redis.delete(
        *(key for key in game.deployment.keys_of(ada) if ":loot:" not in key and "receipt" in key)
    )
    game.loot.grant(ada, table="hoard", once_key="gift")
    assert game.holdings(ada) == {"gold": 250}


def test_the_feed_has_refusals_pity_and_publishes_and_filters_them(game):
    ada, zone = game.owner(), game.owner("zone")
    with pytest.raises(errors.NotEnough):
        game.loot.grant(ada, table="wish", cost=ops.of("gem", 1))
    game.loot.set_pity(ada, {"ring": 3})
    game.loot.set_pity(ada, {"ring": 1}, request_id="second")
    (dropped,) = game.loot.drop(zone, HERE, source="boss", player=ada).rolls
    game.loot.publish_tables(TABLES | {"pools": {}}, note="No more pools")

    own = list(game.loot.feed(owners=[ada]))
    assert (own[0].roll.status, list(own[0].roll.results)) == (pb.ROLL_STATUS_VOIDED, [])
    assert (own[2].pity.before, own[2].pity.after, own[2].pity.request_id) == (
        {"ring": 3},
        {"ring": 1},
        "second",
    )
    assert (
        game.fed(owners=[zone]) == game.fed(origins=["boss"]) == game.fed(kinds=[dropped.kind]) == [dropped]
    )
    assert [each.publication.note for each in game.loot.feed() if each.publication.version == 2] == [
        "No more pools"
    ]
    assert [each.roll for each in game.loot.feed(resume_token=own[2].resume_token, owners=[ada])] == [dropped]


def test_a_log_that_redis_kept_alone_becomes_the_start_of_the_ledger(store, deployment):
    game = LootGame(deployment, ledger_url="none")
    ada = game.owner()
    rolls = [game.loot.grant(ada, table="wish").roll for _ in range(3)]
    assert game.gaps(ada) == [GAP_CAUSE_RETENTION]
    game.restart()
    game.wait_until_ready()
    assert game.fed() == rolls

    game.restart(ledger_url="none")
    wait_until(lambda: game.deployment.redis.hget(f"{deployment.namespace}:loot:ledger", "lapsed"))
    rolls.append(game.loot.grant(ada, table="wish").roll)
    game.restart()
    wait_until(lambda: game.loot.get_ledger().gaps)
    game.wait_until_ready()
    assert (game.fed(), game.loot.drop_rates(table="wish").draws) == (rolls, 4)


def test_a_game_that_is_older_than_its_ledger_says_so(store, deployment):
    game = LootGame(deployment, ledger_url="none")
    deployment.wait_for_clock(deployment.now_ms() + 100)
    game.restart(drop_log_seconds=0.1)
    game.wait_until_ready()
    assert (game.gaps("ada"), game.gaps("ada", kind="grant")) == ([GAP_CAUSE_NOT_KEPT], [])


def test_a_retention_for_drops_spares_grants_and_totals_and_leaves_a_gap(game):
    ada, zone = game.owner(), game.owner("zone")
    granted = game.loot.grant(ada, table="hoard").roll
    (dropped,) = game.loot.drop(zone, HERE, table="hoard", player=ada).rolls
    game.wait_until_rolls_leave_redis()
    game.restart(drop_log_seconds=1)
    game.loot.drop(zone, HERE, table="hoard", player=ada)

    wait_until(lambda: game.fed() == [granted] == list(game.loot.list_rolls(ada)))
    assert [each.gap.cause for each in game.loot.feed() if each.HasField("gap")] == [GAP_CAUSE_RETENTION]
    assert (game.gaps(ada), game.gaps(ada, kind="grant")) == ([GAP_CAUSE_RETENTION], [])
    with pytest.raises(errors.RollNotFound, match="is cut"):
        game.loot.get_roll(ada, dropped.id)
    assert game.loot.drop_rates(table="hoard").draws == 3


def test_with_both_retentions_every_old_roll_goes(game):
    ada = game.owner()
    game.loot.grant(ada, table="hoard")
    (record,) = game.loot.feed(owners=[ada])
    game.loot.grant(ada, table="hoard")
    game.restart(drop_log_seconds=0.2, grant_log_seconds=0.3)
    wait_until(lambda: not list(game.loot.list_rolls(ada)))
    assert game.gaps(ada, kind="grant")[-1] == GAP_CAUSE_RETENTION
    with pytest.raises(errors.FeedPositionLost):
        list(game.loot.feed(resume_token=record.resume_token))


def test_erasure_hides_the_rolls_at_once_and_then_deletes_them(game):
    ada, bob = game.owner(), game.owner()
    game.loot.grant(ada, table="wish", note="ada's secret")
    game.loot.set_pity(ada, {"ring": 2})
    kept = game.loot.grant(bob, table="wish").roll
    game.wait_until_rolls_leave_redis()
    game.restart(ledger_drain_seconds=10)
    game.wait_until_ready()

    assert game.loot.erase_player(ada)
    assert list(game.loot.list_rolls(ada)) == []

    game.restart()
    assert [each.erased_player for each in game.loot.feed(owners=[ada])] == [ada]
    bodies = databases.execute(game.deployment.ledger_url(), "SELECT body FROM loot_rows")
    assert (game.fed(), [body for (body,) in bodies if b"secret" in body]) == ([kept], [])


def test_erasure_hides_the_changes_of_pity_at_once_but_no_later_one(game):
    game.loot.set_pity("ada", {"ring": 2}, note="ada's secret")
    wait_until(lambda: list(game.loot.pity_changes("ada")))
    game.restart(ledger_drain_seconds=10)
    game.wait_until_ready()

    assert game.loot.erase_player("ada")
    assert list(game.loot.pity_changes("ada")) == []

    game.restart()
    game.loot.set_pity("ada", {"ring": 1}, note="a new start")
    wait_until(lambda: [each.note for each in game.loot.pity_changes("ada")] == ["a new start"])


def test_an_export_has_the_recent_rolls_that_have_left_redis_and_an_import_adds_none_twice(game):
    ada = game.owner()
    first = game.loot.grant(ada, table="hoard", once_key="gift")
    rolls = [first.roll, game.loot.grant(ada, table="hoard").roll]
    keyless = game.owner()
    game.loot.grant(keyless, table="hoard")
    game.wait_until_rolls_leave_redis()
    assert sorted(game.loot.list_players()) == sorted([ada, keyless])
    parts = list(game.loot.export_player(ada))

    game.loot.import_player(parts, overwrite=True)
    assert game.fed(owners=[ada]) == rolls
    game.loot.erase_player(ada)
    game.loot.import_player(parts)
    game.wait_until_rolls_leave_redis()

    assert list(game.loot.list_rolls(ada)) == rolls[::-1]
    assert game.loot.grant(ada, table="hoard", once_key="gift").outcome == first.outcome
    assert game.loot.drop_rates(table="hoard").draws == 3


def test_a_roll_that_redis_loses_is_undone(game):
    game.restart(ledger_pause_seconds=3600)
    ada, redis = game.owner(), game.deployment.redis
    kept = game.loot.grant(ada, table="hoard").roll
    assert game.fed() == [kept]
    saved = {key: redis.dump(key) for key in game.keys_with(":loot:{")}
    lost = game.loot.grant(ada, table="hoard").roll
    assert game.fed() == [kept, lost]
    game.loot_service.stop()
    for key in game.keys_with(":loot:{"):
        redis.delete(key)
    for key, dump in saved.items():
        redis.restore(key, 0, dump)
    game.restart()

    wait_until(lambda: [each.undone for each in game.loot.feed() if each.HasField("undone")] == [lost])
    assert (list(game.loot.list_rolls(ada)), game.loot.drop_rates(table="hoard").draws) == ([kept], 1)


def test_drop_rates_count_each_draw_against_its_own_version_and_context(game):
    ada = game.owner()
    coin = {"entries": [{"item": "gem", "count": 2}, {"item": "bone", "weight": 3, "min_level": 5}]}
    game.loot.publish_tables({"tables": {"coin": coin}})
    rolls = [game.loot.grant(ada, table="coin", draws=40, level=level).roll for level in (1, 5)]
    game.loot.publish_tables({"tables": {"coin": {"entries": [{"item": "gem"}, {"item": "gold"}]}}})
    rolls.append(game.loot.grant(ada, table="coin", draws=20).roll)

    rates = game.loot.drop_rates(table="coin")

    assert (rates.draws, rates.draws_left_out, rates.has_pity, rates.is_estimate) == (100, 0, False, False)
    assert [(each.definition, each.expected_draws, each.expected_amount) for each in rates.items] == [
        ("gem", pytest.approx(40 + 10 + 10), pytest.approx(80 + 20 + 10)),
        ("bone", pytest.approx(30), pytest.approx(30)),
        ("gold", pytest.approx(10), pytest.approx(10)),
    ]
    assert {each.definition: each.amount for each in rates.items} == won(*rolls)
    assert sum(each.draws for each in rates.items) == 100
    assert rates.items[0].deviation == pytest.approx((40 * 3 / 16 + 20 / 4) ** 0.5)
    assert game.loot.drop_rates(table="coin", until_ms=1).draws == 0
    with pytest.raises(errors.ContentNotFound):
        game.loot.drop_rates(table="cion")


def test_the_log_can_start_at_a_time_in_either_store(game):
    ada, rolls = game.owner(), []
    for number in range(4):
        rolls.append(game.loot.grant(ada, table="wish").roll)
        game.deployment.wait_for_clock(rolls[-1].recorded_at_ms)
        if number == 1:
            game.wait_until_rolls_leave_redis()
    for count, until_ms in enumerate([*(roll.recorded_at_ms for roll in rolls), 2**53]):
        assert list(game.loot.list_rolls(ada, until_ms=until_ms, page_size=1)) == rolls[:count][::-1]
    assert list(game.loot.list_rolls(ada, until_ms=2)) == []


def test_changes_of_pity_are_listed_with_their_notes(game):
    for player, misses in (("ada", 3), ("bo", 4), ("ada", 5), ("ada", 0)):
        game.loot.set_pity(player, {"luck": misses}, note=f"ticket {misses}")
    wait_until(lambda: len(list(game.loot.pity_changes("ada"))) == 3)
    request = pb.ListPityChangesRequest(player="ada", page_size=2)
    pages = list(game.loot._pages("ListPityChanges", request, pb.ListPityChangesResponse))
    assert [[each.note for each in page.changes] for page in pages] == [
        ["ticket 0", "ticket 5"],
        ["ticket 3"],
    ]
    assert [each.before.get("luck", 0) for each in game.loot.pity_changes("ada")] == [5, 3, 0]


def test_a_rename_of_a_counter_is_listed_with_a_note_that_says_so(game):
    ada = game.owner()
    game.loot.set_pity(ada, {"ring": 3})
    renamed = RING | {"pity": {"counter": "band", "certain_at": 5, "renamed_from": ["ring"]}}
    game.loot.publish_tables({"tables": {"wish": {"entries": [renamed, {"item": "pebble"}]}}})
    game.loot.grant(ada, table="wish")
    wait_until(lambda: len(list(game.loot.pity_changes(ada))) == 2)
    rename = next(game.loot.pity_changes(ada))
    assert (rename.before, rename.after, rename.note) == (
        {"ring": 3, "band": 0},
        {"ring": 0, "band": 3},
        "The tables renamed these counters.",
    )
