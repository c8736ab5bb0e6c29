"""The sample game with tokens on, and a console in front of it."""

import json
import secrets
from contextlib import contextmanager

import httpx
import pytest
from websockets.sync.client import connect

from haversack import Credentials, InventoryView, Loot, errors, ops
from haversack_tools.local.console import LocalConsole
from haversack_tools.pack import SAMPLE
from tests.helpers.deployment import Deployment
from tests.helpers.proxy import Proxy
from tests.helpers.sample_game import TOKENS, SampleGame
from tests.helpers.waiting import wait_until
from tests.tools.support.game import DELIVERY_MARK, NO_SWEEPER

PATIENCE_SECONDS = 60


class Tab:
    """Speaks to /api/live as the page does, and keeps what it is sent."""

    def __init__(self, socket):
        self.socket = socket
        self.items = {}
        self.state = None

    def receive(self):
        message = json.loads(self.socket.recv(PATIENCE_SECONDS))
        if message["type"] == "state":
            self.state = message
            for owner in message["owners"]:
                self._take(owner["id"], owner["changes"])
        return message

    def _take(self, owner, changes):
        if changes is None:
            self.items[owner] = None
            return
        kept = {} if changes["whole"] else self.items[owner]
        kept = {item_id: item for item_id, item in kept.items() if item_id not in changes["removed"]}
        self.items[owner] = kept | {item["id"]: item for item in changes["items"]}

    def until(self, condition):
        while not condition():
            self.receive()

    def do(self, verb, **details):
        return self.say(json.dumps({"do": verb, **details}))

    def say(self, text):
        self.socket.send(text)
        while (message := self.receive())["type"] != "answer":
            pass
        return message


class Running(SampleGame):
    def __init__(self, deployment, folder):
        super().__init__(
            deployment,
            support_tokens=f"maria:{TOKENS['support']}",
            ledger_drain_seconds=0.1,
            loot_settings=NO_SWEEPER,
        )
        self.deployment, self._folder = deployment, folder
        self.console = self.start_console()

    def start_console(self, port=0, icons=SAMPLE, **variables):
        addresses = self.inventory_service.address, self.loot_service.address
        env = {f"HAVERSACK_{name}": value for name, value in variables.items()}
        log = self._folder / f"console-{secrets.token_hex(2)}.log"
        console = LocalConsole(log, *addresses, port=port, icons=icons, env=env)
        self.deployment.callback(console.stop)
        return console

    def new(self, template, *operations):
        """An owner with a fresh id, and nothing in its bag but what the operations put there."""
        owner = f"{template}-{secrets.token_hex(4)}"
        self.inventory.create(owner, template)
        emptying = [ops.remove(ops.everything_in("bag"))] if template == "player" else []
        if emptying or operations:
            self.inventory.apply(owner, *emptying, *operations)
        return owner

    def view(self, owner):
        return InventoryView.from_snapshot(self.inventory.get(owner))

    def call(self, method, name, *, role="game", console=None, headers=None, **options):
        bearer = {"authorization": f"Bearer {TOKENS[role]}"} if role else {}
        url = f"{(console or self.console).url}/{name}"
        return httpx.request(
            method,
            url,
            headers=bearer | (headers or {}),
            timeout=PATIENCE_SECONDS,
            trust_env=False,
            **options,
        )

    def get(self, name, /, **parameters):
        return self.call("GET", f"api/{name}", params=parameters).json()

    def post(self, name, role="game", **body):
        return self.call("POST", f"api/{name}", role=role, json=body).json()

    def act(self, name, owner, role="support", **body):
        return self.post(
            name, role, **{"owner": owner, "attempt": secrets.token_hex(4), "reason": "ticket 1"} | body
        )

    def timeline(self, owner, **filters):
        return self.get("timeline", owner=owner, **filters)["rows"]

    def player_in_doubt(self):
        """A player who was made again before an altar's grant, at 30 gold, could be delivered."""
        owner = self.new("player")
        with Proxy(self.inventory_service.address) as proxy:
            tried = []
            proxy.edit_request = lambda chunk: tried.append(1) if DELIVERY_MARK in chunk else chunk
            settings = {"inventory_address": proxy.address, "inventory_timeout_seconds": 0.3, **NO_SWEEPER}
            cut_off = self.deployment.start("loot", token=TOKENS["game"], **settings)
            with Loot(cut_off.address, credentials=Credentials(), timeout=60, retry=False) as loot:
                while not tried:
                    with pytest.raises(errors.Unavailable):
                        loot.grant(owner, source="altar", cost=ops.of("gold", 30), request_id="once")
            cut_off.stop()
        self.inventory.delete(owner)
        self.inventory.create(owner, "player")
        self.loot.get_pity(owner)
        return owner, wait_until(lambda: next(self.loot.list_rolls(owner), None))

    def socket(self, **options):
        url = f"ws://127.0.0.1:{self.console.port}/api/live"
        return connect(url, proxy=None, open_timeout=PATIENCE_SECONDS, **options)

    @contextmanager
    def tab(self, owner, *others, role="game", editing=True, reason=""):
        with self.socket() as socket:
            greeting = {"token": TOKENS.get(role, ""), "owner": owner, "others": others}
            socket.send(json.dumps(greeting | {"editing": editing, "reason": reason}))
            tab = Tab(socket)
            tab.first = tab.receive()
            yield tab


@contextmanager
def running(redis_url, folder):
    with Deployment(redis_url, folder) as deployment:
        game = Running(deployment, folder)
        yield game
        log = game.console.process.output()
        assert "Traceback" not in log, log


def put(definition, x, y, count=1, **options):
    return ops.add(definition, count, to=ops.cell("bag", x, y), **options)
