"""The RPCs of InventoryService, but for those in admin/calls.py and ledger/calls.py."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from haversack import limits
from haversack.errors import InvalidRequest, OwnerNotFound
from haversack.v1 import inventory_pb2 as pb
from haversack_inventory.catalog.compiled import Catalog, next_version_text
from haversack_inventory.encode import fields
from haversack_inventory.storage.owners import Owners
from haversack_inventory.support_role import SupportRole
from haversack_inventory.watch.hub import Hub
from haversack_inventory.watch.parts import parts_of
from haversack_kit import checks
from haversack_kit.content.versions import Versions
from haversack_kit.protobuf_bytes import as_field
from haversack_kit.server import batches
from haversack_kit.server.auth import Role, caller_role, needs
from haversack_kit.server.current_call import current_call
from haversack_kit.server.handlers import may_answer_at_length


@contextmanager
def _held(messages: list[bytes]) -> Iterator[None]:
    """Counts as large bytes the messages that wait behind the first, which the sending counts."""
    call, size = current_call.get(), sum(map(len, messages[1:]))
    if size:
        call.large_bytes.take(call.connection, size)
    try:
        yield
    finally:
        if size:
            call.large_bytes.give_back(call.connection, size)


class InventoryServicer:
    def __init__(self, owners: Owners, catalogs: Versions[Catalog], hub: Hub, support: SupportRole) -> None:
        self._owners = owners
        self._catalogs = catalogs
        self._hub = hub
        self._support = support

    @needs(Role.GAME)
    async def create_inventory(self, request: pb.CreateInventoryRequest) -> bytes:
        snapshot, created = await self._owners.create(
            checks.identifier(request.owner, "owner"),
            checks.identifier(request.template, "template"),
            fields.duration(request.lifetime_seconds, "lifetime_seconds"),
        )
        rest = pb.CreateInventoryResponse(created=created).SerializeToString()
        return as_field(pb.CreateInventoryResponse.SNAPSHOT_FIELD_NUMBER, snapshot) + rest

    @needs(Role.READER)
    async def get_inventory(self, request: pb.GetInventoryRequest) -> bytes:
        return as_field(pb.GetInventoryResponse.SNAPSHOT_FIELD_NUMBER, await self._snapshot_of(request.owner))

    @needs(Role.READER)
    async def read_inventory(self, request: pb.ReadInventoryRequest) -> AsyncGenerator[bytes, None]:
        parts = parts_of(request.owner, await self._snapshot_of(request.owner))
        with _held(parts):
            while parts:
                yield as_field(pb.ReadInventoryResponse.PART_FIELD_NUMBER, parts.pop(0))

    async def _snapshot_of(self, owner: str) -> bytes:
        reading = await self._owners.reader.read(checks.identifier(owner, "owner"))
        if not reading.snapshot:
            raise OwnerNotFound(f"there is no owner '{owner}'")
        return reading.snapshot

    @needs(Role.GAME)
    async def delete_inventory(self, request: pb.DeleteInventoryRequest) -> pb.DeleteInventoryResponse:
        deleted = await self._owners.delete(
            checks.identifier(request.owner, "owner"),
            fields.optional(request, "expected_revision"),
            fields.optional_id(request.request_id, "request_id"),
        )
        return pb.DeleteInventoryResponse(deleted=deleted)

    @needs(Role.READER)
    async def list_owners(self, request: pb.ListOwnersRequest) -> pb.ListOwnersResponse:
        prefix = fields.optional_id(request.prefix, "prefix") or ""
        size = checks.page_size(request.page_size)
        template = fields.optional_id(request.template, "template") or ""
        owners, token = await self._owners.list_ids(prefix, template, size, request.page_token)
        return pb.ListOwnersResponse(owners=owners, next_page_token=token)

    @needs(Role.GAME, Role.SUPPORT)
    async def apply(self, request: pb.ApplyRequest) -> pb.ApplyResponse:
        response = pb.ApplyResponse()
        await self._apply(request.transaction, response.outcome)
        return response

    async def _apply(self, transaction: pb.Transaction, outcome: pb.Outcome) -> None:
        if caller_role.get() is Role.SUPPORT:
            await self._support.check(transaction)
        await self._owners.transactions.apply(transaction, outcome)

    @needs(Role.GAME)
    async def batch_apply(self, request: pb.BatchApplyRequest) -> pb.BatchApplyResponse:
        response = pb.BatchApplyResponse()
        await batches.answer_each("BatchApply", request, response, self._owners.transactions.apply_together)
        return response

    @needs(Role.GAME, Role.SUPPORT)
    async def stream_apply(self, entries: Sequence[batches.Entry]) -> Sequence[batches.Progress]:
        if caller_role.get() is Role.SUPPORT:
            return [partial(self._apply, entry.request, entry.result.outcome) for entry in entries]
        return await self._owners.transactions.apply_together(entries)

    @needs(Role.READER)
    async def watch(self, request: pb.WatchRequest) -> AsyncGenerator[bytes, None]:
        tokens = {
            checks.identifier(watched.owner, "owner"): checks.text(
                watched.resume_token, "resume_token", limits.ID_CHARACTERS
            )
            for watched in checks.at_most(request.owners, "owners", limits.OWNERS_IN_WATCH)
        }
        if not tokens or len(tokens) < len(request.owners):
            raise InvalidRequest("owners must name at least one owner, and none twice")
        with self._hub.watcher(tokens) as watcher:
            while True:
                messages = await watcher.next_messages()
                with _held(messages):
                    while messages:
                        yield messages.pop(0)

    @needs(Role.READER)
    @may_answer_at_length
    async def get_catalog(self, request: pb.GetCatalogRequest) -> pb.GetCatalogResponse:
        source = await self._catalogs.source(request.version)
        return pb.GetCatalogResponse(version=source.number, catalog_json=source.text, origin=source.origin)

    @needs(Role.READER)
    def read_catalog_versions(self, request: pb.ReadCatalogVersionsRequest) -> AsyncGenerator[bytes, None]:
        return self._catalogs.feed(request.range, pb.ReadCatalogVersionsResponse)

    @needs(Role.ADMIN)
    async def publish_catalog(self, request: pb.PublishCatalogRequest) -> pb.PublishCatalogResponse:
        version, changed = await self._catalogs.publish(request, partial(next_version_text, request))
        return pb.PublishCatalogResponse(version=version, changed=changed)

    @needs(Role.ADMIN)
    async def erase_owner(self, request: pb.EraseOwnerRequest) -> pb.EraseOwnerResponse:
        owner = checks.identifier(request.owner, "owner")
        await self._owners.erase(owner, fields.optional_id(request.request_id, "request_id"))
        return pb.EraseOwnerResponse()
