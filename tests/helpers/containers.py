"""Redis and PostgreSQL from testcontainers, where an engine and the image are at hand."""

import os

import docker
from docker.errors import DockerException

REDIS_IMAGE = os.environ.get("HAVERSACK_REDIS_IMAGE") or "redis:8"
POSTGRESQL_IMAGE = os.environ.get("HAVERSACK_POSTGRESQL_IMAGE") or "postgres:18"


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
    durable = "--appendonly", "yes", "--appendfsync", "always"
    command = ["redis-server", "--protected-mode", "no", "--save", "", *durable]
    port = _start(cleanup, REDIS_IMAGE, 6379, "Ready to accept connections", command=command)
    return port and f"redis://127.0.0.1:{port}"


def postgresql_container(cleanup, **options):
    """Like `redis_container`. The image first runs a server that takes no TCP connections."""
    ready = r"(?s)listening on IPv4.*ready to accept connections"
    command, env = ["postgres", "-c", "max_connections=300"], {"POSTGRES_HOST_AUTH_METHOD": "trust"}
    port = _start(cleanup, POSTGRESQL_IMAGE, 5432, ready, command=command, env=env, **options)
    return port and f"postgresql://postgres@127.0.0.1:{port}/postgres"


def _start(cleanup, image, port, ready, tmpfs=(), **options):
    if not image_is_at_hand(image):
        return None
    os.environ.setdefault("TESTCONTAINERS_RYUK_DISABLED", "true")  # Its image would be pulled.
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    container = DockerContainer(image, **options)
    container.tmpfs.update(tmpfs)
    # It has no password, and `with_bind_ports` can only publish on every interface.
    container.ports[f"{port}/tcp"] = ("127.0.0.1", None)
    cleanup.enter_context(container.waiting_for(LogMessageWaitStrategy(ready)))
    return container.get_exposed_port(port)
