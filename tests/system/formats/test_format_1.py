"""Every later release must pass these. The files in format_1/ never change: if one fails, mend the code."""

import json
from pathlib import Path

import msgpack
import pytest

from haversack import attributes_of, errors, ops
from haversack.v1 import history_pb2, loot_pb2, state_pb2
from haversack_tools.support import backup
from haversack_tools.support.replay import roll_again, ruleset_from
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.system.formats import raw_keys
from tests.system.formats.make_fixture import SETTINGS, wait_for_ledgers
from tests.tools.support.game import command

FIXTURE = Path(__file__).with_name("format_1")
STORED = json.loads((FIXTURE / "redis.json").read_text())
NEW_YEAR_2020_MS = 1_577_836_800_000
YEAR_MS = 365 * 24 * 3600 * 1000
LATER_FORMAT = 1000
CLAIM = 1577837453392


class OldGame(Services):
    def __init__(self, deployment, source):
        """Starts on what the release stored; or on its content, and imports its export."""
        stored = {name: value for name, value in STORED.items() if source == "redis" or "{" not in name}
        raw_keys.load(deployment.redis, deployment.namespace, stored)
        super().__init__(deployment, **SETTINGS | {"ledger_drain_seconds": 0.05})
        self.deployment = deployment
        self.redis = deployment.redis
        if source == "export":
            job = backup.Import(FIXTURE / "export.jsonl")
            job.run(self.inventory, self.loot)
            assert job.tallies == {"owner": backup.Tally(added=6), "player": backup.Tally(added=5)}
        wait_for_ledgers(self)

    def items(self, owner):
        return {item.definition: item for item in self.inventory.get(owner).items}

    def key(self, name):
        return f"{self.deployment.namespace}:{name}"

    def dump(self):
        """Once the archiver is done with its flags."""
        wait_for_ledgers(self)
        # An entry that is not a millisecond old shows as no lag.
        keys = self.deployment.keys()
        flag_sets = [key for key in keys if ":ledger:{" in key or key.endswith(":flags")]
        wait_until(lambda: not any(self.redis.zcount(key, "(0", "(inf") for key in flag_sets))
        return raw_keys.dump(self.redis, self.deployment.namespace)


@pytest.fixture(params=["redis", "export"])
def game(deployment, request):
    return OldGame(deployment, request.param)


@pytest.fixture
def stored(deployment):
    """With what an export leaves out: history, receipts and the delta log."""
    return OldGame(deployment, "redis")


@pytest.fixture
def haversack(request, monkeypatch, capsys):
    game = request.getfixturevalue("game" if "game" in request.fixturenames else "stored")
    return command(game, monkeypatch, capsys)


def years_after_2020(time_ms):
    return round((time_ms - NEW_YEAR_2020_MS) / YEAR_MS)


def test_every_item_is_where_it_was(game):
    items = game.items("ada")
    assert {name: (item.count, item.position) for name, item in items.items()} == {
        "gold": (999_999_999_999, state_pb2.Position(container="wallet")),
        "ring": (1, ops.cell("bag", 5, 3)),
        "sword": (1, ops.cell("bag", 0, 3, rotation=1)),
        "ell": (1, ops.cell("bag", 0, 0)),
        "greatsword": (1, ops.slot("gear", "main_hand")),
        "potion": (3, ops.slot("hotbar", 2)),
        "pouch": (1, ops.cell("bag", 2, 0)),
        "quiver": (1, ops.cell(items["pouch"].contents, 1, 1)),
        "arrow": (30, state_pb2.Position(container=items["quiver"].contents)),
        "relic": (1, state_pb2.Position(container="overflow")),
    }
    assert len(game.inventory.get("ada").items) == len(items)


