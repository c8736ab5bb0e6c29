import pytest

from tests.helpers.deployment import Deployment
from tests.tools.support.game import Game, command


@pytest.fixture
def game_settings():
    return {}


@pytest.fixture
def game(redis_url, tmp_path_factory, game_settings):
    """Audits and exports see everything, and the ledger forgets nothing, so each test has a new game."""
    with Deployment(redis_url, tmp_path_factory.mktemp("support")) as deployment:
        yield Game(deployment, **game_settings).publish().start_over()


@pytest.fixture
def haversack(game, monkeypatch, capsys):
    return command(game, monkeypatch, capsys)
