"""Large rolls and odds keep the processor busy for long, so they take turns with other callers."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

from haversack_kit.server.turns import turn
from haversack_loot.odds import Odds, TagsOf, no_tags, odds_of, quick_odds
from haversack_loot.tables.load import Load
from haversack_loot.tables.ruleset import Plan, Ruleset

T = TypeVar("T")

# About a millisecond's worth.
LIGHT_PICKS_AND_STACKS = 100

_NO_TURN = contextlib.nullcontext()


def is_light(worst_case: Load) -> bool:
    return worst_case.picks + worst_case.stacks <= LIGHT_PICKS_AND_STACKS


def rolling_turn(worst_case: Load) -> AbstractAsyncContextManager[None]:
    """The turn to make a roll of this size. A small one needs none."""
    return _NO_TURN if is_light(worst_case) else turn("rolls")


async def odds_in_turn(
    ruleset: Ruleset, plan: Plan, counters: Mapping[str, int] | None, tags_of: TagsOf = no_tags
) -> Odds:
    """Quick odds do not wait behind those that take a second."""
    async with turn("quick odds"):
        odds = await _in_thread(lambda stop: quick_odds(ruleset, plan, counters, stop, tags_of))
    if odds:
        return odds
    async with turn("odds"):
        return await _in_thread(lambda stop: odds_of(ruleset, plan, counters, stop, tags_of))


async def _in_thread(work: Callable[[threading.Event], T]) -> T:
    """Runs work that watches an event, which is set when the caller leaves."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(work, stop)
    finally:
        stop.set()
