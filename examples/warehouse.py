"""Keeps a SQLite warehouse equal to the game, from the inventory's feed. Stop and start it at any time.

python examples/warehouse.py warehouse.sqlite [--follow]
sqlite3 warehouse.sqlite "SELECT * FROM holdings"
"""

import sqlite3
import sys
from contextlib import closing

from haversack import Inventory, errors
from haversack.v1.history_pb2 import FeedRecord, HistoryKind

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
    last = warehouse.execute("SELECT position, token FROM checkpoints ORDER BY position DESC").fetchone()
    position, token = last or (0, "")
    with warehouse:
        warehouse.execute("DELETE FROM events WHERE position > ?", (position,))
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


def main(path: str, *options: str) -> None:
    with Inventory() as inventory, closing(sqlite3.connect(path)) as warehouse:
        warehouse.executescript(SCHEMA)
        while True:
            try:
                return read_on(inventory, warehouse, follow="--follow" in options)
            except errors.FeedPositionLost:  # The ledger has lost its last records, which will come again.
                with warehouse:
                    warehouse.execute(
                        "DELETE FROM checkpoints WHERE position = (SELECT max(position) FROM checkpoints)"
                    )


if __name__ == "__main__":
    main(*sys.argv[1:] or ["warehouse.sqlite"])
