"""Pages through owner ids with SCAN. A directory of owners would be a global key, and could disagree."""

import asyncio
import base64
import json
from typing import cast

import msgpack

from haversack.errors import InvalidRequest, Unavailable
from haversack_inventory.audit import UNREADABLE
from haversack_inventory.keys import Keys
from haversack_inventory.stored import HEADER
from haversack_kit.redis_link import RedisLink

KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 400


async def list_owners(
    link: RedisLink, keys: Keys, prefix: str, page_size: int, token: str
) -> tuple[list[str], str]:
    """A page and the next one's token. SCAN overshoots, so the token carries the ids that did not fit."""
    cursor, owners = _read_token(token) if token else (0, [])
    for _ in range(SCANS_PER_PAGE):
        if cursor is None or len(owners) >= page_size:
            break
        position, found = await link.look(
            "SCAN", str(cursor), "MATCH", keys.owners_pattern(prefix), "COUNT", KEYS_PER_SCAN
        )
        cursor = int(position) or None
        owners += map(keys.owner_of, await _living(link, found))
    page, rest = owners[:page_size], owners[page_size:]
    if cursor is None and not rest:
        return page, ""
    return page, base64.urlsafe_b64encode(json.dumps([cursor, rest]).encode()).decode()


async def _living(link: RedisLink, records_keys: list[bytes]) -> list[bytes]:
    """An expired owner's records stay for a while, for its history."""
    if not records_keys:
        return []
    asked = (link.look("TIME"), *(link.look("HGET", key, HEADER) for key in records_keys))
    clock, *headers = await asyncio.gather(*asked, return_exceptions=True)
    for answer in (clock, *headers):
        if isinstance(answer, Unavailable):
            raise answer
    seconds, microseconds = map(int, cast(list[bytes], clock))
    now_ms = seconds * 1000 + microseconds // 1000
    return [
        key for key, header in zip(records_keys, headers, strict=True) if not _has_expired(header, now_ms)
    ]


def _has_expired(header: object, now_ms: int) -> bool:
    try:
        return bool(msgpack.unpackb(header)["expires_at_ms"] <= now_ms)
    except UNREADABLE:
        return False  # It has no lifetime, or is damaged and must be listed for the audit to find.


def _read_token(token: str) -> tuple[int | None, list[str]]:
    try:
        cursor, owners = json.loads(base64.urlsafe_b64decode(token))
        if isinstance(owners, list) and (cursor is None or (type(cursor) is int and 0 < cursor < 2**64)):
            return cursor, [owner.encode().decode() for owner in owners]
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InvalidRequest("page_token is not one that ListOwners gave")
