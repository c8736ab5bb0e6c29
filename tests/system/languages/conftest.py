import pytest

from tests.helpers.deployment import Deployment
from tests.helpers.sample_game import GameWithDoors

pytest.register_assert_rewrite("tests.system.languages.scenario")


@pytest.fixture(scope="module")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("languages")) as deployment:
        yield GameWithDoors(deployment)


@pytest.fixture
def trusting():
    """Gives the settings under which a program trusts an authority."""
    return lambda authority: {"ca_file": authority.ca}
