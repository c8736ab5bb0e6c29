"""A whole transaction, checked and packed for lua/functions/apply.lua."""

import hashlib
from dataclasses import dataclass

import msgpack

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.v1.inventory_pb2 import Transaction
from haversack_inventory.catalog import Catalog, WantedPrices
from haversack_inventory.encode import fields
from haversack_inventory.encode.operations import OperationEncoder
from haversack_kit import checks

LATEST_TIME_MS = 2**53


@dataclass(frozen=True, slots=True)
class EncodedTransaction:
    packed: bytes
    fingerprint: bytes
    definitions: set[str]
    recipes: set[str]

    def content(self, catalog: Catalog, prices: WantedPrices | None) -> bytes:
        return catalog.for_transaction(self.definitions, self.recipes, prices)


def fingerprint(packed: bytes) -> bytes:
    """Tells a repeat of a request from another request under the same id."""
    return hashlib.blake2b(packed, digest_size=12).digest()


def encode_transaction(source: Transaction) -> EncodedTransaction:
    owner = checks.identifier(source.owner, "owner")
    if not source.request_id and not source.dry_run:
        raise InvalidRequest("request_id is required: it is what makes a retry safe")
    if source.counterparty == owner:
        raise InvalidRequest("the counterparty must be another owner")
    if not source.operations:
        raise InvalidRequest("a transaction needs at least one operation")
    operations = checks.at_most(source.operations, "operations", limits.OPERATIONS_IN_TRANSACTION)
    encoder = OperationEncoder(has_counterparty=bool(source.counterparty))
    request = fields.table(
        owner=owner,
        request_id=fields.optional_id(source.request_id, "request_id"),
        counterparty=fields.optional_id(source.counterparty, "counterparty"),
        once_key=fields.optional_id(source.once_key, "once_key"),
        once_key_ms=fields.duration(source.once_key_seconds, "once_key_seconds"),
        expected_revision=fields.optional(source, "expected_revision"),
        claim=source.claim or None,
        note=checks.text(source.note, "note", limits.NOTE_CHARACTERS) or None,
        issued_at_ms=checks.integer(source.issued_at_ms, "issued_at_ms", 0, LATEST_TIME_MS) or None,
        deadline_ms=checks.integer(source.deadline_ms, "deadline_ms", 0, LATEST_TIME_MS) or None,
        roll_id=fields.optional_id(source.roll_id, "roll_id"),
        operations=encoder.encode(operations),
    )
    real = msgpack.packb(request)
    # A dry run has the real call's fingerprint, so that it finds the receipt that the real call would.
    packed = msgpack.packb(request | {"dry_run": True}) if source.dry_run else real
    return EncodedTransaction(packed, fingerprint(real), encoder.definitions, encoder.recipes)
