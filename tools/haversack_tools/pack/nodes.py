"""The tree that every kind of file is read into. Each value remembers where it was written."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from haversack_kit.schema import KeyPath
from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.spellings import UNKNOWN_NOTATION, Notation

MOST_VALUES = 1_000_000
MOST_DEPTH = 32

Scalar: TypeAlias = str | int | float | bool | None


@dataclass(slots=True, eq=False)
class Node:
    value: "Scalar | list[Node] | dict[str, Node]"
    place: Place
    spelling: str = ""
    """A number as it was written, in case it turns out to be an id such as 007."""
    notation: Notation = UNKNOWN_NOTATION
    """How its sheet writes numbers."""
    damaged: bool = False
    """A part of it was reported and taken out, so further complaints about it would only be echoes."""

    @property
    def members(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def elements(self) -> "list[Node]":
        return self.value if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        """A scalar as it was written."""
        return self.value if isinstance(self.value, str) else self.spelling

    def holding(self, value: "Scalar | list[Node] | dict[str, Node]") -> "Node":
        """Another value, from the same place."""
        return Node(value, self.place, notation=self.notation)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: member.plain() for key, member in self.value.items()}
        if isinstance(self.value, list):
            return [element.plain() for element in self.value]
        return self.value

    def follow(self, path: KeyPath) -> "tuple[KeyPath, Node]":
        """As much of the path as exists, and the node at its end."""
        node = self
        for depth, key in enumerate(path):
            if isinstance(key, str) and key in node.members:
                node = node.members[key]
            elif isinstance(key, int) and key < len(node.elements):
                node = node.elements[key]
            else:
                return path[:depth], node
        return path, node

    def add(self, key: str, member: "Node", report: Report, kind: str = "key") -> None:
        first = self.members.setdefault(key, member)
        if first is not member:
            report.error(member.place, f"duplicate {kind} {key!r}; the first is at {first.place}")


class TreeBuilder:
    """Builds a tree from a parser's events, and stops a file that would make a vast or deep one."""

    def __init__(self, report: Report) -> None:
        self.documents: list[Node] = []
        self.values = 0
        self._report = report
        self._open: list[Node] = []
        self._key: tuple[str, Place] | None = None
        self.wants_key = False

    def key(self, name: str, place: Place) -> None:
        self._key, self.wants_key = (name, place), False

    def value(self, node: Node) -> None:
        """Adds a scalar, or opens an empty list or mapping, which `close` ends."""
        self.values += 1
        if self.values > MOST_VALUES:
            raise Unreadable(node.place, f"the file holds more than the limit of {MOST_VALUES:,} values")
        if self.wants_key:
            raise Unreadable(node.place, "a key must be plain text")
        if self._key:
            (name, node.place), self._key, self.wants_key = self._key, None, True
            self._open[-1].add(name, node, self._report)
        else:
            (self._open[-1].elements if self._open else self.documents).append(node)
        if isinstance(node.value, (list, dict)):
            if len(self._open) == MOST_DEPTH:
                raise Unreadable(node.place, f"values are nested deeper than the limit of {MOST_DEPTH}")
            self._open.append(node)
            self.wants_key = isinstance(node.value, dict)

    def close(self) -> Node:
        closed = self._open.pop()
        self.wants_key = bool(self._open) and isinstance(self._open[-1].value, dict)
        return closed
