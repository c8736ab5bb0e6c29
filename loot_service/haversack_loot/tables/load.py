"""How much work a roll is, and how much it asks its receiver to store."""

import json
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from haversack import limits
from haversack.errors import LimitExceeded
from haversack.v1.operations_pb2 import NewItem
from haversack_kit.content import attributes

# A stack's records apart from its definition, in a container whose id is as long as can be.
_BARE_STACK_BYTES = 256 + 4 * limits.ID_CHARACTERS
_BARE_CONTAINER_BYTES = 2 * limits.ID_CHARACTERS


def stack_bytes(name: str, definition: Mapping[str, Any]) -> int:
    """The most that an owner stores for one stack of this item. JSON is longer than the stored form."""
    parts = [name, name, *(definition[part] for part in ("name", "tags", "shape", "blocks"))]
    containers = definition.get("containers", {})
    parts += [definition["container"], containers] * 2  # In the rules, and as the item's own containers.
    return _BARE_STACK_BYTES + len(containers) * _BARE_CONTAINER_BYTES + len(json.dumps(parts))


@dataclass(frozen=True, slots=True)
class Load:
    picks: int = 0
    stacks: int = 0
    attribute_bytes: int = 0
    attributes: int = 0
    """How many its modifiers write, of those that are for no item of its own."""

    @property
    def columns(self) -> tuple[int, ...]:
        return self.picks, self.stacks, self.attribute_bytes, self.attributes

    def __add__(self, other: "Load") -> "Load":
        return Load(*map(operator.add, self.columns, other.columns))

    def __mul__(self, times: int) -> "Load":
        return Load(*[each * times for each in self.columns])

    def at_most(self, other: "Load") -> "Load":
        return Load(*map(min, self.columns, other.columns))

    @staticmethod
    def largest(loads: Iterable["Load"]) -> "Load":
        """Returns the most of each part that any of the loads has."""
        return Load(*map(max, zip(*[each.columns for each in loads], strict=True)))

    def excess(self) -> str | None:
        """Describes the limit that this load exceeds, or returns None."""
        if self.picks > limits.PICKS_IN_CALL:
            return f"could take {self.picks:,} picks; the limit is {limits.PICKS_IN_CALL:,}"
        if self.stacks > limits.STACKS_IN_ROLL:
            return f"could make {self.stacks:,} stacks; the limit is {limits.STACKS_IN_ROLL:,}"
        if self.attribute_bytes > limits.CARGO_BYTES:
            return f"could make {self.attribute_bytes:,} attribute bytes; the limit is {limits.CARGO_BYTES:,}"
        return None

    def refuse_excess(self) -> None:
        if excess := self.excess():
            raise LimitExceeded(f"this roll {excess}")


def stack_load(item: NewItem) -> Load:
    """Returns the load of one stack of a new item, without its contents."""
    encoded = attributes.encode(item.attributes, "attributes")
    return Load(0, 1, attributes.size_in_bytes(encoded) + len(encoded) * limits.ATTRIBUTE_OVERHEAD)


def contents_load(contents: Iterable[NewItem], max_stacks: Mapping[str, int]) -> Load:
    """Returns the load of one item's contents. A limit of its container may cut each of them in two."""
    load = Load()
    for each in contents:
        count = each.count or 1
        stacks = min(-(-count // max_stacks.get(each.definition, count)) + 1, count)
        load += stack_load(each) * stacks + contents_load(each.contents, max_stacks) * count
    return load


class Splits(NamedTuple):
    """How a container's weight limit could add to a roll's stacks, by taking part of one.

    It then has less room than one of that item weighs, so it splits at most one stack of each weight.
    """

    weights: frozenset[float] = frozenset()
    attribute_bytes: int = 0
    """The most on one such stack."""

    def including(self, weight: float | None, attribute_bytes: int) -> "Splits":
        if not weight:
            return self
        # No roll has more stacks to split, and the bound keeps a huge table cheap.
        is_counted = weight in self.weights or len(self.weights) >= limits.STACKS_IN_ROLL
        weights = self.weights if is_counted else self.weights | {weight}
        return Splits(weights, max(self.attribute_bytes, attribute_bytes))
