"""A watch stream that checks what it is sent."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from benchmarks.load import WrongAnswer
from haversack import AsyncInventory
from haversack.v1.state_pb2 import Delta


class Watcher:
    def __init__(
        self, inventory: AsyncInventory, owners: Sequence[str], on_delta: Callable[[Delta], None]
    ) -> None:
        self.stream = inventory.watch(owners)
        self.resyncs = 0
        """Snapshots beyond each owner's first."""
        self._owners = owners
        self._on_delta = on_delta
        self._commit_ids: dict[str, str] = {}

    async def read_to_heartbeat(self) -> None:
        while (events := await self.stream.read()) is not None:
            kinds = [event.WhichOneof("event") for event in events]
            for kind, event in zip(kinds, events, strict=True):
                if kind == "delta":
                    self._follow(event.delta)
                elif kind == "snapshot":
                    self.resyncs += event.snapshot.owner in self._commit_ids
                    self._commit_ids[event.snapshot.owner] = event.snapshot.commit_id
                elif kind != "heartbeat" or len(self._commit_ids) != len(self._owners):
                    raise WrongAnswer(f"a stream with {len(self._commit_ids)} snapshots gave: {event}")
            if "heartbeat" in kinds:
                return
        raise WrongAnswer("a stream ended")

    async def read_for_ever(self) -> None:
        while True:
            await self.read_to_heartbeat()

    def _follow(self, delta: Delta) -> None:
        if delta.parent_commit_id != self._commit_ids.get(delta.owner):
            raise WrongAnswer(f"a delta does not follow the one before it: {delta}")
        self._commit_ids[delta.owner] = delta.commit_id
        self._on_delta(delta)


@asynccontextmanager
async def watching(
    inventory: AsyncInventory, owners: Sequence[str], on_delta: Callable[[Delta], None] = lambda _: None
) -> AsyncIterator[Watcher]:
    """Enters once every owner's snapshot has come. Leaving raises whatever was wrong with the stream."""
    watcher = Watcher(inventory, owners, on_delta)
    try:
        await watcher.read_to_heartbeat()
        reader = asyncio.create_task(watcher.read_for_ever())
        try:
            yield watcher
        finally:
            if not reader.cancel():
                reader.result()
    finally:
        watcher.stream.cancel()
