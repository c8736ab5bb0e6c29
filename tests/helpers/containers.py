"""Redis from testcontainers, where an engine and the image are at hand."""

import os

import docker
from docker.errors import DockerException

REDIS_IMAGE = os.environ.get("HAVERSACK_REDIS_IMAGE") or "redis:8"


def image_is_at_hand(image):
    """Tests never pull, so they start as quickly, and pass, on a host that reaches no registry."""
    try:
        engine = docker.from_env(timeout=5)
        try:
            return bool(engine.images.get(image))
        finally:
            engine.close()
    except (DockerException, OSError):
        return False


def redis_container(cleanup):
    """Starts Redis and returns its URL, or returns None. `cleanup` stops it."""
    if not image_is_at_hand(REDIS_IMAGE):
        return None
    os.environ.setdefault("TESTCONTAINERS_RYUK_DISABLED", "true")  # Its image would be pulled.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    durable = "--appendonly", "yes", "--appendfsync", "always"
    container = DockerContainer(
        REDIS_IMAGE, command=["redis-server", "--protected-mode", "no", "--save", "", *durable]
    )
    # It has no password, and `with_bind_ports` can only publish on every interface.
    container.ports["6379/tcp"] = ("127.0.0.1", None)
    cleanup.enter_context(container.waiting_for(LogMessageWaitStrategy("Ready to accept connections")))
    return f"redis://127.0.0.1:{container.get_exposed_port(6379)}"
