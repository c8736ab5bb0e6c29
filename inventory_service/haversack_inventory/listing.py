"""Pages through owner ids with SCAN. A directory of owners would be a global key, and could disagree."""

import asyncio
import base64
import json
from typing import cast

import msgpack

from haversack.errors import InvalidRequest, Unavailable
from haversack_inventory.keys import Keys
from haversack_inventory.stored import HEADER, UNREADABLE
from haversack_kit.link import RedisLink
from haversack_kit.link.scan import KeyScan

KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 400


async def list_owners(
    link: RedisLink, keys: Keys, prefix: str, page_size: int, token: str
) -> tuple[list[str], str]:
    """A page and the next one's token. SCAN overshoots, so the token carries the ids that did not fit."""
    pattern = keys.owners_pattern(prefix)
    scan, owners = _resume(link, pattern, token) if token else (KeyScan(link, pattern), [])
    for _ in range(SCANS_PER_PAGE):
        if not scan or scan.is_finished or len(owners) >= page_size:
            break
        owners += map(keys.owner_of, await _living(link, await scan.step(KEYS_PER_SCAN)))
    position, page, rest = scan.token if scan else "", owners[:page_size], owners[page_size:]
    if not position and not rest:
        return page, ""
    return page, base64.urlsafe_b64encode(json.dumps([position, rest]).encode()).decode()


async def _living(link: RedisLink, records_keys: list[bytes]) -> list[bytes]:
    """An expired owner's records stay for a while, for its history."""
    if not records_keys:
        return []
    asked = (link.now_ms(), *(link.look("HGET", key, HEADER) for key in records_keys))
    now_ms, *headers = await asyncio.gather(*asked, return_exceptions=True)
    for answer in (now_ms, *headers):
        if isinstance(answer, Unavailable):
            raise answer
    return [
        key
        for key, header in zip(records_keys, headers, strict=True)
        if not _has_expired(header, cast(int, now_ms))
    ]


def _has_expired(header: object, now_ms: int) -> bool:
    try:
        return bool(msgpack.unpackb(header)["expires_at_ms"] <= now_ms)
    except UNREADABLE:
        return False  # It has no lifetime, or is damaged and must be listed for the audit to find.


def _resume(link: RedisLink, pattern: str, token: str) -> tuple[KeyScan | None, list[str]]:
    try:
        match json.loads(base64.urlsafe_b64decode(token)):
            case [str(position), list(owners)]:
                scan = KeyScan(link, pattern, position) if position else None
                return scan, [owner.encode().decode() for owner in owners]
    except (ValueError, AttributeError, RecursionError):
        pass
    raise InvalidRequest("page_token is not one that ListOwners gave")
