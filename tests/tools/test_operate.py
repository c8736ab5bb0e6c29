"""show, watch, give, apply and status, run as an operator runs them, on services with tokens."""

import json
import re
import secrets
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest
import typer
from google.protobuf.json_format import Parse, ParseDict
from rich.console import Console

from haversack import InventoryView, attributes_of, ops
from haversack.v1.inventory_pb2 import Outcome, WatchEvent
from haversack.v1.state_pb2 import Snapshot
from haversack_tools.cli import build_app
from haversack_tools.commands.transaction_file import read_transaction
from haversack_tools.text.change_lines import change_lines
from haversack_tools.text.owner_picture import OwnerPicture
from haversack_tools.text.terminal import CommandFailed
from tests.helpers.deployment import Deployment
from tests.helpers.paths import ROOT
from tests.helpers.proxy import Proxy
from tests.helpers.sample_game import TOKENS, SampleGame
from tests.helpers.waiting import wait_until

MANUAL = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
ADD_GOLD = '{"owner": "zoë", "operations": [{"add": {"items": [{"definition": "gold", "count": 5}]}}]}'


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("operate")) as deployment:
        yield SampleGame(deployment)


@pytest.fixture
def operator(haversack, game):
    haversack.env |= game.environment()
    return haversack


@pytest.fixture
def ada(game):
    return game.inventory.create(f"ada-{secrets.token_hex(3)}", "player").owner


def view_of(game, owner):
    return InventoryView.from_snapshot(game.inventory.get(owner))


def lines_of(text):
    """Without the spacing of columns."""
    return [re.sub(r"(?<=\S) +", " ", line).rstrip() for line in text.splitlines()]


