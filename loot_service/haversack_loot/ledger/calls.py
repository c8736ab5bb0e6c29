"""The RPCs of LootService that the ledger answers."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from haversack.v1 import loot_pb2 as pb
from haversack_kit.ledger import Ledger
from haversack_kit.server.auth import Role, needs
from haversack_loot.ledger import feed


class LedgerCalls:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @needs(Role.READER)
    async def read_roll_feed(self, request: pb.ReadRollFeedRequest) -> AsyncGenerator[bytes, None]:
        async with aclosing(
            self._ledger.feed(request.range, feed.selection_of(request), feed.pack)
        ) as messages:
            async for message in messages:
                yield message

    @needs(Role.READER)
    async def get_loot_ledger(self, _: pb.GetLootLedgerRequest) -> pb.GetLootLedgerResponse:
        return pb.GetLootLedgerResponse(ledger=await self._ledger.status())

    @needs(Role.ADMIN)
    async def adopt_loot_ledger(self, _: pb.AdoptLootLedgerRequest) -> pb.AdoptLootLedgerResponse:
        return pb.AdoptLootLedgerResponse(ledger=await self._ledger.adopt())
