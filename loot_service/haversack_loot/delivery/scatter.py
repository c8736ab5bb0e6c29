"""Finds a point on the ground for each stack of a drop."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, product

from haversack import limits
from haversack.v1 import loot_pb2 as pb
from haversack.v1.state_pb2 import Point

DEFAULT_RADIUS = 100
DEFAULT_SPACING = 30
MISSES_BEFORE_WIDENING = 30
WIDENING = 1.1
SMALLEST_CELL = 1e-6
CLOSE_BY = 1.5  # Times the spacing.

_PLANES: dict[int, tuple[int, int]] = {pb.UP_AXIS_X: (1, 2), pb.UP_AXIS_Y: (0, 2)}

Coordinates = tuple[float, ...]


class Points:
    """An endless run of points, fixed by the seed, so that a party's rolls can each take a stretch."""

    def __init__(self, scatter: pb.Scatter, seed: int) -> None:
        self._found: list[Point] = []
        self._more = _on_candidates(scatter, seed) if scatter.candidates else _in_circle(scatter, seed)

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
        cell = self._cell_of(point)
        if self._cells and self._has_neighbour(point, cell):
            return False
        self._cells[cell].append(point)
        return True

    def add(self, *point: float) -> None:
        """However close it is to others."""
        self._cells[self._cell_of(point)].append(point)

    def _cell_of(self, point: Coordinates) -> tuple[int, ...]:
        side = max(self._spacing, SMALLEST_CELL)
        return tuple([math.floor(part / side) for part in point])

    def _has_neighbour(self, point: Coordinates, cell: tuple[int, ...]) -> bool:
        for nearby in product(*[(part - 1, part, part + 1) for part in cell]):
            for other in self._cells.get(nearby, ()):
                if math.dist(point, other) < self._spacing:
                    return True
        return False


def _on_candidates(scatter: pb.Scatter, seed: int) -> Iterator[Point]:
    crowd, used = _Crowd(scatter.spacing), []
    for point in scatter.candidates:
        if crowd.admit(point.x, point.y, point.z):
            used.append(point)
            yield point
    spacing = _spacing(scatter)
    yield from _around(used, spacing, scatter.up, random.Random(seed).random) if spacing else cycle(used)


def _around(
    centres: Sequence[Point], spacing: float, up: int, uniform: Callable[[], float]
) -> Iterator[Point]:
    """Around each in turn, as close as the spacing allows: only the centres are known to be clear."""
    crowd, radius = _Crowd(spacing), CLOSE_BY * spacing
    for centre in centres:
        crowd.add(centre.x, centre.y, centre.z)
    for centre in cycle(centres):
        for miss in cycle(range(1, MISSES_BEFORE_WIDENING + 1)):
            place = _moved(centre, up, _offsets(radius, uniform))
            if crowd.admit(*place):
                yield _in_the_world(place, centre.yaw)
                break
            if miss == MISSES_BEFORE_WIDENING:
                radius = max(radius * WIDENING, SMALLEST_CELL)


def _in_circle(scatter: pb.Scatter, seed: int) -> Iterator[Point]:
    radius = scatter.radius if scatter.HasField("radius") else DEFAULT_RADIUS
    spacing, uniform = _spacing(scatter), random.Random(seed).random
    crowd = _Crowd(spacing)
    while True:
        for _ in range(MISSES_BEFORE_WIDENING):
            offsets = _offsets(radius, uniform)
            if crowd.admit(*offsets):
                yield _in_the_world(_moved(scatter.origin, scatter.up, offsets), scatter.origin.yaw)
                break
        else:
            radius = max(radius * WIDENING, spacing, SMALLEST_CELL)


def _spacing(scatter: pb.Scatter) -> float:
    return scatter.spacing if scatter.HasField("spacing") else DEFAULT_SPACING


def _offsets(radius: float, uniform: Callable[[], float]) -> Coordinates:
    # The square root spreads points evenly over the disc, not bunched at its centre.
    distance, angle = radius * math.sqrt(uniform()), math.tau * uniform()
    return distance * math.cos(angle), distance * math.sin(angle)


def _moved(centre: Point, up: int, offsets: Coordinates) -> Coordinates:
    place = [centre.x, centre.y, centre.z]
    first, second = _PLANES.get(up, (0, 1))
    place[first] += offsets[0]
    place[second] += offsets[1]
    return tuple(place)


def _in_the_world(place: Coordinates, yaw: float) -> Point:
    """After spacing, which could never be met among points that the world's edge has pressed together."""
    if max(map(abs, place)) > limits.COORDINATE:
        place = tuple([max(-limits.COORDINATE, min(part, limits.COORDINATE)) for part in place])
    return Point(x=place[0], y=place[1], z=place[2], yaw=yaw)
