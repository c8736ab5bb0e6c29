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
from haversack_inventory.watch.parts import LARGEST_WHOLE_BYTES, parts_of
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


@dataclass
class _LargeRead:
    """Runs beside its stream, because it may wait long for its turn and for room."""

    owner: str
    task: asyncio.Task[None]
    reading: Reading | None = None


class Watcher:
    """An event is kept as a serialized `WatchResponse` of that event alone. Joined, they are one of many.

    `all_queued` counts the deltas that wait in all of the process's streams.
    """

    def __init__(
        self, resume_tokens: Mapping[str, str], read: Read, all_queued: Capacity, settings: InventorySettings
    ) -> None:
        self.catalog_version = 0
        """What its owners have been checked against."""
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
        self._large_read: _LargeRead | None = None
        self._queue: deque[SharedDelta] = deque()
        self._set_aside: list[SharedDelta] = []
        """The queued deltas of the owner whose large read is under way. They may follow its result."""
        self._queued_bytes = 0
        self._heartbeat_due = True
        self._ended: Exception | None = None
        self._wake = asyncio.Event()

    def offer(self, delta: SharedDelta) -> None:
        """Never waits: a client too slow for its queue gets snapshots in its place."""
        limit = self._settings.watch_queue_bytes
        if not self._all_queued.has_room(""):
            limit = min(limit, LARGE_BYTES)
        if self._queued_bytes and self._queued_bytes + len(delta.event) > limit:
            self._behind.update((dropped.owner, True) for dropped in (*self._set_aside, *self._queue, delta))
            self._drop_queue()
        elif not self._behind.get(delta.owner):
            self._queue.append(delta)
            self._queued_bytes += len(delta.event)
            self._all_queued.used += len(delta.event)
        self._wake.set()

    def _drop_queue(self) -> None:
        self._all_queued.used -= self._queued_bytes
        self._queue, self._set_aside, self._queued_bytes = deque(), [], 0

    def close(self) -> None:
        """Gives back all that the stream holds."""
        self._drop_queue()
        self._end_large_read()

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

    async def next_messages(self) -> list[bytes]:
        """Waits until there may be something to send, and returns it, in one message unless it is huge."""
        await self._wake.wait()
        self._wake.clear()
        if self._ended:
            raise self._ended
        events = await self._catch_up()
        if sum(map(len, events)) <= MESSAGE_BYTES:
            events += self._drain_queue()
        if self._queue or self._small_owners() or (self._behind and not self._large_read):
            self._wake.set()
        if self._heartbeat_due and not self._unstarted:
            self._heartbeat_due = False
            beat = Heartbeat(
                interval_seconds=self._settings.heartbeat_seconds, catalog_version=self.catalog_version
            )
            events.append(_event(WatchEvent(heartbeat=beat).SerializeToString()))
        return [b"".join(events)] if sum(map(len, events)) <= LARGEST_WHOLE_BYTES else events

    async def _catch_up(self) -> list[bytes]:
        """The events of a large read that has finished, or else of a few small owners that are behind."""
        if self._large_read and self._large_read.reading:
            owner, reading = self._large_read.owner, self._large_read.reading
            self._end_large_read()
            return self._events_of(owner, reading)
        if self._large and not self._large_read:
            self._start_large_read(next(owner for owner in self._behind if owner in self._large))
        since = {owner: self._take_from_behind(owner) for owner in self._small_owners()}
        readings = await asyncio.gather(*(self._read(owner, since[owner], False) for owner in since))
        events = []
        for owner, small in zip(since, readings, strict=True):
            if small:
                events += self._events_of(owner, small)
            else:
                self._behind[owner] = self._behind.get(owner, False) or not since[owner]
                self._large.add(owner)
        return events

    def _small_owners(self) -> list[str]:
        """The next owners to read that are not known to be large."""
        small = (each for each in self._behind if each not in self._large and not self._is_being_read(each))
        return list(islice(small, READS_AT_ONCE))

    def _take_from_behind(self, owner: str) -> str:
        """Returns the commit id to read from. It is empty if only a snapshot will do."""
        self._large.discard(owner)
        return "" if self._behind.pop(owner) else self._commits[owner]

    def _is_being_read(self, owner: str) -> bool:
        return self._large_read is not None and self._large_read.owner == owner

    def _start_large_read(self, owner: str) -> None:
        since = self._take_from_behind(owner)

        async def read() -> None:
            try:
                large.reading = await self._read(owner, since, True)
            except Exception as error:
                self.end(error)
            if large.reading:  # Counted at once, before the next reader asks for room.
                self._call.large_bytes.take(self._call.connection, _size_of(large.reading))
                self._wake.set()

        large = self._large_read = _LargeRead(owner, asyncio.create_task(read()))

    def _end_large_read(self) -> None:
        if large := self._large_read:
            large.task.cancel()
            if large.reading:
                self._call.large_bytes.give_back(self._call.connection, _size_of(large.reading))
            self._queue.extendleft(reversed(self._set_aside))
            self._large_read, self._set_aside = None, []

    def _events_of(self, owner: str, reading: Reading) -> list[bytes]:
        events = [SharedDelta.decode(owner, packed).event for packed in reading.deltas]
        if self._commits[owner] and owner not in self._unstarted and (reading.snapshot or reading.deltas):
            (RESYNCS_BY_SNAPSHOT if reading.snapshot else RESYNCS_BY_LOG).inc()
        if len(reading.snapshot) > LARGEST_WHOLE_BYTES:
            parts = parts_of(owner, reading.snapshot)
            events += [_event(as_field(WatchEvent.SNAPSHOT_PART_FIELD_NUMBER, part)) for part in parts]
        elif reading.snapshot:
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
            if self._is_being_read(delta.owner):
                self._set_aside.append(delta)
                continue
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


def _size_of(reading: Reading) -> int:
    return len(reading.snapshot) + sum(map(len, reading.deltas))


def _revision_of(commit_id: str) -> int:
    return int(commit_id.partition("-")[0] or 0)


def _event(watch_event: bytes) -> bytes:
    return as_field(WatchResponse.EVENTS_FIELD_NUMBER, watch_event)
