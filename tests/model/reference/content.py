"""What a catalog says about items."""

from dataclasses import dataclass
from functools import cache


def thousandths(weight):
    return round(weight * 1000)


@cache
def turned(cells, rotation):
    """The cells after clockwise quarter turns, with the bounding box's top left at (0, 0)."""
    for _ in range(rotation):
        bottom = max(y for _, y in cells)
        cells = frozenset((bottom - y, x) for x, y in cells)
    return cells


@dataclass(frozen=True, eq=False)
class Definition:
    id: str
    cells: frozenset
    height: int
    max_stack: int
    tags: tuple
    weight: int
    equippable: bool
    blocks: frozenset
    binds: str | None
    notifies: bool
    containers: dict
    lifetime: float
    max_owned: int
    max_worn: int

    @classmethod
    def from_pack(cls, name, entry):
        width, height = entry.get("size", (1, 1))
        rows = entry.get("shape", ["#" * width] * height)
        return cls(
            id=name,
            cells=frozenset(
                (x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "#"
            ),
            height=len(rows),
            max_stack=entry.get("max_stack", 1),
            tags=tuple(entry.get("tags", ())),
            weight=thousandths(entry.get("weight", 0)),
            equippable=entry.get("equippable", True),
            blocks=frozenset(entry.get("blocks", ())),
            binds=entry.get("binds"),
            notifies=entry.get("notify_on_pickup", False),
            containers={"contents": entry["container"]}
            if "container" in entry
            else entry.get("containers", {}),
            max_owned=entry.get("max_owned", 0),
            max_worn=entry.get("max_worn", 0),
            lifetime=entry.get("lifetime_seconds", 0),
        )

    def has_any(self, tags):
        return any(f"{own}.".lower().startswith(f"{tag}.".lower()) for tag in tags for own in self.tags)

    def passes(self, accepted_tags):
        return not accepted_tags or self.has_any(accepted_tags)


class Content:
    def __init__(self, pack):
        self.definitions = {name: Definition.from_pack(name, entry) for name, entry in pack["items"].items()}
        self.templates = pack["templates"]
        self.recipes = pack["recipes"]
        self.vendors = pack["vendors"]
        self.new_ids = {
            old: name for name, entry in pack["items"].items() for old in entry.get("renamed_from", ())
        }
        self.has_periods = any("restock" in offer for offer in self.vendors["shop"]["offers"].values())
