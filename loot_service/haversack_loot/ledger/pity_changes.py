"""The changes that callers and renames have made to a player's counters."""

from typing import Annotated

from pydantic import Field

from haversack.v1 import loot_pb2 as pb
from haversack_kit.ledger import Head, Sql
from haversack_kit.ledger.page import STANDS
from haversack_kit.paging import PageTokens
from haversack_loot.ledger.rows import PITY

_LAST = 2**63 - 1
_TOKENS = PageTokens("ListPityChanges", tuple[Annotated[int, Field(ge=0, le=_LAST)]])


def page(sql: Sql, head: Head, player: str, size: int, token: str) -> pb.ListPityChangesResponse:
    (before,) = _TOKENS.read(token) or (_LAST,)
    # `+ 0` keeps the database from reading every player's rows in their order.
    rows = sql.all(
        f"SELECT position, body FROM @rows WHERE owner = ? AND kind = {PITY} AND standing = {STANDS}"
        " AND position + 0 > ? AND position + 0 < ? ORDER BY position + 0 DESC LIMIT ?",
        *(player, head.floor, before, size + 1),
    )
    return pb.ListPityChangesResponse(
        changes=[pb.PityChange.FromString(body) for _, body in rows[:size]],
        next_page_token=_TOKENS.write((rows[size - 1][0],) if len(rows) > size else None),
    )
