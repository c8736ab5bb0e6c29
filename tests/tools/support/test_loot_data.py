"""The loot service's own export, import, erasure and audit."""

import json
import re

import pytest

from haversack import drop_request, errors, ops
from haversack.v1 import loot_pb2 as pb
from haversack_loot.storage.archive import BATCH
from tests.helpers.waiting import wait_until
from tests.tools.support.game import HERE


@pytest.fixture
def game_settings():
    """These look at what Redis holds. tests/ledger/test_rolls.py has the same calls with a ledger."""
    return {"ledger_url": "none"}


def loot_keys(game):
    """Every key of a player or a roll. An erasure's receipt is left out: it expires, and names nobody."""
    keys = game.keys_with(":loot:{")
    receipts = [key for key in keys if re.search(r":loot:\{\d+\}:erased:[0-9a-f]{64}$", key)]
    assert all(game.redis.pttl(key) > 0 for key in receipts)
    return [key for key in keys if key not in receipts]


def play(game):
    game.loot.set_pity("ada", {"ring": 1})
    game.loot.drop("cave", HERE, table="wish", player="ada", once_key="boss")
    return game.loot.grant("ada", table="wish", once_key="gift:1", seed=2**64 - 1, note="für dich")


def test_a_player_comes_back_with_pity_log_and_once_keys(game):
    granted = play(game)
    log, parts = list(game.loot.list_rolls("ada")), list(game.loot.export_player("ada"))
    expiries = {key: game.redis.pexpiretime(key) for key in loot_keys(game) if "{ada}" in key}
    game.loot.erase_player("ada")

    assert game.loot.import_player(parts) is False

    assert (game.loot.get_pity("ada"), list(game.loot.list_rolls("ada"))) == ({"ring": 3}, log)
    again = game.loot.grant("ada", table="wish", once_key="gift:1")
    assert (again.replayed, again.roll, again.outcome) == (True, granted.roll, granted.outcome)
    lasting = {key: expiry for key, expiry in expiries.items() if "receipt:" not in key}
    assert {key: game.redis.pexpiretime(key) for key in lasting} == lasting


def test_players_and_receivers_are_listed(game):
    play(game)
    game.loot.set_pity("a:b*", {"ring": 2})
    assert sorted(game.loot.list_players()) == ["a:b*", "ada", "cave"]
    assert list(game.loot.export_player("bob")) == []


def test_an_import_overwrites_only_when_asked_and_then_leaves_nothing_of_the_old(game):
    play(game)
    parts, owner = list(game.loot.export_player("ada")), game.inventory.export_owner("ada")
    game.loot.grant("ada", table="wish", once_key="gift:2")
    game.loot.set_pity("ada", {"other": 9})
    before = game.raw()
    with pytest.raises(errors.OwnerExists):
        game.loot.import_player(parts)
    assert game.raw() == before

    assert game.loot.import_player(parts, overwrite=True) is True

    assert (game.loot.get_pity("ada"), len(list(game.loot.list_rolls("ada")))) == ({"ring": 3}, 2)
    with pytest.raises(errors.AlreadyApplied):  # The owner still has the loot, and with it the key.
        game.loot.grant("ada", table="wish", once_key="gift:2")
    game.inventory.import_owner(owner, overwrite=True)
    assert not game.loot.grant("ada", table="wish", once_key="gift:2").replayed


def test_a_repeated_import_gets_the_first_answer_and_undoes_nothing(game):
    play(game)
    (part,) = game.loot.export_player("ada")
    request = pb.ImportPlayerRequest(part_json=part, overwrite=True, request_id="once")
    game.loot._call("ImportPlayer", request, pb.ImportPlayerResponse)
    game.loot.grant("ada", table="wish")
    assert game.loot._call("ImportPlayer", request, pb.ImportPlayerResponse).replaced
    assert game.loot.get_pity("ada") == {"ring": 4}
    request.overwrite = False
    with pytest.raises(errors.RequestIdReused):
        game.loot._call("ImportPlayer", request, pb.ImportPlayerResponse)


def test_a_pending_roll_is_delivered_after_its_import(game):
    game.leave_pending(lambda loot: loot.grant("ada", table="wish"))
    parts = list(game.loot.export_player("ada"))
    game.loot.erase_player("ada")
    game.loot.import_player(parts)
    assert game.redis.zcard(game.key(":pending")) == 1
    assert (game.loot.get_pity("ada"), game.count(game.ada, "arrow")) == ({"ring": 1}, 1)


def test_a_long_log_travels_in_parts_and_is_replaced_and_erased_whole(game):
    drops = [drop_request("cave", HERE, table="empty", once_key=f"kill-{n}") for n in range(BATCH + 30)]
    first = game.loot.batch_drop(drops)
    log, parts = list(game.loot.list_rolls("cave")), list(game.loot.export_player("cave"))
    assert (len(log), len(parts) > 1) == (len(drops), True)
    game.loot.drop("cave", HERE, table="empty")

    game.loot.import_player(parts, overwrite=True)

    assert list(game.loot.list_rolls("cave")) == log
    assert [each.rolls for each in game.loot.batch_drop(drops)] == [each.rolls for each in first]
    game.loot.erase_player("cave")
    assert loot_keys(game) == []


