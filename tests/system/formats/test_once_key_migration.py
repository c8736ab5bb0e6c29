"""The lasting once keys that release 0.1.0 kept in the loot service move into the inventory service."""

import json

import pytest

from haversack import errors
from haversack_tools.support import backup
from tests.helpers.deployment import Deployment
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.loot.lives import once_keys_of
from tests.system.formats import raw_keys
from tests.system.formats.make_fixture import SETTINGS
from tests.system.formats.test_release_0_1 import FIXTURE, HERE, STORED

# The owner, scope and key of each that is of its owner's present life, and its expiry.
LASTING = {
    ("kai", "grant", "box-1"): None,
    ("kai", "grant", "weekly"): 4699900804442,
    ("dot", "grant", "box-1"): None,
    ("coffer", "grant", "filled"): None,
    ("dungeon", "drop", "king-2"): None,
    ("tomb", "spawn", "barrel"): 4699900804490,
}


class OldGame(Services):
    """The release's game, at a time when its log has forgotten every call."""

    def __init__(self, deployment, source):
        self.deployment, self.redis = deployment, deployment.redis
        if source == "redis":
            raw_keys.load(self.redis, deployment.namespace, STORED)
        super().__init__(deployment, **SETTINGS)
        if source == "export":
            backup.Import(FIXTURE / "export.jsonl").run(self.inventory, self.loot)

    def keys(self, text):
        every = self.deployment.keys()
        return [key for key in every if ":loot:" in key and text in key]

    def forget_the_log(self):
        self.redis.delete(*self.keys("}:once:"))

    def repeat(self, owner, scope, key):
        if scope == "spawn":
            return self.loot.spawn(owner, HERE, "jade", once_key=key)
        where = [HERE] if scope == "drop" else []
        return getattr(self.loot, scope)(owner, *where, table="gems", once_key=key)


@pytest.fixture(params=["redis", "export"])
def game(request, redis_url, tmp_path):
    with Deployment(redis_url, tmp_path) as deployment:
        yield OldGame(deployment, request.param)


def moved(game):
    owners = {owner for owner, _, _ in LASTING} | {"respawning"}
    return {(owner, *name): expiry for owner in owners for name, expiry in once_keys_of(game, owner).items()}


def test_a_key_moves_when_a_call_brings_it_and_refuses_before_and_after(game):
    game.forget_the_log()
    assert (len(game.keys(":spent:")), moved(game)) == (7, {})
    for name in (*LASTING, *LASTING):
        with pytest.raises(errors.AlreadyApplied):
            game.repeat(*name)
    # A key that expires keeps its end, but for the moment that it took to move.
    assert moved(game) == {name: end and pytest.approx(end, abs=30_000) for name, end in LASTING.items()}
    assert not game.repeat("respawning", "grant", "filled").replayed
    assert not game.keys(":spent:")


def test_the_other_keys_move_when_their_owners_are_due_and_those_of_the_dead_go(game):
    game.inventory.delete("coffer")
    game.inventory.create("coffer", game.inventory.get("respawning").info.template)
    game.inventory.delete("respawning")
    timetables = game.keys(":reviews")
    for timetable in timetables:
        game.redis.zadd(timetable, dict.fromkeys(game.redis.zrange(timetable, 0, -1), 1))
    assert len(timetables) == 5
    game.deployment.start(
        "loot", **SETTINGS | {"sweep_seconds": 0.05}, inventory_address=game.inventory_service.address
    )

    wait_until(lambda: not game.keys(":reviews"))
    assert [key.rpartition("}:")[2] for key in game.keys(":spent:")] == [
        "spent:2:barrel"
    ]  # It expires by itself.
    # The key stays its call's, so that any rolls which that has yet to make still pass.
    call_id = game.repeat("dungeon", "drop", "king-2").rolls[0].id.partition(".")[0]
    assert f"{{drop}}king-2{{{call_id}}}" in json.loads(game.inventory.export_owner("dungeon"))["once_keys"]
    assert [list(once_keys_of(game, owner)) for owner in ("kai", "dungeon", "coffer")] == [
        [("grant", "box-1"), ("grant", "weekly")],
        [("drop", "king-2")],
        [],
    ]


def test_a_key_waits_for_an_owner_that_is_being_restored_and_survives_another_export(game):
    game.forget_the_log()
    owner, parts = game.inventory.export_owner("kai"), list(game.loot.export_player("kai"))
    assert [each["key"] for each in json.loads(parts[0])["once_keys"]].count("box-1") == 1
    backup.erase(game.inventory, game.loot, "kai")
    game.loot.import_player(parts)
    with pytest.raises(errors.AlreadyApplied):
        game.repeat("kai", "grant", "box-1")

    game.inventory.import_owner(owner)
    with pytest.raises(errors.AlreadyApplied):
        game.repeat("kai", "grant", "box-1")
    assert once_keys_of(game, "kai") == {("grant", "box-1"): None}


def test_a_roll_that_the_release_left_pending_uses_its_key(game):
    game.loot.get_pity("pat")
    game.forget_the_log()
    with pytest.raises(errors.AlreadyApplied):
        game.repeat("pat", "grant", "box-1")


def test_an_owner_that_is_restored_from_the_releases_export_gets_back_the_keys_that_had_moved(game):
    game.forget_the_log()
    with pytest.raises(errors.AlreadyApplied):
        game.repeat("kai", "grant", "box-1")
    game.inventory.delete("kai")

    job = backup.Import(FIXTURE / "export.jsonl", only=["kai"])
    job.run(game.inventory, game.loot)

    assert job.tallies == {"owner": backup.Tally(added=1), "player": backup.Tally(existing=["kai"])}
    with pytest.raises(errors.AlreadyApplied):
        game.repeat("kai", "grant", "box-1")
