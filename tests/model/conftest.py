import pytest

from haversack import Inventory
from tests.helpers.deployment import Deployment


@pytest.fixture(scope="module")
def deployment(redis_url, tmp_path_factory):
    """A namespace of the module's own, since these tests publish catalogs."""
    with Deployment(redis_url, tmp_path_factory.mktemp("model")) as shared:
        yield shared


@pytest.fixture(scope="module")
def inventory(deployment):
    service = deployment.start("inventory")
    with Inventory(service.address, timeout=30) as client:
        yield client
    assert '"level": "error"' not in service.process.output()
