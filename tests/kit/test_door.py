"""The HTTP door: calls, streams, and what it refuses."""

import base64
import json
import os
import re
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from websockets.exceptions import ConnectionClosed, InvalidStatus

from haversack import Inventory, limits, ops
from haversack.v1 import inventory_pb2 as pb
from tests.docs import pages
from tests.helpers.deployment import Deployment
from tests.helpers.door import DOORS, Door
from tests.helpers.sample_game import TOKENS, SampleGame
from tests.helpers.security import Authority
from tests.helpers.services import log_of, metric
from tests.helpers.waiting import wait_until


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("door")) as deployment:
        game = SampleGame(deployment, metrics_port=0, http_hosts="Game.example, inventory", **DOORS)
        yield game
        assert not any(text in game.output() for text in (*TOKENS.values(), "Traceback"))


@pytest.fixture
def door(game):
    return Door(game.inventory_service, TOKENS["game"])


@pytest.fixture
def owner(game, request):
    name = re.sub(r"\W", "_", request.node.name)[:100]
    game.inventory.create(name, "player")
    return name


def wages(owner, request_id="wages"):
    operations = [{"add": {"items": [{"definition": "gold", "count": 25}]}}]
    return {"owner": owner, "request_id": request_id, "operations": operations}


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while part := connection.recv(65536):
            received += part
    return received


def test_the_manuals_walk_with_curl(game):
    walk = pages.section("docs/http.md", "A walk with curl")
    urls = {
        f"{each.name.upper()}_URL": f"http://{each.http_address}"
        for each in (game.inventory_service, game.loot_service)
    }
    env = os.environ | game.environment() | urls | {"no_proxy": "127.0.0.1"}
    printed = subprocess.check_output(
        ["sh", "-ec", "".join(pages.blocks(walk, "sh"))], env=env, text=True
    ).splitlines()
    created, granted, first, second, _ = map(json.loads, printed)
    assert created["created"] and granted["outcome"]["delta"]["added"]
    assert second["outcome"] == first["outcome"] | {"replayed": True}
    pages.expect(pages.blocks(walk, "text")[0].splitlines(), iter(printed[-1:]))


def test_a_binary_call_gives_what_grpc_gives_and_is_counted_with_it(game, door, owner):
    def calls():
        return metric(game.inventory_service, "haversack_calls_total", method="Apply")

    before, request = calls(), pb.ApplyRequest(transaction=wages(owner))
    answer = door.post("Apply", request.SerializeToString())
    assert (answer.status_code, answer.headers["content-type"], calls()) == (
        200,
        "application/proto",
        before + 1,
    )
    assert (
        pb.ApplyResponse.FromString(answer.content).outcome.revision
        == game.inventory.get(owner).revision
        == 2
    )
    assert next(iter(game.inventory.history(owner))).caller == "game"


def test_a_refusal_has_its_reason_operation_and_revision_in_every_place(door, owner):
    transaction = wages(owner)
    transaction["operations"].append({"remove": {"lot": {"definition": "gold", "count": 9999}}})
    answer = door.post("Apply", {"transaction": transaction})
    body, facts = answer.json(), ("reason", "operation", "revision")
    assert (answer.status_code, body["code"]) == (400, "failed_precondition")
    assert [body[each] for each in facts] == ["NOT_ENOUGH", 1, "1"]
    assert [answer.headers[f"haversack-{each}"] for each in facts] == ["NOT_ENOUGH", "1", "1"]
    (detail,) = body["details"]
    info = ErrorInfo.FromString(base64.b64decode(detail["value"] + "=="))
    assert (detail["type"], info.reason) == ("google.rpc.ErrorInfo", "NOT_ENOUGH")


def test_a_late_repeat_is_refused_as_by_grpc(door, owner):
    answer = door.post("Apply", {"transaction": wages(owner)}, haversack_age_ms="900000")
    assert answer.json()["reason"] == "REPEAT_TOO_LATE"


JSON = {"content_type": "application/json"}


