"""The hop to the player's machine: the relay, and the Godot scene that talks to it."""

import json
import secrets
import sys
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from haversack import InventoryView, ops
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process
from tests.helpers.paths import ROOT
from tests.helpers.proxy import Proxy
from tests.helpers.waiting import wait_until

EXAMPLE = ROOT / "examples/relay"
ZONE = "relay-meadow"


class Relay:
    def __init__(self, game, folder):
        self.game, self.address = game, f"127.0.0.1:{free_port()}"
        self.ada, self.bo = (f"{name}-{secrets.token_hex(3)}" for name in ("ada", "bo"))
        command = [
            sys.executable,
            EXAMPLE / "relay.py",
            self.ada,
            self.bo,
            "--port",
            self.address.split(":")[1],
        ]
        self.process = Process("The relay", command, folder / "relay.log", game.environment())
        self.process.wait_until(lambda: self.process.output().count("\n") == 2)
        lines = self.process.output().splitlines()
        self.tickets = {line.split(":")[0]: line.rpartition("=")[2] for line in lines}

    def view(self, owner):
        return InventoryView.from_snapshot(self.game.inventory.get(owner))

    @contextmanager
    def session(self, player):
        with connect(f"ws://{self.address}/", proxy=None) as socket:
            socket.send(self.tickets[player])
            yield Player(socket)


class Player:
    def __init__(self, socket):
        self.socket = socket

    def read(self):
        return json.loads(self.socket.recv(30))

    def say(self, **click):
        self.socket.send(json.dumps(click))
        return self.read()


@pytest.fixture
def relay(game, tmp_path):
    started = Relay(game, tmp_path)
    yield started
    started.process.stop()
    assert "Traceback" not in started.process.output()


def cell(x, y, container="bag"):
    return {"container": container, "x": x, "y": y}


def test_a_player_is_sent_nothing_that_is_hidden_nor_told_that_it_changed(relay, game):
    ring = ops.add("torch", attributes={"fuel": 7, "curse": "ague"}, to="stash")
    (cursed,) = game.inventory.apply(relay.ada, ring).delta.added
    with relay.session(relay.ada) as ada:
        whole = ada.read()
        assert whole["items"][cursed.id]["attributes"] == {"fuel": 7}
        drops = {each.id: list(each.reserved_for) for each in relay.view(ZONE).items()}
        assert [drops[each] for each in whole["items"] if each in drops] == [[relay.ada]]

        game.inventory.apply(relay.ada, ops.update(cursed, set={"curse": "pox"}), note="secret")
        game.inventory.apply(relay.ada, ops.add("garnet", to="mail"))
        game.inventory.apply(relay.bo, ops.add("garnet"))
        game.inventory.apply(relay.ada, ops.transfer(cursed, "mail"))
        assert ada.read() == {"number": 2, "items": {}, "gone": [cursed.id]}

        del whole["items"][cursed.id]
        assert ada.say(do="resync") == whole | {"number": 3}


def test_a_click_touches_only_the_players_own_items_where_they_were_seen(relay, game):
    (letter,) = game.inventory.apply(relay.ada, ops.add("garnet", to="mail")).delta.added
    own, theirs = (relay.view(each).first("torch") for each in (relay.ada, relay.bo))
    (their_drop,) = [each for each in relay.view(ZONE).items() if relay.bo in each.reserved_for]
    move = {"do": "move", "item": own.id, "seen_at": cell(1, 0), "to": cell(5, 5)}
    before = [relay.view(each).revision for each in (relay.ada, relay.bo, ZONE)]
    with relay.session(relay.ada) as ada:
        ada.read()
        for click, reason in [
            (move | {"item": theirs.id}, "ITEM_NOT_FOUND"),
            (move | {"item": theirs.id, "owner": relay.bo}, "INVALID_REQUEST"),
            (move | {"item": letter.id}, "EXPECTATION_FAILED"),
            (move | {"item": "\x00"}, "INVALID_REQUEST"),
            (move | {"seen_at": cell(9, 0)}, "EXPECTATION_FAILED"),
            (move | {"to": cell(0, 0, "mail")}, "INVALID_REQUEST"),
            (move | {"to": cell(2**40, 0)}, "INVALID_REQUEST"),
            ({"do": "pickup", "item": their_drop.id}, "ITEM_NOT_FOUND"),
            ({"do": "add", "item": "gold"}, "INVALID_REQUEST"),
        ]:
            assert ada.say(**click) == {"refused": reason}, click
        assert [relay.view(each).revision for each in (relay.ada, relay.bo, ZONE)] == before
        assert ada.say(**move)["items"][own.id]["at"] == cell(5, 5)
        assert ada.say(**move) == {"refused": "EXPECTATION_FAILED"}


def test_a_wrong_ticket_is_shown_nothing(relay):
    relay.tickets["eve"] = "guess"
    with relay.session("eve") as eve, pytest.raises(ConnectionClosed):
        eve.read()


@pytest.mark.godot
def test_the_godot_scene_plays_and_catches_up_after_a_gap_and_a_cut(relay, game, tmp_path):
    presses = tmp_path / "presses"
    presses.touch()

    def press(*buttons):
        with presses.open("a") as file:
            file.write("".join(f"{button}\n" for button in buttons))

    def wait_for_screen(wanted):
        def shows_it():
            screens = [line for line in godot.output().splitlines(keepends=True) if line.endswith("}\n")]
            screen = json.loads(screens[-1].removeprefix("screen ")) if screens else {}
            return {name: screen.get(name) for name in wanted} == wanted

        godot.wait_until(shows_it)

    with Proxy(relay.address) as proxy:
        command = [
            "godot3-server",
            "--path",
            EXAMPLE / "godot",
            "--script",
            ROOT / "tests/system/languages/godot_player.gd",
        ]
        command += [f"--url=ws://{proxy.address}/", f"--ticket={relay.tickets[relay.ada]}"]
        godot = Process(
            "Godot", command, tmp_path / "godot.log", {"PRESSES": str(presses), "HOME": str(tmp_path)}
        )
        try:
            drop = "Pick up Wisp in a Jar x1"
            wait_for_screen({"bag 1,0": "Torch", "Gold x100": "Gold x100", drop: drop})
            press("bag 1,0", "stash 4,4", drop)
            wait_for_screen({"stash 4,4": "Torch", drop: None})
            wait_until(lambda: relay.view(relay.ada).count("wisp_jar") == 1)
            assert relay.view(relay.ada).item_at("stash", 4, 4).definition == "torch"

            press("stash 4,4", "stash 9,9")
            wait_for_screen({"status": "INVALID_POSITION", "stash 4,4": "Torch"})

            swallowed = []
            proxy.edit_reply = lambda chunk: swallowed.append(chunk) or b""
            game.inventory.apply(relay.ada, ops.remove(ops.of("torch")))
            wait_until(lambda: swallowed)
            proxy.edit_reply = lambda chunk: chunk
            game.inventory.apply(relay.ada, ops.add("gold"))
            wait_for_screen({"stash 4,4": None, "Gold x101": "Gold x101"})

            proxy.cut_connections()
            game.inventory.apply(relay.ada, ops.add("gold"))
            wait_for_screen({"Gold x102": "Gold x102"})
            assert "SCRIPT ERROR" not in godot.output()
        finally:
            godot.kill()
