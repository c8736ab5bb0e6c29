"""The one scenario that every language plays: a boss is looted, an item displaced and a stale click refused.

A language's test module subclasses `Scenario`, with a `program` fixture that gives its command.
"""

import os
import re
import subprocess
import threading
from contextlib import contextmanager

import pytest

from haversack import InventoryView
from tests.helpers.proxy import Proxy
from tests.helpers.sample_game import TOKENS, GameWithDoors
from tests.helpers.security import Authority

PICKUP_NOTE = b"looted the boss"


def assert_played_exactly_once(game, result):
    """Every drop has moved, each call made one revision, and the program's mirror equals the server."""
    player, zone = re.match(r"(\S+) enters (\S+)", result.stdout).groups()
    view = InventoryView.from_snapshot(game.inventory.get(player))
    ground = game.inventory.get(zone)
    pickups = result.stdout.count("Picked up")
    assert (list(ground.items), ground.revision, view.revision) == ([], 2 + pickups, 2 + pickups)
    assert view.count("crypt_key") == 1
    assert [view.item_at("bag", x, 0).definition for x in (1, 2)] == ["homeward_scroll", "torch"]
    assert re.search(f"(?i)expectation_?failed in operation 0 at revision {view.revision}\n", result.stdout)

    def line(item):
        at, name = item.position, view.rules(item).name
        cell = f" at {at.cell.x},{at.cell.y}" if at.HasField("cell") else ""
        return f"  {item.count} {name} in {at.container}{cell}"

    mirrored = result.stdout.partition(f"The mirror at revision {view.revision}:\n")[2]
    assert sorted(mirrored.splitlines()) == sorted(map(line, view.items()))


def assert_resumed_without_a_second_snapshot(result):
    assert "Resuming the watch" in result.stderr
    assert result.stderr.count("Snapshot at") == 1


def at_the_first_pickup(spoil):
    """An editor for a proxy, which gives the first chunk that tells of a pickup to `spoil`."""
    seen = threading.Event()

    def edit(chunk):
        if PICKUP_NOTE not in chunk or seen.is_set():
            return chunk
        seen.set()
        return spoil(chunk)

    return edit


class Scenario:
    uses_door = False

    @pytest.fixture
    def play(self, program):
        def run(game, *, status=0, **settings):
            variables = {f"HAVERSACK_{name.upper()}": str(value) for name, value in settings.items()}
            env = os.environ | game.environment() | variables
            result = subprocess.run(program, env=env, capture_output=True, text=True, timeout=120)
            assert result.returncode == status, result.stdout + result.stderr
            return result

        return run

    @contextmanager
    def proxy_for(self, service):
        """Gives a proxy, and the setting that sends the program through it."""
        with Proxy(service.http_address if self.uses_door else service.address) as proxy:
            name, scheme = ("url", "http://") if self.uses_door else ("address", "")
            yield proxy, {f"{service.name}_{name}": scheme + proxy.address}

    def test_it_drops_picks_up_displaces_and_reads_a_refusal(self, play, game):
        result = play(game)
        assert_played_exactly_once(game, result)
        assert result.stderr == "Snapshot at revision 1\n"

    def test_a_lost_reply_is_replayed_under_the_same_request_id(self, play, game):
        with self.proxy_for(game.loot_service) as (proxy, through):
            proxy.cut_next_reply_with(PICKUP_NOTE)
            result = play(game, **through)
        assert result.stdout.count("(replayed)") == 1
        assert_played_exactly_once(game, result)

    @pytest.mark.parametrize("fault", ["cut", "silence", "broken chain"])
    def test_a_watch_that_goes_wrong_resumes_with_the_delta_that_was_lost(self, play, game, fault):
        def spoil(chunk):
            if fault == "silence":
                proxy.silence_connections()
                return chunk
            # A delta's field 4 is its parent's commit id.
            return None if fault == "cut" else re.sub(rb'(?s)(\x1a(.)[\w-]+"\2)[\w-]', rb"\1!", chunk)

        with self.proxy_for(game.inventory_service) as (proxy, through):
            proxy.edit_reply = at_the_first_pickup(spoil)
            result = play(game, **through)
        assert_resumed_without_a_second_snapshot(result)
        assert_played_exactly_once(game, result)

    def test_it_plays_on_when_both_services_are_killed_in_a_pickup(self, play, deployment):
        game = GameWithDoors(deployment)

        def restart(_chunk):
            game.kill()
            game.start()

        with self.proxy_for(game.loot_service) as (proxy, through):
            proxy.edit_reply = at_the_first_pickup(restart)
            result = play(game, **through)
        assert "Resuming the watch" in result.stderr
        assert_played_exactly_once(game, result)

    @pytest.mark.parametrize(
        ("token", "reason"), [("", "unauthenticated"), (TOKENS["reader"], "permission_?denied")]
    )
    def test_a_token_that_will_not_do_is_reported(self, play, game, token, reason):
        assert re.fullmatch(
            rf"(?i)error: .* \((reason_)?{reason}\)\n", play(game, token=token, status=1).stderr
        )

    def test_it_plays_over_tls(self, play, trusting, deployment, tmp_path):
        authority = Authority(tmp_path / "tls", "localhost")
        game = GameWithDoors(deployment, authority)
        assert_played_exactly_once(game, play(game, **trusting(authority)))
