"""Follows a service's feed for the checker, as a warehouse would, on whichever replica answers."""

import asyncio
import itertools
from typing import Any

import grpc

from chaos.calling import InventoryStub, LootStub, open_channel, reason_of
from chaos.checker.feed import FeedCopy
from chaos.fleet import Fleet, Service
from haversack.v1 import errors_pb2, inventory_pb2, loot_pb2
from haversack.v1.ledger_pb2 import FeedRange

# A little more than the time between a feed's heartbeats.
SILENCE_SECONDS = 5
REOPEN_SECONDS = 0.1


class Follower:
    def __init__(self, service: Service, fleet: Fleet, copy: FeedCopy) -> None:
        self.service = service
        self.setbacks = 0
        """How often it has lost its place."""
        self.objection = ""
        """Why the service refuses its database, if it does."""
        self.copy = copy
        self._replicas = [replica.address for replica in fleet.replicas[service]]
        self._is_going_back = False

    @property
    def position(self) -> int:
        return self.copy.position

    async def run(self) -> None:
        """Until it is cancelled."""
        for address in itertools.cycle(self._replicas):
            async with open_channel(address) as channel:
                while await self._read(channel) == errors_pb2.REASON_FEED_POSITION_LOST:
                    self.setbacks += not self._is_going_back
                    self._is_going_back = True
                    self.copy.go_back()
            await asyncio.sleep(REOPEN_SECONDS)

    async def _read(self, channel: grpc.aio.Channel) -> Any:
        """Returns the reason for which the stream ended, if it gave one."""
        stream = self._open(channel, FeedRange(resume_token=self.copy.token, follow=True))
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(SILENCE_SECONDS) as silence:
                async for message in stream:
                    self._is_going_back = False
                    self.copy.hear(message)
                    silence.reschedule(loop.time() + SILENCE_SECONDS)
        except grpc.aio.AioRpcError as error:
            if reason_of(error) == errors_pb2.REASON_LEDGER_MISMATCH:
                self.objection = error.details() or ""
            return reason_of(error)
        except TimeoutError:
            pass
        return errors_pb2.REASON_UNSPECIFIED

    def _open(self, channel: grpc.aio.Channel, span: FeedRange) -> Any:
        if self.service == "loot":
            return LootStub(channel).ReadRollFeed(loot_pb2.ReadRollFeedRequest(range=span))
        return InventoryStub(channel).ReadFeed(inventory_pb2.ReadFeedRequest(range=span))
