"""One inventory service with the catalog in world.py, for the tests of that service and of the SDK."""

from functools import partial

import pytest

from haversack import Inventory
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG


@pytest.fixture(scope="session")
def shared(redis_url, tmp_path_factory):
    """One namespace for the tests that leave the catalog and the processes alone."""
    with Deployment(redis_url, tmp_path_factory.mktemp("inventory")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def service(shared):
    started = shared.start("inventory")
    yield started
    assert '"level": "error"' not in started.process.output()


@pytest.fixture(scope="session")
def inventory(service):
    with Inventory(service.address, timeout=30) as client:
        client.publish_catalog(CATALOG)
        yield client


@pytest.fixture(scope="session")
def second_replica(shared, inventory):
    with Inventory(shared.start("inventory").address, timeout=30) as client:
        yield client


@pytest.fixture(scope="session")
def without_ledger(redis_url, tmp_path_factory):
    """A client of a game that keeps its history in Redis alone. Its `deployment` is that game's."""
    with Deployment(redis_url, tmp_path_factory.mktemp("without-ledger")) as deployment:
        service = deployment.start("inventory", ledger_url="none")
        with Inventory(service.address, timeout=30) as client:
            client.publish_catalog(CATALOG)
            client.deployment = deployment
            yield client


@pytest.fixture
def new(inventory):
    """Makes an owner from a template."""
    return partial(Holder, inventory)


@pytest.fixture
def ada(new):
    return new("player")


@pytest.fixture
def bo(new):
    return new("player")


@pytest.fixture
def zone(new):
    return new("zone")
