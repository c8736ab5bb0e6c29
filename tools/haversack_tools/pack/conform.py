"""Reads each value of a tree as the type that the schema wants there, and reports unknown keys.

So "2x3" is a size and "80%" a chance in every kind of file, and no reader needs to know the fields.
"""

import re
import unicodedata

from haversack_tools.pack import spellings
from haversack_tools.pack.findings import Report, did_you_mean
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.schema import Schema, option, options
from haversack_tools.pack.spellings import Misspelt

_ITEM_WITH_COUNT = re.compile(r"(.+?) +[x×] ?(\d.*)")


def conform(node: Node, schema: Schema, report: Report, key: str = "") -> bool:
    """Changes the node in place. False means that it was reported and is of no use."""
    if not isinstance(node.value, dict | list):
        try:
            _read_scalar(node, schema, key)
        except Misspelt as misspelt:
            report.error(node.place, f"{key}: {misspelt}")
            return False
    if isinstance(node.value, dict) and (mapping := option(schema, "object")):
        _conform_members(node, mapping, report)
    elif isinstance(node.value, list):
        return _conform_elements(node, schema, report, key)
    return True


def _conform_members(node: Node, schema: Schema, report: Report) -> None:
    known = schema.get("properties", {})
    for key, member in list(node.members.items()):
        wanted = known.get(key, schema.get("additionalProperties", {}))
        if wanted is False:
            hint = did_you_mean(key, known) or f"; the keys here are {', '.join(known)}"
            report.error(member.place, f"unknown key {key!r}{hint}")
        if wanted is False or (isinstance(wanted, dict) and not conform(member, wanted, report, key)):
            del node.members[key]
            node.damaged = True


def _conform_elements(node: Node, schema: Schema, report: Report, key: str) -> bool:
    arrays = [each for each in options(schema) if each.get("type") == "array"]
    if not arrays:
        return True
    # Where a pair and a list of mappings are both allowed, the elements tell which this is.
    array = arrays[-1] if any(element.members for element in node.elements) else arrays[0]
    wanted = array["prefixItems"][0] if "prefixItems" in array else array.get("items", {})
    sound = [element for element in node.elements if conform(element, wanted, report, key)]
    node.damaged |= len(sound) < len(node.elements)
    node.value = sound
    return not (node.damaged and "prefixItems" in array)


def _read_scalar(node: Node, schema: Schema, key: str) -> None:
    forms = {each.get("type"): each for each in options(schema)}
    value = node.value
    if None in forms:  # Anything goes.
        return
    if key == "weight" and (written := node.spelling or str(value)).endswith("%"):
        raise Misspelt(f"a weight is not a percentage; write {written.rstrip('% ')}, or use chance")
    if value is None:
        if "null" not in forms and "object" in forms:
            node.value = {}
        elif "null" not in forms:
            raise Misspelt("it has no value; give it one, or leave the key out")
    elif not isinstance(value, str) and forms.keys() & {"integer", "number", "boolean"}:
        return
    else:
        _read_text(node, value if isinstance(value, str) else node.spelling, forms, key)


def _read_text(node: Node, text: str, forms: dict[str | None, Schema], key: str) -> None:
    if "string" in forms:
        choices = forms["string"].get("enum", [])
        node.value = next((each for each in choices if squashed(each) == squashed(text)), text)
    elif "array" in forms and (parts := _parts(text, forms["array"], key)) is not None:
        node.value = [node.holding(part) for part in parts]
    elif "integer" in forms or "number" in forms:
        node.value = spellings.number(text, node.notation, whole="number" not in forms)
    elif "boolean" in forms:
        node.value = spellings.flag(text)
    elif "item" in forms.get("object", {}).get("required", ()):
        match = _ITEM_WITH_COUNT.fullmatch(text)
        named = {"item": match[1], "count": match[2]} if match else {"item": text}
        node.value = {name: node.holding(part) for name, part in named.items()}


def _parts(text: str, array: Schema, key: str) -> list[str] | tuple[str, str] | None:
    if "prefixItems" not in array:
        return spellings.words(text)
    return spellings.size_sides(text) if key == "size" else spellings.range_ends(text)


def squashed(name: str) -> str:
    """What max_stack, Max Stack and MaxStack have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
