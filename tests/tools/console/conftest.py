import pytest

from tests.tools.console.running import running


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with running(redis_url, tmp_path_factory.mktemp("console")) as game:
        yield game
