"""The compose stack that most of these tests share. `make test-docker` runs them."""

import os
import subprocess
from contextlib import ExitStack, closing

import docker
import pytest

from tests.helpers.containers import image_is_at_hand
from tests.system.docker.game import Game
from tests.system.docker.stack import ROOT, Stack

PUBLIC_IMAGES = {
    "HAVERSACK_PYTHON_IMAGE": "python:3.11-slim",
    "HAVERSACK_REDIS_IMAGE": "redis:8",
    "HAVERSACK_POSTGRESQL_IMAGE": "postgres:18",
}


@pytest.fixture(scope="session")
def engine():
    try:
        client = docker.from_env()
    except docker.errors.DockerException as error:
        pytest.exit(f"These tests need a Docker engine, and none answers: {error}", returncode=1)
    with closing(client):
        yield client


@pytest.fixture(scope="session")
def images(engine):
    """The images named in the environment, else the public ones if all are here, else stand-ins."""
    named = {name: os.environ[name] for name in PUBLIC_IMAGES if os.environ.get(name)}
    if all(image_is_at_hand(image) for name, image in PUBLIC_IMAGES.items() if name not in named):
        return PUBLIC_IMAGES | named
    printed = subprocess.check_output([ROOT / ".ci" / "stand-in-images"], text=True)
    return dict(line.split("=") for line in printed.splitlines()) | named


@pytest.fixture(scope="session")
def clean_environment(images):
    """Compose prefers the shell's variables to .env, and those may describe a real stack."""
    with pytest.MonkeyPatch.context() as environment:
        for name in list(os.environ):
            if name.startswith(("HAVERSACK_", "COMPOSE_")) and name != "HAVERSACK_CACHE_DIR":
                environment.delenv(name)
        yield


@pytest.fixture(scope="session")
def stack(engine, images, clean_environment, tmp_path_factory):
    with ExitStack() as cleanup:
        stack = Stack(tmp_path_factory.mktemp("checkout"), engine, images)
        stack.run("scripts/make-secrets")
        cleanup.callback(stack.remove_image)
        yield cleanup.enter_context(stack)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def game(stack, cleanup):
    return Game(*stack.clients(cleanup), cleanup)
