"""A once key holds for one life of its receiver, and a receiver that is gone leaves no key behind."""

import json
import threading

import pytest

from haversack import errors, ops
from tests.loot.game import HERE, Game
from tests.loot.racing import at_once
from tests.support.deployment import Deployment
from tests.support.redis_proxies import RedisProxies
from tests.support.waiting import wait_until

LONG = 3600
BRIEF_LOG = {"drop_log_seconds": 0.5, "grant_log_seconds": 0.5, "receipt_seconds": 0.5, "sweep_seconds": 0.1}
CALLS = {
    "grant": lambda loot, owner, **options: loot.grant(owner, table="hoard", to="overflow", **options),
    "drop": lambda loot, owner, **options: loot.drop(owner, HERE, table="hoard", **options),
    "spawn": lambda loot, owner, **options: loot.spawn(owner, HERE, ops.new_item("gold", 250), **options),
}
NO_RECORDS = {"rolls": [], "once_keys": []}
EACH_CALL = pytest.mark.parametrize("fill", CALLS.values(), ids=CALLS)


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    """A game of its own, since one of its replicas sweeps."""
    with Deployment(redis_url, tmp_path_factory.mktemp("lives")) as deployment:
        yield Game(deployment)


@pytest.fixture(scope="module")
def loot(game):
    return game.loot


@pytest.fixture(scope="module")
def forgetful(game):
    return game.replica(**BRIEF_LOG)[1]


def let_expire(game, owner):
    outcome = game.inventory.apply(owner, ops.set_lifetime(0.001))
    game.deployment.wait_for_clock(outcome.delta.info.expires_at_ms)


def create_again(game, owner, lifetime_seconds=LONG):
    let_expire(game, owner)
    game.inventory.create(owner, "zone", lifetime_seconds=lifetime_seconds)


def traces(game, owner):
    """The loot service's keys that are named for the owner, or list it."""
    sets = [key for key in game.keys_with("") if game.deployment.redis.type(key) == b"zset"]
    return game.keys_with(owner) + [
        key
        for key in sets
        if any(owner.encode() in each for each in game.deployment.redis.zrange(key, 0, -1))
    ]


def wait_for_the_log_to_go(game, owner):
    wait_until(lambda: not game.keys_with(f"{{{owner}}}:once:") + game.keys_with(f"{{{owner}}}:log"))


def wait_for_a_review(game, forgetful):
    """A chest that goes now is reviewed after all that were filled before it."""
    chest = game.owner("zone", LONG)
    CALLS["grant"](forgetful, chest, once_key="open")
    let_expire(game, chest)
    wait_until(lambda: not traces(game, chest))


@EACH_CALL
@pytest.mark.parametrize("lifetime_seconds", [LONG, 0], ids=["born mortal", "made mortal"])
def test_a_receiver_that_is_gone_leaves_no_key_behind(game, forgetful, fill, lifetime_seconds):
    receiver = game.owner("zone", lifetime_seconds)
    fill(forgetful, receiver, once_key="open")
    let_expire(game, receiver)
    wait_until(lambda: not traces(game, receiver))


def test_a_receiver_with_more_once_keys_than_one_batch_leaves_none_behind(game, forgetful):
    zone = game.owner("zone", LONG)
    for number in range(250):
        forgetful.drop(zone, HERE, table="empty", once_key=f"rat-{number}")
    game.inventory.delete(zone)
    wait_until(lambda: not traces(game, zone))


@pytest.mark.parametrize("named", [False, True], ids=["no player", "itself"])
def test_a_chests_own_pity_lasts_as_long_as_the_chest(game, forgetful, named):
    chest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(chest, table="wish", player=chest if named else "")
    wait_for_a_review(game, forgetful)
    assert forgetful.get_pity(chest) == {"ring": 1}
    game.inventory.delete(chest)
    wait_until(lambda: not traces(game, chest))


def test_the_pity_of_a_killer_with_a_lifetime_goes_with_it(game, forgetful, zone):
    guest = game.owner(lifetime_seconds=LONG)
    forgetful.drop(zone, HERE, table="wish", player=guest)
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


def test_pity_goes_with_a_known_lifetime_even_if_the_end_is_forgotten(game, forgetful):
    guest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(guest, table="wish")
    wait_until(lambda: game.keys_with(f"{{{guest}}}:mortal"))
    game.inventory.erase_owner(guest)
    wait_until(lambda: not traces(game, guest))


