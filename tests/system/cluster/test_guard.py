"""Under --cluster, a behaviour test cannot fall back on a standalone Redis unnoticed."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.cluster

STRAY_TEST = """
import pytest
from haversack_tools.local.redis_server import LocalRedis
from tests.helpers.deployment import Deployment

@pytest.fixture(scope="session")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stray")
    server = LocalRedis(folder, durable=True)
    with Deployment(server.url, folder) as deployment:
        yield deployment.start("inventory")
    server.stop()

def test_stray(service):
    pass
"""


@pytest.mark.parametrize(("options", "is_stopped"), [([], False), (["--cluster"], True)])
def test_a_service_on_a_standalone_server_fails_its_test(options, is_stopped, tmp_path, pytestconfig):
    (tmp_path / "test_stray.py").write_text(STRAY_TEST)
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", f"--basetemp={tmp_path / 'inner'}"]
    run = subprocess.run(
        [*command, *options, tmp_path / "test_stray.py"],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert (run.returncode, "not set up for one" in run.stdout) == (int(is_stopped), is_stopped), run.stdout
