"""A once key holds for one life of its receiver, and a receiver that is gone leaves no key behind."""

import json

import grpc
import pytest

from haversack import calls, errors, ops
from haversack.v1 import loot_pb2 as pb
from haversack.v1.loot_pb2_grpc import LootServiceStub
from tests.helpers.deployment import Deployment
from tests.helpers.waiting import wait_until
from tests.loot.game import HERE, Game
from tests.loot.lives import (
    BRIEF_LOG,
    LONG,
    forget_receipts,
    let_expire,
    once_keys_of,
    traces,
    wait_for_a_review,
    wait_for_the_log_to_go,
)
from tests.loot.racing import at_once

CALLS = {
    "grant": lambda loot, owner, **options: loot.grant(owner, table="hoard", to="overflow", **options),
    "drop": lambda loot, owner, **options: loot.drop(owner, HERE, table="hoard", **options),
    "spawn": lambda loot, owner, **options: loot.spawn(owner, HERE, ops.new_item("gold", 250), **options),
}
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


def create_again(game, owner, lifetime_seconds=LONG):
    let_expire(game, owner)
    game.inventory.create(owner, "zone", lifetime_seconds=lifetime_seconds)


@EACH_CALL
@pytest.mark.parametrize("lifetime_seconds", [LONG, 0], ids=["born mortal", "made mortal"])
def test_a_receiver_that_is_gone_leaves_no_key_behind(game, loot, forgetful, fill, lifetime_seconds):
    receiver, kept = game.owner("zone", lifetime_seconds), game.owner("zone", lifetime_seconds)
    fill(loot, kept, once_key="open")
    fill(forgetful, receiver, once_key="open")
    index = f"{game.deployment.owner_key(receiver)}:index"
    assert traces(game, kept) and once_keys_of(game, receiver) and game.deployment.redis.exists(index)

    let_expire(game, receiver)
    wait_until(lambda: not traces(game, receiver) and not game.deployment.redis.exists(index))


def test_each_kind_of_call_has_keys_of_its_own(game, loot):
    zone = game.owner("zone", LONG)
    game.inventory.apply(zone, ops.claim(), once_key="open")
    assert [fill(loot, zone, once_key="open").replayed for fill in CALLS.values()] == [False] * 3
    assert once_keys_of(game, zone) == {(kind, "open"): None for kind in CALLS}


def test_a_key_that_outlasted_the_log_refuses_even_when_the_table_is_gone(game, forgetful, ada):
    forgetful.grant(ada, table="hoard", once_key="season-1")
    wait_for_the_log_to_go(game, ada)
    with pytest.raises(errors.AlreadyApplied):
        forgetful.grant(ada, table="removed", once_key="season-1")
    with pytest.raises(errors.ContentNotFound):
        forgetful.grant(ada, table="removed", once_key="season-2")


def test_repeats_that_outlasted_the_log_pay_nothing_and_move_no_pity(game, forgetful, loot, ada):
    wish = {"table": "wish", "cost": ops.of("gem", 100), "once_key": "offer"}
    forgetful.grant(ada, **wish)
    wait_for_the_log_to_go(game, ada)

    def repeat(_):
        with pytest.raises(errors.AlreadyApplied, match="'offer' has been used"):
            loot.grant(ada, **wish)

    at_once(6, repeat)
    assert (game.holdings(ada), loot.get_pity(ada)) == ({"gem": 900, "pebble": 1}, {"ring": 1})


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
    expiries = {key: expiry for (_, key), expiry in once_keys_of(game, zone).items()}
    assert expiries["rat"] <= game.deployment.now_ms() + 500 < expiries["boss"]
    game.deployment.wait_for_clock(expiries["rat"])
    assert not fill(forgetful, zone, once_key="rat").replayed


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
    assert traces(game, chest)
    let_expire(game, chest)
    wait_until(lambda: not traces(game, chest))


def test_a_once_key_goes_with_its_owners_export(game, loot, ada):
    loot.grant(ada, table="hoard", once_key="gift")
    exported = game.inventory.export_owner(ada)
    game.inventory.erase_owner(ada)
    loot.erase_player(ada)

    game.inventory.import_owner(exported)
    with pytest.raises(errors.AlreadyApplied):
        loot.grant(ada, table="hoard", once_key="gift")


def test_a_repeat_that_is_too_late_for_the_log_is_still_told_that_its_key_is_used(game, ada):
    game.loot.grant(ada, table="hoard", once_key="used")
    forget_receipts(game, ada)

    def reason_for(once_key):
        request = pb.GrantRequest(
            owner=ada, origin={"table": "hoard"}, once_key=once_key, request_id=once_key
        )
        with (
            grpc.insecure_channel(game.loot_service.address) as channel,
            pytest.raises(grpc.RpcError) as failure,
        ):
            LootServiceStub(channel).Grant(request, metadata=calls.metadata("", age_seconds=100 * 24 * LONG))
        return calls.from_rpc_error(failure.value, "").reason

    assert [reason_for(key) for key in ("used", "unused")] == ["ALREADY_APPLIED", "REPEAT_TOO_LATE"]
