"""Who may call."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from websockets.exceptions import ConnectionClosed

from haversack import Credentials, Inventory, Loot, Mirror, errors
from haversack.credentials import BadCredentials
from haversack.v1 import inventory_pb2, loot_pb2
from haversack_inventory.settings import InventorySettings
from tests.helpers.deployment import Deployment
from tests.helpers.door import DOORS, Door
from tests.helpers.services import Services, log_of
from tests.helpers.waiting import wait_until

SECRETS = {role: f"{role}-secret-0123456789" for role in ("reader", "support", "game", "admin")}
NEXT_GAME_SECRET = "next-game-secret-0123456789"
TOKENS = {
    "reader_tokens": SECRETS["reader"],
    "support_tokens": SECRETS["support"],
    "game_tokens": f"eu-west:{SECRETS['game']}, eu-west-next:{NEXT_GAME_SECRET}",
    "admin_tokens": SECRETS["admin"],
}

# Written out, so that a new RPC or a changed role must be decided here too.
MAY_CALL = {
    "reader support game admin": "ReadFeed FindItem ListHolders GetEconomy GetLedger AuditLedger "
    "ReadRollFeed GetDropRates GetLootLedger GetLife ListHistory AuditOwner ListPlayers AuditRolls "
    "ReadCatalogVersions ReadTablesVersions FindOwners GetEconomyEvents ListPityChanges "
    "ReadInventory GetInventory ListOwners Watch GetCatalog Roll GetOdds ListRolls GetRoll GetPity GetTables",
    "support game admin": "Apply StreamApply SetPity",
    "support admin": "SettleRoll",
    "game admin": "CreateInventory DeleteInventory BatchApply Drop BatchDrop Spawn Pickup BatchPickup Grant",
    "admin": "BeginExport RenewExport ListExport EndExport CheckRollback "
    "ExportOwner ImportOwner UploadOwner EraseOwner ExportPlayer ImportPlayer ErasePlayer "
    "PublishCatalog PublishTables AdoptLedger AdoptLootLedger",
}
METHODS = [
    method
    for module in (inventory_pb2, loot_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
]


@pytest.fixture(scope="module")
def guarded(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("tokens")) as deployment:
        loot_settings = {"token": SECRETS["game"]}
        services = Services(
            deployment,
            Credentials(SECRETS["admin"]),
            loot_settings=loot_settings,
            log_level="debug",
            **TOKENS,
            **DOORS,
        )
        services.deployment = deployment
        yield services.publish()
        assert not any(secret in services.output() for secret in (*SECRETS.values(), "Traceback"))


def status_by_http(service, method, authorization):
    door = Door(service)
    door.headers = {"authorization": authorization.strip()} if authorization is not None else {}
    if method.server_streaming or method.client_streaming:
        with door.open(method.name) as stream:
            with suppress(ConnectionClosed):
                stream.send(b"\xff")
                stream.send("end")
            refusal = json.loads(stream.recv())["error"]
    else:
        refusal = door.post(method.name, b"\xff").json()
    assert "secret" not in refusal["message"]
    return refusal["code"].upper()


def status_by_grpc(service, method, authorization):
    metadata = [("authorization", authorization)] if authorization is not None else []
    with grpc.insecure_channel(service.address) as channel, pytest.raises(grpc.RpcError) as failure:
        list(
            channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")(
                b"\xff", metadata=metadata
            )
        )
    assert "secret" not in failure.value.details()
    return failure.value.code().name


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@pytest.mark.parametrize("status_of", [status_by_grpc, status_by_http])
def test_every_rpc_is_guarded(guarded, method, status_of):
    """It sends bytes that no request can be read from, so a call that is let in changes nothing."""
    service = guarded.loot_service if "Loot" in method.containing_service.name else guarded.inventory_service
    admin = SECRETS["admin"]
    for stranger in (
        None,
        "",
        "Bearer ",
        admin,
        f"Basic {admin}",
        f"Bearer {admin}x",
        f"Bearer {admin[:-1]}",
        f"Bearer eu-west:{SECRETS['game']}",
    ):
        assert status_of(service, method, stranger) == "UNAUTHENTICATED"
    (allowed,) = [roles.split() for roles, names in MAY_CALL.items() if method.name in names.split()]
    statuses = {role: status_of(service, method, f"Bearer {secret}") for role, secret in SECRETS.items()}
    assert statuses == {
        role: "INVALID_ARGUMENT" if role in allowed else "PERMISSION_DENIED" for role in SECRETS
    }


def test_the_loop_runs_with_tokens_and_an_old_and_a_new_token_both_work(guarded):
    guarded.play_the_loop()
    for secret in (SECRETS["game"], NEXT_GAME_SECRET):
        with Inventory(guarded.inventory_service.address, credentials=Credentials(secret)) as client:
            client.owner("ada").add("gold")
    assert [
        entry["caller"] for entry in log_of(guarded.inventory_service, "call") if entry["method"] == "Apply"
    ][-2:] == ["eu-west", "eu-west-next"]


def test_the_history_names_whoever_called_the_loot_service(guarded):
    with Loot(guarded.loot_service.address, credentials=Credentials(SECRETS["game"])) as loot:
        (drop,) = loot.drop("cave", (0, 0), table="armoury").drops
        loot.pickup("ada", "cave", drop)
    callers = [entry.caller for entry in guarded.inventory.history("cave", item_id=drop.id)]
    assert [caller.partition(" via ")[:2] for caller in callers] == [("eu-west", " via ")] * 2


def test_a_reader_cannot_borrow_the_loot_services_own_token(guarded):
    before = guarded.inventory.get("ada")
    with Loot(guarded.loot_service.address, credentials=Credentials(SECRETS["reader"])) as reader:
        assert reader.roll(table="armoury").results
        with pytest.raises(errors.PermissionDenied, match="needs the game role"):
            reader.grant("ada", table="armoury")
    assert guarded.inventory.get("ada") == before


def test_a_loot_service_with_a_wrong_token_of_its_own_does_not_blame_the_caller(guarded):
    settings = {
        "inventory_address": guarded.inventory_service.address,
        "token": SECRETS["reader"],
        "sweep_seconds": 3600,
    }
    loot = guarded.deployment.start("loot", **TOKENS, **settings)
    (drop,) = guarded.loot.drop("cave", (0, 0), table="armoury").drops
    with (
        Loot(loot.address, credentials=Credentials(SECRETS["game"]), retry=False) as client,
        pytest.raises(errors.Unavailable, match="not allowed"),
    ):
        client.pickup("ada", "cave", drop)
    assert log_of(loot, "another service turned this one away")


def test_the_sdk_takes_its_token_from_the_environment_and_a_mirror_says_when_it_has_none(
    guarded, monkeypatch
):
    with Inventory(guarded.inventory_service.address) as stranger, pytest.raises(errors.Unauthenticated):
        Mirror(stranger, ["ada"]).start()
    monkeypatch.setenv("HAVERSACK_TOKEN", SECRETS["reader"])
    with Inventory(guarded.inventory_service.address) as reader:
        assert reader.get("ada").owner == "ada"
    assert "secret" not in repr(Credentials.from_env())
    with pytest.raises(BadCredentials, match="leave out its name"):
        Credentials("eu-west:secret")


def test_reflection_needs_a_token_and_health_does_not(guarded):
    request = [reflection_pb2.ServerReflectionRequest(list_services="")]
    with grpc.insecure_channel(guarded.inventory_service.address) as channel:
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        with pytest.raises(grpc.RpcError) as failure:
            list(reflect(iter(request)))
        (answer,) = reflect(iter(request), metadata=[("authorization", f"Bearer {SECRETS['reader']}")])
        check = health_pb2_grpc.HealthStub(channel).Check
        wait_until(
            lambda: check(health_pb2.HealthCheckRequest()).status == health_pb2.HealthCheckResponse.SERVING
        )
    assert failure.value.code() == grpc.StatusCode.UNAUTHENTICATED
    assert "haversack.v1.InventoryService" in [each.name for each in answer.list_services_response.service]


@pytest.mark.parametrize(
    ("package", "variables", "cause"),
    [
        ("inventory", {"HOST": "0.0.0.0"}, "ALLOW_UNAUTHENTICATED_NETWORK_ACCESS"),
        ("loot", {"HOST": "::"}, "refusing to listen"),
        ("inventory", {"GAME_TOKENS": "hunter2"}, "HAVERSACK_GAME_TOKENS: entry 1"),
        ("inventory", {"GAME_TOKENS": "hunter2" * 3, "ADMIN_TOKENS": "hunter2" * 3}, "listed twice"),
        ("loot", {"TOKEN": "hunter2 hunter2"}, "a token has only"),
        ("inventory", {"TLS_CERT_FILE": __file__}, "needs both"),
        ("inventory", {"TLS_CERT_FILE": __file__, "TLS_KEY_FILE": __file__}, "not a PEM certificate"),
    ],
)
def test_an_unsafe_setting_stops_the_service_and_quotes_no_secret(redis_url, package, variables, cause):
    variables = {
        "REDIS_URL": redis_url,
        "INVENTORY_PORT": "0",
        "LOOT_PORT": "0",
        "LEDGER_URL": "none",
    } | variables
    env = os.environ | {f"HAVERSACK_{name}": value for name, value in variables.items()}
    result = subprocess.run(
        [sys.executable, "-m", f"haversack_{package}"], env=env, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
    assert "hunter2" not in result.stderr and "Traceback" not in result.stderr


def test_listening_beyond_loopback_is_allowed_with_a_token_or_in_so_many_words():
    assert InventorySettings(host="0.0.0.0", game_tokens=SECRETS["game"]).has_tokens
    assert not InventorySettings(host="0.0.0.0", allow_unauthenticated_network_access=True).has_tokens


def test_a_game_server_may_fill_a_box_again_but_set_no_other_counter(guarded):
    guarded.loot.set_pity("ada", {"box:chest:gem": 2, "ring": 3})
    with Loot(guarded.loot_service.address, credentials=Credentials(SECRETS["game"])) as game:
        for counters in ({"ring": 0}, {"limit:ring": 0}, {"box:chest:gem": 1}, {"box:chest": 0, "ring": 4}):
            with pytest.raises(errors.PermissionDenied, match="only fills boxes"):
                game.set_pity("ada", counters)
        assert game.set_pity("ada", {"box:chest:gem": 0}) == {"ring": 3}
