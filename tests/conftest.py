"""Real Redis and PostgreSQL for the tests that need them, and the `server` marker on those tests."""

import gc
import os
import signal
from contextlib import ExitStack

import pytest

from chaos.postgresql import LocalPostgresql
from chaos.topologies import PrimariesOnly
from haversack_tools.local.redis_server import PROGRAM_VARIABLE, LocalRedis, find_program
from haversack_tools.local.service import forget_deployment_settings
from tests.helpers.cluster_guard import ClusterGuard
from tests.helpers.containers import postgresql_container, redis_container
from tests.helpers.databases import SharedPostgresql
from tests.helpers.deployment import Deployment
from tests.helpers.own_redis import OwnCluster, OwnServer
from tests.helpers.server_marker import ServerMarker

forget_deployment_settings()
# A shell's background job ignores Ctrl-C, and the commands that tests stop with it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Workers take whole files. One of these, started last, would keep its worker busy after the others are done.
LONG_FILES = [
    "test_against_the_model.py",
    "test_bench.py",
    "test_neighbours.py",
    "test_snippets.py",
    "test_dev.py",
    "test_fuzzing.py",
    "test_agreement.py",
    "test_starting.py",
    "test_tutorial.py",
    "test_demo.py",
    "test_check.py",
    "test_operate.py",
    "test_publish.py",
]


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="run on a three-primary Redis Cluster")
    parser.addoption(
        "--ledger", choices=["sqlite", "postgresql"], default="sqlite", help="where services keep it"
    )


def pytest_configure(config):
    config.pluginmanager.register(ServerMarker())
    if config.getoption("--cluster"):
        config.pluginmanager.register(ClusterGuard())


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in LONG_FILES)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk all the modules and tests again.


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with PrimariesOnly(tmp_path_factory.mktemp("cluster"), program=find_program()) as started:
        yield started


@pytest.fixture(scope="session")
def redis_url(request, tmp_path_factory):
    """The Redis in HAVERSACK_REDIS_URL, else one from testcontainers, else a local process."""
    if request.config.getoption("--cluster"):
        yield request.getfixturevalue("cluster").settings()["redis_url"]
        return
    with ExitStack() as cleanup:
        url = os.environ.get("HAVERSACK_REDIS_URL")
        if not url and not os.environ.get(PROGRAM_VARIABLE):
            url = redis_container(cleanup)
        if not url:
            server = LocalRedis(tmp_path_factory.mktemp("redis"), durable=True)
            cleanup.callback(server.stop)
            url = server.url
        yield url


@pytest.fixture(scope="session")
def postgresql():
    """A server that the tests share: from testcontainers if the image is at hand, else a local process."""
    with ExitStack() as cleanup:
        url = postgresql_container(cleanup)
        if not url:
            server = LocalPostgresql("fsync=off", "max_connections=300")
            cleanup.callback(server.close)
            url = server.url()
        yield SharedPostgresql(url)


@pytest.fixture(scope="session", autouse=True)
def _ledger_option(request):
    if request.config.getoption("--ledger") == "postgresql":
        Deployment.new_ledger = staticmethod(request.getfixturevalue("postgresql").new_ledger)


@pytest.fixture
def deployment(redis_url, tmp_path):
    """A namespace of this test's own, in which it starts the services that it needs."""
    with Deployment(redis_url, tmp_path) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def spare_cluster(tmp_path_factory):
    with OwnCluster(tmp_path_factory.mktemp("spare-cluster")) as started:
        yield started


@pytest.fixture
def own_redis(request, tmp_path):
    """A Redis that this test may stop, kill or reconfigure. Its data survives a restart."""
    if request.config.getoption("--cluster"):
        spare = request.getfixturevalue("spare_cluster")
        spare.reset()
        yield spare
        return
    server = OwnServer(tmp_path)
    yield server
    server.stop()