@contextmanager
def watching(operator, *arguments):
    """Yields the lines printed so far, and ends with Ctrl-C."""
    lines = []
    with operator.start("watch", *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        reader = threading.Thread(target=lambda: lines.extend(map(str.rstrip, process.stdout)))
        reader.start()
        try:
            wait_until(lambda: lines)
            yield lines
        finally:
            process.send_signal(signal.SIGINT)
            reader.join()
    assert process.returncode == 0, lines


def test_show_draws_every_kind_of_container_and_the_bags_inside_bags(operator, game, ada):
    player = game.inventory.owner(ada)
    player.add("greatsword", to="gear", level=8, attributes={"maker": "Ulf", "damage": 41})
    player.add("bone_dagger", to=ops.slot("hotbar", 2))
    player.select(2)
    backpack = player.add("backpack", to="stash").delta.added[0]
    pouch = player.add("herb_pouch", to=backpack.contents).delta.added[0]
    player.add("red_cap", 4, to=pouch.contents)
    player.add("wooden_shield", to="mail")

    shown = operator("show", ada).stdout
    for item in view_of(game, ada).items():
        assert item.id in shown
        shown = shown.replace(item.id, "ID")

    expected = [
        f"{ada}: player, revision 8, 10 stacks",
        "wallet: list, 1 stack",
        "    Gold ×100 ID",
        "bag: grid 14x8, 3 stacks",
        "  1,0 Torch ID fuel=100",
        "  2,0 Homeward Scroll ID bound",
        "  head -",
        '  main_hand Greatsword ID level 8, damage=41, maker="Ulf"',
        "  off_hand (blocked by Greatsword)",
        "  slot 2 Bone Dagger ID in hand",
        "  Backpack @ID: grid 4x4, 1 stack, weight 0.18 of 30",
        "    Herb Pouch @ID: list of 6, 1 stack",
        "        Red Cap ×4 ID",
        "mail: list of 50, sealed, 1 stack",
    ]
    assert [line for line in lines_of(shown) if line in expected] == expected
    assert "│HP 2│ To │ HS │" in shown
    assert "overflow" not in shown
    assert " \n" not in shown


def test_the_ground_shows_where_drops_lie_and_whose_they_are(game):
    game.inventory.create("crypt", "zone")
    terms = ops.drop_terms(reserved_for="ada")
    game.inventory.apply("crypt", ops.add("jade", to=ops.point("ground", 1250000.5, -3), drop=terms))
    console = Console(width=200)
    with console.capture() as capture:
        console.print(OwnerPicture(view_of(game, "crypt")))
    drop = r"  1250000.5,-3,0 Jade \S+ reserved for ada, despawns 2\d{3}-\d\d-\d\d \d\d:\d\d:\d\d UTC"
    assert re.fullmatch(drop, lines_of(capture.get())[-1])


def test_show_prints_the_snapshot_as_json_for_a_reader(operator, game, ada):
    operator.env["HAVERSACK_TOKEN"] = TOKENS["reader"]
    assert Parse(operator("show", ada, "--json").stdout, Snapshot()) == game.inventory.get(ada)


def test_watch_prints_changes_as_text_and_resumes_after_a_break(operator, game, ada):
    hostile = "[red]hi[/red]\x1b[2J\nforged"
    with (
        Proxy(game.inventory_service.address) as proxy,
        watching(operator, ada, "nobody", "--inventory", proxy.address) as lines,
    ):
        wait_until(lambda: len(lines) == 2)
        proxy.edit_request = lambda chunk: None
        proxy.cut_connections()
        wait_until(lambda: len(lines) == 3)
        gift = ops.add("jade", 2, attributes={"label": hostile})
        game.inventory.apply(ada, gift, request_id="gift-1", note=hostile)
        proxy.edit_request = lambda chunk: chunk
        wait_until(lambda: "Connected again." in lines)

    assert [re.sub(r"^\d\d:\d\d:\d\d ", "", line) for line in lines] == [
        "nobody: does not exist",
        f"{ada}: player, revision 1, 4 stacks",
        f"Lost {proxy.address}; reconnecting.",
        f'{ada}: revision 2, request gift-1, note "[red]hi[/red]\ufffd[2J forged"',
        r'  + Jade ×2 in bag 3,0, label="[red]hi[/red]\u001b[2J\nforged"',
        "Connected again.",
    ]


def test_watch_ends_when_the_service_comes_back_without_its_token(haversack, deployment):
    before = deployment.start("inventory", reader_tokens=TOKENS["reader"])
    haversack.env["HAVERSACK_TOKEN"] = TOKENS["reader"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with haversack.start("watch", "ada", "--inventory", before.address, **pipes) as process:
        deployment.callback(process.kill)
        assert "ada: does not exist" in process.stdout.readline()
        before.stop()
        deployment.start("inventory", port=int(before.address.partition(":")[2]), game_tokens=TOKENS["game"])
        assert process.communicate()[1].endswith("(UNAUTHENTICATED)\n")
    assert process.returncode == 1


def test_watch_prints_json_lines_from_which_the_owner_can_be_rebuilt(operator, game, ada):
    with watching(operator, ada, "--json") as lines:
        game.inventory.apply(ada, ops.add("jade"))
        latest = game.inventory.get(ada)
        wait_until(lambda: len(lines) == 2)
        game.inventory.delete(ada)
        wait_until(lambda: len(lines) == 3)

    first, change, end = (Parse(line, WatchEvent()) for line in lines)
    assert InventoryView.from_snapshot(first.snapshot).after(change.delta).to_snapshot() == latest
    assert end.absent == ada


def test_each_kind_of_change_has_its_line(game, ada):
    before = view_of(game, ada)
    delta = game.inventory.apply(
        ada,
        ops.remove(before.first("homeward_scroll")),
        ops.remove(ops.of("gold", 30)),
        ops.place(before.first("torch"), ops.cell("stash", 1, 2, 1)),
        ops.increment(before.first("torch"), "fuel", -1),
        ops.resize("mail", capacity=60),
        ops.claim(),
    ).delta
    _, *lines = change_lines(ada, before, before.after(delta), delta)
    assert {line.plain for line in lines} == {
        "  - Homeward Scroll from bag 2,0",
        "  ~ Gold ×70: 100 -> 70",
        "  ~ Torch: bag 1,0 -> stash 1,2 turned 90°; fuel=100 -> fuel=99",
        "  ~ container mail: new size or rules",
        f"  ~ claim: 0 -> {delta.info.claim}",
    }


def test_give_makes_typed_attributes_and_gives_once_under_a_key(operator, game, ada):
    assignments = "damage=41", "luck=0.5", "signed=true", "maker=Ulf=Bo", "serial=007", 'year="1066"'
    options = "--level", 7, "--bound", "--to", "stash", "--once-key", "ticket-9", "--note", "lost in a crash"
    command = "give", ada, "iron_sword", 2, *options, *(f"--attribute={each}" for each in assignments)

    outcome = Parse(operator(*command, "--json").stdout, Outcome())
    assert "(ALREADY_APPLIED)" in operator(*command, status=1).stderr

    assert outcome.delta.note == "lost in a crash"
    swords = view_of(game, ada).items("stash")
    assert [(sword.definition, sword.level, sword.bound) for sword in swords] == [("iron_sword", 7, True)] * 2
    assert json.dumps(attributes_of(swords[0]), sort_keys=True) == (
        '{"damage": 41, "luck": 0.5, "maker": "Ulf=Bo", "serial": "007", "signed": true, "year": "1066"}'
    )


def test_give_overflows_only_when_asked(operator, game, ada):
    command = "give", ada, "torch", 6, "--to", "hotbar"
    assert "(NO_ROOM); --overflow gives it anyway" in operator(*command, status=1).stderr
    assert "1 torch landed in overflow" in operator(*command, "--overflow").stdout
    view = view_of(game, ada)
    assert (view.count("torch", container="hotbar"), view.count("torch", container="overflow")) == (5, 1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--attribute=sharp", "takes NAME=VALUE"),
        (f"--attribute=serial={2**63}", "too large for a number"),
        ("--once-key=", "--once-key is empty"),
        ("--note=caf\udce9", "is not valid UTF-8"),
    ],
)
def test_give_refuses_what_it_would_have_to_guess_at(operator, game, ada, option, message):
    assert message in operator("give", ada, "jade", option, status=1).stderr
    assert game.inventory.get(ada).revision == 1


def test_apply_runs_the_manuals_transaction_from_standard_input(operator, game, ada):
    written = re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1].replace('"ada"', f'"{ada}"')
    with operator.start("apply", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        printed = process.communicate(written)[0]
    assert process.returncode == 0
    assert printed.startswith(f"Applied: {ada} is now at revision 2")
    view = view_of(game, ada)
    assert (view.count("gold"), view.item_in_slot("gear", "main_hand").definition) == (70, "iron_sword")


def test_apply_names_the_operation_that_was_refused_and_a_dry_run_changes_nothing(operator, game, ada):
    document = json.loads(ADD_GOLD) | {"owner": ada}
    (operator.folder / "gift.json").write_text(json.dumps(document))
    assert "5 gold landed in wallet" in operator("apply", "gift.json", "--dry-run").stdout

    document["operations"].append({"remove": {"lot": {"definition": "jade", "count": 1}}})
    (operator.folder / "gift.json").write_text(json.dumps(document))
    refusal = operator("apply", "gift.json", status=1).stderr
    assert re.fullmatch(r"error: operation 1 \(remove\): .* \(NOT_ENOUGH\)\n", refusal)
    assert game.inventory.get(ada).revision == 1


def test_after_an_unknown_outcome_the_advice_applies_it_exactly_once(operator, game, ada):
    (operator.folder / "gift.json").write_text(ADD_GOLD.replace("zoë", ada))
    with Proxy(game.inventory_service.address) as proxy:
        proxy.edit_reply = lambda chunk: None if ada.encode() in chunk else chunk
        advice = operator("apply", "gift.json", "--inventory", proxy.address, "--timeout", 2, status=3).stderr
    assert view_of(game, ada).count("gold") == 105

    repeat = operator("apply", "gift.json", *re.search(r"--request-id \S+", advice)[0].split())
    assert repeat.stdout.startswith("Applied earlier, and not again")
    name, date = re.search(r"--request-id (\S+-at-)(\d+)", advice).groups()
    late = operator("apply", "gift.json", "--request-id", f"{name}{int(date) - 3600}", status=3)
    assert "haversack history" in late.stderr
    assert view_of(game, ada).count("gold") == 105


@pytest.mark.parametrize(
    "saved",
    [
        *(ADD_GOLD.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        ADD_GOLD.replace(", ", ",\r\n").encode(),
        f'{{"transaction": {ADD_GOLD}}}'.encode(),
    ],
    ids=["BOM", "UTF-16", "UTF-16 without BOM", "UTF-32", "Windows-1252", "CRLF", "an Apply request"],
)
def test_a_transaction_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "t.json").write_bytes(saved)
    read = read_transaction(tmp_path / "t.json")
    assert read == ParseDict(json.loads(ADD_GOLD), type(read)())


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("", "the file is empty"),
        ('{\n"owner": "ada",\n}', r"t.json:\d: not valid JSON: remove the comma"),
        ('{"owner": "ada",\n"owner": "bo"}', "t.json:2: .*owner"),
        ('{"dryRun": true, "dry_run": false}', "both 'dryRun' and 'dry_run'"),
        (f"[{ADD_GOLD}]", "expected one transaction"),
        (ADD_GOLD.replace("count", "cuont"), r"items\[0\] has no field 'cuont'; did you mean 'count'\?"),
        (ADD_GOLD.replace("5", "1.5"), r"1.5 at Transaction.operations\[0\].add.items\[0\].count"),
        (ADD_GOLD.replace("5", "null"), r"items\[0\].count is null"),
        (ADD_GOLD.replace("5", '"n/a"'), r"expected a whole number at .*count, not 'n/a'"),
        ('{"operations": ["add"]}', "expected an object"),
        ('{"operations": [{"add": 5}]}', "expected an object"),
    ],
)
def test_a_mistake_in_a_transaction_is_named(tmp_path, written, message):
    (tmp_path / "t.json").write_text(written, encoding="utf-8")
    with pytest.raises(CommandFailed, match=message):
        read_transaction(tmp_path / "t.json")


