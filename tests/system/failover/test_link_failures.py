"""However a round trip to Redis ends, no caller gets another's reply, and none waits for ever."""

import asyncio
from contextlib import closing

import pytest
import redis

from chaos.redis_node import Node
from haversack import errors
from haversack_kit.link import RedisLink
from haversack_kit.link.pipe import Pipe
from haversack_kit.link.wire import Dialler
from haversack_kit.settings import ServiceSettings
from haversack_tools.local.redis_server import find_program
from tests.helpers.proxy import Proxy
from tests.system.failover.retrying import answered

pytestmark = pytest.mark.server


async def test_an_unforeseen_error_in_a_round_trip_does_not_put_replies_out_of_step(own_redis, monkeypatch):
    def fail(*_):
        raise RuntimeError("unforeseen")

    with closing(RedisLink(ServiceSettings(redis_url=own_redis.url))) as link:
        with monkeypatch.context() as patch:
            patch.setattr(Pipe, "_answer", fail)
            calls = asyncio.gather(
                link.ask_durably("ECHO", "first"), link.ask_durably("ECHO", "too"), return_exceptions=True
            )
            assert [type(each) for each in await asyncio.wait_for(calls, 30)] == [errors.Unavailable] * 2
        assert await link.ask_durably("ECHO", "second") == b"second"


async def test_a_reply_that_comes_after_its_timeout_reaches_nobody(own_redis):
    with closing(RedisLink(ServiceSettings(redis_url=own_redis.url, redis_timeout_seconds=0.5))) as link:
        with pytest.raises(errors.Unavailable):
            await link.ask_durably("BLPOP", "mail", 0)
        with redis.Redis(port=own_redis.port) as another_client:
            assert another_client.rpush("mail", "late") == 1
        assert await answered(link, "ECHO", "next") == b"next"


async def test_a_caller_that_leaves_does_not_pass_its_reply_on(own_redis):
    with closing(RedisLink(ServiceSettings(redis_url=own_redis.url))) as link:
        await link.ask_durably("PING")
        abandoned = link.ask_durably("ECHO", "abandoned")
        await asyncio.sleep(0)  # It is sent now.
        abandoned.cancel()
        assert await link.ask_durably("ECHO", "next") == b"next"


async def test_a_stream_of_calls_large_and_small_each_gets_its_own_reply(own_redis):
    """Callers that overlap make the pipe linger, and add to a trip that is under way."""

    async def caller(name, burst):
        for round_number in range(30):
            words = [f"{name}-{round_number}-{number}".encode() for number in range(burst)]
            assert await asyncio.gather(*(link.ask_durably("ECHO", word) for word in words)) == words

    with closing(RedisLink(ServiceSettings(redis_url=own_redis.url))) as link:
        await asyncio.gather(*(caller(name, burst) for name, burst in enumerate([1, 1, 2, 15, 16, 40])))


async def test_a_question_that_is_given_up_closes_its_wire(own_redis):
    wire = await Dialler(ServiceSettings(redis_url=own_redis.url)).open(None)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(wire.ask("BLPOP", "mail", 0), 0.01)
    with pytest.raises(ConnectionError):
        await wire.ask("PING")


async def test_a_server_that_is_not_redis_is_unavailable(own_redis):
    with Proxy(f"127.0.0.1:{own_redis.port}") as proxy:
        proxy.edit_reply = lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n"
        link = RedisLink(ServiceSettings(redis_url=f"redis://{proxy.address}"))
        with pytest.raises(errors.Unavailable):
            await link.ask_durably("PING")


async def test_the_url_may_name_a_database_or_a_unix_socket(tmp_path_factory):
    folder = tmp_path_factory.mktemp("u")
    config = ["requirepass secret", "appendonly yes", "appendfsync always", f"unixsocket {folder}/s"]
    with closing(Node(find_program(), folder / "redis", config, user=None, password="secret")) as server:
        for url in (f"redis://:secret@{server.address}/3", f"unix://:secret@{folder}/s?db=3"):
            with closing(RedisLink(ServiceSettings(redis_url=url))) as link:
                await link.ask_durably("RPUSH", "mail", url)
        assert server.info("keyspace").keys() == {"db3"}
        server.ask("SELECT", 3)
        assert server.ask("LLEN", "mail") == 2