def test_items_and_containers_keep_their_details(game):
    ada, items = game.inventory.get("ada"), game.items("ada")
    sword, containers = items["sword"], {container.id: container for container in ada.containers}
    assert attributes_of(sword) == {"edge": -(2**63), "speed": 1.25, "name": "Ægis ⚔", "cursed": True}
    assert (sword.level, years_after_2020(sword.expires_at_ms)) == (7, 99)
    assert {name for name, item in items.items() if item.bound} == {"greatsword", "relic"}
    assert {name for name, item in items.items() if item.unseen} == {"ring"}
    assert dict(containers["gear"].blocked) == {"off_hand": items["greatsword"].id}
    assert containers["hotbar"].active == 2
    vault = containers["vault"]
    assert (vault.configured, vault.spec.capacity, list(vault.spec.deposit.members)) == (True, 3, ["bob"])
    assert (ada.info.template, ada.info.claim, ada.info.binds_items) == ("player", CLAIM, True)
    assert (ada.definitions["sword"].name, ada.definitions["sword"].weight) == ("Iron Sword", 3.5)


def test_drops_keep_their_places_and_reservations(game):
    cave = game.inventory.get("cave")
    assert [(item.definition, item.count, list(item.reserved_for)) for item in cave.items] == [
        ("sword", 1, ["ada"]),
        ("sword", 1, ["ada"]),
        ("gold", 9, []),
    ]
    drop = cave.items[0]
    times = drop.reserved_until_ms, drop.despawns_at_ms, cave.info.expires_at_ms
    assert (drop.position.point.z, [years_after_2020(each) for each in times]) == (3, [99, 99, 99])
    with pytest.raises(errors.Reserved):
        game.loot.pickup("bob", "cave", drop)
    assert game.loot.pickup("ada", "cave", drop, to="vault").picked_up == 1


def test_every_version_of_the_content_is_there(game):
    assert [game.inventory.get_catalog(version).items["relic"]["retired"] for version in (1, 0)] == [
        False,
        True,
    ]
    assert (game.inventory.get_catalog().version, game.loot.get_tables().version) == (2, 2)
    odds = [game.loot.get_odds(table="skeleton", tables_version=version) for version in (1, 2)]
    assert [each.items[0].definition for each in odds] == ["sword", "potion"]


def test_the_audit_finds_only_the_two_rolls_that_were_left_unfinished(game, haversack):
    report = json.loads(haversack("audit", "--json", status=1))
    assert [(each["kind"], each["owner"]) for each in report["findings"]] == [
        ("stuck", "cat"),
        ("in_doubt", "dan"),
    ]
    assert (game.loot.get_pity("cat"), list(game.items("cat"))) == ({"ring": 1}, ["arrow"])
    assert haversack("audit", "--doubts-since", "2021-01-01") == "OK: 6 owners, 16 items\n"


def test_once_keys_still_refuse_unless_they_have_expired(game):
    for key in ("order-1", "season-1"):
        with pytest.raises(errors.AlreadyApplied):
            game.inventory.apply("ada", ops.add("ring"), once_key=key)
    game.inventory.apply("ada", ops.add("ring"), once_key="daily")
    gift = game.loot.grant("bob", table="wish", once_key="gift")
    boss = game.loot.drop("cave", (0, 0), table="wish", once_key="boss")
    barrel = game.loot.spawn("cave", (0, 0), "ring", once_key="barrel")
    assert [each.replayed for each in (gift, boss, barrel)] == [True] * 3
    assert (gift.roll.seed, [drop.definition for drop in (*boss.drops, *barrel.drops)]) == (
        1,
        ["sword", "sword", "gold"],
    )
    game.redis.delete(game.key("loot:{0}:{bob}:once:3:gift"))
    with pytest.raises(errors.AlreadyApplied):
        game.loot.grant("bob", table="wish", once_key="gift")


def test_rolls_replay_and_pity_goes_on(game, haversack):
    assert [(roll.status, roll.tables_version) for roll in game.loot.list_rolls("bob")] == [
        (loot_pb2.ROLL_STATUS_VOIDED, 2),
        (loot_pb2.ROLL_STATUS_DELIVERED, 1),
    ]
    for player in ("ada", "bob", "dan"):
        assert "1 matched, 0 differed" in haversack("replay", player)
    assert [game.loot.get_pity(player) for player in ("ada", "bob")] == [{"ring": 4}, {"ring": 2}]
    assert game.loot.grant("ada", table="wish").roll.results[0].items[0].definition == "ring"