def test_status_gives_health_and_versions(operator, game):
    assert lines_of(operator("status").stdout) == [
        f"inventory {game.inventory_service.address} serving catalog version 1",
        f"loot {game.loot_service.address} serving tables version 1",
    ]


def test_status_fails_when_one_service_is_away_and_needs_no_token_for_health(operator):
    del operator.env["HAVERSACK_TOKEN"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        found = json.loads(operator("status", "--json", "--loot", address, status=1).stdout)
    assert (found["inventory"]["serving"], found["loot"]["serving"]) == (True, False)
    assert "UNAUTHENTICATED" in found["inventory"]["problem"]


def test_status_tells_a_service_without_redis_from_the_wrong_service(operator, game, deployment):
    with Proxy(game.inventory_service.address) as no_redis:
        no_redis.edit_request = lambda chunk: None
        service = deployment.start("inventory", redis_url=f"redis://{no_redis.address}")
        printed = operator("status", "--inventory", service.address, "--loot", service.address, status=1)
    inventory, loot = lines_of(printed.stdout)
    assert inventory.startswith(f"inventory {service.address} not serving Redis is not answering (Connection")
    assert loot == f"loot {service.address} not serving another service answers at this address"


def test_the_manual_lists_every_command():
    listed = re.findall(r"^\| \[`([\w-]+)", MANUAL, re.MULTILINE)
    assert sorted(listed) == sorted(typer.main.get_command(build_app()).commands)
