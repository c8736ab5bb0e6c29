"""The way to Redis, whether that is one server, a primary under Sentinel, or a cluster.

A command goes from `RedisLink` to the topology, which knows whose key it is, then down that primary's
`Pipe`, which shares round trips and waits for durability, and out on a `Wire`.
"""

from haversack_kit.link.pipe import RedisFull
from haversack_kit.link.redis_link import RedisLink
from haversack_kit.link.wire import Argument, ErrorReply

__all__ = ["Argument", "ErrorReply", "RedisFull", "RedisLink"]