def test_every_roll_that_has_a_result_replays(stored):
    loot = stored.loot
    rolls = [
        roll for owner in loot.list_players() for roll in loot.list_rolls(owner) if roll.HasField("seed")
    ]
    assert len(rolls) == 3
    for roll in rolls:
        tables = loot.get_tables(roll.tables_version)
        assert tables.rules.number == 1 and roll_again(roll, ruleset_from(tables)).matches


def test_the_logs_become_the_start_of_the_ledger_under_the_same_ids(stored, haversack):
    logged = {roll.id for player in stored.loot.list_players() for roll in stored.loot.list_rolls(player)}
    assert logged == {
        name.rpartition(":")[2] for name in STORED if ":roll:" in name and "receipt" not in name
    }
    (pending,) = (roll.id for roll in stored.loot.list_rolls("cat"))
    assert {record.roll.id for record in stored.loot.feed() if record.roll.id} == logged - {pending}
    assert "may be missing: they were not kept" in haversack("rolls", "ada")


def test_its_roll_in_doubt_can_be_delivered(game, haversack):
    (roll,) = game.loot.list_rolls("dan")
    for _ in range(2):
        assert "delivered" in haversack("settle", "dan", roll.id, "--deliver")
    assert {name: item.count for name, item in game.items("dan").items()} == {"arrow": 1}


def test_play_goes_on(game, haversack):
    ada, items = game.inventory.owner("ada", claim=CLAIM), game.items("ada")
    with pytest.raises(errors.Occupied):
        ada.place(items["ring"], ops.cell("bag", 1, 2))
    with pytest.raises(errors.NotAccepted):
        ada.place(items["ring"], "wallet")
    ada.using(counterparty="smith").buy(ops.of("sword", 1), to="vault")
    ada.craft("arrows", to=items["quiver"].contents)
    ada.using(counterparty="bob").exchange(give=items["pouch"], authority="agreed")
    arrows = [item.count for item in game.inventory.get("bob").items if item.definition == "arrow"]
    assert (game.items("ada")["gold"].count, sorted(arrows)) == (999_999_999_948, [12, 33])
    game.loot.get_pity("cat")
    haversack("audit", "--doubts-since", "2021-01-01")


def test_the_history_can_be_read_followed_and_restored_from(stored, haversack):
    def story(owner, definition):
        entries = list(stored.inventory.history(owner, definition=definition))[::-1]
        return [(history_pb2.HistoryKind.Name(each.kind).split("_")[-1], each.item.count) for each in entries]

    assert story("ada", "arrow") == [("CREATED", 40), ("SPLIT", 15), ("MERGED", 5), ("GIVEN", 10)]
    assert story("ada", "ice") == [("CREATED", 1), ("EXPIRED", 1)]
    assert story("gone", "potion") == [("CREATED", 2), ("DESTROYED", 2)]
    won, *_, received = stored.inventory.history("bob")
    assert (received.counterparty, received.note, years_after_2020(received.time_ms)) == ("ada", "a gift", 0)
    assert stored.loot.get_roll("bob", won.roll_id).once_key == "gift"
    assert "bob has 12 × arrow" in haversack("trail", "ada", stored.items("ada")["arrow"].id)
    lost = next(stored.inventory.history("ada", definition="sword"))
    assert "Restored 1 × sword (level 2)" in haversack("restore", "ada", lost.id)


def test_an_owner_takes_this_releases_format_with_its_next_commit(stored):
    def format_of_ada():
        return msgpack.unpackb(stored.redis.hget(stored.key("owner:{ada}"), "owner"))["format"]

    assert format_of_ada() == 1
    stored.inventory.apply("ada", ops.add("ring"))
    assert format_of_ada() == 2


