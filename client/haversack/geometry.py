"""The cells that an item covers."""

from haversack.v1.state_pb2 import ItemRules

Coordinates = tuple[int, int]


def footprint(rules: ItemRules, x: int = 0, y: int = 0, rotation: int = 0) -> list[Coordinates]:
    """The cells of an item whose bounding box starts at (x, y), after `rotation` clockwise quarter turns."""
    width, height = rules.width, rules.height
    cells = [
        (column, row)
        for row in range(height)
        for column in range(width)
        if not rules.shape or rules.shape[row][column] == "#"
    ]
    for _ in range(rotation % 4):
        cells = [(height - 1 - row, column) for column, row in cells]
        width, height = height, width
    return [(x + column, y + row) for column, row in cells]
