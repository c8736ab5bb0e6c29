"""docker-compose.tls.yml, turned on as docs/deploy.md says."""

import ssl

import httpx
import pytest

from haversack import Credentials, Inventory, Loot, errors
from tests.system.docker.game import Game

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def tls(stack):
    """The folder of certificates, with the stack set to use them."""
    plain = stack.env_path.read_text()
    stack.make("certificates")
    stack.configure(COMPOSE_FILE="docker-compose.yml:docker-compose.tls.yml")
    yield stack.folder / "tls"
    stack.env_path.write_text(plain)
    stack.start()


def check_that_neither_service_answers(stack, **tls):
    credentials = Credentials(stack.setting("GAME_TOKENS"), **tls)
    for kind, name, call in ((Inventory, "INVENTORY", "get_catalog"), (Loot, "LOOT", "get_tables")):
        with (
            kind(stack.address(name), credentials=credentials, timeout=1) as client,
            pytest.raises(errors.Unavailable),
        ):
            getattr(client, call)()


@pytest.mark.parametrize("mutual", [False, True], ids=["tls", "mutual tls"])
def test_the_stack_is_healthy_published_and_playable_only_over(stack, tls, cleanup, mutual):
    stack.configure(HAVERSACK_TLS_CLIENT_CA_FILE="/run/secrets/ca.pem" if mutual else "")
    stack.start()
    trust = {"ca_file": tls / "ca.pem"}
    identity = {"cert_file": tls / "client.pem", "key_file": tls / "client.key"} if mutual else {}
    Game(*stack.clients(cleanup, **trust, **identity), cleanup).play_the_loop()
    check_that_neither_service_answers(stack, **trust if mutual else {})
    context = ssl.create_default_context(cafile=tls / "ca.pem")
    context.load_cert_chain(tls / "client.pem", tls / "client.key")
    for name, path in (("INVENTORY", "InventoryService/GetCatalog"), ("LOOT", "LootService/GetTables")):
        with httpx.Client(
            base_url=f"https://{stack.address(f'{name}_HTTP')}", verify=context, trust_env=False
        ) as door:
            token = {"authorization": f"Bearer {stack.setting('GAME_TOKENS')}"}
            assert door.post(f"/haversack.v1.{path}", json={}, headers=token).json()["version"]
            assert door.post(f"/haversack.v1.{path}", json={}).status_code == 401
    assert stack.ask_console("api/origins", "READER").json()["origins"]

    for service, own in (
        ("inventory", "inventory"),
        ("loot", "loot"),
        ("publish", "client"),
        ("console", "client"),
    ):
        mounted = {mount["Source"].rpartition("/")[2] for mount in stack.container(service).attrs["Mounts"]}
        assert {name for name in mounted if name.endswith(".key")} == {f"{own}.key"}
