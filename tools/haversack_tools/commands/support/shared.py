"""What the support commands share: times as people type them, gaps, and a progress bar."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import typer
from rich import progress

from haversack.v1.ledger_pb2 import Gap, LedgerStatus
from haversack_tools.support.gaps import describe_gap, ledger_warnings
from haversack_tools.support.work import Progress
from haversack_tools.text.terminal import CommandFailed, err

T = TypeVar("T")

TIME_HELP = "Such as 2025-03-01, 2025-03-01T18:30 (UTC unless it says otherwise), or 90m, 6h or 2d ago."
LONG_TIMEOUT_SECONDS = 60

Since = Annotated[str | None, typer.Option(metavar="TIME", help=TIME_HELP)]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only what happened before.")]

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def parse_time_option(text: str | None, option: str) -> int:
    """Reads a date, or an age such as 2h, as Unix milliseconds. Returns 0 when none is given."""
    if text is None:
        return 0
    if ago := re.fullmatch(r"([0-9]{1,9}) ?([smhdw])( ago)?", text.strip()):
        seconds = datetime.now(UTC).timestamp() - int(ago[1]) * _UNIT_SECONDS[ago[2]]
    else:
        try:
            moment = datetime.fromisoformat(text.strip().removesuffix(" UTC"))
        except ValueError:
            raise CommandFailed(f"{option} cannot be {text!r}. {TIME_HELP}") from None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return max(1, round(seconds * 1000))


def period_in_ms(since: str | None, until: str | None) -> tuple[int, int]:
    since_ms, until_ms = parse_time_option(since, "--since"), parse_time_option(until, "--until")
    if 0 < until_ms <= since_ms:
        raise CommandFailed("--since must be earlier than --until")
    return since_ms, until_ms


@contextmanager
def noting_gaps() -> Iterator[Callable[[Gap], None]]:
    """Collects where a record is cut, and says so last, on standard error."""
    gaps: list[Gap] = []
    try:
        yield gaps.append
    finally:
        for gap in gaps:
            err.print(f"{describe_gap(gap)}.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows a progress bar on standard error, if that is a terminal."""
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:

        def track(steps: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
            task = bar.add_task(label, total=total)
            for step in steps:
                yield step
                bar.advance(task)
            bar.remove_task(task)

        yield track


def warn_of_ledger(status: LedgerStatus) -> None:
    for warning in ledger_warnings(status):
        err.print(warning)
