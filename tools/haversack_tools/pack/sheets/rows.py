"""Tells a sheet's content from its other rows: titles, comments, totals, headers and hidden ones."""

import re
from collections.abc import Sequence
from dataclasses import replace

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import LONGEST_NAME, Report, Unreadable, quoted
from haversack_tools.pack.nodes import Node
from haversack_tools.pack.readers.sheet_files import FORMULA_ERROR, Sheet
from haversack_tools.pack.sheets.forms import FORMS, ID, OWNER, ROW_NAME, SKIPPED_STARTS
from haversack_tools.pack.sheets.headers import Header, keys_named
from haversack_tools.pack.sheets.mapping import SKIP, Mapping

Cells = list[Node]

_NAMING = (ID, ROW_NAME, OWNER, ("item",))
_COMMENT_STARTS = ("#", "//")
_TOTALS = {"total", "totals", "sum", "grandtotal", "subtotal"}
_HEADER_WORDS = {"", "rowname", *(squashed(header) for form in FORMS for header in form.columns)}
_SCALAR_TYPE = (
    r"u?int(eger|8|16|32|64)?|long|short|byte|float|double|number|bool(ean)?|f?(string|text)|str|fname"
)
_TYPE = re.compile(rf"({_SCALAR_TYPE})(\[\]|\?)?", re.IGNORECASE)


def without_skipped(sheet: Sheet, mapping: Mapping) -> Sheet:
    """Returns the sheet without the rows and columns that its mapping leaves out."""
    lines, rows = set(mapping.said.skip_rows), sheet.rows
    if mapping.said.hidden == SKIP:
        lines |= sheet.hidden_rows
        rows = [[c.holding("") if c.place.column in sheet.hidden_columns else c for c in row] for row in rows]
    elif not lines:
        return sheet
    kept = [row for row in rows if row[0].place.line not in lines and _filled(row)]
    return replace(sheet, rows=kept)


