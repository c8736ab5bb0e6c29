"""Times the odds and the roller on large tables, without a service: `python benchmarks/loot_tables.py`."""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import Any

from haversack_loot.context import Context
from haversack_loot.messages import roll_results
from haversack_loot.odds import odds_of
from haversack_loot.ruleset import Plan, Ruleset
from haversack_loot.schema import Tables

RUNS = 7
ROLLS = 3000


def wide(entries: int, **keys: object) -> dict[str, Any]:
    listed = [{"item": f"item{n}", "weight": n + 1, "luck_factor": n % 5 / 4} for n in range(entries)]
    return {"top": {"rolls": [1, 3], "entries": listed, **keys}}


def deep(levels: int) -> dict[str, Any]:
    names = ["top", *(f"level{n}" for n in range(levels))]
    tables = {
        name: {"entries": [{"table": below}, {"table": below}, {"item": name}]}
        for name, below in pairwise(names)
    }
    return tables | {names[-1]: {"entries": [{"item": "grail"}]}}


def ten_pull() -> dict[str, Any]:
    five = {"counter": "five", "starts_at": 74, "step": 0.06, "certain_at": 90}
    entries = [
        {"item": "five", "weight": 0.6, "pity": five},
        {"item": "four", "weight": 5.1, "pity": {"counter": "four", "certain_at": 10}},
        {"item": "three", "weight": 94.3},
    ]
    return {"top": {"rolls": 10, "entries": entries}}


def median_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(RUNS))


def time_odds(label: str, tables: dict[str, Any]) -> None:
    content, plan = Tables.model_validate({"tables": tables}), Plan("top", Context())
    seconds = median_seconds(lambda: odds_of(Ruleset(content), plan))
    basis = "estimated" if odds_of(Ruleset(content), plan).estimated_from else "exact"
    print(f"odds, {label}: {seconds * 1000:.0f} ms, {basis}")


def time_rolls(entries: int) -> None:
    ruleset = Ruleset(Tables.model_validate({"tables": wide(entries)}))

    def roll_in_changing_contexts() -> None:
        for seed in range(ROLLS):
            roll_results(ruleset, Plan("top", Context(level=1 + seed % 60, luck=seed / ROLLS)), seed, {}, 1)

    print(f"a roll, {entries:,} entries: {median_seconds(roll_in_changing_contexts) / ROLLS * 1e6:.0f} µs")


if __name__ == "__main__":
    time_odds("17 levels deep", deep(17))
    time_odds("10,000 entries", wide(10_000))
    time_odds("5 unique picks from 500 weights", wide(500, unique=True, rolls=5))
    time_odds("unique picks from 10,000 weights", wide(10_000, unique=True))
    time_odds("ten picks with two pity counters", ten_pull())
    time_rolls(10)
    time_rolls(10_000)
