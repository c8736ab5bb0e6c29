"""The compose file's Redis service runs on an image that is laid out as Valkey's is."""

import shutil

import pytest

from haversack_tools.local import conda
from tests.helpers.waiting import wait_until
from tests.system.docker.stack import Stack

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]

# No user and no program is named after Redis.
DOCKERFILE = """
FROM {base}
COPY valkey /opt/valkey
RUN usermod --login valkey redis && rm $(command -v redis-server redis-cli) && rm -f /opt/valkey/bin/redis-*
ENV PATH=/opt/valkey/bin:$PATH
"""


def test_it_starts_healthy_as_an_ordinary_user_with_its_memory_limit(
    engine, images, clean_environment, tmp_path, cleanup
):
    context, image = tmp_path / "image", f"stand-in.invalid/haversack/valkey:{tmp_path.name}"
    shutil.copytree(conda.program("valkey-server", "9.1").parents[1], context / "valkey", symlinks=True)
    (context / "Dockerfile").write_text(DOCKERFILE.format(base=images["HAVERSACK_REDIS_IMAGE"]))
    engine.images.build(path=str(context), tag=image, rm=True, network_mode="none")
    cleanup.callback(engine.images.remove, image)
    stack = Stack(tmp_path / "checkout", engine, images | {"HAVERSACK_REDIS_IMAGE": image})
    stack.configure(HAVERSACK_REDIS_MAXMEMORY="100mb")
    stack.run("scripts/make-secrets")
    cleanup.callback(stack.compose, "down", "--volumes")
    stack.compose("up", "--detach", "redis")

    server = stack.container("redis")
    wait_until(lambda: server.reload() or server.health == "healthy")
    info = server.exec_run(["valkey-cli", "info"]).output.decode()
    assert "server_name:valkey" in info and f"maxmemory:{100 * 1024**2}" in info and "aof_enabled:1" in info
    assert server.exec_run(["whoami"]).output == b"valkey\n"
