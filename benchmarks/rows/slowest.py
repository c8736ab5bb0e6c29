"""How long one transaction can hold Redis, by its SLOWLOG. Each hard case is grown until it is refused."""

from statistics import median
from typing import NamedTuple

from benchmarks.hard_cases import CASES, Case
from benchmarks.load import WrongAnswer
from benchmarks.results import Finding
from benchmarks.session import Session
from haversack import errors

LOGGED_FROM_US = 50
CLOSE_ENOUGH = 0.95


class Trial(NamedTuple):
    accepted: bool
    held_ms: float


async def slowest(session: Session) -> Finding:
    session.stack.redis.config_set("slowlog-max-len", 100_000)
    details: dict[str, float] = {}
    longest_accepted = longest_refused = 0.0
    for case in CASES:
        size, trials = await _largest_accepted(session, case)
        repeats = [await _try(session, case, size) for _ in range(session.sizes.rounds - 1)]
        held_ms = median(trial.held_ms for trial in (trials[size], *repeats))
        details[f"{case.wording.format(f'{size:,}')}, ms"] = held_ms
        longest_accepted = max(longest_accepted, held_ms)
        if refused_ms := max(0 if trial.accepted else trial.held_ms for trial in trials.values()):
            details[f"{case.wording.format('more')}: refused, ms"] = refused_ms
            longest_refused = max(longest_refused, refused_ms)
    shown = f"{longest_accepted:.0f} ms; a refusal {longest_refused:.0f} ms"
    return Finding(shown, longest_accepted, details=details)


async def _largest_accepted(session: Session, case: Case) -> tuple[int, dict[int, Trial]]:
    trials = {}
    size = min(case.most, session.sizes.large)
    accepted, refused = 0, size + 1
    while accepted < min(refused - 1, CLOSE_ENOUGH * refused):
        trials[size] = await _try(session, case, size)
        accepted, refused = (size, refused) if trials[size].accepted else (accepted, size)
        size = (accepted + refused) // 2
    if not accepted:
        raise WrongAnswer(f"'{case.wording.format(1)}' is refused")
    return accepted, trials


async def _try(session: Session, case: Case, size: int) -> Trial:
    owner, other = (each.owner for each in await session.create("warehouse", 2))
    try:
        await session.stock(owner, case.held(size))
        await session.stock(other, case.theirs(size) if case.theirs else ())
    except errors.LimitExceeded:
        trial = Trial(accepted=False, held_ms=0)  # No owner can hold that much.
    else:
        trial = await _timed(session, case, size, owner, other if case.theirs else "")
    for each in (owner, other):
        await session.stack.inventory.erase_owner(each)
    return trial


async def _timed(session: Session, case: Case, size: int, owner: str, counterparty: str) -> Trial:
    redis, accepted = session.stack.redis, True
    usual = redis.config_get("slowlog-log-slower-than")["slowlog-log-slower-than"]
    redis.config_set("slowlog-log-slower-than", LOGGED_FROM_US)
    redis.slowlog_reset()
    try:
        await session.stack.inventory.apply(owner, *case.operations(size), counterparty=counterparty)
    except errors.LimitExceeded:
        accepted = False
    redis.config_set("slowlog-log-slower-than", usual)
    scripts = [
        entry["duration"] / 1000
        for entry in redis.slowlog_get(-1)
        if entry["command"].upper().startswith(b"FCALL") and owner.encode() in entry["command"]
    ]
    if accepted and not scripts:
        raise WrongAnswer(f"SLOWLOG has no script for '{case.wording.format(size)}'")
    return Trial(accepted, max(scripts, default=0))
