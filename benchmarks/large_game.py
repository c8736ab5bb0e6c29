"""A game shaped like a large online one: monsters whose rows drop on their own, over shared tables."""

from random import Random
from typing import Any

ROWS = 8
TABLES_FOR_A_SHARED_ONE = 60


def large_game(size: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the items and so many tables. A monster drops about as much in a game of any size."""
    random, shared = Random(0), max(size // TABLES_FOR_A_SHARED_ONE, 1)
    items = {f"item{n}": {"max_stack": 20 if n % 2 else 1} for n in range(size)}

    def rows(count: int, **keys: object) -> list[dict[str, Any]]:
        return [{"item": f"item{random.randrange(size)}", **keys} for _ in range(count)]

    tables: dict[str, Any] = {f"shared{n}": {"entries": rows(30)} for n in range(shared)}
    for n in range(size - shared):
        nested = {"table": f"shared{n % shared}"}
        tables[f"monster{n}"] = {"pick": "each", "entries": [*rows(ROWS - 1, chance=0.2), nested]}
    return items, tables
