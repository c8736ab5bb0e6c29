"""An owner as one JSON object, and back. The records are the stored ones, so nothing is lost on the way."""

import json
import re
from dataclasses import replace
from typing import Any

import msgpack

from haversack import limits
from haversack.errors import InvalidContent, LimitExceeded, NewerFormat
from haversack_inventory.admin import audit
from haversack_inventory.layout import HEADER
from haversack_inventory.storage.moment import Moment
from haversack_inventory.storage.raw_owner import UNREADABLE, RawOwner, once_key_entries
from haversack_kit import checks
from haversack_kit.stored_format import FORMAT

# Version numbers mean nothing in another deployment, so an imported owner is always refitted.
NO_CATALOG = -1


def to_json(stored: RawOwner) -> str:
    records = {field: stored.record(field) for field in sorted(stored.records)}
    exported = {"format": FORMAT, "owner": stored.owner, "records": records, "once_keys": stored.once_keys()}
    exported["moment"] = str(stored.moment)
    text = json.dumps(exported, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    if len(text.encode()) > limits.EXPORT_BYTES:
        raise LimitExceeded(
            f"the export of {stored.owner!r} passes the limit of {limits.EXPORT_BYTES:,} bytes"
        )
    return text


def from_json(text: str | bytes) -> RawOwner:
    """Returns the owner in an export, or refuses it if it does not pass the audit."""
    try:
        stored = _rebuild(json.loads(text, parse_constant=_not_json))
    except (NewerFormat, LimitExceeded):
        raise
    except (*UNREADABLE, RecursionError) as error:
        raise InvalidContent(f"this is not an exported owner ({type(error).__name__}: {error})") from None
    if damage := audit.damage_in(stored):
        raise InvalidContent(f"the exported owner {stored.owner!r} is damaged: {damage[0].message}")
    return stored


def _not_json(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _once_key(name: str) -> str:
    """Checks the name of a plain key, a shared one or a counter, as lua/state/once_keys.lua stores them."""
    shared = re.fullmatch(r"\{\{?(.*?)\}(.*?)\{(.*)\}", name)
    for part in shared.groups() if shared else [name]:
        checks.identifier(part, "a once key")
    return name


def _rebuild(exported: dict[str, Any]) -> RawOwner:
    if exported["format"] > FORMAT or exported["records"][HEADER]["format"] > FORMAT:
        raise NewerFormat(
            f"the export is in a later format than {FORMAT}, the newest that this release reads"
        )
    records = {field: msgpack.packb(record) for field, record in exported["records"].items()}
    # A copy of format 1 does not say when it was made, so it may be as old as its owner.
    moment = Moment.parse(exported.get("moment") or str(exported["records"][HEADER]["created_at_ms"]))
    stored = RawOwner(checks.identifier(exported["owner"], "owner"), records, frozenset(), moment)
    checks.at_most(list(stored.view.items_by_id), "the owner's items", limits.ITEMS_IN_OWNER)
    once_keys = {_once_key(key): expiry for key, expiry in exported["once_keys"].items()}
    # Python packs some numbers at another width than Lua does, so the size is counted again.
    header = stored.record(HEADER) | {"catalog": NO_CATALOG, "bytes": stored.size_in_bytes()}
    index = frozenset((*stored.item_entries(), *once_key_entries(once_keys)))
    return replace(stored, records=records | {HEADER: msgpack.packb(header)}, index=index)
