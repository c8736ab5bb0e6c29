"""One Watch stream. It knows the commit that its client has of each owner, and sends only what follows it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import msgpack
from prometheus_client import Counter

from haversack.v1.inventory_pb2 import Heartbeat, WatchEvent, WatchResponse
from haversack_inventory.decode.records import fill_delta
from haversack_inventory.settings import InventorySettings
from haversack_inventory.store import Reading

MESSAGE_BYTES = 512 * 1024
# Bounds the snapshots that one stream holds in memory.
READS_AT_ONCE = 16

RESYNCS = Counter(
    "haversack_watch_resyncs",
    "Times that a running stream fell behind an owner, by how it caught up.",
    ["by"],
)


@dataclass(frozen=True, slots=True)
class SharedDelta:
    """Decoded once for all the streams that want it."""

    owner: str
    revision: int
    commit_id: str
    parent_commit_id: str
    due_in_ms: int | None
    event: WatchEvent
    size: int

    @classmethod
    def decode(cls, owner: str, packed: bytes) -> "SharedDelta":
        delta, event = msgpack.unpackb(packed), WatchEvent()
        fill_delta(event.delta, owner, delta)
        ids = delta["revision"], delta["commit_id"], delta["parent_commit_id"]
        return cls(owner, *ids, delta.get("due_in_ms"), event, event.ByteSize())


class Watcher:
    def __init__(
        self,
        resume_tokens: Mapping[str, str],
        read: Callable[[str, str], Awaitable[Reading]],
        settings: InventorySettings,
    ) -> None:
        self._read = read
        self._settings = settings
        self._commits = dict(resume_tokens)
        """What the client has of each owner. Empty means nothing, or that the owner is absent."""
        self._unstarted = set(resume_tokens)
        self._behind: dict[str, bool] = {}
        """The owners to read from Redis, and for each whether only a snapshot will do."""
        self._queue: list[SharedDelta] = []
        self._queued_bytes = 0
        self._heartbeat_due = True
        self._ended: Exception | None = None
        self._wake = asyncio.Event()

    def offer(self, delta: SharedDelta) -> None:
        """Never waits: a client too slow for its queue gets snapshots in its place."""
        if self._queue and self._queued_bytes + delta.size > self._settings.watch_queue_bytes:
            self._behind.update((dropped.owner, True) for dropped in (*self._queue, delta))
            self._queue, self._queued_bytes = [], 0
        elif not self._behind.get(delta.owner):
            self._queue.append(delta)
            self._queued_bytes += delta.size
        self._wake.set()

    def look_again(self, owner: str) -> None:
        self._behind.setdefault(owner, False)
        self._wake.set()

    def compare(self, owner: str, commit_id: str) -> None:
        """Catches a lost last message, which no later one would reveal."""
        if commit_id != self._commits[owner]:
            self.look_again(owner)

    def beat(self) -> None:
        self._heartbeat_due = True
        self._wake.set()

    def end(self, error: Exception) -> None:
        self._ended = error
        self._wake.set()

    async def next_responses(self) -> list[WatchResponse]:
        """Waits until there may be something to send."""
        await self._wake.wait()
        self._wake.clear()
        if self._ended:
            raise self._ended
        events = await self._catch_up() + self._drain_queue()
        if self._behind:
            self._wake.set()
        if self._heartbeat_due and not self._unstarted:
            self._heartbeat_due = False
            beat = Heartbeat(interval_seconds=self._settings.heartbeat_seconds)
            events.append(_sized(WatchEvent(heartbeat=beat)))
        return _in_messages(events)

    async def _catch_up(self) -> list[tuple[WatchEvent, int]]:
        owners = list(islice(self._behind, READS_AT_ONCE))
        if not owners:
            return []
        reads = [
            self._read(owner, "" if self._behind.pop(owner) else self._commits[owner]) for owner in owners
        ]
        events = []
        for owner, reading in zip(owners, await asyncio.gather(*reads), strict=True):
            was_following = self._commits[owner] and owner not in self._unstarted
            if was_following and (reading.snapshot or reading.deltas):
                RESYNCS.labels("snapshot" if reading.snapshot else "log").inc()
            if reading.snapshot:
                events.append(_sized(WatchEvent(snapshot=reading.snapshot)))
            elif not reading.commit_id and (self._commits[owner] or owner in self._unstarted):
                events.append(_sized(WatchEvent(absent=owner)))
            deltas = (SharedDelta.decode(owner, packed) for packed in reading.deltas)
            events += [(delta.event, delta.size) for delta in deltas]
            self._commits[owner] = reading.commit_id
            self._unstarted.discard(owner)
        return events

    def _drain_queue(self) -> list[tuple[WatchEvent, int]]:
        events = []
        for delta in self._queue:
            commit_id = self._commits[delta.owner]
            if delta.owner in self._unstarted:
                self.look_again(delta.owner)
            elif delta.parent_commit_id == commit_id:
                self._commits[delta.owner] = delta.commit_id
                events.append((delta.event, delta.size))
            elif delta.revision > _revision_of(commit_id):
                self.look_again(delta.owner)
            # Otherwise a read has overtaken it. If the past itself has changed, `compare` finds out.
        self._queue, self._queued_bytes = [], 0
        return events


def _revision_of(commit_id: str) -> int:
    return int(commit_id.partition("-")[0] or 0)


def _sized(event: WatchEvent) -> tuple[WatchEvent, int]:
    return event, event.ByteSize()


def _in_messages(events: Iterable[tuple[WatchEvent, int]]) -> list[WatchResponse]:
    messages: list[WatchResponse] = []
    room = 0
    for event, size in events:
        if size > room:
            messages.append(WatchResponse())
            room = MESSAGE_BYTES
        messages[-1].events.append(event)
        room -= size
    return messages
