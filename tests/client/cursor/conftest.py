from contextlib import ExitStack
from functools import partial

import pytest

from haversack import Cursor, Inventory, Mirror
from tests.client.cursor.cramped import CATALOG
from tests.helpers.deployment import Deployment
from tests.helpers.holder import Holder


@pytest.fixture(scope="session")
def service(redis_url, tmp_path_factory):
    with Deployment(redis_url, tmp_path_factory.mktemp("cursor")) as deployment:
        yield deployment.start("inventory")


@pytest.fixture(scope="session")
def inventory(service):
    with Inventory(service.address, timeout=30) as client:
        client.publish_catalog(CATALOG)
        yield client


@pytest.fixture(scope="session")
def catalog(inventory):
    return inventory.get_catalog()


@pytest.fixture
def new(inventory):
    """Makes an owner from a template."""
    return partial(Holder, inventory)


@pytest.fixture
def ada(new):
    return new("player")


@pytest.fixture
def cursor_of(inventory, catalog):
    """Opens a cursor for the first owner, on a mirror that has read all of them as they are now."""
    with ExitStack() as cleanup:

        def open_cursor(player, *others, client=inventory, **options):
            mirror = cleanup.enter_context(Mirror(client, [each.id for each in (player, *others)]))
            return cleanup.enter_context(Cursor(mirror, player.id, **{"catalog": catalog} | options))

        yield open_cursor
