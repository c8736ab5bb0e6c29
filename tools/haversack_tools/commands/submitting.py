"""Sends one transaction for a command, and says what came of it or how to repeat it."""

import re
import shlex
import time
from collections.abc import Iterator
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict

from haversack import Inventory, errors, repeats
from haversack.calls import new_request_id
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack.v1.operations_pb2 import OperationResult
from haversack_tools.text.terminal import err, out, print_json

OUTCOME_UNKNOWN = 3
"""The exit status that tells a script to repeat the command, not to give up."""

RequestId = Annotated[
    str, typer.Option(metavar="ID", help="Repeat an attempt whose outcome is unknown.", show_default=False)
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the outcome as proto JSON.")]


def new_dated_id() -> str:
    """A request id that tells a later run of the command how old its repeat is."""
    return f"{new_request_id()}-at-{int(time.time())}"


def _first_sent_at(request_id: str) -> float | None:
    """Returns when a dated request id was first sent, by `time.monotonic`. None for any other id."""
    dated = re.fullmatch(r"[0-9a-f]+-at-([0-9]{10})", request_id)
    return time.monotonic() - max(time.time() - int(dated[1]), 0) if dated else None


def submit(prepared: Transaction, address: str, timeout: float, as_json: bool, *, is_repeat: bool) -> None:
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
        "The transaction may or may not have been applied. To make sure, run the same command with\n"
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
