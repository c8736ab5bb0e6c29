"""Finds the mapping that a pack gives a sheet, and the columns that its rules are about."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.directions import SheetMapping
from haversack_tools.pack.findings import Place, Report, did_you_mean
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.sheets.advice import mapping_text
from haversack_tools.pack.sheets.forms import FORM_OF_KIND, ITEMS, Form, Keys, snake_case

SKIP = "skip"
EACH = "*"
GAP = re.compile(r"\{([^{}]+)\}|\*")
"""In a pattern such as {table}_*, a part of the cell that goes into a column, or nowhere."""
MOST_GAPS = 3


class Rule(NamedTuple):
    """One line of a mapping's `columns`, in a sheet that has its column."""

    source: str
    column: int
    path: tuple[str, ...]
    """The members and elements that lead from the cell to the value."""
    target: str
    keys: list[Keys]
    """What the target stands for. A pattern has several, and `skip` none."""


class Mapping:
    """One sheet's mapping, empty unless the pack gives one. `name` is the sheet's name in `sheets`."""

    def __init__(self, name: str, said: SheetMapping | None = None, node: Node | None = None) -> None:
        self.name = name
        self.said = said or SheetMapping()
        self.form = FORM_OF_KIND.get(self.said.kind or "")
        self.constant_keys = {keys for column in self.said.every_row for keys in self._keys_of(column)}
        self._node = node or Node({}, Place(name))
        self._lines = [
            (source, target)
            for source, targets in self.said.columns.items()
            for target in ([targets] if isinstance(targets, str) else targets)
        ]

    def place_of(self, *path: str) -> Place:
        return self._node.follow(path)[1].place

    def cure(self, form: Form | None = None, **keys: object) -> str:
        """Returns the text of a mapping for this sheet."""
        kind = {"kind": self.said.kind or form.name} if form else {}
        return mapping_text(self.name, **kind, **keys)

    def rules_for(self, labels: Sequence[str]) -> list[Rule]:
        """Returns the rules whose columns are among these. A header may itself hold dots."""
        if not self._lines:
            return []
        columns = {squashed(label) or label: index for index, label in enumerate(labels)}
        columns |= {label: index for index, label in enumerate(labels)}
        rules = []
        for source, target in self._lines:
            parts = source.split(".")
            for length in range(parts.index(EACH) if EACH in parts else len(parts), 0, -1):
                header = ".".join(parts[:length])
                if (column := columns.get(header, columns.get(squashed(header) or header))) is not None:
                    rules.append(Rule(source, column, tuple(parts[length:]), target, self._keys_of(target)))
                    break
        return rules

    def report_faults(self, report: Report) -> bool:
        """Reports what is wrong with it whatever the sheet holds. Returns whether anything is."""
        faults = [(("columns", source), self._fault(source, target)) for source, target in self._lines]
        faults += [(("every_row", column), self._unknown(column)) for column in self.said.every_row]
        for path, fault in faults:
            if fault:
                report.error(self.place_of(*path), fault)
        return any(fault for _, fault in faults)

    def _fault(self, source: str, target: str) -> str:
        arrays = source.split(".").count(EACH)
        if arrays > 1:
            return f"{source!r} has more than one {EACH}"
        if is_pattern(target) and len(GAP.findall(target)) > MOST_GAPS:
            return f"a pattern has {MOST_GAPS} gaps at most"
        if not is_pattern(target) and EACH in target and not arrays:
            return f"{target!r} needs a {EACH} in {source!r} too, or a number in its place"
        return next(filter(None, map(self._unknown, _columns_in(target))), "")

    def _unknown(self, column: str) -> str:
        if self.form is None or self.form.keys_for(column):
            return ""
        hint = did_you_mean(column, filter(str.islower, self.form.columns))
        if self.form is ITEMS and not hint:
            hint = f"; for a property write properties.{snake_case(column)}"
        return f"a sheet of {self.form.name} has no column {column!r}{hint}"

    def _keys_of(self, target: str) -> list[Keys]:
        return [keys for each in _columns_in(target) if self.form and (keys := self.form.keys_for(each))]


class Mappings:
    """A pack's `sheets` section."""

    def __init__(self, sheets: dict[str, SheetMapping], node: Node) -> None:
        self._sheets = sheets
        self._node = node
        self._patterns = [key for key in sheets if EACH in key]
        self._names: set[str] = set()
        self._used: set[str] = set()

    def of(self, file: str, part: str = "") -> Mapping:
        """Returns the mapping for a file's tab, else for the file, else of the first pattern that matches."""
        names = [f"{file}:{part}", file] if part else [file]
        keys = [name for name in names if name in self._sheets]
        keys += [key for key in self._patterns if any(fnmatchcase(name, key) for name in names)]
        self._names.update(names)
        self._used.update(keys)
        if not keys:
            return Mapping(names[0])
        return Mapping(names[0], self._sheets[keys[0]], self._node.members[keys[0]])

    def report_unused(self, report: Report) -> None:
        """A sheet that has been renamed would otherwise be read as if it had no mapping."""
        for key in self._sheets.keys() - self._used:
            hint = did_you_mean(key, self._names)
            report.error(self._node.members[key].place, f"the pack has no sheet {key!r}{hint}")


def is_pattern(target: str) -> bool:
    return "{" in target


def _columns_in(target: str) -> list[str]:
    if is_pattern(target):
        return list(filter(None, GAP.findall(target)))
    return [] if target == SKIP else [target.replace(EACH, "1")]
