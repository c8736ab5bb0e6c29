"""`haversack history` and `trail`."""

import json

import pytest

from haversack import ops
from haversack.v1.history_pb2 import HistoryKind
from haversack_tools.support import trail
from tests.tools.support.game import give, made


def story(found):
    return [
        f"{step.owner} {HistoryKind.Name(step.kind).split('_')[-1].lower()} {step.item.count}"
        for step in found.steps
    ]


def whereabouts(found):
    return {(owner, item.count) for owner, item in found.holdings}


def test_the_history_is_a_table_newest_first_in_which_text_stays_text(game, haversack):
    sword = made(game.ada.using(note="[bold]a\nb\x1b[2J").add("sword", level=3))
    give(game.ada, game.bob, sword)
    heading, given, created = haversack("history", "ada").splitlines()
    assert heading.split()[:3] == ["Time", "(UTC)", "Event"]
    assert all(part in given for part in ("given to bob", "1 × sword (level 3)", sword.id))
    assert created.endswith(r"add '[bold]a\nb\x1b[2J'")


def test_the_history_is_filtered_by_item_definition_and_time(game, haversack):
    sword = made(game.ada.add("sword"))
    game.ada.add("gold", 7)

    def listed(*options):
        lines = haversack("history", "ada", "--jsonl", *options).splitlines()
        return [json.loads(line)["item"]["definition"] for line in lines]

    assert listed() == listed("--since", "1d", "--until", "2999-01-01T00:00+02:00") == ["gold", "sword"]
    assert listed("--item", sword.id) == ["sword"]
    assert listed("--definition", "gold") == listed("--limit", 1) == ["gold"]
    assert (
        listed("--until", "1w ago")
        == listed("--since", "2999-01-01")
        == listed("--until", "1960-01-01")
        == []
    )
    assert "older entries" in haversack("history", "ada", "--limit", 1)
    assert "has no entries" in haversack("history", "nobody")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--since", "01/02/2024"], "--since cannot be '01/02/2024'"),
        (["--since", "1h", "--until", "2h"], "earlier"),
    ],
)
def test_a_bad_time_is_named(haversack, options, cause):
    assert cause in haversack("history", "ada", *options, status=1)


def test_a_trail_leads_over_the_ground_and_back_to_where_the_item_is_now(game, haversack):
    sword = made(game.ada.add("sword"))
    give(game.ada, game.cave, sword, give_to=ops.point("ground", 1, 2))
    game.loot.pickup("bob", "cave", sword)
    give(game.bob, game.ada, sword)
    give(game.ada, game.cat, sword)
    found = trail.follow(game.inventory, "ada", sword.id)
    assert story(found) == [
        "ada created 1",
        *("ada given 1", "cave received 1"),
        *("cave given 1", "bob received 1"),
        *("bob given 1", "ada received 1"),
        *("ada given 1", "cat received 1"),
    ]
    assert haversack("trail", "ada", sword.id).endswith(f"cat has 1 × sword in bag now: {sword.id}.\n")
    assert json.loads(haversack("trail", "ada", sword.id, "--json"))["holdings"][0]["owner"] == "cat"


@pytest.mark.parametrize("clocks", [{"ada": 7, "bob": 7, "cat": 7}, {"ada": 9, "bob": 8, "cat": 7}])
def test_a_trail_keeps_its_order_whatever_the_clocks_say(game, monkeypatch, clocks):
    sword = made(game.ada.add("sword"))
    for giver, taker in ((game.ada, game.bob), (game.bob, game.ada), (game.ada, game.cat)):
        give(giver, taker, sword)
    true_history = game.inventory.history

    def history_by_those_clocks(owner, **filters):
        for entry in true_history(owner, **filters):
            entry.time_ms = clocks[owner]
            yield entry

    monkeypatch.setattr(game.inventory, "history", history_by_those_clocks)
    assert story(trail.follow(game.inventory, "ada", sword.id)) == [
        "ada created 1",
        *("ada given 1", "bob received 1"),
        *("bob given 1", "ada received 1"),
        *("ada given 1", "cat received 1"),
    ]


def test_a_trail_follows_splits_and_merges_but_not_what_a_stack_did_before(game):
    theirs = made(game.bob.add("arrow", 50))
    give(game.bob, game.cat, theirs, 1)
    spare = made(game.bob.add("arrow", 5, to="stash"))
    mine = made(game.ada.add("arrow", 10))
    part = made(game.ada.split(mine, 4))
    give(game.ada, game.bob, part, give_to="bag")
    game.bob.merge(theirs, spare)
    game.bob.remove(spare, 8)
    found = trail.follow(game.inventory, "ada", mine.id)
    assert story(found) == [
        "ada created 10",
        "ada split 4",
        "ada given 4",
        "bob received 4",
        "bob merged 53",
        "bob destroyed 8",
    ]
    assert whereabouts(found) == {("ada", 6), ("bob", 50)}


def test_a_trail_follows_an_item_inside_a_bag(game):
    pouch = made(game.ada.add("pouch"))
    ring = made(game.ada.add("ring", to=pouch.contents))
    give(game.ada, game.bob, pouch)
    assert whereabouts(trail.follow(game.inventory, "ada", ring.id)) == {("bob", 1)}


def test_a_trail_says_where_it_goes_cold_and_when_it_is_cut_short(game, haversack, monkeypatch):
    sword = made(game.ada.add("sword"))
    give(game.ada, game.bob, sword)
    game.inventory.erase_owner("bob")
    assert "goes cold at bob" in haversack("trail", "ada", sword.id)
    monkeypatch.setattr(trail, "MOST_STACKS", 1)
    assert "spread further" in haversack("trail", "ada", sword.id)


def test_a_definition_in_place_of_an_id_gets_its_ids(game, haversack):
    sword = made(game.ada.add("sword"))
    assert f"latest ids are {sword.id}" in haversack("trail", "ada", "sword", status=1)
