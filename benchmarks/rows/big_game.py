"""Drops from all over a game of 6,000 tables, against those of a game with as few as the sample has."""

import time
from contextlib import ExitStack
from statistics import median

from benchmarks.large_game import large_game
from benchmarks.load import WrongAnswer
from benchmarks.results import Finding
from benchmarks.session import Session
from haversack import Inventory, Loot, drop_request, errors
from haversack_tools.local.stack import throwaway_stack

SMALL = 20
BATCH = 100
CALL_SECONDS = 120


class Game:
    def __init__(self, cleanup: ExitStack, size: int) -> None:
        stack = cleanup.enter_context(throwaway_stack())
        self._inventory = cleanup.enter_context(Inventory(stack.inventory_address, timeout=CALL_SECONDS))
        self._loot = cleanup.enter_context(Loot(stack.loot_address, timeout=CALL_SECONDS))
        items, tables = large_game(size)
        zone = {"containers": {"ground": {"kind": "ground"}}}
        self._inventory.publish_catalog({"items": items, "templates": {"zone": zone}})
        started = time.perf_counter()
        self._loot.publish_tables({"tables": tables})
        self.publish_seconds = time.perf_counter() - started
        self._monsters = [name for name in tables if name.startswith("monster")]
        self._drops = 0

    def batch_seconds(self) -> float:
        """Returns the time of a batch of drops in a new zone, each from the next table."""
        zone, numbers = f"zone{self._drops}", range(self._drops, self._drops + BATCH)
        self._drops += BATCH
        self._inventory.create(zone, "zone")
        drops = [drop_request(zone, (0, 0), table=self._monsters[n % len(self._monsters)]) for n in numbers]
        started = time.perf_counter()
        answers = self._loot.batch_drop(drops)
        seconds = time.perf_counter() - started
        if refusals := [each for each in answers if isinstance(each, errors.HaversackError)]:
            raise WrongAnswer(f"a drop was refused: {refusals[0]}")
        return seconds


async def drop(session: Session) -> Finding:
    """The two games take turns. In the first pass each of the large game's tables is compiled."""
    size = session.sizes.tables
    with ExitStack() as cleanup:
        games = Game(cleanup, SMALL), Game(cleanup, size)
        passes = [[[game.batch_seconds() for game in games] for _ in range(size // BATCH)] for _ in range(2)]
    first, later = (median(large / small for small, large in each) for each in passes)
    details = {"a table's first drop, ×": first, f"publishing {size:,} tables, s": games[1].publish_seconds}
    return Finding(f"{later:.2f} ×", later, details=details)
