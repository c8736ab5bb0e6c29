"""What Redis executes for a transaction, counted by valgrind."""

import shutil

from benchmarks import redis_profile
from benchmarks.results import Finding
from benchmarks.session import Session

BUDGETS = {"place": 500_000, "drop": 700_000, "pickup": 1_200_000, redis_profile.KILL: 2_200_000}
_NOT_RUN = Finding("not run", flaw="it needs valgrind")


def _can_count(session: Session) -> bool:
    return session.sizes.counts_instructions and bool(shutil.which("valgrind"))


async def counts(session: Session) -> Finding:
    if not _can_count(session):
        return _NOT_RUN
    now = await redis_profile.profile()
    details = {f"{name}, thousands": now[name]["all"] / 1000 for name in BUDGETS}
    if session.earlier:
        before = await redis_profile.profile(session.earlier.stack.sources)
        details |= {f"{name} before, thousands": before[name]["all"] / 1000 for name in BUDGETS}
    shown = ", ".join(f"{name} {now[name]['all'] / 1000:,.0f}k" for name in BUDGETS)
    return Finding(shown, max(now[name]["all"] / most for name, most in BUDGETS.items()), details=details)


async def ledger_cost(session: Session) -> Finding:
    if not _can_count(session):
        return _NOT_RUN
    without, kept = await redis_profile.profile(ledger="none"), await redis_profile.profile(ledger="archived")
    percents = {name: 100 * (kept[name]["all"] / without[name]["all"] - 1) for name in without}
    shown = ", ".join(f"{name} {percent:+.1f}%" for name, percent in percents.items())
    archiving = 100 * kept[redis_profile.ARCHIVING]["all"] / without["pickup"]["all"]
    return Finding(f"{shown}; archiving a pickup later, up to {archiving:+.0f}%", max(percents.values()))
