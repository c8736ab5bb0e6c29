"""One Watch stream. It knows the commit that its client has of each owner, and sends only what follows it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from itertools import islice

import msgpack
from prometheus_client import Counter

from haversack.v1.inventory_pb2 import Heartbeat, WatchEvent, WatchResponse
from haversack_inventory.decode.records import fill_delta
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.reading import Reading
from haversack_kit.protobuf_bytes import as_field
from haversack_kit.server.capacity import Capacity
from haversack_kit.server.current_call import LARGE_BYTES, current_call

MESSAGE_BYTES = 512 * 1024
# Bounds the small snapshots that one stream holds in memory. Large ones are read one at a time.
READS_AT_ONCE = 8

RESYNCS = Counter(
    "haversack_watch_resyncs",
    "Times that a running stream fell behind an owner, by how it caught up.",
    ["by"],
)
RESYNCS_BY_LOG, RESYNCS_BY_SNAPSHOT = RESYNCS.labels("log"), RESYNCS.labels("snapshot")

Read = Callable[[str, str, bool], Awaitable[Reading | None]]
"""Takes an owner, the client's commit id, and whether the reading may be large. None means that it is."""


@dataclass(frozen=True, slots=True)
class SharedDelta:
    """Decoded once for all the streams that want it."""

    owner: str
    revision: int
    commit_id: str
    parent_commit_id: str
    due_in_ms: int | None
    event: bytes

    @classmethod
    def decode(cls, owner: str, packed: bytes) -> "SharedDelta":
        delta, event = msgpack.unpackb(packed), WatchEvent()
        fill_delta(event.delta, owner, delta)
        ids = delta["revision"], delta["commit_id"], delta["parent_commit_id"]
        return cls(owner, *ids, delta.get("due_in_ms"), _event(event.SerializeToString()))


class Watcher:
    """An event is kept as a serialized `WatchResponse` of that event alone. Joined, they are one of many.

    `all_queued` counts the deltas that wait in all of the process's streams.
    """

    def __init__(
        self, resume_tokens: Mapping[str, str], read: Read, all_queued: Capacity, settings: InventorySettings
    ) -> None:
        self._read = read
        self._all_queued = all_queued
        self._settings = settings
        self._call = current_call.get()
        self._commits = dict(resume_tokens)
        """What the client has of each owner. Empty means nothing, or that the owner is absent."""
        self._unstarted = set(resume_tokens)
        self._behind: dict[str, bool] = {}
        """The owners to read from Redis, and for each whether only a snapshot will do."""
        self._large: set[str] = set()
        """Those of them whose reading is known to be large."""
        self._queue: deque[SharedDelta] = deque()
        self._queued_bytes = 0
        self._heartbeat_due = True
        self._ended: Exception | None = None
        self._wake = asyncio.Event()

    def offer(self, delta: SharedDelta) -> None:
        """Never waits: a client too slow for its queue gets snapshots in its place."""
        limit = self._settings.watch_queue_bytes
        if not self._all_queued.has_room(""):
            limit = min(limit, LARGE_BYTES)
        if self._queue and self._queued_bytes + len(delta.event) > limit:
            self._behind.update((dropped.owner, True) for dropped in (*self._queue, delta))
            self.drop_queue()
        elif not self._behind.get(delta.owner):
            self._queue.append(delta)
            self._queued_bytes += len(delta.event)
            self._all_queued.used += len(delta.event)
        self._wake.set()

    def drop_queue(self) -> None:
        self._all_queued.used -= self._queued_bytes
        self._queue, self._queued_bytes = deque(), 0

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

    async def next_message(self) -> bytes:
        """Waits until there may be something to send, and returns it. It is empty if there is nothing."""
        await self._wake.wait()
        self._wake.clear()
        if self._ended:
            raise self._ended
        events = await self._catch_up()
        if sum(map(len, events)) <= MESSAGE_BYTES:
            events += self._drain_queue()
        if self._behind or self._queue:
            self._wake.set()
        if self._heartbeat_due and not self._unstarted:
            self._heartbeat_due = False
            beat = Heartbeat(interval_seconds=self._settings.heartbeat_seconds)
            events.append(_event(WatchEvent(heartbeat=beat).SerializeToString()))
        return b"".join(events)

    async def _catch_up(self) -> list[bytes]:
        small = list(islice((owner for owner in self._behind if owner not in self._large), READS_AT_ONCE))
        owners = small or list(islice(self._behind, 1))
        if not owners:
            return []
        self._large.difference_update(owners)
        since = {owner: "" if self._behind.pop(owner) else self._commits[owner] for owner in owners}
        if small:
            readings = await asyncio.gather(*(self._read(owner, since[owner], False) for owner in owners))
        else:  # In this task, so that its bytes are counted before the next reader asks for room.
            readings = [await self._read(owners[0], since[owners[0]], True)]
        events = []
        for owner, reading in zip(owners, readings, strict=True):
            if reading:
                events += self._events_of(owner, reading)
            else:
                self._behind[owner] = self._behind.get(owner, False) or not since[owner]
                self._large.add(owner)
        return events

    def _events_of(self, owner: str, reading: Reading) -> list[bytes]:
        events = [SharedDelta.decode(owner, packed).event for packed in reading.deltas]
        if self._commits[owner] and owner not in self._unstarted and (reading.snapshot or reading.deltas):
            (RESYNCS_BY_SNAPSHOT if reading.snapshot else RESYNCS_BY_LOG).inc()
        if reading.snapshot:
            events.append(_event(as_field(WatchEvent.SNAPSHOT_FIELD_NUMBER, reading.snapshot)))
        elif not reading.commit_id and (self._commits[owner] or owner in self._unstarted):
            events.append(_event(WatchEvent(absent=owner).SerializeToString()))
        self._commits[owner] = reading.commit_id
        self._unstarted.discard(owner)
        return events

    def _drain_queue(self) -> list[bytes]:
        """A message's worth of deltas. It is a small one while the process has no room for a large one."""
        has_room = self._call.large_bytes.has_room(self._call.connection)
        events: list[bytes] = []
        room = MESSAGE_BYTES if has_room else LARGE_BYTES
        while self._queue and not (events and len(self._queue[0].event) > room):
            delta = self._queue.popleft()
            size, commit_id = len(delta.event), self._commits[delta.owner]
            self._queued_bytes -= size
            self._all_queued.used -= size
            if delta.owner in self._unstarted or (size > room and not has_room):
                self.look_again(delta.owner)
            elif delta.parent_commit_id == commit_id:
                self._commits[delta.owner] = delta.commit_id
                events.append(delta.event)
                room -= size
            elif delta.revision > _revision_of(commit_id):
                self.look_again(delta.owner)
            # Otherwise a read has overtaken it. If the past itself has changed, `compare` finds out.
        return events


def _revision_of(commit_id: str) -> int:
    return int(commit_id.partition("-")[0] or 0)


def _event(watch_event: bytes) -> bytes:
    return as_field(WatchResponse.EVENTS_FIELD_NUMBER, watch_event)
