"""A whole transaction, checked and packed for lua/functions/apply.lua."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import InvalidRequest
from haversack.v1.inventory_pb2 import SharedOnceKey, Transaction
from haversack_inventory.catalog.compiled import Catalog, WantedPrices
from haversack_inventory.encode.fields import LuaTable
from haversack_inventory.encode.operations import OperationEncoder
from haversack_kit import checks

LATEST_TIME_MS = 2**53

_pack = msgpack.Packer().pack


def _as_given(value: object, _field: str) -> object:
    return value


def _time(value: int, field: str) -> int:
    return checks.integer(value, field, 0, LATEST_TIME_MS)


def _shared_once_key(source: SharedOnceKey, field: str) -> LuaTable:
    encoded: LuaTable = {
        name: checks.identifier(getattr(source, name), f"{field}.{name}")
        for name in ("scope", "key", "call_id")
    }
    encoded["ms"] = checks.milliseconds(source.seconds, f"{field}.seconds")
    without_lifetime = source.seconds_without_lifetime
    encoded["ms_without_lifetime"] = checks.milliseconds(
        without_lifetime, f"{field}.seconds_without_lifetime"
    )
    return encoded


# These may differ in a repeat. So a dry run finds the receipt that the real call would.
_CIRCUMSTANCES = ("dry_run", "issued_at_ms", "on_behalf_of")
# A transaction's optional field -> its name in Lua, and its check.
_OPTIONS: dict[str, tuple[str, Callable[[Any, str], object]]] = {
    "request_id": ("request_id", checks.identifier),
    "counterparty": ("counterparty", checks.identifier),
    "once_key": ("once_key", checks.identifier),
    "once_key_seconds": ("once_key_ms", checks.milliseconds),
    "shared_once_key": ("shared_once_key", _shared_once_key),
    "expected_revision": ("expected_revision", _as_given),
    "claim": ("claim", _as_given),
    "dry_run": ("dry_run", _as_given),
    "note": ("note", partial(checks.text, most_characters=limits.NOTE_CHARACTERS)),
    "issued_at_ms": ("issued_at_ms", _time),
    "deadline_ms": ("deadline_ms", _time),
    "on_behalf_of": ("on_behalf_of", checks.identifier),
    "roll_id": ("roll_id", checks.identifier),
    "server_act": ("server_act", _as_given),
}


@dataclass(slots=True)
class EncodedTransaction:
    packed: bytes
    fingerprint: bytes
    definitions: set[str]
    recipes: set[str]
    searched: set[str]
    guarded_seconds: float
    """How long its once key keeps a repeat from committing."""

    def content(self, catalog: Catalog, prices: WantedPrices | None) -> bytes:
        return catalog.for_transaction(self.definitions, self.recipes, self.searched, prices)


def fingerprint(packed: bytes) -> bytes:
    """Tells a repeat of a request from another request under the same id."""
    return hashlib.blake2b(packed, digest_size=12).digest()


def encode_transaction(source: Transaction) -> EncodedTransaction:
    request: LuaTable = {"owner": checks.identifier(source.owner, "owner")}
    if not source.request_id and not source.dry_run:
        raise InvalidRequest("request_id is required: it is what makes a retry safe")
    if source.counterparty == source.owner:
        raise InvalidRequest("the counterparty must be another owner")
    operations = checks.at_most(source.operations, "operations", limits.OPERATIONS_IN_TRANSACTION)
    if not operations:
        raise InvalidRequest("a transaction needs at least one operation")
    for field, value in source.ListFields():  # Only those that are set, which are few.
        if option := _OPTIONS.get(field.name):
            request[option[0]] = option[1](value, field.name)
    encoder = OperationEncoder(has_counterparty="counterparty" in request)
    request["operations"] = encoder.encode(operations)
    circumstances = {name: request.pop(name) for name in _CIRCUMSTANCES if name in request}
    identity = _pack(request)
    packed = _pack(request | circumstances) if circumstances else identity
    guarded_seconds = (source.once_key_seconds or math.inf) if source.once_key else 0
    return EncodedTransaction(
        packed, fingerprint(identity), encoder.definitions, encoder.recipes, encoder.searched, guarded_seconds
    )
