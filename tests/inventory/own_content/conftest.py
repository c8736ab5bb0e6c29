"""Fixtures for tests that publish content of their own."""

import copy

import pytest

from haversack import Inventory
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG


@pytest.fixture(scope="module")
def changing(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("content")) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def replicas(changing):
    services = [changing.start("inventory", heartbeat_seconds=0.1) for _ in range(2)]
    return [changing.enter_context(Inventory(service.address, timeout=30)) for service in services]


@pytest.fixture
def client(replicas):
    replicas[0].publish_catalog(CATALOG)
    return replicas[0]


@pytest.fixture
def ada(client):
    return Holder(client, "player")


@pytest.fixture
def publish(client):
    """Publishes the test catalog with some items and player containers changed, or with None removed."""

    def changed(items=(), containers=(), **sections):
        catalog = copy.deepcopy(CATALOG) | sections
        for section, changes in (
            (catalog["items"], items),
            (catalog["templates"]["player"]["containers"], containers),
        ):
            for name, change in dict(changes).items():
                if change is None:
                    del section[name]
                else:
                    section[name] = section.get(name, {}) | change
        return client.publish_catalog(catalog)

    return changed
