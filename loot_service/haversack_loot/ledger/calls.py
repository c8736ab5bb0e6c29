"""The RPCs of LootService that the ledger answers."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from haversack.v1 import loot_pb2 as pb
from haversack_kit import checks
from haversack_kit.ledger import Ledger
from haversack_kit.server.auth import Role, needs
from haversack_kit.server.handlers import may_answer_at_length
from haversack_loot import messages
from haversack_loot.ledger import feed, rates, totals
from haversack_loot.ledger.log import WholeLog
from haversack_loot.versions import Content


class LedgerCalls:
    def __init__(self, ledger: Ledger, log: WholeLog, content: Content) -> None:
        self._ledger = ledger
        self._log = log
        self._content = content

    @needs(Role.READER)
    @may_answer_at_length
    async def get_drop_rates(self, request: pb.GetDropRatesRequest) -> pb.GetDropRatesResponse:
        subject = messages.read_subject(request.origin, pb.LootContext())
        for field in ("since_ms", "until_ms"):
            checks.integer(getattr(request, field), field, 0, 2**53)
        status = (await self._ledger.catch_up()).status
        pairs, draws = await self._ledger.query(lambda sql, _: totals.observed(sql, request))
        if not pairs:
            await self._content.plan(subject)  # A misspelt name is refused.
        response = await rates.compare(self._content, request.origin, pairs)
        response.draws_left_out = draws - response.draws
        response.ledger.CopyFrom(status)
        return response

    @needs(Role.READER)
    @may_answer_at_length
    async def list_pity_changes(self, request: pb.ListPityChangesRequest) -> pb.ListPityChangesResponse:
        player, size = checks.identifier(request.player, "player"), checks.page_size(request.page_size)
        return await self._log.pity_changes(player, size, request.page_token)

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
