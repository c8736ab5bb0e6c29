"""The RPCs of InventoryService that export and import owners."""

import asyncio

from haversack.errors import ExportLost, InvalidRequest
from haversack.v1 import inventory_pb2 as pb
from haversack_inventory.admin import backup
from haversack_inventory.admin.rollback import Rollbacks
from haversack_inventory.encode import fields
from haversack_inventory.layout import HEADER
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.owners import Findings, Owners, Standing
from haversack_kit import checks
from haversack_kit.server.auth import Role, needs
from haversack_kit.server.handlers import may_answer_at_length

KEEP_SECONDS = 120
LONGEST_KEEP_SECONDS = 3600


class BackupCalls:
    def __init__(self, owners: Owners, rollbacks: Rollbacks) -> None:
        self._owners = owners
        self._exports = owners.exports
        self._rollbacks = rollbacks

    @needs(Role.ADMIN)
    async def begin_export(self, request: pb.BeginExportRequest) -> pb.BeginExportResponse:
        request_id = checks.identifier(request.request_id, "request_id")
        export_id, cut_at_ms = await self._exports.begin(request_id, _keep_ms(request.keep_seconds))
        return pb.BeginExportResponse(export_id=export_id, cut_at_ms=cut_at_ms)

    @needs(Role.ADMIN)
    async def renew_export(self, request: pb.RenewExportRequest) -> pb.RenewExportResponse:
        export_id = checks.identifier(request.export_id, "export_id")
        await self._exports.renew(export_id, _keep_ms(request.keep_seconds))
        return pb.RenewExportResponse()

    @needs(Role.ADMIN)
    async def list_export(self, request: pb.ListExportRequest) -> pb.ListExportResponse:
        export_id = checks.identifier(request.export_id, "export_id")
        page = await self._exports.page(export_id, request.page_token, rolls_only=request.rolls_only)
        return pb.ListExportResponse(**page._asdict())

    @needs(Role.ADMIN)
    async def end_export(self, request: pb.EndExportRequest) -> pb.EndExportResponse:
        await self._exports.end(checks.identifier(request.export_id, "export_id"))
        return pb.EndExportResponse()

    @needs(Role.ADMIN)
    @may_answer_at_length
    async def export_owner(self, request: pb.ExportOwnerRequest) -> pb.ExportOwnerResponse:
        owner = checks.identifier(request.owner, "owner")
        export_id = fields.optional_id(request.export_id, "export_id")
        stored = await self._owners.reader.read_raw(owner, export_id=export_id)
        if stored.record(HEADER).get("refit"):  # No import would take it, and its refit cannot go on.
            raise ExportLost(f"'{owner}' was ended or replaced in the middle of a refit; export again")
        return pb.ExportOwnerResponse(owner_json=await asyncio.to_thread(backup.to_json, stored))

    @needs(Role.ADMIN)
    @may_answer_at_length
    async def check_rollback(self, request: pb.CheckRollbackRequest) -> pb.CheckRollbackResponse:
        owner = checks.identifier(request.owner, "owner")
        try:
            moment = Moment.parse(request.moment)
        except ValueError as fault:
            raise InvalidRequest(str(fault)) from None
        rollback = await self._rollbacks.to(owner, moment, await self._owners.standing(owner))
        return pb.CheckRollbackResponse(
            counterparties=rollback.counterparties(),
            objection=rollback.objection(set(request.together_with)),
        )

    @needs(Role.ADMIN)
    async def import_owner(self, request: pb.ImportOwnerRequest) -> pb.ImportOwnerResponse:
        return pb.ImportOwnerResponse(replaced=await self._import(request.owner_json, request))

    @needs(Role.ADMIN)
    async def upload_owner(self, request: pb.UploadOwnerRequest) -> pb.UploadOwnerResponse:
        return pb.UploadOwnerResponse(replaced=await self._import(b"".join(request.pieces), request))

    async def _import(
        self, text: str | bytes, request: pb.ImportOwnerRequest | pb.UploadOwnerRequest
    ) -> bool:
        request_id = fields.optional_id(request.request_id, "request_id")
        stored = await asyncio.to_thread(backup.from_json, text)

        async def examine(standing: Standing) -> Findings:
            """A missing owner is added whatever it has traded, as the audit is told of that.

            It is refused if its losses have been restored, which the audit cannot see.
            """
            if standing.commit_id and not request.overwrite:
                return Findings()
            rollback = await self._rollbacks.to(stored.owner, stored.moment, standing)
            objection_to = rollback.objection if request.overwrite else rollback.objection_to_restores
            if not request.force and (objection := objection_to(set(request.together_with))):
                return Findings(objection)
            return Findings(events=rollback.events())

        return await self._owners.import_(stored, request_id, examine, overwrite=request.overwrite)


def _keep_ms(seconds: float) -> int:
    seconds = checks.number(seconds, "keep_seconds", LONGEST_KEEP_SECONDS) or KEEP_SECONDS
    return checks.milliseconds(seconds, "keep_seconds")
