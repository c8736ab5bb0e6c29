"""The commands that change an owner: give, apply, freeze and unfreeze."""

import math
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict

from haversack import Inventory, errors, limits, ops, repeats, transaction
from haversack.calls import DEFAULT_TIMEOUT_SECONDS, new_request_id
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.operations_pb2 import OperationResult
from haversack.values import Value
from haversack_tools.commands.options import DEFAULT_INVENTORY, InventoryAddress, Timeout
from haversack_tools.commands.transaction_file import read_transaction
from haversack_tools.text.terminal import CommandFailed, err, out, print_json

OUTCOME_UNKNOWN = 3
"""The exit status that tells a script to repeat the command, not to give up."""

RequestId = Annotated[
    str, typer.Option(metavar="ID", help="Repeat an attempt whose outcome is unknown.", show_default=False)
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the outcome as proto JSON.")]


def give(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Who receives it.")],
    item: Annotated[str, typer.Argument(metavar="ITEM", help="The id of an item in the catalog.")],
    count: Annotated[
        int, typer.Argument(metavar="COUNT", min=1, max=limits.STACK_COUNT, help="How many.")
    ] = 1,
    level: Annotated[int, typer.Option(min=1, max=limits.LEVEL, metavar="N", help="The item's level.")] = 1,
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
    """Create items in an owner's inventory."""
    if once_key == "":  # Most likely a script's unset variable, and the gift would go unguarded.
        raise CommandFailed("--once-key is empty")
    addition = ops.add(
        item,
        count,
        to=containers,
        level=level,
        attributes=_parse_attributes(attributes or ()),
        bound=bound,
        on_no_room="overflow" if overflow else "refuse",
    )
    gift = transaction(
        owner,
        addition,
        request_id=request_id or _new_dated_id(),
        once_key=once_key or "",
        note=note,
        dry_run=dry_run,
        server_act=True,
    )
    try:
        _submit(gift, inventory_address, timeout, as_json, is_repeat=bool(request_id))
    except (errors.NoRoom, errors.TooHeavy, errors.LimitReached) as refusal:
        raise CommandFailed(f"{refusal.message} ({refusal.reason}); --overflow gives it anyway") from None


def apply(
    path: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A Transaction in proto JSON.", show_default="standard input"),
    ] = Path("-"),
    request_id: RequestId = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Run one transaction, written as JSON."""
    written = read_transaction(path)
    if request_id and written.request_id not in ("", request_id):
        raise CommandFailed(f"the transaction has the request id {written.request_id!r}; drop --request-id")
    written.request_id = written.request_id or request_id or _new_dated_id()
    written.dry_run |= dry_run
    try:
        _submit(written, inventory_address, timeout, as_json, is_repeat=bool(request_id))
    except errors.Refused as refusal:
        if refusal.operation is None:
            raise
        kind = written.operations[refusal.operation].WhichOneof("kind") or "empty"
        raise CommandFailed(
            f"operation {refusal.operation} ({kind}): {refusal.message} ({refusal.reason})"
        ) from None


def freeze(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Whom to freeze.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the history.")],
    request_id: RequestId = "",
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Let nothing enter or leave an owner, but by the server's own act."""
    change = transaction(owner, ops.freeze(reason), request_id=request_id or _new_dated_id())
    _submit(change, inventory_address, timeout, as_json=False, is_repeat=bool(request_id))


def unfreeze(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Whose freeze to lift.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the history.")] = "",
    request_id: RequestId = "",
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Lift a freeze."""
    change = transaction(owner, ops.unfreeze(), request_id=request_id or _new_dated_id(), note=note)
    _submit(change, inventory_address, timeout, as_json=False, is_repeat=bool(request_id))


def _parse_attributes(assignments: Sequence[str]) -> dict[str, Value]:
    attributes: dict[str, Value] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not (name and equals):
            raise CommandFailed(f"--attribute takes NAME=VALUE, such as durability=40, not {assignment!r}")
        if name in attributes:
            raise CommandFailed(f"the attribute {name!r} is given twice")
        attributes[name] = _parse_value(name, text)
    return attributes


def _parse_value(name: str, text: str) -> Value:
    """Reads an attribute's value: a number or a flag as JSON spells it, and otherwise text.

    Anything in double quotes is text.
    """
    if text in ("true", "false"):
        return text == "true"
    number = re.fullmatch(r"-?(?:0|[1-9][0-9]*)((?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)", text)
    if not number:
        return text[1:-1] if re.fullmatch('".*"', text, re.DOTALL) else text
    if math.isfinite(float(text)) and (number[1] or -(2**63) <= int(text) < 2**63):
        return float(text) if number[1] else int(text)
    raise CommandFailed(f"the attribute {name!r} is too large for a number; in double quotes it is text")


def _new_dated_id() -> str:
    """A request id that tells a later run of the command how old its repeat is."""
    return f"{new_request_id()}-at-{int(time.time())}"


def _first_sent_at(request_id: str) -> float | None:
    """Returns when a dated request id was first sent, by `time.monotonic`. None for any other id."""
    dated = re.fullmatch(r"[0-9a-f]+-at-([0-9]{10})", request_id)
    return time.monotonic() - max(time.time() - int(dated[1]), 0) if dated else None


def _submit(prepared: Transaction, address: str, timeout: float, as_json: bool, *, is_repeat: bool) -> None:
    repeats.relayed_since.set(_first_sent_at(prepared.request_id) if is_repeat else None)
    with Inventory(address, timeout=timeout) as inventory:
        try:
            outcome = inventory.submit(prepared)
        except (errors.Refused, errors.NotAllowed):
            raise
        except (errors.HaversackError, KeyboardInterrupt) as failure:
            if prepared.dry_run:
                raise
            err.print(f"error: {str(failure) or 'interrupted'}")
            is_late = isinstance(failure, errors.RepeatTooLate)
            err.print(_where_to_look(prepared) if is_late else _how_to_repeat(prepared))
            raise typer.Exit(OUTCOME_UNKNOWN) from None
    if as_json:
        print_json(MessageToDict(outcome))
        return
    out.print(_verdict(prepared, outcome), soft_wrap=True)
    for result in outcome.results:
        for line in _result_lines(result):
            out.print(f"  {line}", soft_wrap=True)


def _how_to_repeat(prepared: Transaction) -> str:
    is_guarded = prepared.once_key or _first_sent_at(prepared.request_id) is not None
    lapse = "" if is_guarded else " while the service keeps its receipt, by default for five minutes"
    return (
        "The transaction may or may not have been applied. To settle it, run the same command with\n"
        f"  --request-id {shlex.quote(prepared.request_id)}\n"
        f"That applies it at most once{lapse}."
    )


def _where_to_look(prepared: Transaction) -> str:
    owner = shlex.quote(prepared.owner)
    return f"To see whether it was applied, look for its request id in: haversack history {owner} --jsonl"


def _verdict(prepared: Transaction, outcome: Outcome) -> str:
    owner, revision = prepared.owner, outcome.revision
    if prepared.dry_run:
        return f"Dry run: {owner} would be at revision {revision}. Nothing was changed."
    if outcome.replayed:
        return f"Applied earlier, and not again: it left {owner} at revision {revision}."
    stays = "is now" if outcome.HasField("delta") else "is unchanged"
    return f"Applied: {owner} {stays} at revision {revision} (request {prepared.request_id})."


def _result_lines(result: OperationResult) -> Iterator[str]:
    portions = (
        (result.destroyed, "destroyed from"),
        (result.landed, "landed in"),
        (result.given, "given to the counterparty's"),
        (result.left_over, "left over in"),
    )
    for some, fate in portions:
        for portion in some:
            where = f"{fate} {portion.container} ({portion.item_id})" if portion.item_id else "not created"
            yield f"{portion.count:,} {portion.definition} {where}"
    if result.price:
        yield f"price {result.price:,}"
    if result.claim:
        yield f"claim {result.claim}"
