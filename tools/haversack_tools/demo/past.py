"""Gives a local sample game a past. Bots play for some seconds, and their records are then spread over days.

Only the ledger's times are changed, with its daily totals, and only while no service runs.
"""

import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import msgpack

from haversack import Inventory, Loot
from haversack_inventory.decode import history
from haversack_inventory.ledger.sums import Sums
from haversack_kit.ledger import DAY_MS, Sql
from haversack_kit.ledger.sqlite import Sqlite
from haversack_loot.ledger.rows import RollRow
from haversack_loot.ledger.totals import Totals
from haversack_tools.demo.bots import HEROINE, Bots
from haversack_tools.local.service import ledger_in
from haversack_tools.local.stack import brief_stack
from haversack_tools.pack import SAMPLE, load_pack
from haversack_tools.pack.publishing import publish_pack
from haversack_tools.support.work import Progress
from haversack_tools.text.terminal import CommandFailed

# Redis must have let go of the records, or it would show them again with their true times.
KEPT_SECONDS = 5
SETTINGS = {"receipt_seconds": str(KEPT_SECONDS), "ledger_pause_seconds": "0", "ledger_drain_seconds": "0.1"}


def add_past(folder: Path, days: int, progress: Progress) -> bool:
    """Returns False if the bots have played there before."""
    with (
        brief_stack(folder, SETTINGS) as stack,
        Inventory(stack.inventory_address) as inventory,
        Loot(stack.loot_address) as loot,
    ):
        if inventory.get_life(HEROINE).HasField("life"):
            return False
        sample, live = load_pack(SAMPLE), inventory.get_catalog()
        if not live.version:
            publish_pack(sample, inventory, loot)
        elif not live.items.keys() >= sample.catalog.items.keys():
            raise CommandFailed(
                f"the bots know only the sample game, and {folder} has another; give them their own --data"
            )
        marks = [_now_ms()]
        marks += [_now_ms() for _ in progress(Bots(inventory, loot).play(days), "Bots are playing", days)]
        inventory.economy("gold")  # These wait for the ledgers.
        loot.drop_rates(source="skeleton")
        time.sleep(KEPT_SECONDS + 1)
    for service, move in (("inventory", _move_entries), ("loot", _move_rolls)):
        with closing(Sqlite(ledger_in(folder), service)) as sql, sql.transaction(writes=True):
            move(sql, marks[0], marks[-1], _spreader(marks))
    return True


def _now_ms() -> int:
    return time.time_ns() // 10**6


def _spreader(marks: Sequence[int]) -> Callable[[int], int]:
    """Maps the span between each two marks onto a day. The last of those is today, so far."""
    today_ms, days = marks[-1] // DAY_MS * DAY_MS, len(marks) - 1
    edges = [*range(today_ms - (days - 1) * DAY_MS, today_ms + 1, DAY_MS), marks[-1]]

    def spread(time_ms: int) -> int:
        day = min(bisect_right(marks, time_ms), days) - 1
        share = (time_ms - marks[day]) / max(marks[day + 1] - marks[day], 1)
        return min(edges[day] + int(share * (edges[day + 1] - edges[day])), time_ms)

    return spread


def _move_entries(sql: Sql, from_ms: int, until_ms: int, spread: Callable[[int], int]) -> None:
    sums = Sums(sql, paired_since_ms=0)
    listed = "SELECT position, outbox, body FROM @rows WHERE time_ms BETWEEN ? AND ?"
    for position, owner, body in sql.all(listed, from_ms, until_ms):
        heading, event = history.read_body(body)
        moved = {**heading, "time_ms": spread(heading["time_ms"])}
        sums.post(owner, heading, event, -1)
        sums.post(owner, moved, event)
        body = msgpack.packb(moved) + msgpack.packb(event)
        sql.run("UPDATE @rows SET time_ms = ?, body = ? WHERE position = ?", moved["time_ms"], body, position)
    sums.write()


def _move_rolls(sql: Sql, from_ms: int, until_ms: int, spread: Callable[[int], int]) -> None:
    totals = Totals(sql)
    listed = "SELECT position, body FROM @rows WHERE roll_id IS NOT NULL AND time_us / 1000 BETWEEN ? AND ?"
    for position, body in sql.all(listed, from_ms, until_ms):
        row = RollRow.unpack(body)
        totals.count(row.roll, -row.is_counted)
        row.roll.recorded_at_ms = spread(row.roll.recorded_at_ms)
        totals.count(row.roll, row.is_counted)
        moved = row.roll.recorded_at_ms * 1000, row.pack(), position
        sql.run("UPDATE @rows SET time_us = ?, body = ? WHERE position = ?", *moved)
    totals.write()
