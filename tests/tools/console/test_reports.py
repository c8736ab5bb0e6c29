"""The playground, odds, replays and bad questions, over HTTP."""

import pytest

from haversack_tools.console.forms import MESSAGE_BYTES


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
        rows = {row["kind"]: row for row in game.timeline(ada, show="rolls")}
        assert rows["drop"]["seed"] == str(2**64 - 1)
        assert game.get("replay", owner=ada, roll=rows["drop"]["id"]) == {
            "matches": True,
            "loot": rows["drop"]["loot"],
        }
        assert "nothing to replay" in game.get("replay", owner=ada, roll=rows["spawn"]["id"])["message"]
    finally:
        game.loot.publish_tables(sample)


@pytest.mark.parametrize(
    ("name", "parameters", "status", "named"),
    [
        ("odds", {"kind": "table", "name": "absent"}, 404, "absent"),
        ("odds", {"kind": "table", "name": "gems", "level": 10**12}, 400, "level"),
        ("odds", {"kind": "table", "name": "gems", "luck": "nan"}, 400, "luck"),
        ("odds", {"kind": "table", "name": "gems", "quantity": -1}, 400, "quantity"),
        ("odds", {"kind": "table", "name": "gems", "tags": "a..b"}, 400, "tags"),
        ("timeline", {}, 400, "owner"),
        ("timeline", {"owner": "x" * 129}, 400, "128"),
        ("timeline", {"owner": "ada", "since_ms": 5, "until_ms": 4}, 400, "earlier"),
        ("timeline", {"owner": "ada", "after": "{"}, 400, "after"),
        ("flows", {"ids": "gold"}, 400, "ids"),
        ("item", {"item": "absent"}, 404, "absent"),
        ("table", {"kind": "pool", "name": "gems"}, 404, "no pool"),
        ("difference", {"new_tables": 99}, 404, "99"),
        ("trail", {"owner": "ada", "item": "absent"}, 404, "no such item"),
        ("replay", {"owner": "ada", "roll": "absent"}, 404, "absent"),
    ],
)
def test_a_bad_question_is_refused_by_name(game, name, parameters, status, named):
    answer = game.call("GET", f"api/{name}", params=parameters)
    assert (answer.status_code, named in answer.json()["message"]) == (status, True), answer.text


def test_an_oversized_body_is_refused(game):
    assert game.post("owners", owner="x" * MESSAGE_BYTES, template="player")["reason"] == "LIMIT_EXCEEDED"
