"""Reads a transaction's outcome or refusal, as lua/runtime/answers.lua packs it."""

from collections.abc import Sequence
from typing import Any

import msgpack

from haversack import errors
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_inventory.decode.records import fill_delta, fill_item


def unless_refused(packed: bytes) -> Any:
    """Unpacks an answer, and raises it if it is a refusal."""
    answer = msgpack.unpackb(packed)
    if isinstance(answer, dict) and (refusal := answer.get("refusal")):
        error = errors.error_class(refusal["reason"])
        raise error(
            refusal["message"], operation=refusal.get("operation"), revision=refusal.get("revision", 0)
        )
    return answer


def fill_outcome(message: Outcome, answer: Sequence[Any], request: Transaction) -> None:
    summary, own, theirs = answer
    message.revision = summary["revision"]
    for result in summary["results"]:
        item = result and result.pop("item", None)
        added = message.results.add(**(result or {}))  # cmsgpack writes an empty table as a list.
        if item:
            fill_item(added.item, *item)
    if own:
        fill_delta(message.delta, request.owner, own)
    if theirs:
        fill_delta(message.counterparty_delta, request.counterparty, theirs)