@pytest.mark.parametrize(
    ("method", "body", "options", "status", "cause"),
    [
        ("GetInventory", {"owner": "nobody"}, {}, 404, "nobody"),
        ("GetInventory", {"onwer": "ada"}, {}, 400, 'no field named "onwer"'),
        ("GetInventory", {"\ud800": "ada"}, {}, 400, "not a valid GetInventoryRequest"),
        ("GetInventory", {"owner": "\ud800"}, {}, 400, "not a valid GetInventoryRequest"),
        ("GetCatalog", {}, {"authorization": b"Bearer \xff"}, 401, "not one that this service knows"),
        ("GetInventory", {"owner": "nobody"}, {"x_request_id": b"\xff"}, 404, "nobody"),
        ("GetInventory", {"owner": 5}, {}, 400, "not a valid GetInventoryRequest"),
        *(("GetInventory", bad, JSON, 400, "not a valid") for bad in (b"", b"{", b"\xff", b"[" * 9999, b"7")),
        (
            "GetInventory",
            {"owner": "x" * limits.JSON_REQUEST_BYTES},
            {},
            400,
            "binary protobuf may be larger",
        ),
        ("GetCatalog", {}, {"connect_timeout_ms": "soon"}, 400, "must be a whole number"),
        ("GetCatalog", {}, {"connect_timeout_ms": "0"}, 504, "may or may not have taken effect"),
        ("GetCatalog", {}, {"content_type": "text/plain"}, 415, "application/json"),
        ("GetCatalog", {}, {"content_encoding": "gzip"}, 415, "no compression"),
        ("GetCatalog", {}, {"verb": "GET"}, 405, "POST"),
        ("Nothing", {}, {}, 404, "no such method"),
        ("Watch", {}, {}, 426, "open a WebSocket"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_why(door, method, body, options, status, cause):
    answer = door.post(method, body, **options)
    assert (answer.status_code, cause in answer.json()["message"]) == (status, True), answer.text


def test_a_body_past_the_limit_is_refused_unread_or_as_it_arrives(game, door):
    with door.socket() as connection:
        connection.sendall(door.head("Apply", f"Content-Length: {2**40}", "Expect: 100-continue"))
        assert b"LIMIT_EXCEEDED" in connection.recv(65536)
    chunks = (bytes(2**20) for _ in range(limits.REQUEST_BYTES // 2**20 + 1))
    assert door.post("Apply", chunks).json()["reason"] == "LIMIT_EXCEEDED"
    assert metric(game.inventory_service, "haversack_large_bytes") == 0


def test_a_client_that_waits_for_leave_to_send_gets_it(door):
    with door.socket() as connection:
        connection.sendall(
            door.head("GetLedger", "Content-Length: 2", "Expect: 100-continue", "Connection: close")
        )
        assert connection.recv(65536) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"{}")
        assert until_closed(connection).startswith(b"HTTP/1.1 200")


def test_malformed_http_is_refused_and_its_token_is_not_logged(door):
    with door.socket() as connection:
        connection.sendall(door.head("Apply", f"Bad header {TOKENS['game']}"))
        assert b" 400 " in until_closed(connection)


@pytest.mark.parametrize(
    ("headers", "is_let_in"),
    [
        ({"origin": "https://evil.example"}, False),
        ({"origin": "http://127.0.0.1:1"}, False),
        ({"origin": "null"}, False),
        ({"host": "evil.example:8751", "origin": "http://evil.example:8751"}, False),
        ({"host": "localhost.evil.example"}, False),
        ({"host": "["}, False),
        ({"host": "game.example:8751", "origin": "http://game.example:8751"}, True),
        ({"host": "[::1]:8751"}, True),
        ({"origin": "127.0.0.1"}, True),
    ],
    ids=str,
)
def test_a_web_page_cannot_call_it(door, headers, is_let_in):
    answer = door.post("GetLedger", {}, **headers)
    assert answer.status_code == (200 if is_let_in else 403)
    assert "access-control-allow-origin" not in answer.headers


def test_nor_can_it_open_a_stream(door):
    with pytest.raises(InvalidStatus, match="403"):
        door.open("Watch", origin="https://evil.example")


@pytest.mark.parametrize("is_json", [False, True])
def test_a_watch_gives_a_snapshot_and_deltas_and_is_let_go(game, door, owner, is_json):
    def events(stream):
        for frame in stream:
            if is_json:
                yield from (next(iter(each)) for each in json.loads(frame)["message"]["events"])
            else:
                yield from (each.WhichOneof("event") for each in pb.WatchResponse.FromString(frame).events)

    request = {"owners": [{"owner": owner}]}
    with door.open("Watch") as stream:
        stream.send(json.dumps(request) if is_json else pb.WatchRequest(**request).SerializeToString())
        changes = (kind for kind in events(stream) if kind != "heartbeat")
        assert next(changes) == "snapshot"
        game.inventory.apply(owner, ops.add("gold"))
        assert next(changes) == "delta"
    wait_until(lambda: metric(game.inventory_service, "haversack_watched_owners") == 0)


def test_a_stream_of_transactions_is_answered_to_its_end(door, owner):
    with door.open("StreamApply") as stream:
        for tag in range(1, 51):
            stream.send(json.dumps({"entries": [{"tag": tag, "transaction": wages(owner, f"w{tag}")}]}))
        stream.send("end")
        *messages, last = map(json.loads, stream)
    revisions = [
        int(each["outcome"]["revision"]) for frame in messages for each in frame["message"]["results"]
    ]
    assert (sorted(revisions), last) == (list(range(2, 52)), {"end": True})


@pytest.mark.parametrize(
    ("method", "frame"), [("Watch", "{"), ("Watch", "end"), ("StreamApply", "{"), ("UploadOwner", "{")]
)
def test_a_bad_frame_ends_its_stream_with_a_reason(game, method, frame):
    with Door(game.inventory_service, TOKENS["admin"]).open(method) as stream:
        stream.send(frame)
        assert [json.loads(each)["error"]["reason"] for each in stream] == ["INVALID_REQUEST"]


def test_slow_clients_are_cut_off_and_a_quiet_stream_is_not(deployment):
    door = Door(deployment.start("inventory", http_patience_seconds=0.3, heartbeat_seconds=60, **DOORS))
    with door.open("Watch") as watch, door.open("Watch") as mute, ExitStack() as held:
        watch.send('{"owners": [{"owner": "ada"}]}')
        head = door.head("GetLedger", "Content-Length: 2")
        slow = [held.enter_context(door.socket()) for _ in range(4)]
        for connection, sent in zip(slow, (b"", head[:-5], head + b"{", head + b"{}"), strict=True):
            connection.sendall(sent)
        assert [until_closed(each)[:12] for each in slow] == [b"", b"", b"", b"HTTP/1.1 200"]
        with pytest.raises(ConnectionClosed):
            mute.recv(timeout=30)
        assert watch.ping().wait(30)


def test_a_client_that_does_not_read_is_cut_off(deployment):
    service = deployment.start("inventory", http_patience_seconds=0.2, metrics_port=0, **DOORS)
    with Inventory(service.address) as inventory:
        inventory.publish_catalog({"items": {"tome": {"properties": {"lore": "x" * 30_000}}}})
    door = Door(service)
    with door.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.sendall((door.head("GetCatalog", "Content-Length: 2") + b"{}") * 600)
        wait_until(lambda: metric(service, "haversack_calls_total", method="GetCatalog") > 0)
        wait_until(lambda: metric(service, "haversack_http_sockets") == 0)
        assert metric(service, "haversack_calls_total", method="GetCatalog") < 600


def test_sockets_are_bounded_and_strangers_make_way(deployment):
    settings = {"game_tokens": TOKENS["game"], "http_max_sockets": 2, "http_patience_seconds": 600}
    door = Door(deployment.start("inventory", **settings, **DOORS), TOKENS["game"])
    with door.socket() as first, door.socket() as second, door.open("Watch"), door.open("Watch"):
        assert until_closed(first) == until_closed(second) == b""
        with pytest.raises(httpx.TransportError):
            door.post("GetLedger", {})

    def has_room():
        with suppress(httpx.TransportError):
            return door.post("GetLedger", {}).is_success

    wait_until(has_room)


def test_it_has_the_services_tls(deployment, tmp_path):
    ours, theirs = Authority(tmp_path / "ours"), Authority(tmp_path / "theirs")
    service = deployment.start(
        "inventory", tls_cert_file=ours.cert, tls_key_file=ours.key, tls_client_ca_file=ours.ca, **DOORS
    )

    def door_as(authority):
        context = ssl.create_default_context(cafile=ours.ca)
        if authority:
            context.load_cert_chain(authority.cert, authority.key)
        return Door(service, tls=context)

    for stranger in (Door(service), door_as(None), door_as(theirs)):
        with pytest.raises(httpx.TransportError):
            stranger.post("GetCatalog", {})
    assert door_as(ours).post("GetCatalog", {}).json() == {"catalogJson": "{}"}
    with door_as(ours).open("ReadCatalogVersions") as stream:
        stream.send("{}")
        assert list(map(json.loads, stream)) == [{"message": {"resumeToken": "0"}}, {"end": True}]
    assert "Traceback" not in service.process.output()


def test_workers_share_the_door_and_a_stop_tells_its_streams(deployment):
    service = deployment.start("inventory", workers=2, **DOORS)
    wait_until(lambda: len(log_of(service, "listening")) == 2)
    assert len({each["http_port"] for each in log_of(service, "listening")}) == 1
    wait_until(lambda: httpx.get(f"http://{service.http_address}/health", trust_env=False).is_success)
    with Door(service).open("Watch") as stream:
        stream.send('{"owners": [{"owner": "ada"}]}')
        stream.recv()
        service.stop()
        assert json.loads(list(stream)[-1])["error"]["code"] == "unavailable"
    assert len(log_of(service, "stopped")) == 2
