"""`haversack economy`, `holders` and `rates`: questions across owners."""

from collections.abc import Mapping
from typing import Annotated

import typer

from haversack import Inventory, Loot, limits
from haversack_tools.commands.options import (
    DEFAULT_INVENTORY,
    DEFAULT_LOOT,
    AsJson,
    InventoryAddress,
    LootAddress,
    Timeout,
)
from haversack_tools.commands.support.shared import (
    LONG_TIMEOUT_SECONDS,
    Since,
    Until,
    period_in_ms,
    warn_of_ledger,
)
from haversack_tools.support.rates import strays
from haversack_tools.text.entries import as_dict
from haversack_tools.text.figures import number, percent
from haversack_tools.text.terminal import counted, out, plain_table, print_json, print_table
from haversack_tools.text.times import utc

HOLDERS_SHOWN = 20


def economy(
    definition: Annotated[str, typer.Argument(metavar="ITEM", help="A definition. The default is all.")] = "",
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Show each item's sources, sinks and supply, by day (UTC) and cause."""
    since_ms, until_ms = period_in_ms(since, until)
    with Inventory(address, timeout=timeout) as inventory:
        answer = inventory.economy(definition, since_ms=since_ms, until_ms=until_ms)
    if as_json:
        print_json(as_dict(answer))
    elif answer.days:
        table = plain_table(["Item", "Day"], ["In", "Out", "Traded", "Supply"])
        table.add_column("Causes")
        for day in answer.days:
            figures = sum(day.sources.values()), sum(day.sinks.values()), day.traded, day.supply
            causes = ", ".join([*_causes("+", day.sources), *_causes("-", day.sinks)])
            table.add_row(
                day.definition, utc(day.day_ms).split()[0], *(f"{each:,}" for each in figures), causes
            )
        print_table(table)
    else:
        out.print(f"The ledger has nothing of {definition or 'any item'} in that time.", soft_wrap=True)
    warn_of_ledger(answer.ledger)


def holders(
    name: Annotated[str, typer.Argument(metavar="ITEM", help="A definition, or one item's id.")],
    limit: Annotated[
        int, typer.Option(min=1, max=limits.PAGE_SIZE, help="At most this many.")
    ] = HOLDERS_SHOWN,
    as_json: AsJson = False,
    address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """List who holds the most of a definition, or find who holds one item."""
    with Inventory(address, timeout=timeout) as inventory:
        answer = inventory.holders(name, limit=limit)
        if not answer.holdings and (found := inventory.find_item(name)).holder:
            answer.holdings.add(owner=found.holder, count=found.item.count)
    if as_json:
        print_json(as_dict(answer))
    elif answer.holdings:
        table = plain_table(["Owner"], ["Holds"])
        for holding in answer.holdings:
            table.add_row(holding.owner, f"{holding.count:,}")
        print_table(table)
    else:
        out.print(f"Nobody holds {name}.", soft_wrap=True)
    warn_of_ledger(answer.ledger)


def rates(
    name: Annotated[str, typer.Argument(metavar="TABLE", help="As the game's calls name it.")],
    source: Annotated[bool, typer.Option("--source", help="TABLE is a source.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="TABLE is a reward pool's tag.")] = False,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
    address: LootAddress = DEFAULT_LOOT,
    timeout: Timeout = LONG_TIMEOUT_SECONDS,
) -> None:
    """Show what has dropped in the live game, beside the exact odds."""
    if source and pool:
        raise typer.BadParameter("give --source or --pool, not both")
    since_ms, until_ms = period_in_ms(since, until)
    kind = "source" if source else "pool" if pool else "table"
    with Loot(address, timeout=timeout) as loot:
        answer = loot.drop_rates(**{kind: name}, since_ms=since_ms, until_ms=until_ms)
    if as_json:
        print_json(as_dict(answer))
    else:
        out.print(f"{counted(answer.draws, 'draw')} of {kind} {name}", soft_wrap=True)
        table = plain_table(["Item"], ["Draws", "Seen", "Exact", "Off by", "Mean seen", "Exact"])
        marked = strays(answer)
        for rate in answer.items:
            off = (
                f"{(rate.draws - rate.expected_draws) / rate.deviation:+z.1f}σ"
                if rate.deviation > 1e-6
                else ""
            )
            shares = (percent(min(each / answer.draws, 1)) for each in (rate.draws, rate.expected_draws))
            means = (number(each / answer.draws) for each in (rate.amount, rate.expected_amount))
            table.add_row(rate.definition, f"{rate.draws:,}", *shares, off, *means)
        if answer.items:
            print_table(table)
        if marked:
            out.print(f"Luck does not explain: {', '.join(sorted(marked))}.", soft_wrap=True)
        if answer.draws_left_out:
            out.print(f"It leaves out {counted(answer.draws_left_out, 'draw')} in rare contexts.")
        if answer.is_estimate:
            out.print("Some of the odds are estimates: there is no exact answer at a bearable cost.")
        if answer.has_pity:
            out.print("With pity, the odds are long-run rates. New players fall short of them.")
    warn_of_ledger(answer.ledger)


def _causes(sign: str, amounts: Mapping[str, int]) -> list[str]:
    largest_first = sorted(amounts.items(), key=lambda each: (-each[1], each[0]))
    return [f"{cause} {sign}{amount:,}" for cause, amount in largest_first]
