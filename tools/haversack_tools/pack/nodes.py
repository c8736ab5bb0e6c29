"""The tree that every kind of file is read into. Each value remembers where it was written."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from haversack_kit.content.schema import KeyPath
from haversack_tools.pack.findings import Place, Report, Unreadable
from haversack_tools.pack.sheets.spellings import UNKNOWN_NOTATION, Notation

MOST_VALUES = 1_000_000
MOST_DEPTH = 32

Scalar: TypeAlias = str | int | float | bool | None
_NESTED = frozenset([dict, list])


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
        """Returns a node with another value and the same place in the file."""
        return Node(value, self.place, notation=self.notation)

    def plain(self) -> Any:
        value = self.value
        if isinstance(value, dict):
            return {
                key: member.plain() if type(member.value) in _NESTED else member.value
                for key, member in value.items()
            }
        return [element.plain() for element in value] if isinstance(value, list) else value

    def follow(self, path: KeyPath) -> "tuple[KeyPath, Node]":
        """Follows a path of keys as far as it exists. Returns that part of it, and the node reached."""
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


def too_many_values(place: Place) -> Unreadable:
    return Unreadable(place, f"the file holds more than the limit of {MOST_VALUES:,} values")


def too_deep(place: Place) -> Unreadable:
    return Unreadable(place, f"values are nested deeper than the limit of {MOST_DEPTH}")
