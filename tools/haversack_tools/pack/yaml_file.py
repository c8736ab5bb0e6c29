"""Reads YAML. The parser gives only events, so no tag runs code, and `no` and `1-3` stay text."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.nodes import Node, Scalar, TreeBuilder
from haversack_tools.pack.text_file import line_at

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
_INTEGER = re.compile(r"[-+]?[0-9]{1,64}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]{1,64}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")
_PASTED_SPACE = re.compile(r"^ *\xa0|^[^#'\"\n:]*:\xa0", re.MULTILINE)


def read_yaml(text: str, file: str, report: Report) -> list[Node]:
    """A node for each document."""
    if "\xa0" in text and (pasted := _PASTED_SPACE.search(text)):
        place = Place(file, line_at(text, pasted.end() - 1))
        raise Unreadable(place, "this line has a no-break space where YAML needs a plain one")
    reader = _EventReader(file, report)
    try:
        reader.read(text)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        place = Place(file, line_at(text, text.find(chr(error.character))))
        raise Unreadable(place, f"YAML may not hold the character U+{error.character:04X}") from None
    return reader.tree.documents


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> Unreadable:
    line = error.problem_mark.line if error.problem_mark else 0
    lines = text.split("\n")
    if line < len(lines) and re.match(r" *\t", lines[line]):
        return Unreadable(Place(file, line + 1), "this line is indented with a tab; YAML needs spaces")
    start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return Unreadable(Place(file, line + 1), f"not valid YAML: {error.problem}{start}")


class _EventReader:
    def __init__(self, file: str, report: Report) -> None:
        self.tree = TreeBuilder(report)
        self._file = file
        self._place = Place(file)
        self._anchors: dict[str, Node] = {}
        self._open_anchors: list[str | None] = []
        self._aliased_values = self._aliased_characters = 0

    def read(self, text: str) -> None:
        takers: dict[type, Callable[[Any], None]] = {
            yaml.ScalarEvent: self._scalar,
            yaml.MappingStartEvent: self._start,
            yaml.SequenceStartEvent: self._start,
            yaml.MappingEndEvent: self._end,
            yaml.SequenceEndEvent: self._end,
            yaml.AliasEvent: self._alias,
        }
        for event in iter(_PARSER(text).get_event, None):
            if take := takers.get(type(event)):
                take(event)

    def _place_of(self, event: Any) -> Place:
        """Refuses a tag. The values on one line share a place."""
        if (line := event.start_mark.line + 1) != self._place.line:
            self._place = Place(self._file, line)
        if event.tag and event.tag != _TEXT_TAG:
            raise Unreadable(self._place, f"YAML tags such as {event.tag} are not supported")
        return self._place

    def _scalar(self, event: Any) -> None:
        text, place, is_key = event.value, self._place_of(event), self.tree.wants_key
        if event.anchor or not is_key:
            node = Node(text if event.style or event.tag else _resolve(text), place, text)
        if event.anchor:
            self._anchors[event.anchor] = node
        if is_key:
            self.tree.key(text, place)
        else:
            self.tree.value(node)

    def _start(self, event: Any) -> None:
        self.tree.value(Node({} if isinstance(event, yaml.MappingStartEvent) else [], self._place_of(event)))
        self._open_anchors.append(event.anchor)

    def _end(self, event: Any) -> None:
        node = self.tree.close()
        _merge(node)
        if anchor := self._open_anchors.pop():
            self._anchors[anchor] = node

    def _alias(self, event: Any) -> None:
        place = Place(self._file, event.start_mark.line + 1)
        if event.anchor not in self._anchors:
            raise Unreadable(place, f"*{event.anchor} needs a complete &{event.anchor} above it")
        self._copy(self._anchors[event.anchor], place)

    def _copy(self, node: Node, alias: Place) -> None:
        self._aliased_values += 1
        self._aliased_characters += len(node.spelling) + sum(map(len, node.members))
        if self._aliased_values > MOST_ALIASED_VALUES or self._aliased_characters > MOST_ALIASED_CHARACTERS:
            raise Unreadable(
                alias,
                f"aliases expand past the limit of {MOST_ALIASED_VALUES:,} values "
                f"or {MOST_ALIASED_CHARACTERS:,} characters",
            )
        if not isinstance(node.value, dict | list):
            self.tree.value(Node(node.value, node.place, node.spelling))
            return
        self.tree.value(Node(type(node.value)(), node.place))
        for key, member in node.members.items():
            self.tree.key(key, member.place)
            self._copy(member, alias)
        for element in node.elements:
            self._copy(element, alias)
        self.tree.close()


def _resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0].isalpha():
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


def _merge(mapping: Node) -> None:
    """Applies `<<: *base`, under which a mapping's own keys win."""
    if merged := mapping.members.pop(_MERGE_KEY, None):
        for base in merged.elements or [merged]:
            if not isinstance(base.value, dict):
                raise Unreadable(merged.place, f"{_MERGE_KEY} needs a mapping, or a list of mappings")
            for key, member in base.value.items():
                mapping.members.setdefault(key, member)
