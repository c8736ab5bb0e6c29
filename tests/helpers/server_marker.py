"""Sets the `server` marker, by which `make quick` leaves a test out and `make test-servers` repeats it."""

import pytest

from haversack_tools.local.processes import Process
from haversack_tools.local.service import LocalService
from tests.helpers.paths import ROOT

SERVER_FIXTURES = {"redis_url", "postgresql", "own_redis", "cluster", "spare_cluster", "reader"}
# Each of these has a target of its own, since it needs more than `make test` does.
OTHER_TARGETS = {"browser", "chaos", "cluster", "cpp", "csharp", "docker", "go", "godot", "install"}


class ServerMarker:
    @pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
    def pytest_collection_modifyitems(self, items):
        for item in items:
            markers = {marker.name for marker in item.iter_markers()}
            fixtures = SERVER_FIXTURES.intersection(item.fixturenames)
            if fixtures or markers & OTHER_TARGETS:
                item.add_marker("server")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        """Fails a test that starts a server of its own without the marker, in a shared fixture too."""

        def refuse(*args, **keywords):
            pytest.fail("this test starts Redis or a service, so it needs @pytest.mark.server")

        with pytest.MonkeyPatch.context() as patch:
            if item.path.is_relative_to(ROOT / "tests") and not item.get_closest_marker("server"):
                patch.setattr(Process, "__init__", refuse)
                patch.setattr(LocalService, "start", refuse)
            return (yield)
