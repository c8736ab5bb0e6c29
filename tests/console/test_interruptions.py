"""An open tab, while what lies behind the console changes."""

from haversack import ops
from tests.console.running import running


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
