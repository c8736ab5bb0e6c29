"""Reads JSON. The standard parser judges the syntax; a second pass adds lines and finds repeated keys."""

import json
import re
import unicodedata

from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import MOST_DEPTH, Node, Scalar, TreeBuilder

_TOKEN = re.compile(r'[ \t,:]*+("(?:[^"\\]++|\\.)*+"|[\n\[\]{}]|[^\s,:\[\]{}]+|$)')


def read_json(text: str, file: str, report: Report) -> Node:
    _check_syntax(text, file)
    tree = TreeBuilder(report)
    place = Place(file, 1)
    for match in _TOKEN.finditer(text):
        token = match[1]
        if token == "\n":
            place = Place(file, place.line + 1)
        elif not token:
            break
        elif token in "{[":
            tree.value(Node({} if token == "{" else [], place))
        elif token in "}]":
            tree.close()
        elif tree.wants_key:
            tree.key(str(_scalar(token, place)), place)
        else:
            tree.value(Node(_scalar(token, place), place, token))
    return tree.documents[0]


def _scalar(token: str, place: Place) -> Scalar:
    if token[0] == '"' and "\\" not in token and token.isascii():
        return token[1:-1]
    if token.isdigit():
        return int(token)
    if token in ("NaN", "Infinity", "-Infinity"):
        raise Unreadable(place, f"{token} is not a number that JSON allows")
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
        raise Unreadable(Place(file), f"values are nested deeper than the limit of {MOST_DEPTH}") from None
    except ValueError:
        raise Unreadable(Place(file), "a number has too many digits") from None
