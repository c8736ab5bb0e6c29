"""`make bench`: runs the rows and reports. A missed target is a result; only a wrong answer is a failure."""

import argparse
import gc
import json
import sys
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop

from benchmarks import report
from benchmarks.commits import NoSuchCommit, sources_of
from benchmarks.load import WrongAnswer
from benchmarks.results import Row
from benchmarks.rows import ROWS
from benchmarks.session import Session, Sizes
from benchmarks.stack import running_stack


async def run(rows: Sequence[Row], sizes: Sizes, against: str | None = None) -> report.Report:
    async with AsyncExitStack() as running:
        earlier = None
        if against:
            sources = running.enter_context(sources_of(against))
            earlier = Session(await running.enter_async_context(running_stack(sources)), sizes)
        session = Session(await running.enter_async_context(running_stack()), sizes, earlier)
        findings = {}
        for row in rows:
            # The collector's walk over earlier rows' owners would count as the service's latency.
            gc.collect()
            gc.freeze()
            started = time.monotonic()
            findings[row] = await row.run(session)
            print(
                f"{row.name} took {time.monotonic() - started:.0f} s: {findings[row].shown}", file=sys.stderr
            )
        return report.assemble(session, findings)


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def main() -> None:
    names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser("python -m benchmarks", description="See docs/performance.md.")
    add = parser.add_argument
    add("--only", nargs="+", choices=names, default=names, metavar="ROW", help=", ".join(names))
    add("--against", metavar="COMMIT", help="also run that commit's services, for the rows named *-gain")
    add("--seconds", type=positive, default=Sizes.round_seconds, help="of a round (default %(default)s)")
    add("--rounds", type=int, choices=range(1, 100), default=Sizes.rounds, metavar="N", help="of each row")
    add(
        "--soak",
        type=positive,
        nargs="?",
        const=Sizes.FULL_SOAK_SECONDS,
        default=0,
        metavar="SECONDS",
        help="also run the memory soak; less than its %(const)s seconds cannot meet the target",
    )
    add(
        "--events",
        type=int,
        nargs="?",
        const=Sizes.FULL_EVENTS,
        default=0,
        metavar="N",
        help="also time queries on N and 10 N events; fewer than %(const)s cannot meet the target",
    )
    add("--json", type=Path, default=Path("bench.json"), metavar="FILE", help="default %(default)s")
    options = parser.parse_args()
    sizes = Sizes(
        rounds=options.rounds, round_seconds=options.seconds, soak_seconds=options.soak, events=options.events
    )
    try:
        results = uvloop.run(run([row for row in ROWS if row.name in options.only], sizes, options.against))
    except NoSuchCommit as absent:
        sys.exit(str(absent))
    except WrongAnswer as wrong:
        sys.exit(f"Wrong answer: {wrong}")
    print(report.as_text(results))
    options.json.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
