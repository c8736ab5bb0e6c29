"""Removes the rows that are older than a service keeps them."""

import asyncio

from haversack_kit.ledger import cursors
from haversack_kit.ledger.head import POSITIONS_IN_MS, Head
from haversack_kit.ledger.outboxes import Outboxes
from haversack_kit.ledger.sql import Sql
from haversack_kit.ledger.writer import Writer


async def expire(writer: Writer, outboxes: Outboxes, keep_ms: int) -> None:
    """Raises the floor, which hides the rows at once, and frees some of what lies below it."""
    before_ms = writer.now_ms() - keep_ms
    cutoff = before_ms * POSITIONS_IN_MS

    def raise_floor(sql: Sql) -> list[str]:
        last = "SELECT max(position) FROM @rows WHERE position > ? AND position <= ?"
        if floor := sql.value(last, Head.read(sql).floor, cutoff):
            sql.run("UPDATE @head SET floor = ?", floor)
        sql.discard_through(cutoff)
        writer.books.forget(sql, before_ms)
        return cursors.idle_since(sql, cutoff)

    if idle := await writer.session.write(raise_floor):
        # Without its cursor, an outbox's entries would be taken in again.
        exist = await asyncio.gather(*map(outboxes.exists, idle))
        await writer.session.write(
            cursors.delete, [name for name, exists in zip(idle, exist, strict=True) if not exists]
        )
