"""The text that Unreal Engine writes into a DataTable's cells: structs, arrays, localised text and paths."""

import re

from haversack_tools.pack.findings import quoted
from haversack_tools.pack.nodes import MOST_DEPTH, Node
from haversack_tools.pack.sheets.spellings import POINT, Misspelt

NO_REFERENCE = "None"

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_LOCALISED = re.compile(
    rf"(?:NSLOCTEXT|LOCTEXT|INVTEXT|LOCTABLE)\(\s*(?:{_STRING}\s*,\s*)*({_STRING})\s*\)", re.DOTALL
)
_TOKEN = re.compile(rf"""[A-Z]+\((?:{_STRING}|[\s,])*+\)|{_STRING}|[(),=]|(?:'[^']*'|[^(),="])+|"\s*""", re.S)
_ASSET_PATH = re.compile(r"""(?:[\w/.]+')?"?/(?:[^/'"]+/)+([^/.'"]+)(?:\.[^/'"]+)?"?'?""")
_MEMBER_ID = re.compile(r"_\d{1,9}_[0-9A-F]{32}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_PAIRS = [("X", "Y"), ("Min", "Max")]


def shown_text(text: str) -> str:
    """The words in NSLOCTEXT("space", "key", "words"), the key in LOCTABLE("table", "key"), or the text."""
    match = _LOCALISED.fullmatch(text)
    return _unquote(match[1]) if match else text


def asset_name(text: str) -> str:
    """Sword, from /Game/Items/Sword.Sword with or without its class. Other text is left alone."""
    match = _ASSET_PATH.fullmatch(text)
    return match[1] if match else text


def member_name(name: str) -> str:
    """Count, from the Count_5_9F0C… that a struct made in the editor has for it."""
    return _MEMBER_ID.sub("", name)


def expand(cell: Node) -> Node:
    """Parses a cell such as (X=1,Y=3) or ("A","B"). Any other cell is returned as it is."""
    if not (isinstance(cell.value, str) and cell.value.startswith("(")):
        return cell
    tokens = [token for each in _TOKEN.findall(cell.value) if (token := each.strip())][::-1]
    try:
        parsed = _parse(tokens, Node(None, cell.place, notation=POINT), depth=0)
    except IndexError:
        raise _malformed(cell) from None
    if tokens:
        raise _malformed(cell)
    return parsed


def simplify(node: Node) -> Node:
    """Replaces the engine's stock structs with the pair, the list of tags or the name that they hold."""
    members = node.members
    if "GameplayTags" in members:  # ParentTags is left behind: it would widen a filter.
        tags = expand(members["GameplayTags"])
        if tags.value and not tags.elements:
            raise Misspelt('GameplayTags must be a list such as ((TagName="A.B"))')
        return node.holding([simplify(expand(tag)) for tag in tags.elements])
    if members.keys() in ({"TagName"}, {"DataTable", "RowName"}):
        name = members.get("TagName") or members["RowName"]
        return node.holding("") if name.value == NO_REFERENCE else name
    for first, second in _PAIRS:
        if members.keys() == {first, second}:
            return node.holding([members[first], members[second]])
    return node.holding([simplify(element) for element in node.elements]) if node.elements else node


def _parse(tokens: list[str], cell: Node, depth: int) -> Node:
    """Takes one value off the end of `tokens`."""
    if tokens[-1] in (",", ")"):
        return cell.holding("")
    token = tokens.pop()
    if token != "(":
        if token in ('"', "="):
            raise Misspelt(f"a stray {token} in an Unreal struct or array")
        return cell.holding(_unquote(token) if token.startswith('"') else shown_text(token))
    if depth == MOST_DEPTH:
        raise Misspelt(f"brackets are nested deeper than the limit of {MOST_DEPTH}")
    members: dict[str, Node] = {}
    elements: list[Node] = []
    while tokens[-1] != ")":
        if tokens[-2] == "=":
            name, _ = tokens.pop(), tokens.pop()
            if name in members:
                raise Misspelt(f"{name} is given twice in one struct")
            members[name] = _parse(tokens, cell, depth + 1)
        else:
            elements.append(_parse(tokens, cell, depth + 1))
        if tokens[-1] != ")" and tokens.pop() != ",":
            raise Misspelt("a comma is missing in an Unreal struct or array")
    tokens.pop()
    if members and elements:
        raise Misspelt("a struct mixes named and unnamed values")
    return cell.holding(members or elements)


def _unquote(token: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _malformed(cell: Node) -> Misspelt:
    return Misspelt(f"the brackets do not match in {quoted(cell.value)}")
