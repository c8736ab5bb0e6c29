"""Service processes in a namespace of their own."""

import secrets
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import redis
from redis.exceptions import ClusterDownError, RedisClusterException

from tests.helpers.forked import ForkedService
from tests.helpers.waiting import wait_until


class Deployment(ExitStack):
    """On exit it stops what it started and deletes its keys."""

    new_ledger = staticmethod(lambda folder, name: f"sqlite:///{folder / name}.sqlite")
    """Makes an empty database, and returns its URL. `--ledger postgresql` replaces it."""

    def __init__(self, redis_url, folder):
        super().__init__()
        self.redis_url = redis_url
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.redis = self.enter_context(redis.Redis.from_url(redis_url))
        self.settings = {"redis_url": redis_url}
        self._clock = self.redis
        if self.redis.info("cluster")["cluster_enabled"]:
            self.redis = self.enter_context(redis.RedisCluster.from_url(redis_url))
            self.settings["redis_cluster_nodes"] = urlsplit(redis_url).netloc.rpartition("@")[2]
        self._folder = folder
        self._ledgers = {}
        self.callback(self._delete_keys)

    def start(self, name, *, port=0, **settings):
        """Starts one more replica of "inventory" or "loot"."""
        log = self._folder / f"{name}-{secrets.token_hex(2)}.log"
        where = {} if "redis_url" in settings else self.settings
        settings = {**where, "namespace": self.namespace, **settings}
        if "ledger_url" not in settings:
            settings["ledger_url"] = self.ledger_url(settings["namespace"])
        service = ForkedService(name, log, settings, port=port)
        self.callback(service.stop)
        return service

    def ledger_url(self, namespace=None):
        """The database that services in a namespace are given."""
        namespace = namespace or self.namespace
        if namespace not in self._ledgers:
            self._ledgers[namespace] = self.new_ledger(self._folder, f"ledger_{secrets.token_hex(4)}")
        return self._ledgers[namespace]

    def keys(self):
        return sorted(key.decode() for key in self.redis.scan_iter(f"{self.namespace}:*", count=1000))

    def owner_key(self, owner):
        """The hash of an owner's records. Its channel has the same name."""
        return f"{self.namespace}:owner:{{{owner}}}"

    def keys_of(self, *owners):
        return [key for key in self.keys() if any(f"{{{owner}}}" in key for owner in owners)]

    def contents(self, keys):
        """What these keys hold. DUMP would not do: a hash's order changes as Redis rehashes it."""
        readers = {
            b"hash": self.redis.hgetall,
            b"string": self.redis.get,
            b"stream": self.redis.xrange,
            b"list": lambda key: self.redis.lrange(key, 0, -1),
            b"zset": lambda key: self.redis.zrange(key, 0, -1, withscores=True),
        }
        return {key: readers[self.redis.type(key)](key) for key in keys}

    def primaries(self):
        """A plain client of each."""
        if isinstance(self.redis, redis.RedisCluster):
            return [self.redis.get_redis_connection(node) for node in self.redis.get_primaries()]
        return [self.redis]

    def primary_of(self, key):
        if isinstance(self.redis, redis.RedisCluster):
            return self.redis.get_redis_connection(self.redis.get_node_from_key(key))
        return self.redis

    def subscribers(self, channel):
        return self.primary_of(channel).pubsub_shardnumsub(channel)[0][1]

    def now_ms(self):
        seconds, microseconds = self._clock.time()
        return seconds * 1000 + microseconds // 1000

    def wait_for_clock(self, time_ms):
        """Lets a time pass by Redis's clock, without touching any owner."""
        wait_until(lambda: self.now_ms() > time_ms)

    def _delete_keys(self):
        with suppress(redis.ConnectionError, ClusterDownError, RedisClusterException):
            if keys := self.keys():
                self.redis.unlink(*keys)
