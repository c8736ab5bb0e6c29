"""Which faults a run has, in what order, and which come together."""

import random
from collections.abc import Collection, Iterator

from chaos.waiting import Stuck

Strike = tuple[str, ...]
"""Faults that come at once."""

_PARTS = {
    "inventory": {"services"},
    "loot": {"services"},
    "replies": {"calls"},
    "requests": {"calls"},
    "content": {"content"},
    "database": {"database"},
    "archiver": {"services", "database"},
}


def plan(
    kinds: Collection[str],
    brief: Collection[str],
    *,
    count: int | None,
    only: list[str],
    overlap: float,
    seed: int,
) -> list[Strike]:
    """Every kind once, and then shuffled rounds in which the brief ones come twice.

    The last `overlap` share of the faults come in pairs where they can.
    """
    if strangers := set(only) - set(kinds):
        raise Stuck(f"there is no fault {min(strangers)!r} here; there are {', '.join(kinds)}")
    chance, chosen = random.Random(f"{seed} plan"), only or list(kinds)
    count = len(chosen) if count is None else count
    faults = chance.sample(chosen, len(chosen))
    deck = chosen + [kind for kind in chosen if kind in brief]
    while len(faults) < count:
        faults += chance.sample(deck, len(deck))
    alone = count - round(count * overlap)
    return [*((kind,) for kind in faults[:alone]), *_in_pairs(faults[alone:count])]


def _in_pairs(faults: list[str]) -> Iterator[Strike]:
    """Pairs each fault with the next that strikes another part, so never a failover with a slot move."""
    while faults:
        first = faults.pop(0)
        others = (n for n, kind in enumerate(faults) if not _parts(kind) & _parts(first))
        yield (first,) if (second := next(others, None)) is None else (first, faults.pop(second))


def _parts(kind: str) -> set[str]:
    """What a fault strikes, by the last word of its name."""
    return _PARTS.get(kind.rpartition("-")[2], {"redis"})
