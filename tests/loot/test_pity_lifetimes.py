"""Pity goes with a player that ended with a lifetime, and stays with any other."""

import json
import threading

import pytest

from haversack import ops
from tests.helpers.deployment import Deployment
from tests.helpers.redis_proxies import RedisProxies
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game
from tests.loot.lives import BRIEF_LOG, LONG, has_pity, let_expire, traces, wait_for_a_review

NO_RECORDS = {"rolls": [], "once_keys": []}


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    """A game of its own, since one of its replicas sweeps."""
    with Deployment(redis_url, tmp_path_factory.mktemp("pity-lifetimes")) as deployment:
        yield Game(deployment)


@pytest.fixture(scope="module")
def forgetful(game):
    return game.replica(**BRIEF_LOG)[1]


@pytest.mark.parametrize("named", [False, True], ids=["no player", "itself"])
def test_a_chests_own_pity_lasts_as_long_as_the_chest(game, forgetful, named):
    chest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(chest, table="wish", player=chest if named else "")
    wait_for_a_review(game, forgetful)
    assert forgetful.get_pity(chest) == {"ring": 1} and has_pity(game, chest)
    game.inventory.delete(chest)
    wait_until(lambda: not traces(game, chest))


def test_the_pity_of_a_killer_with_a_lifetime_goes_with_it(game, forgetful, zone):
    guest = game.owner(lifetime_seconds=LONG)
    forgetful.drop(zone, HERE, table="wish", player=guest)
    assert has_pity(game, guest)
    let_expire(game, guest)
    wait_until(lambda: not traces(game, guest))


def import_pity(loot, owner):
    loot.import_player(
        json.dumps({"format": 1, "player": owner, "continues": False, "pity": {"ring": 1}} | NO_RECORDS)
    )


STARTS_OF_PITY = {
    "a grant": lambda game, loot, owner: loot.grant(owner, table="wish"),
    "a kill": lambda game, loot, owner: loot.drop(game.owner("zone"), HERE, table="wish", player=owner),
    "support": lambda game, loot, owner: loot.set_pity(owner, {"ring": 1}),
    "an import": lambda game, loot, owner: import_pity(loot, owner),
}
EACH_START = pytest.mark.parametrize("start_pity", STARTS_OF_PITY.values(), ids=STARTS_OF_PITY)
ENDS = {"expired": let_expire, "deleted": lambda game, owner: game.inventory.delete(owner)}


@EACH_START
@pytest.mark.parametrize("end", ENDS.values(), ids=ENDS)
def test_pity_goes_with_an_owner_that_was_given_its_lifetime_late(game, forgetful, start_pity, end):
    guest = game.owner()
    start_pity(game, forgetful, guest)
    wait_for_a_review(game, forgetful)
    assert forgetful.get_pity(guest) == {"ring": 1}
    game.inventory.apply(guest, ops.set_lifetime(LONG))
    end(game, guest)
    wait_until(lambda: not traces(game, guest))


def test_pity_that_was_set_before_its_owner_existed_goes_with_it(game, forgetful):
    forgetful.set_pity("late-chest", {"ring": 1})
    wait_for_a_review(game, forgetful)
    assert has_pity(game, "late-chest")
    game.inventory.create("late-chest", "zone", lifetime_seconds=0.001)
    wait_until(lambda: not traces(game, "late-chest"))


def test_pity_stays_with_a_player_whose_lifetime_was_lifted_just_before_it_was_deleted(game, forgetful):
    guest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(guest, table="wish")
    wait_until(lambda: game.keys_with(f"{{{guest}}}:mortal"))
    game.inventory.apply(guest, ops.set_lifetime(0))
    game.inventory.delete(guest)
    wait_until(lambda: game.keys_with(guest) == game.keys_with(f"{{{guest}}}:pity"))
    assert forgetful.get_pity(guest) == {"ring": 1}


@pytest.mark.parametrize("counters", [{}, {"ring": 2}], ids=["left alone", "set since"])
def test_pity_goes_with_a_known_lifetime_even_if_the_end_is_forgotten(game, forgetful, counters):
    guest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(guest, table="wish")
    wait_until(lambda: game.keys_with(f"{{{guest}}}:mortal"))
    game.inventory.erase_owner(guest)
    if counters:
        forgetful.set_pity(guest, counters)
    wait_until(lambda: not traces(game, guest))


