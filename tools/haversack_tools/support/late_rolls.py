"""Takes a player's exported loot data back to a cut. A *late* roll is one that was delivered after it."""

from collections.abc import Container, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple, Self

from haversack.errors import ExportLost
from haversack.v1.loot_pb2 import ROLL_STATUS_DELIVERED, RollRecord

Part = dict[str, Any]


class Step(NamedTuple):
    """A roll that uses pity. A player's are made one after the other, each from the counters of the last."""

    roll_id: str
    is_delivered: bool
    pity_before: dict[str, int]

    @classmethod
    def of(cls, roll: RollRecord) -> Self:
        return cls(roll.id, roll.status == ROLL_STATUS_DELIVERED, dict(roll.pity_before))


def without(
    late: Container[str], player: str, parts: Sequence[Part], steps: Sequence[Step], cut_at_ms: int
) -> Sequence[Part]:
    """Returns the parts without the late rolls, and with the pity from before the first of those.

    `steps` are oldest first. Those that follow a late one were made from its pity, and go with it.
    """
    if not parts:
        return parts
    undone = list(dropwhile(lambda step: step.roll_id not in late, steps))
    if any(step.is_delivered and step.roll_id not in late for step in undone):
        raise ExportLost(
            f"the primaries passed the cut too far apart for the rolls of {player!r}; export again"
        )
    pity = dict(parts[0]["pity"])
    for step in reversed(undone):
        pity |= step.pity_before
    undone_ids = {step.roll_id for step in undone}

    def stays(logged: dict[str, Any]) -> bool:
        return logged["roll"]["id"] not in late and logged["roll"]["id"] not in undone_ids

    def is_from_before(once_key: dict[str, Any]) -> bool:
        return bool(once_key.get("receipt", {}).get("admitted_at_ms", 0) <= cut_at_ms)

    kept = [
        part
        | {"rolls": list(filter(stays, part["rolls"]))}
        | {"once_keys": list(filter(is_from_before, part["once_keys"]))}
        for part in parts
    ]
    kept[0]["pity"] = {counter: misses for counter, misses in pity.items() if misses}
    return kept
