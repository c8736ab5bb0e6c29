"""TLS to both services, between them, and to Redis."""

import pytest

from haversack import Credentials, Inventory, Loot, errors
from haversack_tools.local.ports import free_port
from haversack_tools.local.processes import Process
from haversack_tools.local.redis_server import find_program
from tests.helpers.deployment import Deployment
from tests.helpers.security import Authority, documented_acl_user
from tests.helpers.services import Services, log_of
from tests.helpers.waiting import wait_until


@pytest.fixture
def ours(tmp_path):
    return Authority(tmp_path / "ours")


def assert_shut_out(services, credentials):
    for client_type, service, call in (
        (Inventory, services.inventory_service, "get_catalog"),
        (Loot, services.loot_service, "get_tables"),
    ):
        with (
            client_type(service.address, credentials=credentials, retry=False) as client,
            pytest.raises(errors.Unavailable),
        ):
            getattr(client, call)()


def test_the_loop_runs_over_tls(deployment, ours, tmp_path):
    tls = {"tls_cert_file": ours.cert, "tls_key_file": ours.key}
    services = Services(deployment, Credentials(ca_file=ours.ca), loot_settings={"ca_file": ours.ca}, **tls)
    services.publish().play_the_loop()
    assert_shut_out(services, Credentials())
    assert_shut_out(services, Credentials(ca_file=Authority(tmp_path / "theirs").ca))


def test_mutual_tls_admits_only_our_certificates(deployment, ours, tmp_path):
    tls = {"tls_cert_file": ours.cert, "tls_key_file": ours.key, "tls_client_ca_file": ours.ca}
    as_client = {"ca_file": ours.ca, "client_cert_file": ours.cert, "client_key_file": ours.key}
    services = Services(
        deployment, Credentials("", ours.ca, ours.cert, ours.key), loot_settings=as_client, **tls
    )
    services.publish().play_the_loop()
    theirs = Authority(tmp_path / "theirs")
    assert_shut_out(services, Credentials(ca_file=ours.ca))
    assert_shut_out(services, Credentials("", ours.ca, theirs.cert, theirs.key))


@pytest.mark.server
def test_redis_over_mutual_tls_with_the_documented_acl_user(ours, tmp_path):
    port, config = free_port(), tmp_path / "redis.conf"
    config.write_text(
        f"bind 127.0.0.1\nport 0\ntls-port {port}\ndir {tmp_path}\nappendonly yes\nappendfsync always\n"
        f"tls-cert-file {ours.cert}\ntls-key-file {ours.key}\ntls-ca-cert-file {ours.ca}\n"
        f"user default off\n{documented_acl_user('hunter2')}\n"
    )
    files = f"ssl_ca_certs={ours.ca}&ssl_certfile={ours.cert}&ssl_keyfile={ours.key}"
    url = f"rediss://haversack:hunter2@127.0.0.1:{port}?{files}"
    server = Process("Redis", [find_program(), config], tmp_path / "redis.log")
    try:
        server.wait_until(lambda: "Ready to accept" in server.output())
        with Deployment(url, tmp_path) as deployment:
            deployment.namespace = "haversack"
            services = Services(deployment, log_level="debug").publish()
            services.play_the_loop()
            services.loot.grant("ada", table="armoury")
            assert (sorted(services.inventory.list_owners()), services.inventory.delete("cave")) == (
                ["ada", "cave"],
                True,
            )
            assert '"level": "error"' not in services.output()

            locked_out = deployment.start(
                "inventory", redis_url=url.replace("hunter2", "hunter3"), log_level="debug"
            )
            (warning,) = wait_until(lambda: log_of(locked_out, "redis is unreachable"))
            assert "WRONGPASS" in warning["cause"]
            assert "hunter" not in services.output() + locked_out.process.output()
    finally:
        server.stop()
