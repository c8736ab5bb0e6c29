"""A feed ends quietly only when it is complete, or when this process ends it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from haversack import AsyncInventory, Inventory
from haversack.v1.history_pb2 import FeedRecord
from haversack.v1.inventory_pb2 import ReadFeedRequest, ReadFeedResponse


def read_feed(payload, context):
    """Sends record 1 and resets the stream, as a proxy may. A resumed stream gets record 2."""
    span = ReadFeedRequest.FromString(payload).range
    position, ended = int(span.resume_token or 0) + 1, threading.Event()
    context.add_callback(ended.set)
    response = ReadFeedResponse(records=[FeedRecord(position=position)], resume_token=str(position))
    yield response.SerializeToString()
    if span.follow:
        ended.wait()
    elif position == 1:
        context.abort(grpc.StatusCode.CANCELLED, "Received RST_STREAM with error code 8")


@pytest.fixture
def address():
    methods = {"ReadFeed": grpc.unary_stream_rpc_method_handler(read_feed)}
    with ThreadPoolExecutor(2) as threads:
        server = grpc.server(threads, [grpc.method_handlers_generic_handler(Inventory.service, methods)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        yield f"127.0.0.1:{port}"
        server.stop(0).wait()


def test_a_feed_that_the_other_side_cancels_is_resumed(address):
    with Inventory(address) as client:
        assert [record.position for record in client.feed()] == [1, 2]


async def test_an_async_feed_that_the_other_side_cancels_is_resumed(address):
    async with AsyncInventory(address) as client:
        assert [record.position async for record in client.feed()] == [1, 2]


@pytest.mark.parametrize("ending", ["cancel", "close"])
def test_a_feed_ends_quietly_when_it_is_cancelled_or_its_client_is_closed(address, ending):
    with Inventory(address) as client:
        feed = client.feed(follow=True)
        records = iter(feed)
        assert next(records).position == 1
        threading.Timer(0, feed.cancel if ending == "cancel" else client.close).start()
        assert list(records) == []


async def test_an_async_feed_ends_quietly_when_its_client_is_closed(address):
    async with AsyncInventory(address) as client:
        records = aiter(client.feed(follow=True))
        assert (await anext(records)).position == 1
    assert [record async for record in records] == []
