"""What the support commands share: times as people type them, and a progress bar."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, TypeVar

import typer
from rich import progress

from haversack_tools.support.work import Progress
from haversack_tools.text.terminal import CommandFailed, err

T = TypeVar("T")

TIME_HELP = "Such as 2025-03-01, 2025-03-01T18:30 (UTC unless it says otherwise), or 90m, 6h or 2d ago."
DEFAULT_TIMEOUT = 60

Timeout = Annotated[float, typer.Option(min=0.1, max=3600, metavar="SECONDS", help="For each call.")]

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def time_in_ms(text: str | None, option: str) -> int:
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
