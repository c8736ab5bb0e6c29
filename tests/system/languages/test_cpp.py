"""The C++ example, built from source and run against the real services."""

import os
import re
import shlex
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import trustme

from haversack import InventoryView
from haversack.calls import metadata
from haversack.v1.inventory_pb2 import Heartbeat, WatchEvent, WatchResponse
from tests.docs import pages
from tests.helpers.proxy import Proxy
from tests.helpers.sample_game import TOKENS, SampleGame

pytestmark = [pytest.mark.cpp, pytest.mark.timeout(900)]

PICKUP_NOTE = b"looted the boss"


@pytest.fixture(scope="session")
def play(tmp_path_factory):
    """Built and run by the manual's commands, in a copy of the sources."""
    checkout = tmp_path_factory.mktemp("cpp")
    for folder in ("examples/cpp", "protos"):
        shutil.copytree(pages.ROOT / folder, checkout / folder, ignore=shutil.ignore_patterns("build"))
    _install, build, program = pages.steps(pages.section("docs/clients.md", "The C++ example"))
    subprocess.run([*shlex.split(build.command), "CXXFLAGS=-Werror"], cwd=checkout, check=True)
    command = shlex.split(program.command, comments=True)

    def run(game, *, status=0, **settings):
        variables = {f"HAVERSACK_{name.upper()}": str(value) for name, value in settings.items()}
        env = os.environ | game.environment() | variables
        result = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True, timeout=120)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


def assert_played_exactly_once(game, result):
    """Every drop has moved, each call made one revision, and the C++ mirror equals the server."""
    player, zone = re.match(r"(\S+) enters (\S+)", result.stdout).groups()
    view = InventoryView.from_snapshot(game.inventory.get(player))
    ground = game.inventory.get(zone)
    pickups = result.stdout.count("Picked up")
    assert (list(ground.items), ground.revision, view.revision) == ([], 2 + pickups, 2 + pickups)
    assert view.count("crypt_key") == 1
    assert [view.item_at("bag", x, 0).definition for x in (1, 2)] == ["homeward_scroll", "torch"]
    assert f"REASON_EXPECTATION_FAILED in operation 0 at revision {view.revision}" in result.stdout

    def line(item):
        at, name = item.position, view.rules(item).name
        return f"  {item.count} {name} in {at.container}" + f" at {at.cell.x},{at.cell.y}" * at.HasField(
            "cell"
        )

    mirrored = result.stdout.partition(f"The mirror at revision {view.revision}:\n")[2]
    assert sorted(mirrored.splitlines()) == sorted(map(line, view.items()))


def assert_resumed_without_a_second_snapshot(result):
    assert "Resuming the watch" in result.stderr
    assert result.stderr.count("Snapshot at") == 1


def test_it_drops_picks_up_displaces_and_reads_a_refusal(play, game):
    result = play(game)
    assert_played_exactly_once(game, result)
    assert result.stderr == "Snapshot at revision 1\n"


def test_a_lost_reply_is_replayed_under_the_same_request_id(play, game):
    with Proxy(game.loot_service.address) as proxy:
        lost = proxy.cut_next_reply_with(PICKUP_NOTE)
        result = play(game, loot_address=proxy.address)
    assert lost.is_set()
    assert "Sending haversack.v1.PickupRequest again" in result.stderr
    assert result.stdout.count("(replayed)") == 1
    assert_played_exactly_once(game, result)


def test_a_broken_watch_resumes_with_the_delta_that_was_lost(play, game):
    with Proxy(game.inventory_service.address) as proxy:
        lost = proxy.cut_next_reply_with(PICKUP_NOTE)
        result = play(game, inventory_address=proxy.address)
    assert lost.is_set()
    assert_resumed_without_a_second_snapshot(result)
    assert_played_exactly_once(game, result)


def test_keepalive_finds_a_connection_that_died_without_closing(play, game):
    with Proxy(game.inventory_service.address) as proxy:
        died = threading.Event()

        def die_at_the_first_pickup(chunk):
            if PICKUP_NOTE in chunk and not died.is_set():
                died.set()
                proxy.silence_connections()
            return chunk

        proxy.edit_reply = die_at_the_first_pickup
        result = play(game, inventory_address=proxy.address)
    assert_resumed_without_a_second_snapshot(result)
    assert_played_exactly_once(game, result)


class FaultyRelay(grpc.GenericRpcHandler):
    """Passes calls on, and spoils the first watch after its first message. The connection stays sound."""

    def __init__(self, channel, spoil):
        self._channel, self._spoil = channel, spoil

    def service(self, call):
        if call.method.endswith("Health/Watch"):
            return grpc.unary_stream_rpc_method_handler(
                lambda request, _: self._channel.unary_stream(call.method)(request)
            )
        if call.method.endswith("/Watch"):
            return grpc.unary_stream_rpc_method_handler(lambda *each: self._watch(call.method, *each))
        return grpc.unary_unary_rpc_method_handler(lambda *each: self._call(call.method, *each))

    def _call(self, method, request, context):
        try:
            return self._channel.unary_unary(method)(request, metadata=metadata(TOKENS["game"]))
        except grpc.RpcError as refusal:
            context.set_trailing_metadata(refusal.trailing_metadata())
            context.abort(refusal.code(), refusal.details())

    def _watch(self, method, request, context):
        stream = self._channel.unary_stream(method)(request, metadata=metadata(TOKENS["game"]))
        context.add_callback(stream.cancel)
        spoil, self._spoil = self._spoil, None
        yield next(stream)
        yield from spoil(stream) if spoil else stream


def fall_silent(stream):
    yield WatchResponse(events=[WatchEvent(heartbeat=Heartbeat(interval_seconds=0.2))]).SerializeToString()
    for _ in stream:
        pass


def break_the_chain(stream):
    for response in map(WatchResponse.FromString, stream):
        for event in response.events:
            if event.HasField("delta"):
                event.delta.parent_commit_id = "another"
        yield response.SerializeToString()


@pytest.mark.parametrize("spoil", [fall_silent, break_the_chain])
def test_a_stream_that_goes_wrong_is_given_up_and_resumed(play, game, spoil):
    with grpc.insecure_channel(game.inventory_service.address) as channel:
        relay = grpc.server(ThreadPoolExecutor(4), handlers=[FaultyRelay(channel, spoil)])
        port = relay.add_insecure_port("127.0.0.1:0")
        relay.start()
        try:
            result = play(game, inventory_address=f"127.0.0.1:{port}")
        finally:
            relay.stop(None).wait()
    assert_resumed_without_a_second_snapshot(result)
    assert_played_exactly_once(game, result)


@pytest.mark.parametrize(
    ("token", "reason"), [("", "UNAUTHENTICATED"), (TOKENS["reader"], "PERMISSION_DENIED")]
)
def test_a_token_that_will_not_do_is_reported_and_not_retried(play, game, token, reason):
    assert re.fullmatch(rf"error: .* \(REASON_{reason}\)\n", play(game, token=token, status=1).stderr)


def test_it_plays_over_tls(play, deployment, tmp_path):
    authority, ca_file, pair = trustme.CA(), tmp_path / "ca.pem", tmp_path / "pair.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pair)
    secured = SampleGame(deployment, ca_file=ca_file, tls_cert_file=pair, tls_key_file=pair)
    assert_played_exactly_once(secured, play(secured, ca_file=ca_file))
