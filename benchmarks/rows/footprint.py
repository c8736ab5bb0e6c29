"""What each kind of data takes of Redis's `used_memory` and of the ledger's database, on a stack of its own.

A kind is weighed by deleting it, because MEMORY USAGE leaves out much of what a small stream takes.
"""

from typing import Any

from benchmarks.load import for_each
from benchmarks.moves import BATCH
from benchmarks.results import Finding
from benchmarks.session import Session
from benchmarks.stack import Stack, running_stack

# Enough for the fixed cost of an owner's stream or list not to swamp that of an entry.
ENTRIES_FOR_EACH = 48
OWNERS_PER_BUSY_OWNER = 16

IDLE_OWNER = "an idle owner of 40 items, bytes"
MOVE_RECEIPT = "a move's receipt, bytes"
LOGGED_DELTA = "an entry of a delta log, bytes"
KILL_RECEIPTS = "the receipts of a drop and its pickup, bytes"
KILL_ENTRIES = "their entries in the outboxes, bytes"
ROLL_RECORD = "a roll's record and answer, bytes"
ONCE_KEY = "a kill's once key, in both services, bytes"
KILL_ROWS = "a drop and its pickup in PostgreSQL, bytes"


async def memory(outer: Session) -> Finding:
    async with running_stack(ledger_pause_seconds=3600) as stack:
        session = Session(stack, outer.sizes)
        details = {IDLE_OWNER: await _idle_owner(session)} | await _moves(session) | await _kills(session)
    kib = details[IDLE_OWNER] / 1024
    return Finding(f"{kib:.1f} KiB", kib, details=details)


async def _idle_owner(session: Session) -> float:
    """Each has been played with, and then left until its receipts and its delta log are gone."""
    redis, count = session.stack.redis, session.sizes.owners
    mover = await session.mover()
    await for_each(count * [""], lambda _: mover.apply())
    for passing in ("*:receipt:*", "*:log"):
        _free(redis, passing)
    return (_free(redis, "*:owner:*}") + _free(redis, "*:owner:*}:index")) / count


async def _moves(session: Session) -> dict[str, float]:
    redis, owners = session.stack.redis, max(2, session.sizes.owners // OWNERS_PER_BUSY_OWNER)
    mover = await session.fresh_mover(owners)
    moves = sum([await mover.batch_apply(owners) for _ in range(ENTRIES_FOR_EACH)])
    deltas = sum(map(redis.llen, _keys(redis, "*:log")))
    return {
        MOVE_RECEIPT: _free(redis, "*:receipt:*") / moves,
        LOGGED_DELTA: _free(redis, "*:log") / deltas,
    }


async def _kills(session: Session) -> dict[str, float]:
    stack, players = session.stack, max(2, session.sizes.owners // OWNERS_PER_BUSY_OWNER)
    redis, hunter = stack.redis, await session.hunter(players)
    await hunter.kill_and_loot()  # The tables' first pages are no part of a kill.
    before = await _database_bytes(stack)
    _free(redis, "*:history")
    kills = sum([await hunter.kill_and_loot() for _ in range(1 + players * ENTRIES_FOR_EACH // BATCH)])
    rows, all_kills = await _database_bytes(stack) - before, kills + BATCH
    return {
        KILL_RECEIPTS: _free(redis, "*:receipt:*") / all_kills,
        KILL_ENTRIES: _free(redis, "*:history") / kills + _free(redis, "*:outbox") / all_kills,
        ONCE_KEY: sum(
            _free(redis, each)
            for each in ("*:once:*", "*:loot:*:index", "*{zone-*}:index", "*:owner:{zone-*}")
        )
        / all_kills,
        ROLL_RECORD: _free(redis, "*:loot:{*}:{*") / all_kills,
        KILL_ROWS: rows / kills,
    }


async def _database_bytes(stack: Stack) -> int:
    """Of the rows and their indexes. The sums do not grow with play."""
    await stack.level_ledgers()
    partitions = "SELECT oid FROM pg_class WHERE relkind = 'r' AND relname ~ '_rows_[0-9]+$'"
    return int(
        stack.postgresql.execute(f"SELECT sum(pg_total_relation_size(oid)) FROM ({partitions}) p")[0][0]
    )


def _keys(redis: Any, pattern: str) -> list[bytes]:
    return list(redis.scan_iter(pattern, count=10_000))


def _free(redis: Any, pattern: str) -> int:
    """Deletes the keys, and returns the bytes that this gave back."""
    keys = _keys(redis, pattern)
    if not keys:
        raise LookupError(f"no key matches {pattern}; has the layout changed?")
    before = _used(redis)
    for start in range(0, len(keys), 100):
        redis.delete(*keys[start : start + 100])
    return before - _used(redis)


def _used(redis: Any) -> int:
    """The buffers of clients and of the append-only file come and go."""
    info = redis.info("memory")
    return int(info["used_memory"] - info["mem_clients_normal"] - info["mem_aof_buffer"])
