"""Every test here runs on SQLite and on PostgreSQL."""

import pytest

from tests.helpers.inventory_fixtures import inventory, service, shared  # noqa: F401
from tests.ledger.game import Game


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, deployment):
    """Makes the deployment's ledgers of one kind."""
    if request.param == "postgresql":
        deployment.new_ledger = request.getfixturevalue("postgresql").new_ledger
    return request.param


@pytest.fixture
def game(store, deployment):
    game = Game(deployment)
    yield game
    assert "Traceback" not in game.service.process.output()
