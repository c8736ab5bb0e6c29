"""Finds a point on the ground for each stack of a drop."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle, islice, product

from haversack import limits
from haversack.v1 import loot_pb2 as pb
from haversack.v1.state_pb2 import Point

DEFAULT_RADIUS = 100
DEFAULT_SPACING = 30
MISSES_BEFORE_WIDENING = 30
WIDENING = 1.1
SMALLEST_CELL = 1e-6

_PLANES = {pb.UP_AXIS_X: ("y", "z"), pb.UP_AXIS_Y: ("x", "z")}

Coordinates = tuple[float, ...]


class Spots:
    """An endless run of points, fixed by the seed, so that a party's rolls can each take a stretch."""

    def __init__(self, scatter: pb.Scatter, seed: int) -> None:
        self._found: list[Point] = []
        self._more = _on_candidates(scatter) if scatter.candidates else _in_circle(scatter, seed)

    def take(self, first: int, count: int) -> list[Point]:
        self._found += islice(self._more, max(0, first + count - len(self._found)))
        return self._found[first : first + count]


class _Crowd:
    """Points that keep their distance. A grid makes each test look only at the neighbours."""

    def __init__(self, spacing: float) -> None:
        self._spacing = spacing
        self._cells: defaultdict[tuple[int, ...], list[Coordinates]] = defaultdict(list)

    def admit(self, *point: float) -> bool:
        if not self._spacing:
            return True
        side = max(self._spacing, SMALLEST_CELL)
        cell = tuple([math.floor(part / side) for part in point])
        if self._cells and self._has_neighbour(point, cell):
            return False
        self._cells[cell].append(point)
        return True

    def _has_neighbour(self, point: Coordinates, cell: tuple[int, ...]) -> bool:
        for nearby in product(*[(part - 1, part, part + 1) for part in cell]):
            for other in self._cells.get(nearby, ()):
                if math.dist(point, other) < self._spacing:
                    return True
        return False


def _on_candidates(scatter: pb.Scatter) -> Iterator[Point]:
    crowd = _Crowd(scatter.spacing)
    return cycle(point for point in scatter.candidates if crowd.admit(point.x, point.y, point.z))


def _in_circle(scatter: pb.Scatter, seed: int) -> Iterator[Point]:
    radius = scatter.radius if scatter.HasField("radius") else DEFAULT_RADIUS
    spacing = scatter.spacing if scatter.HasField("spacing") else DEFAULT_SPACING
    for offsets in _spaced_offsets(radius, spacing, random.Random(seed).random):
        point = Point()
        point.CopyFrom(scatter.origin)
        for axis, offset in zip(_PLANES.get(scatter.up, ("x", "y")), offsets, strict=True):
            moved = getattr(point, axis) + offset
            setattr(point, axis, max(-limits.COORDINATE, min(moved, limits.COORDINATE)))
        yield point


def _spaced_offsets(radius: float, spacing: float, uniform: Callable[[], float]) -> Iterator[Coordinates]:
    crowd = _Crowd(spacing)
    while True:
        for _ in range(MISSES_BEFORE_WIDENING):
            # The square root spreads points evenly over the disc, not bunched at its centre.
            distance, angle = radius * math.sqrt(uniform()), math.tau * uniform()
            offsets = distance * math.cos(angle), distance * math.sin(angle)
            if crowd.admit(*offsets):
                yield offsets
                break
        else:
            radius = max(radius * WIDENING, spacing, SMALLEST_CELL)
