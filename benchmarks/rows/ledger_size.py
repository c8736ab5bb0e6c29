"""Whether history and the questions across owners cost the same in a ledger ten times as large.

Playing ten million events would take hours, so one real row is copied in SQL, with other owners, items and
times. The owners stay the same and the game gets older, so each history and the daily totals grow tenfold.
"""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Sized
from contextlib import aclosing
from statistics import median

from benchmarks.content import MATERIALS
from benchmarks.load import WrongAnswer
from benchmarks.results import Finding
from benchmarks.session import Session, Sizes
from benchmarks.stack import Stack, running_stack
from haversack import ops
from haversack.v1.inventory_pb2 import ListHistoryRequest, ListHistoryResponse
from haversack_kit.ledger import DAY_MS
from haversack_kit.ledger.postgresql import POSITIONS_IN_PARTITION

EVENTS_FOR_EACH_OWNER = 200
ASKED = 60
LAST_PERIOD = 700  # In 2023, so before any real row.

Question = Callable[[int], Awaitable[Sized]]


async def queries(outer: Session) -> Finding:
    events = outer.sizes.events
    if not events:
        return Finding("", flaw="not run; add --events")
    async with running_stack() as stack:
        await stack.inventory.create("model", "player")
        await stack.inventory.apply("model", ops.add(MATERIALS[0]))
        await stack.level_ledgers()
        past = _Past(stack, events)
        await past.add_periods(range(1))
        small = await past.time_questions()
        await past.add_periods(range(1, 10))
        large = await past.time_questions()
    worst = max(small, key=lambda name: large[name] / small[name])
    details = {
        f"{name}, {size}, ms": times[name]
        for name in small
        for size, times in (("small", small), ("large", large))
    }
    flaw = f"only {events:,} events" if events < Sizes.FULL_EVENTS else ""
    ratio = large[worst] / small[worst]
    return Finding(f"{ratio:.2f} × ({worst})", ratio, flaw, details=details)


class _Past:
    """Event n is of owner n modulo the owners, and of an item of its own. Periods count back in time."""

    def __init__(self, stack: Stack, events: int) -> None:
        self._stack = stack
        self._in_period = events
        self._owners = max(events // EVENTS_FOR_EACH_OWNER, 1)
        self._events = 0

    async def add_periods(self, periods: range) -> None:
        for period in periods:
            await asyncio.to_thread(self._add_period, period)
        await asyncio.to_thread(self._stack.postgresql.execute, "VACUUM ANALYZE")
        await asyncio.to_thread(self._stack.postgresql.execute, "CHECKPOINT")

    def _add_period(self, period: int) -> None:
        table, start = (
            f"inventory_rows_{LAST_PERIOD - period}",
            (LAST_PERIOD - period) * POSITIONS_IN_PARTITION,
        )
        first, step, first_day = (
            self._events,
            POSITIONS_IN_PARTITION // self._in_period,
            start // 1000 // DAY_MS,
        )
        self._events += self._in_period
        definition = f"'material_' || n / {self._owners} % {len(MATERIALS)}"
        self._stack.postgresql.execute(f"""
            CREATE TABLE {table} (LIKE inventory_rows);
            INSERT INTO {table} SELECT at, at / 1000, 0, 0, 0, kind, 0, 'owner-' || n % {self._owners}, body,
                at / 1000, {definition}, md5(n::text), NULL, NULL
                FROM (SELECT kind, body FROM inventory_rows ORDER BY position DESC LIMIT 1) model,
                generate_series({first}::bigint, {self._events - 1}) n,
                LATERAL (SELECT {start} + (n - {first}) * {step} AS at) placed;
            ALTER TABLE inventory_rows ATTACH PARTITION {table}
                FOR VALUES FROM ({start}) TO ({start + POSITIONS_IN_PARTITION});
            INSERT INTO inventory_holdings SELECT outbox, definition, count(*) FROM {table} GROUP BY 1, 2
                ON CONFLICT (owner, definition)
                DO UPDATE SET amount = inventory_holdings.amount + excluded.amount;
            INSERT INTO inventory_totals SELECT 'material_' || n, day, 1, 'cause-' || cause, 100
                FROM generate_series(0, {len(MATERIALS) - 1}) n,
                generate_series({first_day}, {first_day + 27}) day, generate_series(1, 5) cause
        """)

    async def time_questions(self) -> dict[str, float]:
        """Returns each one's median in milliseconds. Each is asked of other owners and items every time.

        Then all are asked again, which shows how much of the time went on reading pages into memory.
        """
        times = {}
        for name, ask in self._questions().items():
            for label in (name, f"{name} again"):
                taken = []
                for number in range(ASKED):
                    started = time.perf_counter()
                    if not await ask((number * 7919 + 13) * 104_729 % self._events):
                        raise WrongAnswer(f"{name} found nothing")
                    taken.append((time.perf_counter() - started) * 1000)
                times[label] = median(taken)
        return times

    def _questions(self) -> dict[str, Question]:
        inventory, list_history = self._stack.inventory, self._stack.method("inventory", "ListHistory")
        last_period = LAST_PERIOD * POSITIONS_IN_PARTITION

        async def history(event: int, definition: str = "") -> Sized:
            owner = f"owner-{event % self._owners}"
            request = ListHistoryRequest(owner=owner, definition=definition, page_size=20)
            page = ListHistoryResponse.FromString(await list_history(request.SerializeToString()))
            return page.entries

        async def find(event: int) -> Sized:
            return (await inventory.find_item(_item_of(event))).first_owner

        async def holders(_: int) -> Sized:
            return (await inventory.holders(MATERIALS[0])).holdings

        async def economy(_: int) -> Sized:
            return (await inventory.economy(MATERIALS[0], since_ms=last_period // 1000)).days

        async def feed(event: int) -> Sized:
            period = event // self._in_period
            reader = inventory.feed(after_position=last_period - period * POSITIONS_IN_PARTITION, follow=True)
            async with aclosing(reader.batches()) as batches:
                return await anext(batches)

        return {
            "a page of history": history,
            "history of a definition": lambda event: history(event, definition=MATERIALS[0]),
            "an item by its id": find,
            "the largest holders": holders,
            "a month of the economy": economy,
            "a message of the feed": feed,
        }


def _item_of(event: int) -> str:
    return hashlib.md5(str(event).encode(), usedforsecurity=False).hexdigest()
