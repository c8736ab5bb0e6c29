import pytest

from chaos.topologies import Sentinel
from tests.system.failover.replicated_game import ReplicatedGame


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failover")
    with Sentinel(folder) as redis, ReplicatedGame(redis, folder) as started:
        started.open()
        yield started


@pytest.fixture
def redis(game):
    """Whole at the start of each test, whatever the last one left."""
    for server in game.redis.servers:
        if not server.process.running:
            server.start()
        game.redis.reconnect(server)
    game.redis.wait_until_whole()
    return game.redis


@pytest.fixture
def ada(game, redis):
    return game.owner("player", gem=1000)
