"""A tab that goes away, and one that stays open while what lies behind the console changes."""

import json
import time

from haversack import ops
from haversack_tools.console.live import REDRAW_SECONDS
from tests.tools.console.running import running


def test_a_tab_is_told_that_redis_is_away_and_then_catches_up(own_redis, tmp_path):
    with running(own_redis.url, tmp_path) as game:
        ada = game.new("player")
        with game.tab(ada) as tab:
            own_redis.stop()
            tab.until(lambda: not tab.state["live"])
            own_redis.start()
            (jade,) = game.inventory.apply(ada, ops.add("jade")).delta.added
            tab.until(lambda: tab.state["live"] and jade.id in tab.items[ada])


def test_a_tab_is_turned_away_once_its_token_is_withdrawn(redis_url, tmp_path):
    with running(redis_url, tmp_path) as game, game.tab(game.new("player"), role="reader") as tab:
        game.inventory_service.stop()
        port = int(game.inventory_service.address.rpartition(":")[2])
        game.deployment.start("inventory", port=port, reader_tokens="another-secret-0123456789")
        while (message := tab.receive())["type"] != "failure":
            pass
        assert message["reason"] == "UNAUTHENTICATED"


def test_a_tab_that_closes_in_mid_move_leaves_no_error_in_the_log(redis_url, tmp_path):
    """The move's answer and the change that it made then both find the socket closed."""
    tabs = 30
    with running(redis_url, tmp_path) as game:
        ada = game.new("player", ops.add("jade_ring", tabs))
        with game.tab(ada) as staying:
            for ring in game.view(ada).items("bag"):
                with game.tab(ada) as leaving:
                    time.sleep(2 * REDRAW_SECONDS)
                    leaving.socket.send(json.dumps({"do": "destroy", "item": ring.id, "count": 1}))
            staying.until(lambda: game.view(ada).count("jade_ring") == 0)
        game.console.stop()
        assert game.console.process.output().splitlines() == [f"The console is at {game.console.url}"]
