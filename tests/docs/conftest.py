import pytest

from tests.docs.reader import Reader
from tests.helpers.deployment import Deployment
from tests.helpers.sample_game import SampleGame


@pytest.fixture(scope="session")
def game(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("examples")) as deployment:
        yield SampleGame(deployment)


@pytest.fixture
def reader(tmp_path):
    with Reader(tmp_path) as fresh:
        yield fresh
