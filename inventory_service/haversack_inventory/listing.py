"""Pages through owner ids with SCAN. A directory of owners would be a global key, and could disagree."""

import base64
import json

from haversack.errors import InvalidRequest
from haversack_inventory.keys import Keys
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
        position, found = await link.call(
            "SCAN", str(cursor), "MATCH", keys.owners_pattern(prefix), "COUNT", KEYS_PER_SCAN
        )
        cursor = int(position) or None
        owners += map(keys.owner_of, found)
    page, rest = owners[:page_size], owners[page_size:]
    if cursor is None and not rest:
        return page, ""
    return page, base64.urlsafe_b64encode(json.dumps([cursor, rest]).encode()).decode()


def _read_token(token: str) -> tuple[int | None, list[str]]:
    try:
        cursor, owners = json.loads(base64.urlsafe_b64decode(token))
        if isinstance(owners, list) and (cursor is None or (type(cursor) is int and 0 < cursor < 2**64)):
            return cursor, [owner.encode().decode() for owner in owners]
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InvalidRequest("page_token is not one that ListOwners gave")
