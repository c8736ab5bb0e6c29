# Generated from aio/inventory.py by `make generate`. Do not edit.
"""The inventory service's client."""

import time
from collections.abc import Callable, Generator, Iterable, Mapping
from functools import partial
from typing import Any, Unpack

import grpc

from haversack import calls, errors, limits, repeats, values
from haversack.catalog import Catalog
from haversack.credentials import Credentials
from haversack.sync import runtime
from haversack.sync.client import Client
from haversack.sync.coalescer import Coalescer
from haversack.sync.feed import Feed
from haversack.sync.owner import Owner
from haversack.transactions import TransactionOptions, transaction
from haversack.v1 import inventory_pb2 as pb
from haversack.v1.economy_pb2 import Imbalance
from haversack.v1.history_pb2 import FeedRecord, HistoryEntry, HistoryKind
from haversack.v1.ledger_pb2 import FeedRange, Gap, LedgerStatus, Publication
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import Snapshot

UPLOADED_AT_ONCE = 1024 * 1024


class Watch:
    """One raw watch stream. A mirror also reconnects and keeps the state."""

    def __init__(self, stream: Any, address: str, last_resort: Callable[[], Any]) -> None:
        self._stream = stream
        self._address = address
        self._last_resort: Callable[[], Any] | None = last_resort
        self._is_cancelled = False
        self._begun = pb.WatchEvent()

    def read(self) -> list[pb.WatchEvent] | None:
        """Waits for the next events, which may be none. None means that the stream has ended."""
        reopen, self._last_resort = self._last_resort, None
        try:
            message = runtime.next_message(self._stream)
        except grpc.RpcError as failure:
            if reopen and calls.found_no_serving_replica(failure):
                self._stream = reopen()
                if self._is_cancelled:
                    self._stream.cancel()
                return self.read()
            raise calls.from_rpc_error(failure, self._address) from None
        return None if message is None else self._joined(pb.WatchResponse.FromString(message).events)

    def _joined(self, events: Iterable[pb.WatchEvent]) -> list[pb.WatchEvent]:
        """Returns the events with a snapshot in place of its parts, once the last has come."""
        joined = []
        for event in events:
            if event.HasField("snapshot_part"):
                self._begun.snapshot.MergeFrom(event.snapshot_part.snapshot)
                if event.snapshot_part.is_last:
                    joined.append(self._begun)
                    self._begun = pb.WatchEvent()
            else:
                joined.append(event)
        return joined

    def cancel(self) -> None:
        """Ends the stream. Dropping the object does not."""
        self._is_cancelled = True
        self._stream.cancel()

    def __iter__(self) -> Generator[pb.WatchEvent, None, None]:
        try:
            while (events := self.read()) is not None:
                for event in events:
                    yield event
        finally:
            self.cancel()


