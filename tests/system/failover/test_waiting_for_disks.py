"""With HAVERSACK_WAIT_FOR_DISK, the services' link to Redis holds a reply until the disks have the write."""

from contextlib import closing, suppress

import pytest

from chaos.redis_node import Node, program_with_waitaof
from chaos.topologies import Sentinel
from haversack import errors
from haversack_kit.link import RedisLink
from haversack_kit.settings import ServiceSettings
from tests.system.failover.retrying import TRIES, answered

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Sentinel(tmp_path_factory.mktemp("disks")) as started:
        yield started


@pytest.fixture
async def link(redis):
    waits = {"wait_replicas": 2, "wait_for_disk": True, "redis_timeout_seconds": 1}
    opened = RedisLink(ServiceSettings(**redis.settings() | waits))
    yield opened
    opened.close()


async def is_unavailable_because(cause, link, *command):
    for _ in range(TRIES):
        with pytest.raises(errors.Unavailable) as failure:
            await link.ask_durably(*command)
        if cause in failure.value.message:
            return True
    return False


@pytest.mark.parametrize(("role", "cause"), [("primary", "to its disk"), ("replica", "only 1 of 2")])
async def test_a_write_is_not_acknowledged_while_one_disk_lacks_it(redis, link, role, cause):
    server = redis.primary() if role == "primary" else redis.replicas()[0]
    server.ask("CONFIG", "SET", "appendfsync", "no")
    try:
        assert await is_unavailable_because(cause, link, "SET", "sword", 1)
    finally:
        server.ask("CONFIG", "SET", "appendfsync", "always")
    assert await answered(link, "SET", "sword", 1) == b"OK"


async def test_a_quiet_game_does_not_wait_for_the_replicas_own_report(link):
    """That comes once a second, and this link gives up in half of one: it could not pass three in a row."""
    for _ in range(TRIES):
        with suppress(errors.Unavailable):
            assert [await link.ask_durably("SET", "sword", number) for number in range(3)] == [b"OK"] * 3
            return
    pytest.fail("no three writes in a row were confirmed")


async def test_a_full_redis_still_confirms_reads_and_deletions(redis, link):
    await answered(link, "SET", "ring", 1)
    redis.primary().ask("CONFIG", "SET", "maxmemory", 1)
    try:
        assert await is_unavailable_because("OOM", link, "SET", "ring", 2)
        assert await answered(link, "GET", "ring") == b"1"
        await answered(link, "DEL", "ring")
        assert await answered(link, "GET", "ring") is None
    finally:
        redis.primary().ask("CONFIG", "SET", "maxmemory", 0)


@pytest.mark.parametrize("lack", ["appendonly no", 'rename-command WAITAOF ""'], ids=["no file", "as in 7.0"])
async def test_a_redis_that_cannot_wait_for_its_disk_says_so_and_is_not_written_to(tmp_path, lack):
    config = ["requirepass secret", "appendonly yes", lack]
    with closing(
        Node(program_with_waitaof(), tmp_path / "redis", config, user=None, password="secret")
    ) as server:
        link = RedisLink(ServiceSettings(redis_url=f"redis://:secret@{server.address}", wait_for_disk=True))
        with pytest.raises(
            errors.Unavailable, match=r"WAIT_FOR_DISK needs .* 7\.2 or later, with appendonly yes"
        ):
            await link.ask_durably("SET", "sword", 1)
        assert server.ask("DBSIZE") == 0
