"""`haversack give`: to one owner, or to many."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from haversack import Inventory, errors, limits, ops, transaction
from haversack.calls import DEFAULT_TIMEOUT_SECONDS
from haversack_tools.commands.options import DEFAULT_INVENTORY, InventoryAddress, Timeout
from haversack_tools.commands.submitting import (
    OUTCOME_UNKNOWN,
    AsJson,
    DryRun,
    RequestId,
    new_dated_id,
    submit,
)
from haversack_tools.commands.support.shared import progress_bar
from haversack_tools.pack.findings import Unreadable
from haversack_tools.pack.readers.text_file import read_bytes
from haversack_tools.support.compensation import Delivery, compensate
from haversack_tools.support.owner_list import read_owner_list
from haversack_tools.text.attributes import parse_attributes
from haversack_tools.text.terminal import CommandFailed, counted, err, out, print_json
from haversack_tools.text.unknown_names import unknown


def give(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[OWNER] ITEM [COUNT]", help="Who receives it, and one or more items with their counts."
        ),
    ],
    owners_file: Annotated[
        Path | None,
        typer.Option(
            "--owners", metavar="FILE", help="In place of OWNER: each owner in this list or CSV file."
        ),
    ] = None,
    template: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of OWNER: every owner of this template.")
    ] = None,
    level: Annotated[int, typer.Option(min=1, max=limits.LEVEL, metavar="N", help="The items' level.")] = 1,
    attributes: Annotated[
        list[str] | None,
        typer.Option("--attribute", metavar="NAME=VALUE", help="Such as durability=40. Repeat it for more."),
    ] = None,
    containers: Annotated[
        list[str] | None,
        typer.Option("--to", metavar="CONTAINER", help="Where it goes. Repeat it for a second choice."),
    ] = None,
    bound: Annotated[bool, typer.Option("--bound", help="Bind it to the owner.")] = False,
    overflow: Annotated[bool, typer.Option("--overflow", help="Put what does not fit in overflow.")] = False,
    once_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Give at most once under this key.")
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. Watchers see it.")] = "",
    request_id: RequestId = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Create items in one owner's inventory, or once each in many."""
    is_for_many = owners_file is not None or template is not None
    if once_key == "":  # Most likely a script's unset variable, and the gift would go unguarded.
        raise CommandFailed("--once-key is empty")
    if is_for_many and (not once_key or request_id or (owners_file and template is not None)):
        raise typer.BadParameter(
            "for many owners give --once-key, one of --owners and --template, and no --request-id"
        )
    values = parse_attributes(attributes or ())
    items = [
        ops.new_item(item, count, level=level, attributes=values, bound=bound)
        for item, count in _amounts(words if is_for_many else words[1:])
    ]
    addition = ops.add_items(
        items, to=containers, on_no_room="overflow" if overflow or is_for_many else "refuse"
    )
    if is_for_many:
        with Inventory(inventory_address, timeout=timeout, coalesce=True) as inventory:
            owners = _listed_in(owners_file) if owners_file else _all_of(inventory, template or "")
            deliveries = compensate(
                inventory, owners, addition, once_key=once_key or "", note=note, dry_run=dry_run
            )
            _report(deliveries, len(owners), dry_run=dry_run, as_json=as_json)
        return
    gift = transaction(
        words[0],
        addition,
        request_id=request_id or new_dated_id(),
        once_key=once_key or "",
        note=note,
        dry_run=dry_run,
        server_act=True,
    )
    try:
        submit(gift, inventory_address, timeout, as_json, is_repeat=bool(request_id))
    except (errors.NoRoom, errors.TooHeavy, errors.LimitReached) as refusal:
        raise CommandFailed(f"{refusal.message} ({refusal.reason}); --overflow gives it anyway") from None


def _amounts(words: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Only the last item may go without its count, since an item's id may be a number."""
    if not words:
        raise typer.BadParameter("name an ITEM to give")
    for item, count in zip(words[::2], [*words[1::2], "1"], strict=False):
        if not (count.isdecimal() and len(count) < 20 and 1 <= int(count) <= limits.STACK_COUNT):
            raise typer.BadParameter(
                f"the COUNT of {item} must be from 1 to {limits.STACK_COUNT:,}, not {count!r}"
            )
        yield item, int(count)


def _listed_in(path: Path) -> list[str]:
    try:
        return read_owner_list(read_bytes(path), str(path))
    except Unreadable as fault:
        raise CommandFailed(f"{fault.place}: {fault}") from None


def _all_of(inventory: Inventory, template: str) -> list[str]:
    if template not in (known := inventory.get_catalog().templates):
        raise unknown("template", template, known)
    return list(inventory.list_owners(template=template))


def _report(deliveries: Iterable[Delivery], total: int, *, dry_run: bool, as_json: bool) -> None:
    results: Counter[str] = Counter()
    refusals: dict[str, str] = {}
    try:
        with progress_bar() as track:
            for owner, result, message in track(deliveries, "Giving", total):
                results[result] += 1
                if result == "refused":
                    refusals[owner] = message
    except (errors.Unavailable, errors.Internal, KeyboardInterrupt) as failure:
        err.print(f"error: {str(failure) or 'interrupted'}")
        err.print(
            f"It stopped after {results.total():,} of {total:,}. The same command gives it to the rest."
        )
        raise typer.Exit(OUTCOME_UNKNOWN) from None
    if as_json:
        print_json({"given": results["given"], "had_it": results["had_it"], "refused": refusals})
    else:
        for owner, message in refusals.items():
            out.print(f"{owner}: {message}", soft_wrap=True)
        verb = "Dry run: it would be given" if dry_run else "Given"
        rest = f"{results['had_it']:,} had it already under this key, and {len(refusals):,} could not take it"
        out.print(f"{verb} to {counted(results['given'], 'owner')}; {rest}.", soft_wrap=True)
    if refusals:
        raise typer.Exit(1)
