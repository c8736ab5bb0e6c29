"""Names the entries from sheets that could be meant otherwise than they would be read."""

from collections.abc import Sequence

from haversack_tools.pack.conform import squashed
from haversack_tools.pack.findings import Place, Report
from haversack_tools.pack.nodes import Node

_PRIZES = ("item", "table", "modifier")
_FILTERS = ("min_level", "max_level", "required_tags", "forbidden_tags", "from", "until")


def check_chances(name: str, table: Node, rows: Sequence[Node], report: Report) -> None:
    """Refuses chances without weights. With equal weights, each would be a fraction of itself."""
    entries = table.members["entries"].elements if "entries" in table.members else []
    chances = [row.members["chance"] for row in rows if "chance" in row.members]
    is_said = table.members.keys() & {"pick", "box", "unique"} or any(
        "weight" in each.members for each in entries
    )
    if chances and entries[1:] and not (is_said or table.damaged or any(each.damaged for each in entries)):
        report.error(
            chances[0].place,
            f"the table {name!r} has chances and no weights: every row could drop on its own chance, or "
            f"one of the {len(entries):,} be picked first. Give the table, or a column of this sheet, "
            "pick: each or pick: weighted",
        )


def check_empty_odds(table: Node, row: Node, column: str, report: Report) -> None:
    """Warns of an empty weight or chance, as a merged cell leaves when it is saved as CSV."""
    if column in row.members or row.damaged:
        return
    pick = table.members.get("pick")
    if column == "chance":
        report.warn(row.place, "the chance is empty, and counts as 100%")
    elif not pick or squashed(pick.text) == "weighted":
        report.warn(row.place, "the weight is empty, and counts as 1")


class Copies:
    """Notices two sheets that give one table the same entry, as a forgotten copy of a sheet does."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._first: dict[tuple[str, ...], Place] = {}
        self._told: set[tuple[str, str]] = set()

    def check(self, table: str, part: str, row: Node) -> None:
        members, here = row.members, row.place
        prize = next((members[key].text for key in _PRIZES if key in members), "")
        filters = [f"{key}={members[key].plain()}" for key in _FILTERS if key in members]
        first = self._first.setdefault((table, part, prize, *filters), here)
        sheet = here.file, here.tab
        if prize and (first.file, first.tab) != sheet and sheet not in self._told:
            self._told.add(sheet)
            self._report.warn(
                here,
                f"the table {table!r} gets {prize!r} from {first} too, and both count; "
                "if one sheet is a copy, delete it or start its name with _",
            )