class RowSorter:
    def __init__(self, sheet: Sheet, header: Header, mapping: Mapping, report: Report) -> None:
        self._sheet = sheet
        self._header = header
        self._mapping = mapping
        self._report = report
        self._headers = [cell.text for cell in sheet.rows[header.row]]
        self._header_words = _HEADER_WORDS | set(map(squashed, self._headers))
        naming = {index for index, keys in enumerate(header.keys) if keys in _NAMING}
        rules = mapping.rules_for(header.labels)
        naming |= {rule.column for rule in rules if not rule.path and set(rule.keys) & set(_NAMING)}
        self._naming = min(naming, default=0)
        """The first column that says what a row is about."""
        self._naming_header = self._headers[self._naming].lower() or None

    def content(self) -> list[Cells]:
        """Returns the rows of content, and reports the others unless they are plainly none."""
        rows, start = self._sheet.rows, self._header.row
        if self._sheet.typed:
            return rows[start + 1 :]
        self._look_above(rows[:start])
        body: list[Cells] = []
        for row in rows[start + 1 :]:
            if self._is_content(row, is_first=not body):
                body.append(row)
        self._look_for_titles(body)
        if not self._mapping.said.hidden:
            self._refuse_hidden(body)
        return body

    def _look_above(self, rows: Sequence[Cells]) -> None:
        """Warns of rows above the header that are too full for a title, and so may be content."""
        full = min(max(sum(map(bool, self._headers)), 2), 3)
        for row in rows:
            filled = _filled(row)
            if filled[0].text.startswith(_COMMENT_STARTS):
                continue
            if row is not rows[-1] and len(filled) > 1 and self._is_header(row):
                raise self._second_header(self._sheet.rows[self._header.row])
            if len(filled) >= full:
                self._report.warn(row[0].place.whole_row(), "skipped this row, which is above the header")

    def _is_content(self, row: Cells, *, is_first: bool) -> bool:
        first = next(cell for cell in row if cell.value != "")
        naming = row[self._naming] if self._naming < len(row) else first
        is_remark = first.text.startswith(_COMMENT_STARTS) and not FORMULA_ERROR.fullmatch(first.text)
        if is_remark and (first is naming or len(_filled(row)) == 1):
            return False
        if is_first and len(types := _types_in(_filled(row))) > 1:
            return False
        if is_first and types:  # An item may be a string named String.
            self._report.warn(
                row[0].place.whole_row(),
                "this row is read as content, but could give the columns' types; if so, leave it out: "
                + self._mapping.cure(skip_rows=[first.place.line]),
            )
        word = squashed(first.text[:LONGEST_NAME])
        if word in self._header_words or squashed(naming.text[:LONGEST_NAME]) in self._header_words:
            if [cell.text for cell in row] == self._headers:  # Two exports were joined.
                return False
            if self._is_header(row):
                raise self._second_header(row)
        elif self._naming_header in [cell.text.lower() for cell in row] and self._is_header(row):
            self._report.warn(
                row[0].place.whole_row(), "this row is read as content, but could be a second header"
            )
        if word in _TOTALS and _is_total(row):
            self._report.warn(row[0].place.whole_row(), "skipped this row, which looks like a total")
            return False
        width = len(self._headers)
        if len(row) > width and _filled(row[width:]):
            self._report.error(
                row[0].place.whole_row(),
                f"this row has {len(row)} cells and the header has {width}; "
                "put quotes around a value that holds the separator",
            )
            self._report.incomplete = True
            return False
        return True

    def _is_header(self, row: Cells) -> bool:
        """No header has a number or a word twice, as the row of an item named Table has."""
        texts = [cell.text[:LONGEST_NAME] for cell in _filled(row)]
        if any(text[:1].isdigit() for text in texts) or len(set(map(str.lower, texts))) < len(texts):
            return False
        # Under a mapping that gives the kind, one word is too little: a table may be named material.
        mapped = keys_named([texts], "", self._mapping) - len(self._mapping.constant_keys)
        return mapped > 1 or keys_named([texts], "", Mapping("")) > 0

    def _second_header(self, row: Cells) -> Unreadable:
        return Unreadable(
            row[0].place.whole_row(),
            "this row is a second header, with other columns; give each table a sheet of its own",
        )

    def _look_for_titles(self, body: Sequence[Cells]) -> None:
        """Warns of rows with one cell that stand out: by a gap above, by their spelling, or by being few."""
        lone = [index for index, row in enumerate(body) if len(_filled(row)) == 1]
        if len(lone) in (0, len(body)):
            return
        full = [row for row in body if len(_filled(row)) > 1]
        spellings = {_spelling(row[self._naming].text) for row in full if self._naming < len(row)}
        are_few = len(lone) < len(full) and all(len(_filled(row)) > 2 for row in full)
        for index in lone:
            (cell,) = _filled(body[index])
            above = body[index - 1] if index else self._sheet.rows[self._header.row]
            if are_few or cell.place.line > above[0].place.line + 1 or _spelling(cell.text) not in spellings:
                self._report.warn(
                    cell.place,
                    f"{quoted(cell.text)} is read as one of the {self._header.form.name}, but could be a "
                    "section's title; start a title with #, or else fill in another cell of the row",
                )

    def _refuse_hidden(self, body: Sequence[Cells]) -> None:
        sheet, mapping = self._sheet, self._mapping
        mapped = {rule.column for rule in mapping.rules_for(self._header.labels)}
        rows = [row[0].place.whole_row() for row in body if row[0].place.line in sheet.hidden_rows]
        found = (
            [(rows[0], "this row is" if len(rows) == 1 else f"{len(rows):,} rows from here are")]
            if rows
            else []
        )
        found += [
            (cell.place, f"column {cell.text!r} is")
            for index, cell in enumerate(sheet.rows[self._header.row])
            if cell.place.column in sheet.hidden_columns
            and cell.text
            and not (cell.text.startswith(SKIPPED_STARTS) or index in mapped)
            and any(row[index].value != "" for row in body)
        ]
        for place, what in found:
            self._report.error(
                place,
                f"{what} hidden, which could mean out of sight or out of the game; say which: "
                f"{mapping.cure(hidden='read')} or {mapping.cure(hidden=SKIP)}",
            )


def _filled(row: Sequence[Node]) -> Cells:
    return [cell for cell in row if cell.value != ""]


def _spelling(text: str) -> tuple[bool, bool, bool]:
    """What tells a title from an id: capitals, and spaces or signs; and an id may be a number."""
    return text != text.lower(), bool(re.search(r"[^\w.]", text)), text.isdigit()


def _types_in(cells: Sequence[Node]) -> set[str]:
    """Returns the names of types in a row that is mostly those, as sheets for code generators have."""
    types = [cell.text.casefold() for cell in cells if _TYPE.fullmatch(cell.text)]
    has_numbers = any(cell.text[:1].isdigit() for cell in cells)
    return set(types) if types[1:] and 2 * len(types) > len(cells) and not has_numbers else set()


def _is_total(row: Sequence[Node]) -> bool:
    texts = [cell.value for cell in row if isinstance(cell.value, str) and re.search(r"[^\W\d]", cell.value)]
    return len(texts) == 1 and not texts[0].islower()
