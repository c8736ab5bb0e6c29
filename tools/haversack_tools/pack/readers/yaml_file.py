"""Reads YAML. The parser gives only events, so no tag runs code, and `no` and `1-3` stay text."""

import re
from typing import Any

import yaml

from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import MOST_DEPTH, MOST_VALUES, Node, Scalar, too_deep, too_many_values
from haversack_tools.pack.readers.text_file import line_at

MOST_ALIASED_VALUES = 200_000
MOST_ALIASED_CHARACTERS = 16_000_000

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE_KEY = "<<"
_TEXT_TAG = "tag:yaml.org,2002:str"
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,64}+(\.[0-9]*+)?|(\.[0-9]++))([eE][-+]?[0-9]{1,2})?")
"""Its groups are what makes a number a float."""
_PASTED_SPACE = re.compile(r"^ *\xa0|^[^#'\"\n:]*:\xa0", re.MULTILINE)


def read_yaml(text: str, file: str, report: Report) -> list[Node]:
    """Returns a node for each YAML document in the text."""
    if "\xa0" in text and (pasted := _PASTED_SPACE.search(text)):
        place = Place(file, line_at(text, pasted.end() - 1))
        raise Unreadable(place, "this line has a no-break space where YAML needs a plain one")
    try:
        return _EventReader(text, file, report).documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        place = Place(file, line_at(text, text.find(chr(error.character))))
        raise Unreadable(place, f"YAML may not hold the character U+{error.character:04X}") from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> Unreadable:
    line = error.problem_mark.line if error.problem_mark else 0
    lines = text.split("\n")
    if line < len(lines) and re.match(r" *\t", lines[line]):
        return Unreadable(Place(file, line + 1), "this line is indented with a tab; YAML needs spaces")
    start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return Unreadable(Place(file, line + 1), f"not valid YAML: {error.problem}{start}")


class _EventReader:
    def __init__(self, text: str, file: str, report: Report) -> None:
        self._next: Any = _PARSER(text).get_event
        self._report = report
        self._place = Place(file)
        self._anchors: dict[str, Node] = {}
        self._values = self._aliased_values = self._aliased_characters = 0

    def documents(self) -> list[Node]:
        starts = (event for event in iter(self._next, None) if type(event) is yaml.DocumentStartEvent)
        return [self._node(self._next(), None, 0) for _ in starts]

    def _place_of(self, event: Any) -> Place:
        """Returns the event's file and line, as one object for all the values on that line."""
        if (line := event.start_mark.line + 1) != self._place.line:
            self._place = Place(self._place.file, line)
        return self._place

    def _node(self, event: Any, key_place: Place | None, depth: int) -> Node:
        """Reads the whole value that starts with this event. A mapping's member lies where its key does."""
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, key_place, depth)
        place = key_place or self._place_of(event)
        self._values += 1
        if self._values > MOST_VALUES:
            raise too_many_values(place)
        if event.tag and event.tag != _TEXT_TAG:
            raise Unreadable(self._place_of(event), f"YAML tags such as {event.tag} are not supported")
        if kind is yaml.ScalarEvent:
            text = event.value
            node = Node(text if event.style or event.tag else plain_value(text), place, text)
        elif depth == MOST_DEPTH:
            raise too_deep(place)
        elif kind is yaml.MappingStartEvent:
            node = self._mapping(place, depth + 1)
        else:
            node = self._sequence(place, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, place: Place, depth: int) -> Node:
        members: dict[str, Node] = {}
        mapping = Node(members, place)
        while type(key := self._next()) is yaml.ScalarEvent:
            if key.anchor or key.tag:
                self._node(key, None, depth)
            key_place = self._place_of(key)
            member = self._node(self._next(), key_place, depth)
            if members.setdefault(key.value, member) is not member:  # Spares most values a call.
                mapping.add(key.value, member, self._report)
        if type(key) is not yaml.MappingEndEvent:
            raise Unreadable(self._place_of(key), "a key must be plain text")
        if _MERGE_KEY in members:
            _merge(members.pop(_MERGE_KEY), members)
        return mapping

    def _sequence(self, place: Place, depth: int) -> Node:
        elements = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            elements.append(self._node(event, None, depth))
        return Node(elements, place)

    def _alias(self, event: Any, key_place: Place | None, depth: int) -> Node:
        place = self._place_of(event)
        if event.anchor not in self._anchors:
            raise Unreadable(place, f"*{event.anchor} needs a complete &{event.anchor} above it")
        copy = self._copy(self._anchors[event.anchor], place, depth)
        copy.place = key_place or copy.place
        return copy

    def _copy(self, node: Node, alias: Place, depth: int) -> Node:
        self._aliased_values += 1
        self._aliased_characters += len(node.spelling) + sum(map(len, node.members))
        if self._aliased_values > MOST_ALIASED_VALUES or self._aliased_characters > MOST_ALIASED_CHARACTERS:
            raise Unreadable(
                alias,
                f"aliases expand past the limit of {MOST_ALIASED_VALUES:,} values "
                f"or {MOST_ALIASED_CHARACTERS:,} characters",
            )
        self._values += 1
        if self._values > MOST_VALUES:
            raise too_many_values(alias)
        if not isinstance(node.value, dict | list):
            return Node(node.value, node.place, node.spelling)
        if depth == MOST_DEPTH:
            raise too_deep(alias)
        if isinstance(node.value, list):
            return node.holding([self._copy(element, alias, depth + 1) for element in node.value])
        return node.holding({key: self._copy(member, alias, depth + 1) for key, member in node.value.items()})


def plain_value(text: str) -> Scalar:
    """Returns what a scalar without quotes stands for."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0].isalpha() or not (number := _NUMBER.fullmatch(text)):
        return text
    return float(text) if number.lastindex else int(text)


def _merge(merged: Node, members: dict[str, Node]) -> None:
    """Applies `<<: *base`, under which a mapping's own keys win."""
    for base in merged.elements or [merged]:
        if not isinstance(base.value, dict):
            raise Unreadable(merged.place, f"{_MERGE_KEY} needs a mapping, or a list of mappings")
        for key, member in base.value.items():
            members.setdefault(key, member)
