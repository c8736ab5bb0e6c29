"""The options that several loot commands take, checked as the service would check them."""

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from haversack import limits
from haversack.v1.loot_pb2 import LootContext
from haversack_loot.messages import read_context, read_counters
from haversack_loot.tables.context import Context
from haversack_loot.tables.fields import time_in_ms
from haversack_tools.text.terminal import CommandFailed

LEVELS_IN_SWEEP = 1000
ORIGIN_HELP = "A table, a source, or a reward pool's tag."

Level = Annotated[
    int | None, typer.Option(min=1, max=limits.LEVEL, help="The source's level.", show_default=False)
]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="A tag of the context. Repeat it for more.")]
Quantity = Annotated[float, typer.Option(help="Multiplies the number of rolls.")]
Luck = Annotated[float, typer.Option(help="Shifts the weights of entries that have a luck_factor.")]
Guaranteed = Annotated[bool, typer.Option("--guaranteed", help="Skip the table's chance.")]
At = Annotated[
    str | None, typer.Option(metavar="TIME", help="Judge windows then, as in 2027-01-08T18:00Z, not now.")
]
ItemTags = Annotated[
    list[str] | None,
    typer.Option("--item-tag", help="Add the odds of any item with this tag. Repeat it for more."),
]
AsSource = Annotated[bool, typer.Option("--source", help="TABLE is a source, although a table has its name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, with chances from 0 to 1.")]


def context_of(
    level: int | None,
    tags: Sequence[str] | None,
    quantity: float,
    luck: float,
    guaranteed: bool,
    at: str | None,
) -> Context:
    try:
        time_ms = 0 if at is None else time_in_ms(at)
    except ValueError as error:
        raise CommandFailed(f"--at: {error}") from None
    context = LootContext(
        level=level or 1,
        tags=tags or (),
        quantity=quantity,
        luck=luck,
        guaranteed=guaranteed,
        time_ms=time_ms,
    )
    return read_context(context)


def parse_counters(assignments: Sequence[str]) -> dict[str, int]:
    counters = {}
    for assignment in assignments:
        match = re.fullmatch(r"(.+)=([0-9]{1,18})", assignment)
        if not match:
            raise CommandFailed(
                f"expected a counter and its misses, such as five_star=73, not {assignment!r}"
            )
        counters[match[1]] = int(match[2])
    return read_counters(counters, "pity")


def parse_levels(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.LEVEL:
        raise CommandFailed(f"--levels takes a rising range of levels, such as 1-60, not {text!r}")
    levels = range(int(match[1]), int(match[2]) + 1)
    if len(levels) > LEVELS_IN_SWEEP:
        raise CommandFailed(f"--levels covers {len(levels):,} levels; the limit is {LEVELS_IN_SWEEP:,}")
    return levels
