"""What a game needs, calculated from one run's figures. docs/performance.md explains the formulas."""

import math
from collections.abc import Mapping
from typing import Any

from benchmarks.rows import footprint

PLAYER_COUNTS = (10_000, 100_000, 1_000_000)

# What one player who is online does.
MOVES_PER_SECOND = 1 / 10
KILLS_PER_SECOND = 1 / 30
STORED_PER_ONLINE = 10

# The default settings.
RECEIPT_SECONDS = 300
LOG_ENTRIES = 64
RECENT_SECONDS = 3600
OUTBOX_SECONDS = 32

UTILISATION = 0.5
SHARD_GIB = 25


def guide(rows: Mapping[str, Any]) -> dict[str, list[float]] | None:
    """A figure for each of PLAYER_COUNTS, by label. None unless the rows that it rests on were run."""
    if not rows.keys() >= {"watch", "loot", "memory"}:
        return None
    # A move is costed as the watch row has it: batched, and streamed to a watcher.
    move_us, kill_us = (rows[name]["samples"][""]["cpu_us"] for name in ("watch", "loot"))
    columns = [_needs(players, move_us, kill_us, rows["memory"]["details"]) for players in PLAYER_COUNTS]
    return {label: [column[label] for column in columns] for label in columns[0]}


def _needs(
    players: int, move_us: Mapping[str, float], kill_us: Mapping[str, float], size_of: Mapping[str, float]
) -> dict[str, float]:
    moves, kills, stored = players * MOVES_PER_SECOND, players * KILLS_PER_SECOND, players * STORED_PER_ONLINE

    def cores(process: str) -> int:
        return math.ceil((moves * move_us[process] + kills * kill_us[process]) / 1e6 / UTILISATION)

    receipt_bytes = moves * size_of[footprint.MOVE_RECEIPT] + kills * size_of[footprint.KILL_RECEIPTS]
    memory = {
        "Owners, GiB": stored * size_of[footprint.IDLE_OWNER] / 2**30,
        "Receipts, GiB": RECEIPT_SECONDS * receipt_bytes / 2**30,
        "Delta logs, GiB": players * LOG_ENTRIES * size_of[footprint.LOGGED_DELTA] / 2**30,
        "Rolls, GiB": RECEIPT_SECONDS * kills * size_of[footprint.ROLL_RECORD] / 2**30,
        "Once keys, GiB": RECENT_SECONDS * kills * size_of[footprint.ONCE_KEY] / 2**30,
        "Outboxes, GiB": OUTBOX_SECONDS * kills * size_of[footprint.KILL_ENTRIES] / 2**30,
    }
    total = sum(memory.values())
    return {
        "Moves a second": round(moves),
        "Kills a second": round(kills),
        "Inventory cores": cores("inventory"),
        "Loot cores": cores("loot"),
        "Redis cores": cores("redis"),
        **memory,
        "Redis memory in all, GiB": total,
        "Redis shards": max(cores("redis"), math.ceil(total / SHARD_GIB)),
        "PostgreSQL cores": cores("postgresql"),
        "PostgreSQL, GiB a day": 24 * 3600 * kills * size_of[footprint.KILL_ROWS] / 2**30,
    }