@pytest.mark.parametrize(("before", "after"), [(LONG, 0), (0, LONG)], ids=["lifted", "given"])
def test_an_export_knows_of_a_lifetime_that_no_review_has_seen(deployment, before, after):
    game = Game(deployment)
    guest = game.owner(lifetime_seconds=before)
    reviewer, forgetful = game.replica(**BRIEF_LOG)
    forgetful.set_pity(guest, {"ring": 1})
    wait_for_a_review(game, forgetful)
    reviewer.stop()
    game.inventory.apply(guest, ops.set_lifetime(after))
    game.inventory.delete(guest)
    (part,) = game.loot.export_player(guest)
    game.inventory.erase_owner(guest)
    game.loot.erase_player(guest)
    assert not traces(game, guest)

    _, forgetful = game.replica(**BRIEF_LOG)
    forgetful.import_player(part)
    wait_until(lambda: not game.keys_with(f"{{{guest}}}:index"))
    wait_for_a_review(game, forgetful)
    wait_until(lambda: forgetful.get_pity(guest) == ({} if after else {"ring": 1}))


def test_a_player_is_reviewed_twice_in_the_time_that_an_end_is_remembered(deployment):
    game = Game(deployment, history_seconds=1000)
    _, loot = game.replica(drop_log_seconds=1, sweep_seconds=0.05)
    ada, before = game.owner(), deployment.now_ms()
    loot.set_pity(ada, {"ring": 1})
    (reviews,) = game.keys_with(":pity-reviews")
    wait_until(lambda: deployment.redis.zscore(reviews, ada) >= before + 500_000)
    assert deployment.redis.zscore(reviews, ada) <= deployment.now_ms() + 500_000


def test_a_review_that_looked_before_the_id_was_taken_again_spares_the_pity_set_since(deployment):
    game = Game(deployment)
    chest = game.owner(lifetime_seconds=LONG)
    game.loot.set_pity(chest, {"ring": 1})
    reviewer, _ = game.replica(**BRIEF_LOG)
    wait_until(lambda: game.keys_with(f"{{{chest}}}:mortal"))
    reviewer.stop()
    game.inventory.delete(chest)

    has_looked, may_conclude = threading.Event(), threading.Event()

    def hold_review(chunk):
        if b"_review_pity\r\n" in chunk and not has_looked.is_set():
            has_looked.set()
            may_conclude.wait(60)
        return chunk

    with RedisProxies(deployment) as proxies:
        proxies.edit_request = hold_review
        game.replica(**BRIEF_LOG | proxies.settings, redis_timeout_seconds=60)
        wait_until(has_looked.is_set)
        game.inventory.create(chest, "player")
        game.loot.set_pity(chest, {"ring": 3})
        may_conclude.set()
        wait_for_a_review(game, game.replica(**BRIEF_LOG)[1])
    assert game.loot.get_pity(chest) == {"ring": 3}


def test_a_real_players_pity_stays(game, forgetful):
    chest, opener, deleted = game.owner(lifetime_seconds=LONG), game.owner(), game.owner()
    made_lasting = game.owner(lifetime_seconds=LONG)
    for player in (opener, f"not-an-owner-{opener}"):
        forgetful.grant(chest, table="wish", player=player, once_key=player)
    for player in (deleted, made_lasting):
        forgetful.grant(player, table="wish", once_key="gift")
    game.inventory.apply(made_lasting, ops.set_lifetime(0))
    wait_for_a_review(game, forgetful)
    assert all(game.keys_with(f"{{{each}}}:pity") for each in (deleted, made_lasting))
    for owner in (chest, deleted, made_lasting):
        game.inventory.delete(owner)

    wait_until(
        lambda: not any(game.keys_with(f"{{{each}}}:index") for each in (chest, deleted, made_lasting))
    )
    players = opener, f"not-an-owner-{opener}", deleted, made_lasting
    assert [forgetful.get_pity(player) for player in players] == [{"ring": 1}] * 4
