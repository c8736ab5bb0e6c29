"""Clients find a replica that serves, whatever the name, the environment or the replicas' health."""

import os
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress

import pytest
from pydantic import ValidationError

from haversack import Inventory, errors, ops
from haversack_kit.probe import check_health
from haversack_kit.server.serving import GRACE_SECONDS
from haversack_kit.settings import ServiceSettings
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process
from tests.helpers.proxy import Proxy
from tests.helpers.services import metric
from tests.helpers.waiting import wait_until
from tests.helpers.world import CATALOG


def calls_to(service):
    return metric(service, "haversack_calls_total", method="GetCatalog")


def test_calls_spread_over_the_replicas_that_serve_and_spare_the_one_that_does_not(deployment):
    lost = deployment.start("inventory", metrics_port=0, redis_url=f"redis://127.0.0.1:{free_port()}")
    sound = [deployment.start("inventory", metrics_port=0) for _ in range(2)]
    wait_until(lambda: all(check_health(each.address).status == "SERVING" for each in sound))
    with Inventory(f"ipv4:{','.join(each.address for each in (lost, *sound))}", retry=False) as client:
        wait_until(lambda: client.get_catalog() and all(map(calls_to, sound)))
    assert calls_to(lost) == 0


def test_a_client_that_follows_the_health_does_not_hold_up_a_shutdown(deployment):
    service = deployment.start("inventory", metrics_port=0)
    with Inventory(service.address) as client:
        client.get_catalog()
        service.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not service.process.running, timeout=GRACE_SECONDS - 1)


class NameServer:
    """Answers every question for an IPv4 address with `address`, and any other with nothing."""

    def __init__(self, address):
        self.address = address
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                query, asker = self._socket.recvfrom(512)
                question = query[12 : query.index(0, 12) + 5]
                record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(self.address)
                is_for_ipv4 = question.endswith(b"\0\1\0\1")
                heading = query[:2] + struct.pack("!5H", 0x8180, 1, is_for_ipv4, 0, 0)
                self._socket.sendto(heading + question + record * is_for_ipv4, asker)

    def close(self):
        self._socket.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers on all of 127.0.0.0/8")
def test_a_service_that_returns_at_a_new_address_is_found_within_one_calls_patience(deployment):
    """By itself gRPC would look the name up again only after 30 seconds."""
    service, names, port = deployment.start("inventory"), NameServer("127.0.0.2"), free_port()
    deployment.callback(names.close)
    with Inventory(f"dns://127.0.0.1:{names.port}/inventory.test:{port}", timeout=20) as client:
        with Proxy(service.address, at=("127.0.0.2", port)):
            client.publish_catalog(CATALOG)
            client.create("ada", "player")
        names.address = "127.0.0.3"
        with Proxy(service.address, at=("127.0.0.3", port)):
            assert client.apply("ada", ops.add("gold")).revision == 2


def test_a_web_proxy_in_the_environment_is_not_used_unless_it_is_named_for_grpc(deployment, monkeypatch):
    service, nowhere = deployment.start("inventory"), f"http://127.0.0.1:{free_port()}"
    for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", nowhere)
    with Inventory(service.address) as client:
        assert client.get_catalog().version == 0
    monkeypatch.setenv("grpc_proxy", nowhere)
    with Inventory(service.address, retry=False) as client, pytest.raises(errors.Unavailable):
        client.get_catalog()


@pytest.mark.parametrize("name", ["inventory", "loot"])
def test_the_variables_of_a_kubernetes_service_are_no_settings(deployment, tmp_path, name):
    links = {f"HAVERSACK_{each}_PORT": "tcp://127.0.0.1:80" for each in ("INVENTORY", "LOOT", "METRICS")}
    # The default port is taken at an address of this test's own, so that no other run can hold it.
    own = {"HAVERSACK_HOST": f"127.0.{os.getpid() % 250 + 1}.7", "HAVERSACK_REDIS_URL": deployment.redis_url}
    own["HAVERSACK_INVENTORY_ADDRESS"] = f"127.0.0.1:{free_port()}"
    own["HAVERSACK_LEDGER_URL"] = deployment.ledger_url()
    service = Process(name, [sys.executable, "-m", f"haversack_{name}"], tmp_path / "log", links | own)
    deployment.callback(service.stop)
    service.wait_until(lambda: '"event": "listening"' in service.output())
    assert f":{50051 if name == 'inventory' else 50052}" in service.output()


@pytest.mark.parametrize(
    "url",
    [
        "redis://:123/abc@host",
        "redis://user:123/abc@host",
        "redis://user:123?abc@host",
        "redis://user:123#abc@host",
        "redis://host/zero",
        "rediss://",
    ],
)
def test_a_redis_url_that_would_reach_another_server_or_database_is_refused(url):
    with pytest.raises(ValidationError, match="%2F"):
        ServiceSettings(redis_url=url)


@pytest.mark.parametrize(
    "url", ["redis://:123%2Fabc@host/", "redis://:a@b@[::1]:7000/3", "unix:///run/redis?db=2"]
)
def test_a_sound_redis_url_is_taken(url):
    assert ServiceSettings(redis_url=url).redis_url.get_secret_value() == url