def test_receipts_still_replay(stored):
    ada = stored.inventory.owner("ada", once_key="order-1", request_id="first-gold")
    assert ada.add("gold", 10**12 - 1, to="wallet").replayed
    stored.loot.grant("ada", table="wish")
    assert stored.loot.set_pity("ada", {"ring": 4}, request_id="pity") == {}


def test_a_watcher_resumes_from_the_releases_deltas(stored):
    (log,) = [
        key for key in stored.deployment.keys_of("ada") if key.endswith("{ada}:log") and ":owner:" in key
    ]
    deltas = [msgpack.unpackb(each) for each in stored.deployment.redis.lrange(log, 0, -1)]
    latest = stored.inventory.owner("ada").add("gold", 1, to="wallet")
    watch = stored.inventory.watch(["ada"], resume_tokens={"ada": deltas[0]["parent_commit_id"]})
    events = watch.read()
    watch.cancel()
    revisions = [event.delta.revision for event in events if event.HasField("delta")]
    assert revisions == list(range(deltas[0]["revision"], latest.revision + 1))


def refused_untouched(game, *calls):
    before = game.dump()
    for call in calls:
        with pytest.raises(errors.NewerFormat):
            call()
    assert game.dump() == before


def test_an_owner_in_a_newer_format_is_refused_untouched(stored):
    inventory, key = stored.inventory, stored.key("owner:{ada}")
    exported = inventory.export_owner("ada")
    inventory.get("bob")
    header = msgpack.unpackb(stored.redis.hget(key, "owner"))
    stored.redis.hset(key, "owner", msgpack.packb(header | {"format": LATER_FORMAT}))
    refused_untouched(
        stored,
        lambda: inventory.get("ada"),
        lambda: inventory.create("ada", "player"),
        lambda: inventory.apply("ada", ops.add("ring")),
        lambda: inventory.apply(
            "bob", ops.exchange(give=ops.of("arrow"), authority="server"), counterparty="ada"
        ),
        lambda: inventory.delete("ada"),
        lambda: list(inventory.history("ada")),
        lambda: inventory.export_owner("ada"),
        lambda: inventory.import_owner(exported, overwrite=True),
        lambda: inventory.erase_owner("ada"),
    )


def test_a_roll_in_a_newer_format_is_refused_untouched(stored):
    loot, (pending,) = stored.loot, stored.loot.list_rolls("cat")
    exported = list(loot.export_player("cat"))
    stored.redis.hset(stored.key(f"loot:{{40}}:{{cat}}:roll:{pending.id}"), "format", LATER_FORMAT)
    refused_untouched(
        stored,
        lambda: loot.get_roll("cat", pending.id),
        lambda: list(loot.list_rolls("cat")),
        lambda: loot.get_pity("cat"),
        lambda: loot.set_pity("cat", {"ring": 1}),
        lambda: loot.audit_rolls(),
        lambda: list(loot.export_player("cat")),
        lambda: loot.import_player(exported, overwrite=True),
        lambda: loot.erase_player("cat"),
    )


def test_a_once_key_in_a_newer_format_is_refused_untouched(stored):
    stored.redis.set(stored.key("loot:{0}:{bob}:once:3:gift"), msgpack.packb([LATER_FORMAT, "more"]))
    refused_untouched(
        stored,
        lambda: stored.loot.grant("bob", table="wish", once_key="gift"),
        lambda: list(stored.loot.export_player("bob")),
        lambda: stored.loot.erase_player("bob"),
    )


def test_an_export_in_a_newer_format_is_refused_untouched(stored):
    def later(text):
        return json.dumps(json.loads(text) | {"format": LATER_FORMAT, "more": True})

    owner, (player,) = stored.inventory.export_owner("bob"), stored.loot.export_player("bob")
    refused_untouched(
        stored,
        lambda: stored.inventory.import_owner(later(owner), overwrite=True),
        lambda: stored.loot.import_player(later(player), overwrite=True),
    )
