"""Finding owners, odds, roll logs and history, over HTTP."""

import pytest

from haversack import ops
from haversack_tools.console.forms import MESSAGE_BYTES
from haversack_tools.console.owners import OWNERS_SHOWN
from haversack_tools.console.paging import PAGE_LENGTH
from tests.tools.console.running import put


def test_a_search_goes_by_prefix_and_admits_to_being_cut_short(game):
    for number in range(OWNERS_SHOWN + 1):
        game.inventory.create(f"crowd-{number:02}", "chest")
    assert game.get("owners", prefix="crowd-0")["owners"] == [f"crowd-0{number}" for number in range(10)]
    crowd = game.get("owners", prefix="crowd")
    assert (len(crowd["owners"]), crowd["complete"]) == (OWNERS_SHOWN, False)


def test_the_playground_is_stocked_once_and_expires(game):
    owners = game.post("playground")
    hero = game.view(owners["owner"])
    assert hero.count("grave_scythe") == hero.count("backpack") == 1
    assert [game.view(owners[part]).info.template for part in ("zone", "beside")] == ["zone", "blacksmith"]
    assert all(game.view(owner).info.expires_at_ms for owner in owners.values())
    assert (game.post("playground"), game.view(hero.owner).revision) == (owners, hero.revision)


def test_the_odds_are_the_services_for_the_same_context(game):
    shown = game.get(
        "odds", kind="source", name="skeleton", level=7, tags="Enemy.Elite, Event.Lanterns", luck=0.5
    )
    true = game.loot.get_odds(source="skeleton", level=7, tags=["Enemy.Elite", "Event.Lanterns"], luck=0.5)
    assert [(row["definition"], row["chance"]) for row in shown["items"]] == [
        (each.definition, each.chance) for each in true.items
    ]
    assert (shown["nothing"]["chance"], shown["curves"]) == (true.nothing, [])


@pytest.mark.parametrize("misses", [0, 38, 39, 45, 59])
def test_the_pity_curve_passes_through_the_odds_of_a_players_next_draw(game, misses):
    game.loot.set_pity("gambler", {"legendary": misses})
    shown = game.get("odds", kind="table", name="loot_box", player="gambler")
    curve = shown["curves"][0]
    (chance,) = (row["chance"] for row in shown["items"] if row["definition"] == "dawnbringer")
    assert (curve["misses"], curve["tries"][misses]["share"]) == (misses, pytest.approx(chance))


def test_the_pity_curve_adds_up_to_the_long_run_rate(game):
    shown = game.get("odds", kind="table", name="loot_box")
    mean_wait = 1 + sum(1 - each["by_now"] for each in shown["curves"][0]["tries"])
    assert (shown["items"][-1]["definition"], shown["items"][-1]["chance"]) == (
        "dawnbringer",
        pytest.approx(1 / mean_wait),
    )


def test_a_roll_replays_on_its_own_tables_version_and_a_spawn_does_not(game):
    ada, crypt = game.new("player"), game.new("zone")
    game.loot.drop(crypt, (0, 0), source="barrow_king", player=ada, seed=2**64 - 1)
    game.loot.spawn(crypt, (0, 0), "jade", player=ada)
    sample = game.loot.get_tables().tables_json
    game.loot.publish_tables({"tables": {"other": {"entries": [{"item": "jade"}]}}})
    try:
        rows = {row["kind"]: row for row in game.get("rolls", owner=ada)["rows"]}
        assert rows["drop"]["seed"] == str(2**64 - 1)
        assert game.get("replay", owner=ada, roll=rows["drop"]["id"]) == {
            "matches": True,
            "loot": rows["drop"]["loot"],
        }
        assert "nothing to replay" in game.get("replay", owner=ada, roll=rows["spawn"]["id"])["message"]
    finally:
        game.loot.publish_tables(sample)


def test_pages_of_history_neither_skip_nor_repeat_while_it_grows(game):
    ada = game.new("player", ops.add("jade_ring", PAGE_LENGTH + 10))
    everything = [entry.id for entry in game.inventory.history(ada)]
    first = game.get("history", owner=ada)
    game.inventory.apply(ada, ops.add("garnet"))
    second = game.get("history", owner=ada, after=first["rows"][-1]["id"])
    assert [row["id"] for row in first["rows"] + second["rows"]] == everything
    assert (first["more"], second["more"]) == (True, False)


def test_a_loss_is_restored_once_whoever_receives_it(game):
    ada, bob = (
        game.new("player", put("iron_sword", 0, 0), ops.remove(ops.of("iron_sword"))),
        game.new("player"),
    )

    def loss():
        return next(
            row for row in game.get("history", owner=ada, definition="iron_sword")["rows"] if row["lost"]
        )

    assert not loss()["restored"]
    assert game.post("restore", owner=ada, entry=loss()["id"], to=bob)["receiver"] == bob
    assert loss()["restored"]
    assert "restored already" in game.post("restore", owner=ada, entry=loss()["id"])["message"]
    assert [game.view(each).count("iron_sword") for each in (ada, bob)] == [0, 1]


@pytest.mark.parametrize(
    ("name", "parameters", "status", "named"),
    [
        ("odds", {"kind": "table", "name": "absent"}, 404, "absent"),
        ("odds", {"kind": "table", "name": "gems", "level": 10**12}, 400, "level"),
        ("odds", {"kind": "table", "name": "gems", "luck": "nan"}, 400, "luck"),
        ("odds", {"kind": "table", "name": "gems", "quantity": -1}, 400, "quantity"),
        ("odds", {"kind": "table", "name": "gems", "tags": "a..b"}, 400, "tags"),
        ("history", {}, 400, "owner"),
        ("history", {"owner": "x" * 129}, 400, "128"),
        ("history", {"owner": "ada", "since_ms": 5, "until_ms": 4}, 400, "earlier"),
        ("trail", {"owner": "ada", "item": "absent"}, 404, "no such item"),
        ("replay", {"owner": "ada", "roll": "absent"}, 404, "absent"),
    ],
)
def test_a_bad_question_is_refused_by_name(game, name, parameters, status, named):
    answer = game.call("GET", f"api/{name}", params=parameters)
    assert (answer.status_code, named in answer.json()["message"]) == (status, True), answer.text


def test_an_oversized_body_is_refused(game):
    assert game.post("owners", owner="x" * MESSAGE_BYTES, template="player")["reason"] == "LIMIT_EXCEEDED"
