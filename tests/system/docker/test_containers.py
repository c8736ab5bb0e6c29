"""The Redis and the PostgreSQL that `make test` takes from testcontainers."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import redis

from tests.helpers import containers, databases
from tests.system.docker.stack import ROOT

pytestmark = [pytest.mark.docker, pytest.mark.timeout(900)]


def test_redis_answers_on_loopback_only_and_is_removed(engine, images, monkeypatch):
    monkeypatch.setattr(containers, "REDIS_IMAGE", images["HAVERSACK_REDIS_IMAGE"])
    with ExitStack() as cleanup:
        url = containers.redis_container(cleanup)
        assert cleanup.enter_context(redis.Redis.from_url(url)).ping()
        loopback = [{"HostIp": "127.0.0.1", "HostPort": url.rpartition(":")[2]}]
        running = engine.containers.list(ignore_removed=True)
        (container,) = (each for each in running if each.ports.get("6379/tcp") == loopback)
    assert engine.containers.list(all=True, filters={"id": container.id}) == []


def test_postgresql_answers_as_soon_as_it_is_handed_over_and_on_loopback_only(
    engine, images, monkeypatch, cleanup
):
    monkeypatch.setattr(containers, "POSTGRESQL_IMAGE", images["HAVERSACK_POSTGRESQL_IMAGE"])
    url = containers.postgresql_container(cleanup)
    assert databases.execute(url, "SHOW max_connections") == [("300",)]
    loopback = [{"HostIp": "127.0.0.1", "HostPort": str(urlsplit(url).port)}]
    assert loopback in [each.ports.get("5432/tcp") for each in engine.containers.list(ignore_removed=True)]


def test_an_image_that_is_not_here_is_not_pulled(engine, monkeypatch, cleanup):
    monkeypatch.setattr(containers, "REDIS_IMAGE", "stand-in.invalid/haversack/absent")
    assert containers.redis_container(cleanup) is None


def test_parallel_workers_each_run_their_tests_on_one(engine, images):
    image, since = images["HAVERSACK_REDIS_IMAGE"], time.time()
    env = os.environ | {"HAVERSACK_REDIS_IMAGE": image, "HAVERSACK_REDIS_URL": ""}
    files = ["tests/inventory/test_stacks.py", "tests/loot/test_pickup.py"]
    command = [sys.executable, "-m", "pytest", "-n", "2", "--dist", "loadfile", *files]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    filters = {"image": image, "event": "destroy", "label": "org.testcontainers"}
    assert len(list(engine.events(since=f"{since:f}", until=f"{time.time():f}", filters=filters))) >= 2
