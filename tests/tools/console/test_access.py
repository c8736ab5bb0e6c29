"""Who may use the console, and from where."""

import os
import signal
import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from haversack import ops
from haversack_tools.console.app import questions
from haversack_tools.console.icons import Icons
from haversack_tools.local.console import LocalConsole
from tests.helpers.sample_game import TOKENS
from tests.helpers.services import Services
from tests.helpers.waiting import wait_until
from tests.tools.console.running import put

READS = {
    "visitor": {},
    "content": {},
    "origins": {},
    "owners": {},
    "odds": {"kind": "table", "name": "gems"},
    "disclosure": {"kind": "table", "name": "gems"},
    "table": {"kind": "table", "name": "gems"},
    "rates": {"kind": "table", "name": "gems"},
    "item": {"item": "gold"},
    "holders": {"item": "gold"},
    "versions": {},
    "difference": {"new_catalog": 1},
    "economy": {},
    "flows": {"ids": '["gold"]'},
    "events": {"ids": '["gold"]', "day_ms": 1},
    "standing": {"owner": "ada"},
    "counters": {"owner": "ada"},
    "timeline": {"owner": "ada"},
    "replay": {"owner": "ada", "roll": "1"},
    "trail": {"owner": "ada", "item": "1"},
}


def refusal_to_start(*arguments, **variables):
    command = [sys.executable, "-m", "haversack_tools", "console", *map(str, arguments)]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=90)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    return result.stderr


@pytest.mark.parametrize("name", READS)
@pytest.mark.parametrize("header", ["", "Bearer not-a-known-secret", "Bearer name:secret"])
def test_nothing_is_read_without_a_known_token(game, name, header):
    answer = game.call("GET", f"api/{name}", role=None, headers={"authorization": header}, params=READS[name])
    assert (answer.status_code, answer.json()["reason"]) == (401, "UNAUTHENTICATED")


def test_every_question_is_tried_without_a_token():
    assert READS.keys() == questions(Icons(None)).keys()


def test_nothing_is_watched_without_a_token(game):
    with game.tab(game.new("player"), role=None) as tab:
        assert (tab.first["type"], tab.first["reason"]) == ("failure", "UNAUTHENTICATED")


@pytest.mark.parametrize(
    ("role", "may_change", "may_give"),
    [("reader", False, False), ("support", False, True), ("game", True, True), ("admin", True, True)],
)
def test_the_page_is_told_the_role(game, role, may_change, may_give):
    assert game.call("GET", "api/visitor", role=role).json() == {
        "may_change": may_change,
        "may_give": may_give,
    }


def test_support_gives_and_restores_and_destroys_nothing(game):
    ada = game.new("player", put("iron_sword", 0, 0), ops.remove(ops.of("iron_sword")))
    game.act("restore", ada, entry=game.timeline(ada)[0]["id"])
    game.act("give", ada, items=[{"definition": "jade", "count": 3}])
    with game.tab(ada, role="support") as tab:
        assert (
            tab.do("destroy", item=game.view(ada).first("iron_sword").id, count=1)["reason"]
            == "PERMISSION_DENIED"
        )
    assert [game.view(ada).count(each) for each in ("iron_sword", "jade")] == [1, 3]


def test_a_reader_can_change_nothing(game):
    ada = game.new("player", put("iron_sword", 0, 0), put("jade", 3, 0, 5), ops.add("leather_cap", to="gear"))
    crypt = game.new("zone", ops.add("garnet", to=ops.point("ground", 0, 0)))
    before = game.view(ada), game.view(crypt)
    sword, jade, cap = (before[0].first(name).id for name in ("iron_sword", "jade", "leather_cap"))
    loss = next(row for row in game.timeline(ada) if row["lost"])
    cell, origin = {"owner": ada, "container": "bag", "cell": {"x": 6, "y": 0}}, {"x": 0, "y": 0, "z": 0}
    roll = {"kind": "source", "name": "barrow_king"}
    moves = {
        "click": {"at": cell},
        "drag": {"item": jade, "source": ada, "at": cell},
        "equip": {"item": sword},
        "unequip": {"item": cap},
        "split": {"item": jade, "count": 2},
        "destroy": {"item": jade, "count": 5},
        "sort": {"container": "bag"},
        "cycle": {},
        "select": {"index": 1},
        "mark_seen": {},
        "kill": {"roll": roll, "zone": crypt, "container": "ground", "point": origin, "radius": 10},
        "pickup": {"zone": crypt, "item": before[1].first("garnet").id},
    }
    with game.tab(ada, crypt, role="reader") as tab:
        tab.do("hold", item=sword)
        answers = [tab.do(verb, **details) for verb, details in moves.items()]
    answers += [
        game.post("owners", "reader", owner="intruder", template="player"),
        game.post("playground", "reader"),
        game.act("restore", ada, "reader", entry=loss["id"]),
        game.act("give", ada, "reader", items=[{"definition": "gold"}]),
        game.act("freeze", ada, "reader", frozen=True),
        game.act("counter", ada, "reader", counter="rare", count=1),
        game.act("settle", ada, "reader", roll="1", action="deliver"),
        game.post("audience", "reader", template="player"),
        game.post(
            "compensate", "reader", owners=[ada], items=[{"definition": "gold"}], once_key="k", reason="r"
        ),
    ]
    assert {answer["reason"] for answer in answers} == {"PERMISSION_DENIED"}
    assert [game.view(each.owner).commit_id for each in before] == [each.commit_id for each in before]


