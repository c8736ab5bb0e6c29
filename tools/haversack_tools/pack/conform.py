"""Reads each value of a tree as the type that the schema wants there, and reports unknown keys.

So "2x3" is a size and "80%" a chance in every kind of file, and no reader needs to know the fields.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from haversack_tools.pack.findings import Report, did_you_mean, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.schema import ANY, Shape
from haversack_tools.pack.sheets import spellings
from haversack_tools.pack.sheets.spellings import Misspelt

_ITEM_WITH_COUNT = re.compile(r"(.+?)\s[x×]\s?(\d.*)")
_TAG_PREFIX = "tag:"
_CHANCES = ("chance", "step")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def conform(node: Node, shape: Shape, report: Report, key: str = "") -> bool:
    """Converts a node, in place, to the schema's types. Returns False if it was reported as unusable."""
    if ANY in shape.by_type:
        return True
    if not isinstance(node.value, (dict, list)):
        try:
            _read_scalar(node, shape, key)
        except Misspelt as misspelt:
            report.error(node.place, f"{key}: {misspelt}")
            return False
    if isinstance(node.value, dict) and "object" in shape.by_type:
        _conform_members(node, shape, report)
    elif isinstance(node.value, list):
        return _conform_elements(node, shape, report, key)
    return True


def _conform_members(node: Node, shape: Shape, report: Report) -> None:
    faulty = []
    for key, member in node.members.items():
        wanted = shape.keys.get(key) or shape.any_key
        if wanted is None:
            report.error(member.place, f"unknown key {quoted(key)}{_hint(key, shape)}")
            faulty.append(key)
        elif type(member.value) in wanted.ready_types and "%" not in member.spelling:
            continue  # Most values. In a workbook, a percentage is a number too.
        elif not conform(member, wanted, report, key):
            faulty.append(key)
    for key in faulty:
        del node.members[key]
        node.damaged = True


@lru_cache
def _hint(key: str, shape: Shape) -> str:
    return did_you_mean(key, shape.keys) or f"; the keys here are {', '.join(shape.keys)}"


def _conform_elements(node: Node, shape: Shape, report: Report, key: str) -> bool:
    # An attribute is a pair or a list of mappings, and only its elements tell which.
    is_pair = shape.pair_end and not any(element.members for element in node.elements)
    wanted = shape.pair_end if is_pair else shape.element
    if wanted is None:
        return True
    sound = [element for element in node.elements if conform(element, wanted, report, key)]
    node.damaged |= len(sound) < len(node.elements)
    node.value = sound
    return not (is_pair and node.damaged)


def _read_scalar(node: Node, shape: Shape, key: str) -> None:
    types, value = shape.by_type, node.value
    if key == "weight" and node.text.endswith("%"):
        raise Misspelt(f"a weight is not a percentage; write {node.text.rstrip('% ')}, or use chance")
    if isinstance(value, str):
        _read_text(node, value, shape, key)
    elif value is None:
        if "null" not in types and "object" in types:
            node.value = {}
        elif "null" not in types:
            raise Misspelt("it has no value; give it one, or leave the key out")
    elif type(value) not in shape.ready_types:
        _read_text(node, node.text, shape, key)


def _read_text(node: Node, text: str, shape: Shape, key: str) -> None:
    types = shape.by_type
    if "string" in types:
        node.value = text
        for choice in types["string"].get("enum", ()):
            if squashed(choice) == squashed(text):
                node.value = choice
    elif "array" in types and (parts := _parts(text, shape, key)) is not None:
        node.value = [node.holding(part) for part in parts]
    elif key in _CHANCES and "number" in types:
        node.value = spellings.chance(text, node.notation)
    elif "integer" in types or "number" in types:
        node.value = spellings.number(text, node.notation, whole="number" not in types)
    elif "boolean" in types:
        node.value = spellings.flag(text)
    elif "item" in types.get("object", {}).get("required", ()) or {"item", "tag"} <= shape.keys.keys():
        match = _ITEM_WITH_COUNT.fullmatch(text)
        named = {"item": match[1], "count": match[2]} if match else {"item": text}
        if "tag" in shape.keys and text.startswith(_TAG_PREFIX):
            named["tag"] = named.pop("item").removeprefix(_TAG_PREFIX).strip()
        node.value = {name: node.holding(part) for name, part in named.items()}


def _parts(text: str, shape: Shape, key: str) -> Sequence[str] | None:
    if not shape.pair_end:
        return spellings.words(text)
    return spellings.size_sides(text) if key == "size" else spellings.range_ends(text)


@lru_cache(maxsize=4096)
def squashed(name: str) -> str:
    """Returns a name without case or separators, so that max_stack, Max Stack and MaxStack are equal."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())
