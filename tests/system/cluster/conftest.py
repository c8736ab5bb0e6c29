from contextlib import closing
from functools import partial

import pytest

from haversack import Inventory
from haversack_kit.link import RedisLink
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder
from tests.helpers.world import CATALOG
from tests.system.cluster.stepper import Stepper

NEVER = 3600


@pytest.fixture(scope="module")
def deployment(cluster, tmp_path_factory):
    with Deployment(cluster.settings()["redis_url"], tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="module")
def service(deployment):
    """It does not sweep, so a lock stays until a call meets it."""
    started = deployment.start(
        "inventory", exchange_sweep_seconds=NEVER, heartbeat_seconds=0.2, metrics_port=0
    )
    yield started
    assert '"level": "error"' not in started.process.output()


@pytest.fixture(scope="module")
def inventory(service):
    with Inventory(service.address, timeout=60) as client:
        client.publish_catalog(CATALOG)
        yield client


@pytest.fixture
def new(inventory):
    return partial(Holder, inventory)


@pytest.fixture
async def stepper(deployment, inventory):
    """Makes another replica, inside the test, whose exchanges go only as far as the test takes them."""
    links = []

    async def make(**changes):
        settings = Stepper.settings_for(deployment, **changes)
        links.append(RedisLink(settings))
        return await Stepper(links[-1], settings).open()

    yield make
    for link in links:
        link.close()


@pytest.fixture
def link(deployment):
    return lambda **changes: closing(RedisLink(Stepper.settings_for(deployment, **changes)))
