"""`haversack dev`, on real processes."""

import json
import re
import signal
import socket
import subprocess
from contextlib import ExitStack

import httpx
import pytest
import redis

from haversack import Inventory
from haversack_tools.local.ports import free_port
from haversack_tools.local.redis_server import LocalRedis
from tests.helpers.waiting import wait_until

pytestmark = pytest.mark.server

ANY_PORTS = ("--inventory-port", 0, "--loot-port", 0, "--console-port", 0)


class Dev:
    def __init__(self, process, log):
        self.process = process
        self._log = log
        wait_until(lambda: "is ready" in self.said() or process.poll() is not None)
        self.ports = dict(re.findall(r"(?m)^ +(\w+) +(?:redis://|http://)?127\.0\.0\.1:(\d+)", self.said()))
        assert self.ports.keys() == {"console", "inventory", "loot", "redis"}, self.said()

    def said(self):
        return self._log.read_text(encoding="utf-8")

    def inventory(self):
        return Inventory(f"127.0.0.1:{self.ports['inventory']}")

    def ask(self, name, /, **parameters):
        url = f"http://127.0.0.1:{self.ports['console']}/api/{name}"
        return httpx.get(url, params=parameters, timeout=60, trust_env=False).json()

    def listening(self):
        return [name for name, port in self.ports.items() if accepts(int(port))]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def dev(haversack, tmp_path):
    def start(*options):
        log = tmp_path / "dev.log"
        with log.open("w") as output:
            process = haversack.start("dev", *ANY_PORTS, *options, stdout=output, stderr=subprocess.STDOUT)
        cleanup.enter_context(process)
        cleanup.callback(process.terminate)
        return Dev(process, log)

    with ExitStack() as cleanup:
        yield start


def test_data_and_content_survive_ctrl_c_and_a_kill_leaves_no_process(dev, haversack):
    haversack.env |= {
        "https_proxy": f"http://127.0.0.1:{free_port()}",
        "no_proxy": "",
    }  # It must not be used.
    first = dev()
    with first.inventory() as inventory:
        inventory.create("ada", "player")
        inventory.publish_catalog({"items": {"mine": {}}})
        inventory.owner("ada").add("mine", to="stash")
        before = inventory.get("ada")
    wait_until(lambda: [each["id"] for each in first.ask("owners")["owners"]] == ["ada"])
    assert "another `haversack dev` is using .haversack" in haversack("dev", *ANY_PORTS, status=1).stderr
    first.process.send_signal(signal.SIGINT)
    assert first.process.wait() == 0
    assert first.listening() == []

    second = dev()
    with second.inventory() as inventory:
        assert inventory.get("ada") == before
        assert inventory.get_catalog().version == 2
    second.process.kill()
    wait_until(lambda: second.listening() == [])


def test_a_save_is_published_and_a_faulty_one_changes_nothing(dev, pack):
    running = dev("--content", pack.write("items.csv", "id\nbone\n").path)
    with running.inventory() as inventory:
        pack.write("items.csv", "id,max_stack\nbone,many\n")
        wait_until(lambda: "Nothing was published" in running.said())
        assert "items.csv:2 (cell B2): error" in running.said()
        assert inventory.get_catalog().version == 1

        pack.write("items.csv", "id,max_stack\nbone,20\n")
        wait_until(lambda: inventory.get_catalog().items["bone"]["max_stack"] == 20)
        pack.write("more/gear.yaml", "items: {sword: {}}")
        wait_until(lambda: "sword" in inventory.get_catalog().items)


def test_when_a_child_dies_it_says_which_and_stops_the_rest(dev):
    running = dev()
    with redis.Redis.from_url(f"redis://127.0.0.1:{running.ports['redis']}") as client:
        client.shutdown()
    assert running.process.wait() == 1
    assert "error: Redis stopped unexpectedly. The end of" in running.said()
    assert running.listening() == []


def test_a_busy_port_is_named_with_the_option_that_avoids_it(haversack):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        said = haversack("dev", "--inventory-port", 0, "--loot-port", port, status=1).stderr
    assert f"cannot listen on port {port}" in said
    assert "--loot-port" in said


def test_it_stops_with_the_cause_on_a_redis_that_could_lose_data(haversack, tmp_path):
    server = LocalRedis(tmp_path, durable=False)
    haversack.env["HAVERSACK_REDIS_URL"] = server.url
    try:
        said = " ".join(haversack("dev", *ANY_PORTS, status=1).stderr.split())
    finally:
        server.stop()
    assert "has no append-only file" in said and "HAVERSACK_ALLOW_DATA_LOSS=true" in said


def test_the_http_doors_are_open_on_ports_of_their_own(dev):
    port = free_port()
    inventory, loot = re.findall(r"HTTP on (\S+)", dev("--loot-http-port", port).said())
    assert loot == f"127.0.0.1:{port}" and inventory != "127.0.0.1:8751"
    answer = httpx.post(
        f"http://{inventory}/haversack.v1.InventoryService/GetCatalog", json={}, trust_env=False
    )
    assert answer.json()["version"] == "1"


def test_bots_give_the_sample_game_a_past_whose_books_balance(dev, haversack):
    game = dev("--days", 3)
    flows = game.ask("flows", ids='["gold"]')
    (loot,) = [each["amounts"] for each in flows["sources"] if each["cause"] == "loot"]
    first = next(index for index, amount in enumerate(loot) if amount)
    assert sum(map(bool, loot)) == 3
    assert flows["supply"][-1] == game.ask("holders", item="gold")["total"]
    assert (
        game.ask("events", ids='["gold"]', day_ms=flows["days"][first])["owners"][0]["owner"]
        == "Mordred-0666"
    )
    assert (
        0
        < game.ask("rates", kind="source", name="skeleton", days=2)["draws"]
        < game.ask("rates", kind="source", name="skeleton")["draws"]
    )
    assert all(item["icon"] for item in game.ask("content")["items"])

    haversack.env |= {
        f"HAVERSACK_{name.upper()}_ADDRESS": f"127.0.0.1:{game.ports[name]}" for name in ("inventory", "loot")
    }
    haversack("audit")
    haversack("replay", "Ada-7731")
    rolls = [json.loads(line)["id"] for line in haversack("rolls", "Ada-7731", "--jsonl").stdout.splitlines()]
    assert len(rolls) == len(set(rolls)) > 0
