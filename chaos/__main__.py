"""`python -m chaos`. It exits with 1 if a promise was broken, or else with 2 if it could not finish."""

import argparse
import asyncio
import gc
import secrets
import shutil
import signal
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

from chaos.checker.verdict import Promise
from chaos.run import DURABILITIES, Options, Result, run
from chaos.topologies import TOPOLOGIES
from haversack_tools.local.service import forget_deployment_settings

say = partial(print, flush=True)


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("a share is from 0 to 1")
    return float(text)


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        "python -m chaos", description="Checks Haversack's promises under faults."
    )
    parser.add_argument("--transactions", type=int, default=8000, help="play at least this many")
    parser.add_argument("--faults", type=int, help="how many faults (default: each kind once)")
    parser.add_argument(
        "--minutes", type=float, default=60, help="after this long, judge what has been played"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="FAULT", help="use only these kinds")
    parser.add_argument("--overlap", type=share, default=0, help="the share of faults that come in pairs")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="for the bots and faults")
    parser.add_argument("--topology", choices=TOPOLOGIES, default="sentinel")
    parser.add_argument("--durability", choices=DURABILITIES, default="default")
    return Options(**vars(parser.parse_args()))


def report(result: Result, *, is_finished: bool) -> None:
    verdict = result.verdict
    say("Faults: " + ", ".join(f"{count} {kind}" for kind, count in sorted(result.faults.items())))
    say(f"{result.accepted:,} accepted, {result.refused:,} refused; {result.repeats:,} calls sent again")
    say(
        f"Ledger: trims seen among the faults {result.trims:,}; feed positions lost {result.setbacks:,}; "
        f"records undone {verdict.undone:,}"
    )
    for promise in Promise:
        failed, made = verdict.breaches[promise], verdict.checks[promise]
        say(f"{'BROKEN' if failed else 'kept':6} {promise.value}: {failed:,} of {made:,} checks failed")
        for example in verdict.examples[promise]:
            say(f"         {example}")
    size = f"{result.accepted + result.refused:,} transactions, {result.faults.total():,} faults"
    damage = f"{verdict.duplicated:,} items duplicated, {verdict.lost:,} items lost"
    say(f"{'' if is_finished else 'UNFINISHED: '}{size}, {damage}, {verdict.forgotten:,} forgotten")


async def run_until_stopped(options: Options, folder: Path, result: Result) -> None:
    """SIGTERM ends it as Ctrl-C does, with every server stopped."""
    task = asyncio.create_task(run(options, folder, result, say))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await task


def main() -> int:
    options, result = parse_options(), Result()
    forget_deployment_settings()
    gc.set_threshold(50_000)  # The records are many small objects without cycles.
    folder = Path(tempfile.mkdtemp(prefix="haversack-chaos-"))
    say(f"Seed {options.seed}, topology {options.topology}, durability {options.durability}")
    is_finished = False
    try:
        asyncio.run(run_until_stopped(options, folder, result))
        is_finished = True
    except (Exception, KeyboardInterrupt, asyncio.CancelledError):
        traceback.print_exc()
    status = 1 if result.verdict.breaches else 0 if is_finished else 2
    if status:
        say(f"The servers' logs and data are in {folder}")
    else:
        shutil.rmtree(folder)
    report(result, is_finished=is_finished)
    return status


if __name__ == "__main__":
    sys.exit(main())
