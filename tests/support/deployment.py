"""Service processes in a namespace of their own."""

import secrets
from contextlib import ExitStack, suppress

import redis

from haversack_tools.local_service import LocalService
from tests.support.waiting import wait_until


class Deployment(ExitStack):
    """On exit it stops what it started and deletes its keys."""

    def __init__(self, redis_url, folder):
        super().__init__()
        self.redis_url = redis_url
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.redis = self.enter_context(redis.Redis.from_url(redis_url))
        self._folder = folder
        self.callback(self._delete_keys)

    def start(self, name, *, port=0, **settings):
        """Starts one more replica of "inventory" or "loot"."""
        log = self._folder / f"{name}-{secrets.token_hex(2)}.log"
        service = LocalService(
            name, log, {"redis_url": self.redis_url, "namespace": self.namespace, **settings}, port=port
        )
        self.callback(service.stop)
        return service

    def keys(self):
        return sorted(key.decode() for key in self.redis.scan_iter(f"{self.namespace}:*", count=1000))

    def keys_of(self, *owners):
        return [key for key in self.keys() if any(f"{{{owner}}}" in key for owner in owners)]

    def wait_for_clock(self, time_ms):
        """Lets a time pass by Redis's clock, without touching any owner."""
        wait_until(lambda: (now := self.redis.time())[0] * 1000 + now[1] // 1000 > time_ms)

    def _delete_keys(self):
        with suppress(redis.ConnectionError):
            if keys := self.keys():
                self.redis.unlink(*keys)
