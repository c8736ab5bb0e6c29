import pytest

from tests.helpers.deployment import Deployment
from tests.tools.support.game import Game, command


@pytest.fixture(scope="session")
def running_game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("support")) as deployment:
        yield Game(deployment).publish()


@pytest.fixture
def game(running_game):
    """Audits and exports see everything, so each test starts with the same four owners and no more."""
    return running_game.start_over()


@pytest.fixture
def haversack(game, monkeypatch, capsys):
    return command(game, monkeypatch, capsys)
