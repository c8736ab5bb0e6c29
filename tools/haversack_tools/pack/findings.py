"""Errors and warnings about a pack, each with the place to look at."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

QUOTED_CHARACTERS = 60
LONGEST_NAME = 200


class Place(NamedTuple):
    file: str
    line: int = 0
    column: int = 0
    """In a sheet, counted from 1."""
    tab: str = ""
    """In a workbook."""

    @property
    def cell(self) -> str:
        """The cell's name in a spreadsheet, such as C7."""
        letters, rest = "", self.column
        while rest:
            rest, digit = divmod(rest - 1, 26)
            letters = chr(ord("A") + digit) + letters
        return f"{letters}{self.line}"

    def whole_row(self) -> "Place":
        return Place(self.file, self.line, 0, self.tab)

    def __str__(self) -> str:
        if self.tab:
            spot = self.cell if self.column else f"{self.line}:{self.line}"
            return f"{self.file}:{self.tab}" + (f"!{spot}" if self.line else "")
        if self.column:
            return f"{self.file}:{self.line} (cell {self.cell})"
        return f"{self.file}:{self.line}" if self.line else self.file


class Finding(NamedTuple):
    place: Place
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"


class PackError(Exception):
    """The pack cannot be used. `findings` has every error, and the warnings found on the way."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__("\n".join(map(str, self.findings)))


class Unreadable(Exception):
    """The rest of a file cannot be read."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


@dataclass
class Report:
    _found: set[Finding] = field(default_factory=set)
    incomplete: bool = False
    """Some content could not be read, so a name that seems unknown may well be defined."""
    accepted: dict[str, Place] = field(default_factory=dict)
    """Words of the warnings that the pack means, each with where it says so."""

    def error(self, place: Place, message: str) -> None:
        self._found.add(Finding(place, "error", message))

    def warn(self, place: Place, message: str) -> None:
        self._found.add(Finding(place, "warning", message))

    def include(self, other: "Report") -> None:
        self._found |= other._found
        self.incomplete |= other.incomplete

    def drop_accepted(self) -> None:
        """Takes out the warnings that the pack accepts, and warns of an acceptance that matches none.

        That warning waits until there are no errors, since an error may keep a later check from running.
        """
        warnings = [each for each in self._found if each.severity == "warning"]
        for words, place in self.accepted.items():
            meant = {each for each in warnings if words in str(each)}
            self._found -= meant
            if not (meant or self.failed):
                self.warn(place, f"no warning has the words {quoted(words)}; take them out of accept")

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self._found)

    @property
    def findings(self) -> list[Finding]:
        return sorted(self._found, key=lambda each: (each.place.file, each.place.tab, each))


def closest(name: str, known: Iterable[str], likeness: float = 0.7) -> str | None:
    if len(name) > LONGEST_NAME:
        return None
    by_folded = {each.casefold(): each for each in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Returns the end of a message that suggests the closest name, or "" if none is close."""
    match = closest(name, known)
    return f"; did you mean {match!r}?" if match else ""


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= QUOTED_CHARACTERS else f"{text[:QUOTED_CHARACTERS]}..."
