"""Reads JSON. The standard parser judges the syntax; a second pass adds lines and finds repeated keys."""

import json
import re
import unicodedata

from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import MOST_DEPTH, MOST_VALUES, Node, Scalar, too_deep, too_many_values

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# A bracket or a scalar, with the gap before it, and its key and colon if it has them.
_STEP = re.compile(rf"([\s,]*+)(?:({_STRING})(\s*+:\s*+))?({_STRING}|[\[\]{{}}]|[^\s,\]}}]++)")


def read_json(text: str, file: str, report: Report) -> Node:
    _check_syntax(text, file)
    line, values = 1, 0
    place = Place(file, line)
    root = Node([], place)
    opened = [root]
    keys: dict[str, str] = {}
    for step in _STEP.finditer(text.rstrip()):
        gap, key, colon, token = step.groups()
        line += gap.count("\n")
        if token in "}]":
            opened.pop()
            continue
        if line != place.line:
            place = Place(file, line)
        if (values := values + 1) > MOST_VALUES:
            raise too_many_values(place)
        parent = opened[-1]
        if token not in "{[":
            node = Node(_scalar(token, place), place, token)
        elif len(opened) > MOST_DEPTH:
            raise too_deep(place)
        else:
            opened.append(node := Node({} if token == "{" else [], place))
        if isinstance(parent.value, dict):
            name = keys.get(key) or keys.setdefault(key, str(_scalar(key, place)))
            if parent.value.setdefault(name, node) is not node:  # Spares most values a call.
                parent.add(name, node, report)
            line += colon.count("\n")
        else:
            parent.elements.append(node)
    return root.elements[0]


def _scalar(token: str, place: Place) -> Scalar:
    if token[0] == '"' and "\\" not in token and token.isascii():
        return token[1:-1]
    if token.isdigit():
        return int(token)
    if token in ("NaN", "Infinity", "-Infinity"):
        raise Unreadable(place, f"{token} is not a number that JSON allows")
    if "." in token and token[0] != '"':
        return float(token)
    value: Scalar = json.loads(token)
    if not isinstance(value, str):
        return value
    if re.search("[\ud800-\udfff]", value):
        raise Unreadable(place, "this text has half of a \\u surrogate pair")
    return unicodedata.normalize("NFC", value)


def _check_syntax(text: str, file: str) -> None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        if after.startswith(("//", "/*", "#")):
            cause = "it has no comments, though YAML does"
        elif (before.endswith(",") and after.startswith(("}", "]"))) or "trailing comma" in error.msg:
            cause = "remove the comma after the last value"
        else:
            cause = f"{error.msg} (column {error.colno})"
        raise Unreadable(Place(file, error.lineno), f"not valid JSON: {cause}") from None
    except RecursionError:
        raise too_deep(Place(file)) from None
    except ValueError:
        raise Unreadable(Place(file), "a number has too many digits") from None
