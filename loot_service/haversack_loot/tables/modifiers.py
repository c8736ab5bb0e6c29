"""Drawn modifiers, and what they do to an item's attributes. Applying one never fails."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from haversack import limits
from haversack.values import Value
from haversack_loot.tables.fields import Attribute
from haversack_loot.tables.schema import Prize

# The inventory's own increments are exact up to here.
LARGEST_NUMBER = 2**53 - 1


class Step(NamedTuple):
    attribute: str
    by: float
    at_least: float | None = None
    at_most: float | None = None


class Modifier(NamedTuple):
    name: str
    unset: Sequence[str]
    set: Mapping[str, Value]
    steps: Sequence[Step]
    destroy: bool


def name_of(prize: Prize) -> str:
    """Returns a modifier's own name, or else what it does."""
    if prize.modifier:
        return prize.modifier
    parts = [f"unset {name}" for name in prize.unset]
    parts += [f"set {name} {_values(rule)}" for name, rule in prize.set.items()]
    parts += [f"increment {name} {_span(*rule.by)}" for name, rule in prize.increment.items()]
    parts += [f"slots {_span(*prize.slots)}"] if prize.slots else []
    return ", ".join(parts + ["destroy"] * prize.destroy)[: limits.ID_CHARACTERS]


def _span(low: float, high: float) -> str:
    return f"{low}" if low == high else f"{low}..{high}"


def _values(rule: Attribute) -> str:
    if rule.range:
        return _span(*rule.range)
    return "/".join(map(str, [choice.value for choice in rule.one_of] or [rule.value]))


def is_number(value: Value) -> bool:
    return type(value) in (int, float)


def applied(attributes: Mapping[str, Value], modifiers: Iterable[Modifier]) -> dict[str, Value]:
    """Returns the attributes after each modifier has unset, set and incremented its own, in that order."""
    changed = dict(attributes)
    for modifier in modifiers:
        for name in modifier.unset:
            changed.pop(name, None)
        changed |= modifier.set
        for step in modifier.steps:
            changed[step.attribute] = _incremented(changed.get(step.attribute, 0), step)
    return changed


def _incremented(value: Value, step: Step) -> float:
    """A bound stops the step. It never pulls back a value that was past it already."""
    before = value if isinstance(value, int | float) and is_number(value) else 0
    lowest = min(before, -LARGEST_NUMBER if step.at_least is None else step.at_least)
    highest = max(before, LARGEST_NUMBER if step.at_most is None else step.at_most)
    if isinstance(after := before + step.by, int):
        return min(max(after, math.ceil(lowest)), math.floor(highest))
    return float(min(max(after, lowest), highest))
