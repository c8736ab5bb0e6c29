"""Keeps a SQLite warehouse equal to the game, from the inventory's feed. Stop and start it at any time.

python examples/warehouse.py warehouse.sqlite [--follow]
sqlite3 warehouse.sqlite "SELECT * FROM holdings"
"""

import sqlite3
import sys
from contextlib import closing

from haversack import Inventory, errors
from haversack.v1.history_pb2 import FeedRecord, HistoryKind
from haversack.v1.ledger_pb2 import GAP_CAUSE_LOST

SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    position INTEGER PRIMARY KEY, time_ms, owner, kind, definition, amount, operation, roll_id
);
CREATE INDEX IF NOT EXISTS events_by_owner ON events (owner);
CREATE TABLE IF NOT EXISTS checkpoints (position INTEGER PRIMARY KEY, token);
CREATE VIEW IF NOT EXISTS holdings AS
    SELECT owner, definition, sum(amount) AS amount FROM events GROUP BY 1, 2 HAVING sum(amount);
"""
# Enough to go back past what a failover of the game's database can lose.
CHECKPOINTS_KEPT = 1000
NEWEST_CHECKPOINTS = "SELECT position, token FROM checkpoints ORDER BY position DESC"
ADVICE = "Nothing has been deleted. Keep this file, which may be the only copy, and go on in a new one."


def store(warehouse: sqlite3.Connection, record: FeedRecord) -> None:
    match record.WhichOneof("record"):
        case "entry" | "undone" as field:
            entry, sign = (record.entry, 1) if field == "entry" else (record.undone, -1)
            row = (record.position, entry.time_ms, entry.owner, HistoryKind.Name(entry.kind))
            what = (entry.item.definition, sign * entry.amount, entry.operation, entry.roll_id)
            warehouse.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, *what))
        case "erased_owner":
            warehouse.execute("DELETE FROM events WHERE owner = ?", (record.erased_owner,))
        case "gap":
            print(f"Records before {record.gap.until_ms} may be missing.", file=sys.stderr)


def read_on(inventory: Inventory, warehouse: sqlite3.Connection, *, follow: bool) -> None:
    """Goes on from the last checkpoint. Each batch commits together with its token."""
    _, token = warehouse.execute(NEWEST_CHECKPOINTS).fetchone() or (0, "")
    for batch in inventory.feed(resume_token=token, follow=follow).batches():
        if batch:
            with warehouse:
                for record in batch:
                    store(warehouse, record)
                warehouse.execute(
                    "INSERT INTO checkpoints VALUES (?, ?)", (record.position, record.resume_token)
                )
                kept = f"SELECT position FROM checkpoints ORDER BY position DESC LIMIT {CHECKPOINTS_KEPT}"
                warehouse.execute(f"DELETE FROM checkpoints WHERE position NOT IN ({kept})")


def is_accepted(inventory: Inventory, token: str) -> bool:
    with closing(inventory.feed(resume_token=token, follow=True).batches()) as batches:
        try:
            next(batches)
        except errors.FeedPositionLost:
            return False
    return True


def go_back(inventory: Inventory, warehouse: sqlite3.Connection) -> None:
    """Drops what came after the newest checkpoint that the feed accepts, or exits if that may not come again.

    A failover loses the ledger's last records, and Redis supplies them again. Retention removes its first
    ones, for good, so once it has passed a checkpoint no earlier one is accepted either.
    """
    checkpoints = warehouse.execute(NEWEST_CHECKPOINTS).fetchall()
    position = next((position for position, token in checkpoints if is_accepted(inventory, token)), None)
    if position is None:
        sys.exit(f"Retention has passed this warehouse, or the ledger's database is another. {ADVICE}")
    ledger = inventory.get_ledger()
    if not ledger.position:
        sys.exit(f"The ledger cannot say what it has lost; try again later. {ledger.cause}")
    in_gap = "SELECT 1 FROM events WHERE position > ? AND time_ms BETWEEN ? AND ?"
    for gap in ledger.gaps:
        span = (position, gap.from_ms, gap.until_ms)
        if gap.cause == GAP_CAUSE_LOST and warehouse.execute(in_gap, span).fetchone():
            sys.exit(f"The ledger has lost records for good, which this warehouse has. {ADVICE}")
    with warehouse:
        warehouse.execute("DELETE FROM events WHERE position > ?", (position,))
        warehouse.execute("DELETE FROM checkpoints WHERE position > ?", (position,))


def main(path: str, *options: str) -> None:
    with Inventory() as inventory, closing(sqlite3.connect(path)) as warehouse:
        warehouse.executescript(SCHEMA)
        while True:
            try:
                return read_on(inventory, warehouse, follow="--follow" in options)
            except errors.FeedPositionLost:
                go_back(inventory, warehouse)


if __name__ == "__main__":
    main(*sys.argv[1:] or ["warehouse.sqlite"])
