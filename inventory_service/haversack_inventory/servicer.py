"""The RPCs of InventoryService."""

import asyncio
from collections.abc import AsyncGenerator
from functools import partial

from haversack import limits
from haversack.errors import InvalidRequest, OwnerNotFound
from haversack.v1 import history_pb2
from haversack.v1 import inventory_pb2 as pb
from haversack_inventory import audit, backup, history, listing
from haversack_inventory.catalog import Catalog, next_version_text
from haversack_inventory.encode import fields
from haversack_inventory.encode.transaction import LATEST_TIME_MS
from haversack_inventory.keys import Keys
from haversack_inventory.settings import InventorySettings
from haversack_inventory.store import Store
from haversack_inventory.watch.hub import Hub
from haversack_kit import checks, logs
from haversack_kit.auth import Role, needs
from haversack_kit.link import RedisLink
from haversack_kit.lua import ScriptFailed
from haversack_kit.statuses import batch_refusal
from haversack_kit.versions import Versions


class InventoryServicer:
    def __init__(self, link: RedisLink, settings: InventorySettings) -> None:
        self._link = link
        self._keys = Keys(settings.namespace)
        self._history_seconds = settings.history_seconds
        self.catalogs = Versions(link, self._keys.catalog, Catalog)
        self.store = Store(link, self._keys, self.catalogs, settings)
        self.hub = Hub(link, self._keys, self.store, settings)

    @needs(Role.GAME)
    async def create_inventory(self, request: pb.CreateInventoryRequest) -> pb.CreateInventoryResponse:
        snapshot, created = await self.store.create(
            checks.identifier(request.owner, "owner"),
            checks.identifier(request.template, "template"),
            fields.duration(request.lifetime_seconds, "lifetime_seconds"),
        )
        return pb.CreateInventoryResponse(snapshot=snapshot, created=created)

    @needs(Role.READER)
    async def get_inventory(self, request: pb.GetInventoryRequest) -> pb.GetInventoryResponse:
        reading = await self.store.read(checks.identifier(request.owner, "owner"))
        if reading.snapshot is None:
            raise OwnerNotFound(f"there is no owner '{request.owner}'")
        return pb.GetInventoryResponse(snapshot=reading.snapshot)

    @needs(Role.GAME)
    async def delete_inventory(self, request: pb.DeleteInventoryRequest) -> pb.DeleteInventoryResponse:
        deleted = await self.store.delete(
            checks.identifier(request.owner, "owner"),
            fields.optional(request, "expected_revision"),
            fields.optional_id(request.request_id, "request_id"),
        )
        return pb.DeleteInventoryResponse(deleted=deleted)

    @needs(Role.READER)
    async def get_life(self, request: pb.GetLifeRequest) -> pb.GetLifeResponse:
        life = await self.store.life(checks.identifier(request.owner, "owner"))
        return pb.GetLifeResponse(life=life, remembered_seconds=self._history_seconds)

    @needs(Role.READER)
    async def list_owners(self, request: pb.ListOwnersRequest) -> pb.ListOwnersResponse:
        prefix = fields.optional_id(request.prefix, "prefix") or ""
        size = checks.page_size(request.page_size)
        owners, token = await listing.list_owners(self._link, self._keys, prefix, size, request.page_token)
        return pb.ListOwnersResponse(owners=owners, next_page_token=token)

    @needs(Role.GAME)
    async def apply(self, request: pb.ApplyRequest) -> pb.ApplyResponse:
        response = pb.ApplyResponse()
        await self.store.apply(request.transaction, response.outcome)
        return response

    @needs(Role.GAME)
    async def batch_apply(self, request: pb.BatchApplyRequest) -> pb.BatchApplyResponse:
        batch = checks.at_most(request.transactions, "transactions", limits.TRANSACTIONS_IN_BATCH)
        response = pb.BatchApplyResponse()
        await asyncio.gather(*[self._batch_entry(each, response.results.add()) for each in batch])
        return response

    async def _batch_entry(self, transaction: pb.Transaction, result: pb.BatchApplyResult) -> None:
        try:
            await self.store.apply(transaction, result.outcome)
        except Exception as error:
            with logs.about_entry(transaction):
                result.refusal.CopyFrom(batch_refusal(error, "BatchApply"))

    @needs(Role.READER)
    async def watch(self, request: pb.WatchRequest) -> AsyncGenerator[pb.WatchResponse, None]:
        tokens = {
            checks.identifier(watched.owner, "owner"): checks.text(
                watched.resume_token, "resume_token", limits.ID_CHARACTERS
            )
            for watched in checks.at_most(request.owners, "owners", limits.OWNERS_IN_WATCH)
        }
        if not tokens or len(tokens) < len(request.owners):
            raise InvalidRequest("owners must name at least one owner, and none twice")
        with self.hub.watcher(tokens) as watcher:
            while True:
                for response in await watcher.next_responses():
                    yield response

    @needs(Role.READER)
    async def get_catalog(self, request: pb.GetCatalogRequest) -> pb.GetCatalogResponse:
        if request.version:
            return pb.GetCatalogResponse(
                version=request.version, catalog_json=await self.catalogs.text(request.version)
            )
        latest = await self.catalogs.refresh()
        return pb.GetCatalogResponse(version=latest.number, catalog_json=latest.text)

    @needs(Role.ADMIN)
    async def publish_catalog(self, request: pb.PublishCatalogRequest) -> pb.PublishCatalogResponse:
        version, changed = await self.catalogs.publish(
            partial(next_version_text, request.catalog_json), fields.optional(request, "replaces_version")
        )
        return pb.PublishCatalogResponse(version=version, changed=changed)

    @needs(Role.READER)
    async def list_history(self, request: pb.ListHistoryRequest) -> pb.ListHistoryResponse:
        owner, size = checks.identifier(request.owner, "owner"), checks.page_size(request.page_size)
        checks.integer(request.since_ms, "since_ms", 0, LATEST_TIME_MS)
        checks.integer(request.until_ms, "until_ms", 0, LATEST_TIME_MS)
        await self.store.read(owner, head_only=True)  # Whatever has expired enters the history now.
        return await history.list_history(self._link, self._keys.owner(owner).history, request, size)

    @needs(Role.READER)
    async def audit_owner(self, request: pb.AuditOwnerRequest) -> pb.AuditOwnerResponse:
        try:
            stored = await self.store.stored(checks.identifier(request.owner, "owner"))
        except ScriptFailed:
            unopenable = history_pb2.Damage(
                kind=history_pb2.DAMAGE_KIND_RECORD, message="it cannot be opened"
            )
            return pb.AuditOwnerResponse(damage=[unopenable])
        return await asyncio.to_thread(audit.report, stored)

    @needs(Role.ADMIN)
    async def export_owner(self, request: pb.ExportOwnerRequest) -> pb.ExportOwnerResponse:
        stored = await self.store.stored(checks.identifier(request.owner, "owner"))
        return pb.ExportOwnerResponse(owner_json=await asyncio.to_thread(backup.to_json, stored))

    @needs(Role.ADMIN)
    async def import_owner(self, request: pb.ImportOwnerRequest) -> pb.ImportOwnerResponse:
        request_id = fields.optional_id(request.request_id, "request_id")
        stored = await asyncio.to_thread(backup.from_json, request.owner_json)
        return pb.ImportOwnerResponse(
            replaced=await self.store.import_(stored, request_id, overwrite=request.overwrite)
        )

    @needs(Role.ADMIN)
    async def erase_owner(self, request: pb.EraseOwnerRequest) -> pb.EraseOwnerResponse:
        await self.store.erase(checks.identifier(request.owner, "owner"))
        return pb.EraseOwnerResponse()
