"""Which transactions the support role may run: those that give, restore or freeze.

It lists what is allowed, so that a new operation is closed to support until someone decides otherwise.
"""

from collections import Counter

from haversack import limits
from haversack.v1.history_pb2 import HISTORY_KIND_CREATED, HISTORY_KIND_GIVEN, HistoryEntry
from haversack.v1.inventory_pb2 import ListHistoryRequest, Transaction
from haversack.v1.operations_pb2 import Operation
from haversack_inventory.layout import BAG_PREFIX
from haversack_inventory.ledger.history import History
from haversack_kit import checks
from haversack_kit.restore_keys import entry_restored_by
from haversack_kit.server.auth import WrongRole

# With these a caller speaks for a roll, or for another caller.
_SERVICES_FIELDS = ("roll_id", "on_behalf_of", "shared_once_key")


class SupportRole:
    def __init__(self, history: History) -> None:
        self._history = history

    async def check(self, transaction: Transaction) -> None:
        """Raises WrongRole unless the transaction only gives, or undoes a sale that took place."""
        for field, _ in transaction.ListFields():
            if field.name in _SERVICES_FIELDS:
                raise _denied(field.name)
        checks.at_most(transaction.operations, "operations", limits.OPERATIONS_IN_TRANSACTION)
        staging: set[str] = set()
        taking = [operation for operation in transaction.operations if not _gives(operation, staging)]
        if staging:
            raise _denied("adding a container")
        if taking:
            await self._require_undone_sale(transaction, taking)

    async def _require_undone_sale(self, transaction: Transaction, taking: list[Operation]) -> None:
        """Allows taking back the sale's proceeds, and its goods from the vendor, under its restore key."""
        sale = await self._sale_undone_by(transaction)
        proceeds: Counter[str] = Counter()
        for entry in sale:
            proceeds[entry.item.definition] += entry.amount * (entry.kind == HISTORY_KIND_CREATED)
        vendors = {entry.counterparty for entry in sale if entry.kind == HISTORY_KIND_GIVEN}
        for operation in taking:
            kind, lot, exchange = operation.WhichOneof("kind"), operation.remove.lot, operation.exchange
            if kind == "remove" and 0 < lot.count <= proceeds[lot.definition]:
                proceeds[lot.definition] -= lot.count
                is_allowed = not operation.remove.with_contents
            else:
                takes_named_items = not exchange.give and all(each.item.id for each in exchange.take)
                is_allowed = kind == "exchange" and takes_named_items and transaction.counterparty in vendors
            if not is_allowed:
                raise _denied(f"this {kind or 'empty'} operation")

    async def _sale_undone_by(self, transaction: Transaction) -> list[HistoryEntry]:
        entry_id = entry_restored_by(transaction.owner, transaction.once_key)
        if not entry_id or transaction.once_key_seconds:
            return []
        owner = checks.identifier(transaction.owner, "owner")
        named = await self._entries(ListHistoryRequest(owner=owner, entry_id=entry_id))
        if not named or named[0].operation != "sell":
            return []
        time_ms, commit = named[0].time_ms, f"{entry_id.rpartition('-')[0]}-"
        moment = await self._entries(ListHistoryRequest(owner=owner, since_ms=time_ms, until_ms=time_ms + 1))
        return [entry for entry in moment if entry.id.startswith(commit) and entry.operation == "sell"]

    async def _entries(self, request: ListHistoryRequest) -> list[HistoryEntry]:
        return [entry async for entry in self._history.entries(request)]


def _gives(operation: Operation, staging: set[str]) -> bool:
    """Whether an operation takes nothing that was there before.

    `staging` has the containers that the transaction has added so far, which hold only what it made.
    """
    configure, exchange = operation.configure, operation.exchange
    match operation.WhichOneof("kind"), configure.WhichOneof("change"):
        case ("add" | "expect", _) | (_, "freeze" | "unfreeze"):
            return True
        case "exchange", _:
            return not exchange.take and all(lot.container in staging for lot in exchange.give)
        case _, "add_container":
            staging.add(configure.add_container.id)
            return True
        case _, "remove_container" if configure.remove_container in staging:
            staging.remove(configure.remove_container)
            return True
        case _, "resize":  # A restored bag gets the size that it was lost with.
            return configure.resize.container.startswith(BAG_PREFIX)
    return False


def _denied(what: str) -> WrongRole:
    return WrongRole(f"{what} needs the game role: the token has support, which gives and restores")
