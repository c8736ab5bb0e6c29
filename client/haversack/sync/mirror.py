# Generated from aio/mirror.py by `make generate`. Do not edit.
"""A live copy of some owners' inventories."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeVar

from haversack import calls, errors, events, limits
from haversack.ids import is_id
from haversack.sync import runtime
from haversack.sync.client import Client
from haversack.sync.inventory import Inventory, Watch
from haversack.v1.inventory_pb2 import Outcome, WatchEvent
from haversack.view import BrokenChain, InventoryView

log = logging.getLogger("haversack")

EventType = TypeVar("EventType", bound=events.Event)

HEARTBEATS_MISSED = 3
_LACK_OF_ROOM = (errors.NoRoom, errors.TooHeavy)
_TURNED_AWAY = (errors.Refused, errors.NotAllowed)


class Mirror:
    """Follows owners over one stream, and reconnects and resumes by itself.

    Use it in a `with` block, or call `start` and `close`. `mirror["ada"]` is that owner's latest view.
    Listeners are called from the mirror's own task or thread, so they must not block or wait on it.
    """

    def __init__(self, inventory: Inventory, owners: Iterable[str] = ()) -> None:
        self.inventory = inventory
        self.catalog_version: int | None = None
        """The live one, as last heard. None until the mirror has followed an owner."""
        self._owners = _with_owners(set(), [owners] if isinstance(owners, str) else owners)
        self._unfollowed: set[str] = set()
        """Owners whose views the next stream drops, even if they are followed again by then."""
        # Players may join and leave on many threads. It is never held across a call or a wait.
        self._lock = threading.Lock()
        self._views: dict[str, InventoryView | None] = {}
        self._listeners: list[tuple[type[events.Event], Callable[[Any], object]]] = []
        self._clients: list[Client] = [inventory]
        self._changed = runtime.Signal()
        self._workers: list[runtime.Worker] = []
        self._stream: Watch | None = None
        self._wanted_stream = 0
        """Rises whenever the stream should be opened anew."""
        self._live_stream = -1
        self._silent_stream = -1
        self._heard_at = 0.0
        self._patience_seconds = inventory.timeout
        self._closed = False
        self._has_been_live = False
        self._outage: errors.HaversackError | None = None
        """Why the last stream was lost, until another is live."""
        self._refusal: errors.HaversackError | None = None
        """Why the service refuses the stream that is wanted now."""

    def start(self) -> Self:
        """Opens the stream, and returns once every owner has been read."""
        self.inventory.refusal_listeners.append(self._on_own_refusal)
        self._workers = [runtime.Worker(self._follow), runtime.Worker(self._watch_for_silence)]
        try:
            self.wait_until(lambda: self.live)
        except BaseException:
            self.close()
            raise
        return self

    def close(self) -> None:
        """Stops following, as the end of a `with` block does."""
        self._closed = True
        self._reopen()
        for client in self._clients:
            if self._on_own_refusal in client.refusal_listeners:
                client.refusal_listeners.remove(self._on_own_refusal)
        for worker in self._workers:
            worker.join()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def live(self) -> bool:
        """Whether the views are current.

        In an outage, or just after the owners change, they are as last seen.
        """
        return self._live_stream == self._wanted_stream

    def get(self, owner: str) -> InventoryView | None:
        """Returns an owner's latest view, or None if the owner does not exist or is not followed."""
        return self._views.get(owner) if owner in self._owners else None

    def __getitem__(self, owner: str) -> InventoryView:
        view = self.get(owner)
        if view is None:
            raise KeyError(f"{owner!r} {'does not exist' if owner in self._owners else 'is not followed'}")
        return view

    def follow(self, *owners: str) -> None:
        """Adds owners, and returns once they have been read. The others resume where they were."""
        with self._lock:
            self._owners = _with_owners(self._owners, owners)
        self._reopen()
        self.wait_until(lambda: self.live)

    def unfollow(self, *owners: str) -> None:
        """Drops owners and their views, without any event."""
        with self._lock:
            self._owners = self._owners - set(owners)
            self._unfollowed.update(owners)
        self._reopen()

    def on(self, kind: type[EventType], listener: Callable[[EventType], object]) -> Callable[[], None]:
        """Calls `listener` with each event of a class in `haversack.events`. Returns a way to stop that."""
        entry: tuple[type[events.Event], Callable[[Any], object]] = (kind, listener)
        self._listeners.append(entry)
        return lambda: self._listeners.remove(entry)

    def hear_refusals_of(self, client: Client) -> None:
        """Lets another client's refusals, such as the loot client's, fire `NoRoom` too."""
        self._clients.append(client)
        client.refusal_listeners.append(self._on_own_refusal)

    def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Waits for a condition on the mirror. Raises `Unavailable` after `timeout`, or the client's."""
        seconds = self.inventory.timeout if timeout is None else timeout
        self._changed.wait_for(lambda: condition() or self._refusal or self._closed, seconds)
        if not condition():
            cause = f" ({self._outage})" if self._outage else ""
            late = f"the mirror did not get there in {seconds:g} s{cause}"
            raise self._refusal or errors.Unavailable("the mirror is closed" if self._closed else late)

    def wait_for(self, outcome: Outcome, timeout: float | None = None) -> None:
        """Waits until the mirror shows a transaction, for each followed owner that it changed."""
        deltas = outcome.delta, outcome.counterparty_delta
        self.wait_until(
            lambda: all(
                delta.owner not in self._owners or self._revision(delta.owner) >= delta.revision
                for delta in deltas
            ),
            timeout,
        )

    def wait_for_revision(self, owner: str, revision: int, timeout: float | None = None) -> None:
        """Waits until an owner's view has this revision or a later one."""
        self.wait_until(lambda: self._revision(owner) >= revision, timeout)

    def _revision(self, owner: str) -> int:
        view = self.get(owner)
        return view.revision if view else 0

    def _reopen(self) -> None:
        with self._lock:
            self._wanted_stream += 1
            self._refusal = None
        if stream := self._stream:
            stream.cancel()
        self._changed.notify()

    def _on_own_refusal(self, refusal: calls.OwnRefusal) -> None:
        if refusal.owner not in self._owners:
            return
        if isinstance(refusal.error, _LACK_OF_ROOM):
            self._fire(events.NoRoom(refusal.owner, refusal.error))
        elif isinstance(refusal.error, errors.OutOfSync) and refusal.error.revision != self._revision(
            refusal.owner
        ):
            self._reopen()

    def _follow(self) -> None:
        pauses = calls.pauses()
        while not self._closed:
            number = self._wanted_stream
            error = self._run_stream(number)
            if self._live_stream == number:
                self._live_stream, pauses = -1, calls.pauses()
            if error and not self._closed:
                self._on_lost(error, number)
            self._until_reopened(number, next(pauses))

    def _until_reopened(self, number: int, timeout: float | None) -> None:
        self._changed.wait_for(lambda: self._wanted_stream != number, timeout)

    def _run_stream(self, number: int) -> errors.HaversackError | None:
        """Returns why the stream was lost, or None if the mirror itself wanted another."""
        with self._lock:
            owners, unfollowed, self._unfollowed = self._owners, self._unfollowed, set()
        self._views = {owner: view for owner, view in self._views.items() if owner not in unfollowed}
        if not owners:
            self._on_live(number)
            self._changed.notify()
            self._until_reopened(number, None)
            return None
        tokens = {owner: view.commit_id for owner, view in self._views.items() if view}
        self._heard_at = time.monotonic()
        self._stream = stream = self.inventory.watch(sorted(owners), resume_tokens=tokens)
        try:
            while number == self._wanted_stream and (batch := stream.read()) is not None:
                for event in batch:
                    self._take(event, number)
                self._heard_at = time.monotonic()
                self._changed.notify()
        except errors.HaversackError as error:
            return error
        except BrokenChain as gap:
            return errors.Unavailable(str(gap))
        finally:
            self._stream = None
            stream.cancel()
        if number == self._silent_stream:
            return errors.Unavailable(f"no heartbeat from {self.inventory.address}")
        return errors.Unavailable("the stream ended") if number == self._wanted_stream else None

    def _on_live(self, number: int) -> None:
        was_lost = self._has_been_live and self._outage
        self._live_stream, self._has_been_live = number, True
        self._outage = self._refusal = None
        if was_lost:
            self._fire(events.Reconnected())

    def _on_lost(self, error: errors.HaversackError, number: int) -> None:
        log.info("the watch stream broke, and will be resumed: %s", error)
        refused = isinstance(error, _TURNED_AWAY)
        is_news = not self._outage or (refused and not isinstance(self._outage, _TURNED_AWAY))
        self._outage = error
        with self._lock:
            if refused and number == self._wanted_stream:
                self._refusal = error
        if is_news and self._has_been_live:
            self._fire(events.Disconnected(error))
        self._changed.notify()

    def _take(self, event: WatchEvent, number: int) -> None:
        kind = event.WhichOneof("event")
        if kind == "heartbeat":
            self._on_live(number)
            self._patience_seconds = max(HEARTBEATS_MISSED * event.heartbeat.interval_seconds, 1)
            before, self.catalog_version = self.catalog_version, event.heartbeat.catalog_version
            if before not in (None, self.catalog_version):
                self._fire(events.CatalogChanged(self.catalog_version))
            return
        if kind == "delta":
            owner, old = event.delta.owner, self._views.get(event.delta.owner)
            if old is None:
                raise BrokenChain(f"a delta came for {owner}, which is absent")
            new = old.after(event.delta)
        elif kind == "snapshot":
            owner, new = event.snapshot.owner, InventoryView.from_snapshot(event.snapshot)
        elif kind == "absent":
            owner, new = event.absent, None
        else:
            return  # An event from a newer service.
        old, self._views[owner] = self._views.get(owner), new
        if self._listeners and (old or new) and owner in self._owners:
            for change in events.between(owner, old, new, event.delta if kind == "delta" else None):
                self._fire(change)

    def _fire(self, event: events.Event) -> None:
        for kind, listener in list(self._listeners):
            if isinstance(event, kind):
                try:
                    listener(event)
                except Exception:
                    log.exception("a listener for %s failed", kind.__name__)

    def _watch_for_silence(self) -> None:
        """Reopens a stream whose heartbeats have stopped. Keepalive pings find only a dead connection."""
        while not self._changed.wait_for(lambda: self._closed, min(self._patience_seconds, 3) / 3):
            if self._stream and time.monotonic() - self._heard_at > self._patience_seconds:
                self._silent_stream = self._wanted_stream
                self._reopen()


def _with_owners(followed: set[str], added: Iterable[str]) -> set[str]:
    """Returns both together. Refuses a bad id or too many, since either would stop the stream for all."""
    owners = followed | set(added)
    for owner in owners - followed:
        if not is_id(owner):
            most = limits.ID_CHARACTERS
            raise (errors.LimitExceeded if len(owner) > most else errors.InvalidRequest)(
                f"an owner's id has 1 to {most} characters, and no braces or control characters: {owner!r}"
            )
    if len(owners) > limits.OWNERS_IN_WATCH:
        raise errors.LimitExceeded(f"a mirror follows at most {limits.OWNERS_IN_WATCH:,} owners")
    return owners
