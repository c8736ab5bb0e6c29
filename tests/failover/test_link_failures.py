"""However a round trip to Redis ends, no caller gets another's reply, and none waits for ever."""

import asyncio

import pytest

from haversack import errors
from haversack_kit import redis_link
from haversack_kit.primary import Primary
from haversack_kit.redis_link import RedisLink
from haversack_kit.settings import ServiceSettings

LOOP_TURNS = 8


async def test_an_unforeseen_error_in_a_round_trip_does_not_put_replies_out_of_step(redis_url, monkeypatch):
    async def fail(_):
        raise RuntimeError("unforeseen")

    link = RedisLink(ServiceSettings(redis_url=redis_url))
    with monkeypatch.context() as patch:
        patch.setattr(redis_link, "_read", fail)
        with pytest.raises(errors.Unavailable):
            await asyncio.wait_for(link.call("ECHO", "first"), 30)
    assert await link.call("ECHO", "second") == b"second"
    await link.close()


@pytest.mark.parametrize("turns", range(LOOP_TURNS))
async def test_a_timeout_is_not_swallowed_at_any_moment_of_a_send(redis_url, turns):
    """A timeout is a cancellation, and after a pause of the process it can fall on any turn of the loop."""
    connection = await Primary(ServiceSettings(redis_url=redis_url)).connect()

    async def send_and_wait():
        await connection.send_command("PING")
        await asyncio.Event().wait()

    task = asyncio.create_task(send_and_wait())
    for _ in range(turns):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task], timeout=10)
    was_cancelled = task.cancelled()
    task.cancel()
    await connection.disconnect()
    assert was_cancelled
