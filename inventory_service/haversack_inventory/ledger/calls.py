"""The RPCs of InventoryService that the ledger answers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from haversack.errors import LedgerMismatch, NoLedger, Unavailable
from haversack.v1 import history_pb2
from haversack.v1 import inventory_pb2 as pb
from haversack_inventory.admin import audit
from haversack_inventory.catalog.compiled import Catalog
from haversack_inventory.encode import fields
from haversack_inventory.encode.transaction import LATEST_TIME_MS
from haversack_inventory.ledger import economy, feed, lives
from haversack_inventory.ledger.audit import LedgerAudit
from haversack_inventory.ledger.history import History
from haversack_inventory.settings import InventorySettings
from haversack_inventory.storage.histories import Histories
from haversack_inventory.storage.owners import Owners
from haversack_kit import checks
from haversack_kit.content.versions import Versions
from haversack_kit.ledger import Ledger
from haversack_kit.server.auth import Role, needs
from haversack_kit.server.handlers import may_answer_at_length


class LedgerCalls:
    def __init__(
        self,
        owners: Owners,
        catalogs: Versions[Catalog],
        histories: Histories,
        history: History,
        ledger: Ledger,
        settings: InventorySettings,
    ) -> None:
        self._owners = owners
        self._catalogs = catalogs
        self._histories = histories
        self._ledger = ledger
        self._remembered_seconds = settings.remembered_seconds
        self._history = history
        self._audit = LedgerAudit(ledger, histories, owners.reader)

    @needs(Role.READER)
    async def get_life(self, request: pb.GetLifeRequest) -> pb.GetLifeResponse:
        owner = checks.identifier(request.owner, "owner")
        in_redis, life = await self._owners.life(owner), None
        in_redis.pop("copy_moment", None)  # An imported owner's life has it for the history.
        if "created_at_ms" in in_redis:
            life = None if request.living_only and "ended_at_ms" in in_redis else pb.Life(**in_redis)
        elif self._ledger.is_kept and not (request.living_only or in_redis.get("erased")):
            life = await self._ledger.query(lambda sql, _: lives.ended_life(sql, owner))
        return pb.GetLifeResponse(life=life, remembered_seconds=self._remembered_seconds)

    @needs(Role.READER)
    @may_answer_at_length
    async def list_history(self, request: pb.ListHistoryRequest) -> pb.ListHistoryResponse:
        checks.identifier(request.owner, "owner")
        size = checks.page_size(request.page_size)
        _check_times(request)
        for field in ("item_id", "definition", "roll_id"):
            fields.optional_id(getattr(request, field), field)
        await self._owners.reader.head(request.owner)  # Whatever has expired enters the history now.
        return await self._history.page(request, size)

    @needs(Role.READER)
    async def read_feed(self, request: pb.ReadFeedRequest) -> AsyncGenerator[bytes, None]:
        async with aclosing(
            self._ledger.feed(request.range, feed.selection_of(request), feed.pack)
        ) as messages:
            async for message in messages:
                yield message

    @needs(Role.READER)
    async def find_item(self, request: pb.FindItemRequest) -> pb.FindItemResponse:
        item_id = checks.identifier(request.item_id, "item_id")
        await self._ledger.catch_up()
        first, latest = await self._ledger.query(lambda sql, head: economy.owners_of_item(sql, head, item_id))
        for owner in latest:
            if await self._histories.item(owner, item_id):
                await self._owners.reader.head(owner)  # It may be due to expire.
                if item := await self._histories.item(owner, item_id):
                    return pb.FindItemResponse(first_owner=first, holder=owner, item=item)
        return pb.FindItemResponse(first_owner=first)

    @needs(Role.READER)
    async def list_holders(self, request: pb.ListHoldersRequest) -> pb.ListHoldersResponse:
        definition, most = (
            checks.identifier(request.definition, "definition"),
            checks.page_size(request.limit),
        )
        status = (await self._ledger.catch_up()).status
        ids = (await self._catalogs.refresh()).compiled.ids_of(definition)
        found = await self._ledger.query(
            lambda sql, _: economy.holders(sql, ids, most, count_all=request.count_all)
        )
        found.ledger.CopyFrom(status)
        return found

    @needs(Role.READER)
    async def get_economy(self, request: pb.GetEconomyRequest) -> pb.GetEconomyResponse:
        fields.optional_id(request.definition, "definition")
        _check_times(request)
        checks.integer(request.busiest, "busiest", 0, economy.DEFINITIONS_IN_PAGE)
        status = await self._ledger.status() if request.page_token else (await self._ledger.catch_up()).status
        page = await self._ledger.query(lambda sql, _: economy.economy(sql, request))
        page.ledger.CopyFrom(status)
        return page

    @needs(Role.READER)
    @may_answer_at_length
    async def get_economy_events(self, request: pb.GetEconomyEventsRequest) -> pb.GetEconomyEventsResponse:
        checks.identifier(request.definition, "definition")
        checks.integer(request.day_ms, "day_ms", 0, LATEST_TIME_MS)
        fields.optional_id(request.cause, "cause")
        most, status = checks.page_size(request.limit), (await self._ledger.catch_up()).status
        found = await self._ledger.query(lambda sql, head: economy.events(sql, head, request, most))
        found.ledger.CopyFrom(status)
        return found

    @needs(Role.READER)
    async def find_owners(self, request: pb.FindOwnersRequest) -> pb.FindOwnersResponse:
        text, most = fields.optional_id(request.text, "text") or "", checks.page_size(request.limit)
        return await self._ledger.query(lambda sql, _: lives.find(sql, text, most))

    @needs(Role.READER)
    async def get_ledger(self, _: pb.GetLedgerRequest) -> pb.GetLedgerResponse:
        return pb.GetLedgerResponse(ledger=await self._ledger.status())

    @needs(Role.ADMIN)
    async def adopt_ledger(self, _: pb.AdoptLedgerRequest) -> pb.AdoptLedgerResponse:
        return pb.AdoptLedgerResponse(ledger=await self._ledger.adopt())

    @needs(Role.READER)
    async def audit_ledger(self, request: pb.AuditLedgerRequest) -> pb.AuditLedgerResponse:
        return await self._audit.page(request.page_token)

    @needs(Role.READER)
    @may_answer_at_length
    async def audit_owner(self, request: pb.AuditOwnerRequest) -> pb.AuditOwnerResponse:
        stored = await self._owners.reader.read_raw_if_openable(checks.identifier(request.owner, "owner"))
        if stored is None:
            unopenable = history_pb2.Damage(
                kind=history_pb2.DAMAGE_KIND_RECORD, message="it cannot be opened"
            )
            return pb.AuditOwnerResponse(damage=[unopenable])
        response = await asyncio.to_thread(audit.report, stored)
        if not response.damage:
            with suppress(NoLedger, LedgerMismatch, Unavailable):
                if (damage := await self._audit.damage_in(stored)) is not None:
                    response.damage.extend(damage[: audit.MOST_DAMAGE_LISTED])
                    response.is_compared_with_ledger = True
        return response


def _check_times(request: pb.ListHistoryRequest | pb.GetEconomyRequest) -> None:
    checks.integer(request.since_ms, "since_ms", 0, LATEST_TIME_MS)
    checks.integer(request.until_ms, "until_ms", 0, LATEST_TIME_MS)