class Inventory(Client):
    """Reads and changes inventories. A refusal is raised as its exception from `haversack.errors`."""

    service = "haversack.v1.InventoryService"
    address_variable = "HAVERSACK_INVENTORY_ADDRESS"
    default_address = "127.0.0.1:50051"

    def __init__(
        self,
        address: str | None = None,
        *,
        timeout: float = calls.DEFAULT_TIMEOUT_SECONDS,
        retry: bool = True,
        credentials: Credentials | None = None,
        coalesce: bool = False,
    ) -> None:
        """With `coalesce`, concurrent transactions share the messages of a `StreamApply`."""
        super().__init__(address, timeout=timeout, retry=retry, credentials=credentials)
        self._coalescer = (
            Coalescer(partial(self._open_two_way, "StreamApply"), self.address) if coalesce else None
        )

    def owner(self, owner: str, **options: Unpack[TransactionOptions]) -> Owner:
        """A handle with a method for each operation: `inventory.owner("ada").add("gold", 5)`."""
        return Owner(self.submit, owner, options)

    def create(self, owner: str, template: str, *, lifetime_seconds: float = 0) -> Snapshot:
        """Makes the owner unless it exists, and returns it either way."""
        request = pb.CreateInventoryRequest(owner=owner, template=template, lifetime_seconds=lifetime_seconds)
        return (self._call("CreateInventory", request, pb.CreateInventoryResponse)).snapshot

    def get(self, owner: str) -> Snapshot:
        """Reads all of an owner, at one revision."""
        request = pb.GetInventoryRequest(owner=owner)
        return (self._call("GetInventory", request, pb.GetInventoryResponse)).snapshot

    def delete(self, owner: str, *, expected_revision: int | None = None, request_id: str = "") -> bool:
        """Destroys the owner with all its items. False means that there was none."""
        request_id = request_id or calls.new_request_id()
        request = pb.DeleteInventoryRequest(
            owner=owner, expected_revision=expected_revision, request_id=request_id
        )
        response = self._call("DeleteInventory", request, pb.DeleteInventoryResponse, owner=owner)
        return response.deleted

    def get_life(self, owner: str, *, living_only: bool = False) -> pb.GetLifeResponse:
        """When the owner began and ends; or, for as long as history is kept, when it ended."""
        request = pb.GetLifeRequest(owner=owner, living_only=living_only)
        return self._call("GetLife", request, pb.GetLifeResponse)

    def list_owners(self, prefix: str = "", *, template: str = "") -> Generator[str, None, None]:
        """Each owner id that starts with `prefix`, and is of `template`, once, in no particular order."""
        request = pb.ListOwnersRequest(prefix=prefix, template=template, page_size=limits.PAGE_SIZE)
        for owner in self._distinct_ids("ListOwners", request, pb.ListOwnersResponse, "owners"):
            yield owner

    def find_owners(self, text: str, *, limit: int = 0) -> pb.FindOwnersResponse:
        """The owners whose ids hold a text, whatever its letter case."""
        return self._call("FindOwners", pb.FindOwnersRequest(text=text, limit=limit), pb.FindOwnersResponse)

    def apply(self, owner: str, *operations: Operation, **options: Unpack[TransactionOptions]) -> pb.Outcome:
        """Runs operations from `haversack.ops` as one transaction."""
        return self.submit(transaction(owner, *operations, **options))

    def submit(self, prepared: pb.Transaction) -> pb.Outcome:
        """Runs a transaction from `haversack.transaction`. Submitting it again replays its outcome."""
        request = pb.ApplyRequest(transaction=prepared)
        if self._coalescer and not prepared.trace_id:
            # A shared stream cannot carry it as a header.
            request.transaction.trace_id = calls.trace_id.get()
        attempt = partial(self._apply_once, request.SerializeToString())
        return self._persist(attempt, prepared, self._concerns(prepared))

    def _apply_once(self, request: bytes, deadline: float, age: float) -> pb.Outcome:
        if self._coalescer:
            first_sent_at = time.monotonic() - age if age else None
            if outcome := self._coalescer.apply(request, deadline, first_sent_at):
                return outcome
            age = repeats.age_since(first_sent_at)
        return pb.ApplyResponse.FromString(self._send("Apply", request, deadline, age)).outcome

    def batch_apply(self, transactions: Iterable[pb.Transaction]) -> list[pb.Outcome | errors.HaversackError]:
        """Runs independent transactions in one call. A refusal is returned in its place, not raised."""
        return self._batch(
            "BatchApply",
            list(transactions),
            lambda some: pb.BatchApplyRequest(transactions=some),
            pb.BatchApplyResponse,
        )

    def _concerns(self, sent: pb.Transaction) -> str:
        return "" if sent.dry_run else sent.owner

    def watch(self, owners: Iterable[str], *, resume_tokens: Mapping[str, str] | None = None) -> Watch:
        """Opens a raw stream. An owner's resume token is the last `commit_id` seen for it."""
        tokens = resume_tokens or {}
        request = pb.WatchRequest(
            owners=[pb.WatchedOwner(owner=owner, resume_token=tokens.get(owner, "")) for owner in owners]
        )
        open_stream = partial(self._open_stream, "Watch", request)
        return Watch(open_stream(), self.address, partial(open_stream, last_resort=True))

    def get_catalog(self, version: int = 0) -> Catalog:
        """The latest catalog, or an earlier version."""
        request = pb.GetCatalogRequest(version=version)
        return Catalog.from_response(self._call("GetCatalog", request, pb.GetCatalogResponse))

    def versions(self, *, after: int = 0, follow: bool = False) -> Feed[Publication]:
        """Who published each version of the catalog, when and why. With `follow` it goes on with new ones."""
        request = pb.ReadCatalogVersionsRequest(range=FeedRange(after_position=after, follow=follow))
        return Feed(self, "ReadCatalogVersions", request, pb.ReadCatalogVersionsResponse)

    def publish_catalog(
        self,
        catalog: Mapping[str, Any] | str,
        *,
        replaces_version: int | None = None,
        origin: str = "",
        forget_retired: bool = False,
        note: str = "",
    ) -> pb.PublishCatalogResponse:
        """Publishes a pack's items, templates, recipes and vendors, given as a mapping or as JSON."""
        request = pb.PublishCatalogRequest(
            catalog_json=values.as_json(catalog),
            replaces_version=replaces_version,
            origin=origin,
            forget_retired=forget_retired,
            note=note,
            request_id=calls.new_request_id(),
        )
        return self._call("PublishCatalog", request, pb.PublishCatalogResponse)

    def history(
        self,
        owner: str,
        *,
        item_id: str = "",
        definition: str = "",
        since_ms: int = 0,
        until_ms: int = 0,
        entry_id: str = "",
        roll_id: str = "",
        kinds: Iterable[HistoryKind.ValueType] = (),
        on_gap: Callable[[Gap], object] | None = None,
    ) -> Generator[HistoryEntry, None, None]:
        """What the owner has gained, lost and changed, newest first.

        After the last entry, `on_gap` hears of each stretch of time from which entries may be missing.
        """
        request = pb.ListHistoryRequest(
            owner=owner,
            item_id=item_id,
            definition=definition,
            since_ms=since_ms,
            until_ms=until_ms,
            entry_id=entry_id,
            roll_id=roll_id,
            kinds=kinds,
        )
        for page in self._pages("ListHistory", request, pb.ListHistoryResponse):
            for entry in page.entries:
                yield entry
            for gap in page.gaps:
                if on_gap:
                    on_gap(gap)

    def feed(
        self,
        *,
        resume_token: str = "",
        after_position: int = 0,
        follow: bool = False,
        owners: Iterable[str] = (),
        definitions: Iterable[str] = (),
        kinds: Iterable[HistoryKind.ValueType] = (),
    ) -> Feed[FeedRecord]:
        """The ledger in order, from the start or from a place. With `follow` it goes on as the game does."""
        span = FeedRange(resume_token=resume_token, after_position=after_position, follow=follow)
        request = pb.ReadFeedRequest(range=span, owners=owners, definitions=definitions, kinds=kinds)
        return Feed(self, "ReadFeed", request, pb.ReadFeedResponse)

    def find_item(self, item_id: str) -> pb.FindItemResponse:
        """Who holds an item, and in whose history it first appears."""
        return self._call("FindItem", pb.FindItemRequest(item_id=item_id), pb.FindItemResponse)

    def holders(self, definition: str, *, limit: int = 0, count_all: bool = False) -> pb.ListHoldersResponse:
        """The owners that hold the most of a definition, the largest first."""
        request = pb.ListHoldersRequest(definition=definition, limit=limit, count_all=count_all)
        return self._call("ListHolders", request, pb.ListHoldersResponse)

    def economy(
        self, definition: str = "", *, since_ms: int = 0, until_ms: int = 0, busiest: int = 0
    ) -> pb.GetEconomyResponse:
        """The sources, sinks and supply, by day: of one definition, of all, or of the `busiest` few."""
        request = pb.GetEconomyRequest(
            definition=definition, since_ms=since_ms, until_ms=until_ms, busiest=busiest
        )
        joined = pb.GetEconomyResponse()
        for page in self._pages("GetEconomy", request, pb.GetEconomyResponse):
            joined.days.extend(page.days)
            joined.ledger.CopyFrom(page.ledger)
        return joined

    def economy_events(
        self, definition: str, day_ms: int, *, sinks: bool = False, cause: str = "", limit: int = 0
    ) -> pb.GetEconomyEventsResponse:
        """The owners and the entries that make up most of one day's sources, or of its sinks."""
        request = pb.GetEconomyEventsRequest(
            definition=definition, day_ms=day_ms, sinks=sinks, cause=cause, limit=limit
        )
        return self._call("GetEconomyEvents", request, pb.GetEconomyEventsResponse)

    def get_ledger(self) -> LedgerStatus:
        """The state of this service's ledger, and how far behind it is."""
        return (self._call("GetLedger", pb.GetLedgerRequest(), pb.GetLedgerResponse)).ledger

    def adopt_ledger(self) -> LedgerStatus:
        """Goes on with a database that does not match Redis, and records the gap."""
        return (self._call("AdoptLedger", pb.AdoptLedgerRequest(), pb.AdoptLedgerResponse)).ledger

    def audit_ledger(self) -> Generator[Imbalance, None, None]:
        """What does not balance in the ledger as a whole. `audit_owner` compares each owner with it."""
        for page in self._pages("AuditLedger", pb.AuditLedgerRequest(), pb.AuditLedgerResponse):
            for imbalance in page.imbalances:
                yield imbalance

    def audit_owner(self, owner: str) -> pb.AuditOwnerResponse:
        """Checks one owner's bookkeeping against its items."""
        return self._call("AuditOwner", pb.AuditOwnerRequest(owner=owner), pb.AuditOwnerResponse)

    def begin_export(self, *, keep_seconds: float = 0) -> pb.BeginExportResponse:
        """Keeps every owner as it is now, for `export_owner`, until `end_export` or for `keep_seconds`."""
        request = pb.BeginExportRequest(request_id=calls.new_request_id(), keep_seconds=keep_seconds)
        return self._call("BeginExport", request, pb.BeginExportResponse)

    def renew_export(self, export_id: str, *, keep_seconds: float = 0) -> None:
        """Keeps an export's moment for longer."""
        request = pb.RenewExportRequest(export_id=export_id, keep_seconds=keep_seconds)
        self._call("RenewExport", request, pb.RenewExportResponse)

    def list_export(self, export_id: str, *, rolls_only: bool = False) -> pb.ListExportResponse:
        """The export's owners, and the rolls that have been delivered since its cut. Each is listed once."""
        owners: set[str] = set()
        rolls: dict[str, int] = {}
        request = pb.ListExportRequest(export_id=export_id, rolls_only=rolls_only)
        for page in self._pages("ListExport", request, pb.ListExportResponse):
            owners.update(page.owners)
            rolls.update(page.late_rolls)
        return pb.ListExportResponse(owners=sorted(owners), late_rolls=rolls)

    def end_export(self, export_id: str) -> None:
        """Lets go of what Redis has kept for an export."""
        self._call("EndExport", pb.EndExportRequest(export_id=export_id), pb.EndExportResponse)

    def export_owner(self, owner: str, *, export_id: str = "") -> str:
        """The owner as one line of JSON, for `import_owner`: as it is now, or was at an export's cut."""
        request = pb.ExportOwnerRequest(owner=owner, export_id=export_id)
        return (self._call("ExportOwner", request, pb.ExportOwnerResponse)).owner_json

    def check_rollback(
        self, owner: str, moment: str, *, together_with: Iterable[str] = ()
    ) -> pb.CheckRollbackResponse:
        """Whether the owner could go back to the copy that has this "moment", and with whom it has traded."""
        request = pb.CheckRollbackRequest(owner=owner, moment=moment, together_with=together_with)
        return self._call("CheckRollback", request, pb.CheckRollbackResponse)

    def import_owner(
        self,
        owner_json: str,
        *,
        overwrite: bool = False,
        force: bool = False,
        together_with: Iterable[str] = (),
    ) -> bool:
        """Stores an exported owner. True means that it replaced one.

        Unless forced, `overwrite` raises `TradedSince` if the owner may have traded since the copy was made,
        other than with those `together_with` which it goes back to one export.
        """
        text = owner_json.encode()
        terms: dict[str, Any] = {"overwrite": overwrite, "force": force, "together_with": list(together_with)}
        terms["request_id"] = calls.new_request_id()
        if len(text) <= UPLOADED_AT_ONCE:
            request = pb.ImportOwnerRequest(owner_json=owner_json, **terms)
            return (self._call("ImportOwner", request, pb.ImportOwnerResponse)).replaced
        heading = pb.UploadOwnerRequest(**terms)
        pieces = (text[start : start + UPLOADED_AT_ONCE] for start in range(0, len(text), UPLOADED_AT_ONCE))
        messages = [heading, *(pb.UploadOwnerRequest(pieces=[piece]) for piece in pieces)]
        attempt = partial(self._send, "UploadOwner", [message.SerializeToString() for message in messages])
        return pb.UploadOwnerResponse.FromString(self._persist(attempt, heading)).replaced

    def erase_owner(self, owner: str, *, request_id: str = "") -> None:
        """Destroys the owner and its history."""
        request = pb.EraseOwnerRequest(owner=owner, request_id=request_id or calls.new_request_id())
        self._call("EraseOwner", request, pb.EraseOwnerResponse)
