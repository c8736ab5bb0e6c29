import pytest

from tests.ledger.game import QUICK
from tests.tools.support.game import Game, command


@pytest.fixture
def game(deployment):
    """Both services with four owners, and a ledger that soon has the only copy of their history."""
    started = Game(deployment, **QUICK).publish().start_over()
    yield started
    assert "Traceback" not in started.output()


@pytest.fixture
def haversack(game, monkeypatch, capsys):
    return command(game, monkeypatch, capsys)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "backup.jsonl"
