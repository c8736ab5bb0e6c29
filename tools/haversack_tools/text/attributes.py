"""Attributes as people type them."""

import math
import re
from collections.abc import Sequence

from haversack.values import Value
from haversack_tools.text.terminal import CommandFailed


def parse_attributes(assignments: Sequence[str]) -> dict[str, Value]:
    attributes: dict[str, Value] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not (name and equals):
            raise CommandFailed(f"an attribute takes NAME=VALUE, such as durability=40, not {assignment!r}")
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
