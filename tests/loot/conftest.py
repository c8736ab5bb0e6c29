import pytest

from tests.helpers.deployment import Deployment
from tests.loot.game import Game


@pytest.fixture(scope="session")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("loot")) as deployment:
        yield Game(deployment)


@pytest.fixture(scope="session")
def loot(game):
    return game.loot


@pytest.fixture(scope="session")
def replicas(game):
    """Clients of two loot processes."""
    return game.loot, game.replica()[1]


@pytest.fixture
def zone(game):
    return game.owner("zone")


@pytest.fixture
def ada(game):
    return game.owner(gem=1000)
