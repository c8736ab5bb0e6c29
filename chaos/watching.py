"""A Watch stream that feeds the checker's mirrors, and resumes on the other replica when it breaks."""

import asyncio
import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import grpc

from chaos.calling import InventoryStub, open_channel
from chaos.checker.mirror import Mirror
from chaos.checker.records import Records
from chaos.checker.verdict import Promise
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.state_pb2 import Snapshot

SILENCE_SECONDS = 3
REOPEN_SECONDS = 0.1


class Watcher:
    def __init__(self, records: Records, snapshots: Iterable[Snapshot], replicas: Sequence[str]) -> None:
        self.mirrors = {snapshot.owner: Mirror(records.verdict, snapshot) for snapshot in snapshots}
        self._records = records
        self._replicas = replicas

    async def run(self) -> None:
        """Until it is cancelled."""
        for address in itertools.cycle(self._replicas):
            async with open_channel(address) as channel:
                with suppress(grpc.aio.AioRpcError, TimeoutError):
                    await self._follow(InventoryStub(channel))
            await asyncio.sleep(REOPEN_SECONDS)

    async def _follow(self, inventory: Any) -> None:
        owners = [
            pb.WatchedOwner(owner=name, resume_token=copy.commit_id) for name, copy in self.mirrors.items()
        ]
        stream = inventory.Watch(pb.WatchRequest(owners=owners))
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(SILENCE_SECONDS) as silence:
            async for response in stream:
                for event in response.events:
                    self._hear(event)
                silence.reschedule(loop.time() + SILENCE_SECONDS)

    def _hear(self, event: pb.WatchEvent) -> None:
        match event.WhichOneof("event"):
            case "delta":
                delta = event.delta
                self.mirrors[delta.owner].apply(delta)
                self._records.commits.saw(delta)
            case "snapshot":
                self.mirrors[event.snapshot.owner].replace(event.snapshot)
            case "absent":
                self._records.verdict.expect(Promise.MIRRORED, False, f"{event.absent} was reported absent")