@pytest.mark.parametrize("path", ["", "api/content"])
@pytest.mark.parametrize("host", ["other.example", "localhost.other.example:8750", "127.0.0.1@other.example"])
def test_a_foreign_host_header_is_refused(game, path, host):
    answer = game.call("GET", path, headers={"host": host})
    assert answer.status_code == 403
    assert "--allow-host" in answer.json()["message"]


@pytest.mark.parametrize("host", ["localhost:9", "LOCALHOST", "[::1]:8750"])
def test_loopback_is_known_by_each_of_its_names(game, host):
    assert game.call("GET", "", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
    ids=str,
)
def test_a_request_from_another_site_is_refused(game, headers):
    answer = game.call("POST", "api/owners", headers=headers, json={"owner": "forged", "template": "player"})
    assert (answer.status_code, list(game.inventory.list_owners("forged"))) == (403, [])
    with pytest.raises(InvalidStatus, match="403"):
        game.socket(additional_headers=headers)


def test_what_a_plain_form_could_send_is_refused(game):
    answer = game.call("POST", "api/playground", headers={"content-type": "text/plain"}, content="{}")
    assert (answer.status_code, "application/json" in answer.json()["message"]) == (400, True)


def test_a_link_may_open_the_page_but_no_site_may_frame_it_or_add_to_it(game):
    page = game.call("GET", "", role=None, headers={"sec-fetch-site": "cross-site"})
    assert page.status_code == 200
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= {
        *page.headers["content-security-policy"].split("; ")
    }
    assert game.call("GET", "api/content").headers["cache-control"] == "no-store"


def test_on_loopback_the_commands_own_token_serves_whoever_brings_none(game):
    console = game.start_console(TOKEN=TOKENS["reader"])
    assert game.call("GET", "api/visitor", role=None, console=console).json()["may_change"] is False
    assert game.call("GET", "api/visitor", console=console).json()["may_change"] is True
    console.stop()


def test_behind_a_proxy_it_answers_to_the_allowed_name_and_still_wants_a_token(game):
    console = game.start_console(CONSOLE_ALLOW_HOST="Console.example, staff.example")
    proxied = {
        "console": console,
        "headers": {"host": "console.example", "origin": "https://console.example"},
    }
    assert game.call("GET", "api/content", **proxied).status_code == 200
    assert game.call("GET", "api/content", role=None, **proxied).status_code == 401
    console.stop()


def test_it_does_not_lend_its_own_token_to_other_machines():
    said = refusal_to_start("--port", 0, "--allow-host", "console.example", HAVERSACK_TOKEN=TOKENS["game"])
    assert "would act with HAVERSACK_TOKEN" in said


def test_it_does_not_open_services_without_tokens_to_other_machines(deployment, tmp_path):
    services = Services(deployment)
    addresses = services.inventory_service.address, services.loot_service.address
    console = LocalConsole(
        tmp_path / "log", *addresses, env={"HAVERSACK_CONSOLE_ALLOW_HOST": "console.example"}
    )
    deployment.callback(console.stop)
    answer = httpx.get(
        f"{console.url}/api/content", headers={"authorization": "Bearer any"}, trust_env=False, timeout=60
    )
    assert (answer.status_code, "asks for no token" in answer.json()["message"]) == (403, True)


def test_it_listens_on_loopback_and_names_a_busy_port(game):
    assert game.console.url == f"http://127.0.0.1:{game.console.port}"
    assert f"cannot listen on 127.0.0.1 port {game.console.port}" in refusal_to_start(
        "--port", game.console.port
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_quietly_with_a_tab_open(game, number):
    usual, game.console = game.console, game.start_console()
    try:
        with game.tab(game.new("player")):
            game.console.process.send_signal(number)
            wait_until(lambda: not game.console.process.running)
        assert game.console.process.output() == f"The console is at {game.console.url}\n"
    finally:
        game.console = usual
