"""Large tables: the roller and the odds bare, since a call would hide their cost, and odds as users ask."""

import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any

from benchmarks import odds_call
from benchmarks.load import WrongAnswer
from benchmarks.results import Finding
from benchmarks.session import Session
from haversack_loot.messages import roll_results
from haversack_loot.odds import odds_of
from haversack_loot.tables.context import Context
from haversack_loot.tables.ruleset import Plan, Ruleset
from haversack_loot.tables.schema import Tables
from haversack_tools.local.stack import throwaway_stack

SMALL = 10
ROLLS = 1000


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


async def roll(session: Session) -> Finding:
    rulesets = {
        size: Ruleset(Tables.model_validate({"tables": wide(size)})) for size in (SMALL, session.sizes.large)
    }
    rounds = [
        [_cpu_seconds(partial(_roll_in_changing_contexts, ruleset)) for ruleset in rulesets.values()]
        for _ in range(1 + 3 * session.sizes.rounds)
    ]
    small, large = map(median, zip(*rounds[1:], strict=True))  # The first round compiles the tables.
    details = {
        f"{size:,} entries, µs": seconds / ROLLS * 1e6
        for size, seconds in zip(rulesets, (small, large), strict=True)
    }
    return Finding(f"{large / small:.2f} ×", large / small, details=details)


async def odds(session: Session) -> Finding:
    """Each figure includes compiling the table."""
    large = session.sizes.large
    plain = {"17 levels deep": deep(17), f"{large:,} entries": wide(large)}
    cases = plain | {
        "ten picks with two pity counters": ten_pull(),
        f"5 unique picks from {large // 20:,} weights": wide(large // 20, unique=True, rolls=5),
        f"unique picks from {large:,} weights": wide(large, unique=True),
    }
    details = {}
    for label, tables in cases.items():
        compute = partial(_is_estimated, Tables.model_validate({"tables": tables}))
        seconds = median(_cpu_seconds(compute) for _ in range(session.sizes.rounds))
        details[f"{label}, {'estimated' if compute() else 'exact'}, ms"] = seconds * 1000
    computing = max(details.values())
    with throwaway_stack() as stack:
        for label, tables in plain.items():
            calls = await odds_call.seconds(stack, tables, session.sizes.rounds)
            details[f"GetOdds, {label}, ms"] = 1000 * median(calls)
    return Finding(f"at most {computing:,.0f} ms", details=details)


def _is_estimated(content: Tables) -> bool:
    return bool(odds_of(Ruleset(content), Plan("top", Context())).estimated_from)


def _roll_in_changing_contexts(ruleset: Ruleset) -> None:
    for seed in range(ROLLS):
        plan = Plan("top", Context(level=1 + seed % 60, luck=seed / ROLLS))
        (result,), _ = roll_results(ruleset, plan, seed, {}, 1)
        if not 1 <= len(result.items) == result.total_rolls <= 3:
            raise WrongAnswer(f"seed {seed} gave: {result}")


def _cpu_seconds(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return time.thread_time() - started
