"""`haversack give` with a list of owners or a template."""

import json

import pytest

from haversack import InventoryView, ops
from haversack_tools.pack.findings import Unreadable
from haversack_tools.support.owner_list import read_owner_list
from tests.helpers.sample_game import TOKENS, SampleGame
from tests.helpers.waiting import wait_until


@pytest.fixture
def game(deployment, haversack):
    started = SampleGame(deployment)
    haversack.env |= started.environment() | {"HAVERSACK_TOKEN": TOKENS["support"]}
    return started


def held(game, owners, definition="jade"):
    return [InventoryView.from_snapshot(game.inventory.get(each)).count(definition) for each in owners]


def test_a_run_that_is_killed_is_finished_by_the_same_command(game, haversack):
    owners = [game.inventory.create(f"chest-{number}", "chest").owner for number in range(600)]
    game.inventory.create("ada", "player")
    command = "give", "--template", "chest", "jade", 2, "--once-key", "outage", "--json"
    with haversack.start(*command) as first:
        wait_until(lambda: any(held(game, owners[::30])))
        first.kill()
    answer = json.loads(haversack(*command).stdout)
    assert answer["had_it"] and answer["given"] + answer["had_it"] == len(owners)
    assert held(game, [*owners, "ada"]) == [2] * len(owners) + [0]


def test_a_list_is_given_to_whoever_can_take_it_and_the_rest_are_named(game, haversack):
    for owner, template in (("ada", "player"), ("zoë", "player"), ("box", "chest")):
        game.inventory.create(owner, template)
    game.inventory.apply("ada", ops.freeze("chargeback"), ops.add("torch", 50, to="mail"))
    (haversack.folder / "list.csv").write_text(
        "Name;Player ID\nAda;ada\nZoë;zoë\n;ada\n;box\n;nobody\n", "utf-16"
    )
    command = (
        "give",
        "--owners",
        "list.csv",
        "jade",
        3,
        "garnet",
        "--to",
        "mail",
        "--once-key",
        "sorry",
        "--note",
        "why",
    )

    assert "it would be given to 2 owners" in haversack(*command, "--dry-run", status=1).stdout
    assert held(game, ["ada", "zoë"]) == [0, 0]
    *refused, summary = haversack(*command, status=1).stdout.splitlines()
    assert [line.partition(":")[0] for line in refused] == ["box", "nobody"]
    assert summary == "Given to 2 owners; 0 had it already under this key, and 2 could not take it."
    assert held(game, ["ada", "zoë"]) + held(game, ["ada", "zoë"], "garnet") == [3, 3, 1, 1]
    assert next(game.inventory.history("zoë")).note == "why"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--template player jade", 2, "--once-key"),
        ("--template palyer jade --once-key k", 1, "did you mean 'player'"),
        ("--template player jaed --once-key k", 1, "jaed"),
        ("--template player ada jade --once-key k", 2, "COUNT of ada"),
        ("--owners absent.csv jade --once-key k", 1, "absent.csv: cannot read"),
        ("ada", 2, "name an ITEM"),
    ],
)
def test_a_mistake_gives_nothing(game, haversack, arguments, status, message):
    game.inventory.create("ada", "player")
    assert message in haversack("give", *arguments.split(), status=status).stderr
    assert game.inventory.get("ada").revision == 1


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("ada\r\n\r\n bo \r\nada", ["ada", "bo"]),
        ("ada\nplayer\nid\n", ["ada", "player", "id"]),
        ("\ufeffOwner\nauth0|1\n007\n", ["auth0|1", "007"]),
        ('Outage of 2 January\n\nid,owner_id,level\n1,ada,5\n2,"b,o",6\n', ["ada", "b,o"]),
        ("sep=;\nada;\nbo;\n", ["ada", "bo"]),
    ],
)
def test_a_list_is_read_as_people_save_it(text, owners):
    assert read_owner_list(text.encode(), "list.csv") == owners


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("ada,5\nbo,6\n", 1, 'head the column of ids "owner"'),
        ("owner\nada\n7.65612E+16\n", 3, "rounded"),
        ("name,owner\nAda,ada\nBo,\n", 3, "no owner"),
        ("ada\n{bo}\n", 2, "braces"),
        ("owner\n", 0, "no owners"),
        ("PK\x03\x04", 0, "as CSV"),
    ],
)
def test_a_list_that_is_unclear_is_refused_at_its_line(text, line, message):
    with pytest.raises(Unreadable, match=message) as refused:
        read_owner_list(text.encode(), "list.csv")
    assert refused.value.place.line == line
