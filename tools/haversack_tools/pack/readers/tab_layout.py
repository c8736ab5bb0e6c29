"""What openpyxl's quick view of a tab's values leaves out: formulas, merged cells and what is hidden.

Its full view has them, but would create every cell of a merged range, however large.
"""

from typing import Any

from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from haversack_tools.pack.findings import Place
from haversack_tools.pack.readers.sheet_files import MOST_COLUMNS, check_size


class Layout:
    def __init__(self, tab: Any, place: Place) -> None:
        self.formulas: set[tuple[int, int]] = set()
        """The line and the column of each."""
        with tab._get_source() as source:
            parser: Any = WorkSheetParser(source, tab._shared_strings)
            seen = 0
            for line, cells in parser.parse():
                check_size((seen := seen + (len(cells) or 1)) // 2, 0, place)
                self.formulas.update((line, cell["column"]) for cell in cells if cell["data_type"] == "f")
        merged = parser.merged_cells.mergeCell if parser.merged_cells else ()
        self.merged: list[Any] = [range_boundaries(each.ref) for each in merged]
        """The left, top, right and bottom of each range."""
        self.hidden_columns = frozenset(
            column
            for each in filter(_is_hidden, parser.column_dimensions.values())
            for column in range(int(each["min"]), min(int(each["max"]), MOST_COLUMNS) + 1)
        )
        hidden = (int(line) for line, each in parser.row_dimensions.items() if _is_hidden(each))
        filtered = _filtered_lines(getattr(parser, "auto_filter", None))
        self.hidden_rows = frozenset(line for line in hidden if line not in filtered)


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")


def _filtered_lines(view: Any) -> range:
    """A filter hides rows only for a moment's look, so they are content like the rest."""
    if view is None or not (view.ref and view.filterColumn):
        return range(0)
    _, top, _, bottom = range_boundaries(view.ref)
    return range(top or 1, (bottom or 2**31) + 1)
