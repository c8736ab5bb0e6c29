"""Subscribes once to each watched owner, fans its deltas out, and checks on it when time calls for that."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

from prometheus_client import Gauge

from haversack.errors import Overloaded, Unavailable
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.reading import Reader, Reading
from haversack_inventory.watch.subscriber import Subscriber
from haversack_inventory.watch.watcher import SharedDelta, Watcher
from haversack_kit.link import RedisLink
from haversack_kit.server.capacity import Capacity
from haversack_kit.server.statuses import public_error
from haversack_kit.tasks import detach

CHECKS_AT_ONCE = 32
SHARE_OF_BEAT = 0.8

WATCHED_OWNERS = Gauge("haversack_watched_owners", "Owners that this process is subscribed to.")


@dataclass(eq=False)
class WatchedOwner:
    owner: str
    watchers: set[Watcher] = field(default_factory=set)
    subscribed: bool = False
    expiry_timer: asyncio.TimerHandle | None = None
    expiry_at: float = 0
    """When that timer fires, by the event loop's clock."""


class Hub:
    def __init__(
        self,
        link: RedisLink,
        keys: Keys,
        reader: Reader,
        catalog_version: Callable[[], int],
        settings: InventorySettings,
    ) -> None:
        self.subscriber = Subscriber(link, self)
        self._keys = keys
        self._reader = reader
        self._catalog_version = catalog_version
        self._settings = settings
        self._by_channel: dict[bytes, WatchedOwner] = {}
        self._watchers: set[Watcher] = set()
        self._watched = 0
        self._queued = Capacity(settings.max_large_bytes, "queued deltas")
        WATCHED_OWNERS.set_function(lambda: len(self._by_channel))

    @contextmanager
    def watcher(self, resume_tokens: Mapping[str, str]) -> Iterator[Watcher]:
        """An owner is first read once its subscription is confirmed, so no commit falls in between."""
        if self._watched + len(resume_tokens) > self._settings.max_watched_owners:
            raise Overloaded(
                f"this replica's streams may follow {self._settings.max_watched_owners:,} owners in all"
            )
        self._watched += len(resume_tokens)
        watcher = Watcher(resume_tokens, self._read, self._queued, self._settings)
        watcher.catalog_version = self._catalog_version()
        self._watchers.add(watcher)
        for owner in resume_tokens:
            channel = self._channel(owner)
            if channel not in self._by_channel:
                self._by_channel[channel] = WatchedOwner(owner)
                self.subscriber.subscribe(channel)
            self._by_channel[channel].watchers.add(watcher)
            if self._by_channel[channel].subscribed:
                watcher.look_again(owner)
        try:
            yield watcher
        finally:
            self._watchers.remove(watcher)
            watcher.close()
            self._watched -= len(resume_tokens)
            for owner in resume_tokens:
                self._leave(self._channel(owner), watcher)

    def _leave(self, channel: bytes, watcher: Watcher) -> None:
        watched = self._by_channel[channel]
        watched.watchers.remove(watcher)
        if not watched.watchers:
            del self._by_channel[channel]
            self.subscriber.unsubscribe(channel)
            if watched.expiry_timer:
                watched.expiry_timer.cancel()

    def _channel(self, owner: str) -> bytes:
        return self._keys.owner(owner).records.encode()

    def close(self) -> None:
        for watcher in self._watchers:
            watcher.end(Unavailable("the service is stopping; resume on another replica"))

    def on_unreachable(self, channels: Set[bytes]) -> None:
        for watcher in {watcher for channel in channels for watcher in self._by_channel[channel].watchers}:
            watcher.end(Unavailable("Redis is not answering"))

    def on_subscribed(self, channel: bytes) -> None:
        if watched := self._by_channel.get(channel):
            watched.subscribed = True
            self.on_message(channel, b"")

    def on_refused(self, channels: Set[bytes]) -> None:
        """Their watchers are served all the same, from the check before each heartbeat."""
        for channel in channels:
            if channel in self._by_channel and not self._by_channel[channel].subscribed:
                self.on_subscribed(channel)

    def on_message(self, channel: bytes, message: bytes) -> None:
        """An empty message says only that the owner has changed: it was created or deleted."""
        watched = self._by_channel.get(channel)
        if watched and message:
            delta = SharedDelta.decode(watched.owner, message)
            self._expect_expiry(watched, delta.due_in_ms)
            for watcher in watched.watchers:
                watcher.offer(delta)
        elif watched:
            for watcher in watched.watchers:
                watcher.look_again(watched.owner)

    async def beat(self) -> None:
        """Checks every watched owner against Redis, and then lets each stream send a heartbeat."""
        loop = asyncio.get_running_loop()
        while True:
            next_beat = loop.time() + self._settings.heartbeat_seconds
            owners = [watched for watched in self._by_channel.values() if watched.subscribed]
            catalog_version, checked = self._catalog_version(), set(self._watchers)
            for start in range(0, len(owners), CHECKS_AT_ONCE):
                # Spread out, because thousands at once would hold up every call and delta.
                due = next_beat - self._settings.heartbeat_seconds * (1 - SHARE_OF_BEAT * start / len(owners))
                await asyncio.sleep(due - loop.time())
                await asyncio.gather(*map(self._check, owners[start : start + CHECKS_AT_ONCE]))
            for watcher in self._watchers:
                if watcher in checked:
                    watcher.catalog_version = catalog_version
                watcher.beat()
            await asyncio.sleep(next_beat - loop.time())

    async def _read(self, owner: str, since: str, may_be_large: bool) -> Reading | None:
        read = self._reader.read if may_be_large else self._reader.read_if_small
        reading = await read(owner, since=since)
        if reading and (watched := self._by_channel.get(self._channel(owner))):
            self._expect_expiry(watched, reading.due_in_ms)
        return reading

    async def _check(self, watched: WatchedOwner) -> None:
        """Reading an owner also applies whatever expiry or content change is due."""
        if not watched.watchers:
            return
        try:
            head = await self._reader.head(watched.owner)
        except Exception as failure:
            error = public_error(failure, "Watch")
            for watcher in watched.watchers:
                watcher.end(error)
            return
        self._expect_expiry(watched, head.due_in_ms)
        for watcher in watched.watchers:
            watcher.compare(watched.owner, head.commit_id)

    def _expect_expiry(self, watched: WatchedOwner, due_in_ms: int | None) -> None:
        if due_in_ms is None or not watched.watchers:
            return
        loop = asyncio.get_running_loop()
        due_at = loop.time() + due_in_ms / 1000
        if watched.expiry_timer:
            if watched.expiry_at <= due_at:
                return
            watched.expiry_timer.cancel()
        watched.expiry_timer, watched.expiry_at = loop.call_at(due_at, self._on_expiry, watched), due_at

    def _on_expiry(self, watched: WatchedOwner) -> None:
        watched.expiry_timer = None
        detach(self._check(watched))
