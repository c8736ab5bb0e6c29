"""Pages through owner ids with SCAN. A directory of owners would be a global key, and could disagree."""

import asyncio
from typing import cast

import msgpack

from haversack.errors import Unavailable
from haversack_inventory.layout import HEADER
from haversack_inventory.storage.keys import Keys
from haversack_inventory.storage.raw_owner import UNREADABLE
from haversack_kit.link import RedisLink
from haversack_kit.link.scan import KeyScan, ScanPlace
from haversack_kit.paging import PageTokens

KEYS_PER_SCAN = 250
SCANS_PER_PAGE = 400

# SCAN overshoots, so a token also carries the ids that did not fit.
_TOKENS = PageTokens("ListOwners", tuple[ScanPlace | None, list[str]])


async def list_owners(
    link: RedisLink, keys: Keys, prefix: str, template: str, page_size: int, token: str
) -> tuple[list[str], str]:
    """Returns a page of ids, and the next page's token."""
    place, owners = _TOKENS.read(token) or (None, [])
    scan = KeyScan(link, keys.owners_pattern(prefix), place) if place or not token else None
    for _ in range(SCANS_PER_PAGE):
        if not scan or scan.is_finished or len(owners) >= page_size:
            break
        owners += map(keys.owner_of, await _living(link, await scan.step(KEYS_PER_SCAN), template))
    place, rest = scan.place if scan else None, owners[page_size:]
    return owners[:page_size], _TOKENS.write((place, rest) if place or rest else None)


async def _living(link: RedisLink, records_keys: list[bytes], template: str) -> list[bytes]:
    """Returns the keys whose owners have not expired. An expired owner's records stay, for its history."""
    if not records_keys:
        return []
    asked = (link.now_ms(), *(link.ask("HGET", key, HEADER) for key in records_keys))
    now_ms, *headers = await asyncio.gather(*asked, return_exceptions=True)
    for answer in (now_ms, *headers):
        if isinstance(answer, Unavailable):
            raise answer
    return [
        key
        for key, header in zip(records_keys, headers, strict=True)
        if _is_listed(header, cast(int, now_ms), template)
    ]


def _is_listed(header: object, now_ms: int, template: str) -> bool:
    try:
        facts = msgpack.unpackb(header)
        has_expired = "expires_at_ms" in facts and facts["expires_at_ms"] <= now_ms
        return not has_expired and (not template or facts["template"] == template)
    except UNREADABLE:
        return not template  # It is damaged, and must be listed for the audit to find.