def test_erasure_removes_every_key_and_spares_a_similar_id(game):
    game.owner("ada:1")
    game.loot.grant("ada:1", table="wish", once_key="gift")
    others = loot_keys(game)
    game.loot.set_pity("ada", {"ring": 1})
    game.loot.grant("ada", table="wish", once_key="gift")
    put_in_doubt(game)
    game.leave_pending(lambda loot: loot.grant("ada", table="wish"))

    game.loot.erase_player("ada")

    assert loot_keys(game) == others


def put_in_doubt(game):
    game.leave_pending(lambda loot: loot.grant("ada", table="wish"))
    game.inventory.delete("ada")
    game.owner("ada")
    game.loot.get_pity("ada")


def test_the_audit_gives_stuck_and_doubted_rolls_without_their_results(game):
    play(game)
    put_in_doubt(game)
    game.leave_pending(lambda loot: loot.grant("bob", table="wish"))
    assert [roll.player for roll in game.loot.audit_rolls(stuck_seconds=3600)] == ["ada"]

    doubted, stuck = game.loot.audit_rolls(stuck_seconds=0.001)

    assert (doubted.status, stuck.status) == (pb.ROLL_STATUS_IN_DOUBT, pb.ROLL_STATUS_PENDING)
    assert (stuck.player, list(stuck.results), stuck.HasField("seed")) == ("bob", [], False)
    game.loot.import_player(list(game.loot.export_player("ada")), overwrite=True)
    assert game.loot.audit_rolls(stuck_seconds=3600) == [doubted]


def test_what_has_expired_since_the_export_is_left_out(game):
    play(game)
    part = json.loads(next(game.loot.export_player("ada")))
    for record in (*part["rolls"], *part["once_keys"]):
        record["expires_at_ms"] = min(record["expires_at_ms"], 1)
    game.loot.import_player(json.dumps(part), overwrite=True)
    assert list(game.loot.list_rolls("ada")) == []
    with pytest.raises(errors.AlreadyApplied):
        game.loot.grant("ada", table="wish", once_key="gift:1")


def test_a_freed_or_expired_once_key_leaves_the_index(game):
    with pytest.raises(errors.NotEnough):
        game.loot.grant("ada", table="wish", once_key="refused", cost=ops.of("gold", 1))
    game.loot.grant("ada", table="wish", once_key="brief", once_key_seconds=0.001)
    wait_until(lambda: not [key for key in loot_keys(game) if key.endswith(":brief")])
    game.loot.grant("ada", table="wish")
    names = game.redis.zrange(index_of(game), 0, -1)
    assert {name.split(b":")[0] for name in names} == {b"receipt"}


def index_of(game):
    (key,) = [key for key in loot_keys(game) if key.endswith(":index")]
    return key


def receipt_of(part):
    return next(each["receipt"] for each in part["once_keys"] if "receipt" in each)


DAMAGE = {
    "pity.ring": lambda part: part["pity"].update(ring=-1),
    "braces": lambda part: part.update(player="a{b}"),
    "does not belong": lambda part: part.update(player="bob"),
    "once_keys: Field required": lambda part: part.pop("once_keys"),
    "rolls.1.roll": lambda part: part["rolls"][1]["roll"].update(draws="many"),
    "not a roll's id": lambda part: part["rolls"][1]["roll"].update(id="x:y"),
    "must be closed": lambda part: part["rolls"][1]["roll"].update(status="ROLL_STATUS_PENDING"),
    "rolls.0.expires_at_ms": lambda part: part["rolls"][0].update(expires_at_ms=10**30),
    "owner is required": lambda part: receipt_of(part)["request"].pop("owner"),
    "only a first part": lambda part: part.update(continues=True),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_export_is_refused_by_name_and_changes_nothing(game, cause):
    play(game)
    part, before = json.loads(next(game.loot.export_player("ada"))), game.raw()
    DAMAGE[cause](part)
    with pytest.raises(errors.InvalidContent, match=cause):
        game.loot.import_player(json.dumps(part), overwrite=True)
    assert game.raw() == before


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1', "[" * 100_000, '{"format": "1"}'], ids=len)
def test_what_is_no_export_is_refused(game, text):
    with pytest.raises(errors.InvalidContent):
        game.loot.import_player([text])


@pytest.mark.parametrize(
    ("method", "fields"), [("ListPlayers", {}), ("AuditRolls", {}), ("ExportPlayer", {"player": "ada"})]
)
def test_a_made_up_page_token_is_refused(game, method, fields):
    for token in ("x", "999:0", "9" * 30, "1:a/b"):
        request = getattr(pb, f"{method}Request")(page_token=token, **fields)
        with pytest.raises(errors.InvalidRequest, match="page_token"):
            game.loot._call(method, request, getattr(pb, f"{method}Response"))


def test_a_repeated_erasure_gets_its_first_answer_and_spares_what_came_since(game):
    game.loot.set_pity("ada", {"ring": 1})
    assert game.loot.erase_player("ada", request_id="forget")
    assert not game.keys_with("{ada}:pity")
    game.loot.set_pity("ada", {"ring": 2})
    assert game.loot.erase_player("ada", request_id="forget")
    assert game.loot.get_pity("ada") == {"ring": 2}
