"""Under --cluster, fails a test that would run on a standalone Redis and so prove nothing of the cluster."""

import pytest

from haversack_tools.local.service import LocalService


class ClusterGuard:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        """A hook and not a fixture, because it must come before the fixtures that a session shares."""
        start = LocalService.start

        def start_on_a_cluster(service):
            # A service that has this setting cannot use a standalone server.
            if not service._settings.get("redis_cluster_nodes"):
                pytest.fail(f"--cluster was given, but the {service.name} service is not set up for one")
            start(service)

        with pytest.MonkeyPatch.context() as patch:
            if not item.get_closest_marker("cluster"):  # Those choose their servers, as when a game moves.
                patch.setattr(LocalService, "start", start_on_a_cluster)
            return (yield)
