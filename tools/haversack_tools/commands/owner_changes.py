"""The commands that change an owner: apply, freeze and unfreeze."""

from pathlib import Path
from typing import Annotated

import typer

from haversack import errors, ops, transaction
from haversack.calls import DEFAULT_TIMEOUT_SECONDS
from haversack_tools.commands.options import DEFAULT_INVENTORY, InventoryAddress, Timeout
from haversack_tools.commands.submitting import AsJson, DryRun, RequestId, new_dated_id, submit
from haversack_tools.commands.transaction_file import read_transaction
from haversack_tools.text.terminal import CommandFailed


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
    written.request_id = written.request_id or request_id or new_dated_id()
    written.dry_run |= dry_run
    try:
        submit(written, inventory_address, timeout, as_json, is_repeat=bool(request_id))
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
    change = transaction(owner, ops.freeze(reason), request_id=request_id or new_dated_id())
    submit(change, inventory_address, timeout, as_json=False, is_repeat=bool(request_id))


def unfreeze(
    owner: Annotated[str, typer.Argument(metavar="OWNER", help="Whose freeze to lift.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the history.")] = "",
    request_id: RequestId = "",
    inventory_address: InventoryAddress = DEFAULT_INVENTORY,
    timeout: Timeout = DEFAULT_TIMEOUT_SECONDS,
) -> None:
    """Lift a freeze."""
    change = transaction(owner, ops.unfreeze(), request_id=request_id or new_dated_id(), note=note)
    submit(change, inventory_address, timeout, as_json=False, is_repeat=bool(request_id))