def test_a_player_is_reviewed_twice_in_the_time_that_an_end_is_remembered(deployment):
    game = Game(deployment, history_seconds=1000)
    _, loot = game.replica(drop_log_seconds=1, sweep_seconds=0.05)
    ada, before = game.owner(), deployment.now_ms()
    loot.set_pity(ada, {"ring": 1})
    (reviews,) = game.keys_with(":reviews")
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
        if b"_review\r\n" in chunk and not has_looked.is_set():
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
    settled = game.owner(lifetime_seconds=LONG)
    for player in (opener, f"not-an-owner-{opener}"):
        forgetful.grant(chest, table="wish", player=player, once_key=player)
    for player in (deleted, settled):
        forgetful.grant(player, table="wish", once_key="gift")
    game.inventory.apply(settled, ops.set_lifetime(0))
    wait_for_a_review(game, forgetful)
    for owner in (chest, deleted, settled):
        game.inventory.delete(owner)

    wait_until(lambda: not any(game.keys_with(f"{{{each}}}:index") for each in (chest, deleted, settled)))
    players = opener, f"not-an-owner-{opener}", deleted, settled
    assert [forgetful.get_pity(player) for player in players] == [{"ring": 1}] * 4


@EACH_CALL
@pytest.mark.parametrize("lifetime_seconds", [LONG, 0], ids=["born mortal", "made mortal"])
def test_a_once_key_serves_once_in_each_life(game, loot, fill, lifetime_seconds):
    receiver = game.owner("zone", lifetime_seconds)
    fill(loot, receiver, once_key="open")
    create_again(game, receiver, lifetime_seconds)
    answers = at_once(6, lambda _: fill(loot, receiver, once_key="open"))
    assert sorted(answer.replayed for answer in answers) == [False] + [True] * 5
    assert game.holdings(receiver) == {"gold": 250}


@EACH_CALL
def test_a_once_key_that_outlasted_the_log_serves_again_in_the_next_life(game, fill):
    service, unswept = game.replica(**BRIEF_LOG | {"sweep_seconds": LONG})
    receiver = game.owner("zone", LONG)
    fill(unswept, receiver, once_key="open")
    wait_for_the_log_to_go(game, receiver)
    create_again(game, receiver)
    assert not fill(unswept, receiver, once_key="open").replayed
    wait_for_the_log_to_go(game, receiver)
    with pytest.raises(errors.AlreadyApplied):
        fill(unswept, receiver, once_key="open")
    assert game.holdings(receiver) == {"gold": 250}
    service.stop()


@EACH_CALL
def test_a_retry_of_a_request_does_not_fill_the_next_life(game, loot, fill):
    receiver = game.owner("zone", LONG)
    fill(loot, receiver, once_key="open", request_id="first")
    create_again(game, receiver)
    assert fill(loot, receiver, once_key="open", request_id="first").replayed
    assert not game.holdings(receiver)


@pytest.mark.parametrize(("call", "extended_to"), [("grant", LONG), ("drop", LONG), ("grant", 0)])
def test_a_once_key_holds_when_the_lifetime_is_extended(game, forgetful, call, extended_to):
    fill = CALLS[call]
    receiver = game.owner("zone", LONG)
    first_end = game.inventory.apply(receiver, ops.set_lifetime(3)).delta.info.expires_at_ms
    fill(forgetful, receiver, once_key="open")
    game.inventory.apply(receiver, ops.set_lifetime(extended_to))
    game.deployment.wait_for_clock(first_end)
    wait_for_a_review(game, forgetful)
    with pytest.raises(errors.AlreadyApplied):
        fill(forgetful, receiver, once_key="open")
    assert game.holdings(receiver) == {"gold": 250}


@pytest.mark.parametrize("fill", [CALLS["drop"], CALLS["spawn"]], ids=["drop", "spawn"])
def test_in_a_lasting_zone_a_once_key_holds_as_long_as_asked(game, forgetful, zone, fill):
    fill(forgetful, zone, once_key="rat")
    fill(forgetful, zone, once_key="boss", once_key_seconds=LONG)
    wait_for_the_log_to_go(game, zone)
    with pytest.raises(errors.AlreadyApplied):
        fill(forgetful, zone, once_key="boss")
    assert not fill(forgetful, zone, once_key="rat").replayed
    assert all(game.deployment.redis.ttl(key) != -1 for key in traces(game, zone))


def test_an_imported_chest_still_leaves_nothing_behind(game, forgetful):
    chest = game.owner(lifetime_seconds=LONG)
    forgetful.grant(chest, table="wish", once_key="open")
    wait_for_the_log_to_go(game, chest)
    (part,) = forgetful.export_player(chest)
    forgetful.erase_player(chest)
    assert not traces(game, chest)

    forgetful.import_player(part)
    assert json.loads(*forgetful.export_player(chest)) == json.loads(part)
    with pytest.raises(errors.AlreadyApplied):
        forgetful.grant(chest, table="wish", once_key="open")
    let_expire(game, chest)
    wait_until(lambda: not traces(game, chest))
