"""Builds transactions."""

from typing import TypedDict, Unpack

from haversack.arguments import checked
from haversack.calls import new_request_id
from haversack.v1.inventory_pb2 import Transaction
from haversack.v1.operations_pb2 import Operation


class TransactionOptions(TypedDict, total=False):
    """The optional fields of `Transaction`, which inventory.proto describes."""

    request_id: str
    counterparty: str
    once_key: str
    once_key_seconds: float
    expected_revision: int
    claim: int
    dry_run: bool
    note: str
    issued_at_ms: int
    deadline_ms: int
    roll_id: str
    server_act: bool


@checked
def transaction(owner: str, *operations: Operation, **options: Unpack[TransactionOptions]) -> Transaction:
    """A transaction with its request id fixed, so that it can be sent any number of times."""
    prepared = Transaction(owner=owner, operations=operations, **options)
    if not prepared.request_id:
        prepared.request_id = new_request_id()
    return prepared
