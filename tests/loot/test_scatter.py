import math
from itertools import combinations

import pytest

from haversack import limits, scatter
from haversack_loot.delivery.scatter import Points


def places(count, *args, seed=1, **options):
    return [(p.x, p.y, p.z) for p in Points(scatter(*args, **options), seed).take(0, count)]


def closest(points):
    return min(math.dist(*pair) for pair in combinations(points, 2))


@pytest.mark.parametrize("seed", range(20))
def test_drops_lie_within_the_radius_and_keep_their_distance(seed):
    points = places(8, (10, 20, 3), radius=5, spacing=1, seed=seed)
    assert max(math.dist(point, (10, 20, 3)) for point in points) <= 5
    assert closest(points) >= 1


@pytest.mark.parametrize("radius", [0, 2])
def test_a_crowd_widens_the_radius_rather_than_overlap(radius):
    points = places(300, (0, 0), radius=radius, spacing=1)
    assert closest(points) >= 1
    assert max(math.hypot(*point) for point in points) < 20


@pytest.mark.parametrize(("up", "axis"), [("x", 0), ("y", 1), ("z", 2)])
def test_drops_keep_the_origins_height_on_the_up_axis(up, axis):
    columns = list(zip(*places(5, (1, 2, 3), up=up), strict=True))
    assert set(columns.pop(axis)) == {axis + 1}
    assert [len(set(column)) for column in columns] == [5, 5]


def test_candidates_are_used_in_order():
    first, too_close, second = (0, 0, 0), (0.5, 0, 0), (0, 0, 2)
    assert places(3, candidates=[first, too_close, second]) == [first, too_close, second]
    assert places(2, candidates=[first, too_close, second], spacing=1) == [first, second]


@pytest.mark.parametrize(("options", "apart"), [({"spacing": 2}, 2), ({}, 30)])
def test_when_candidates_run_out_the_rest_lie_close_around_them_without_overlap(options, apart):
    candidates = [(0, 5, 0), (1000, 9, 0)]
    points = places(20, candidates=candidates, up="y", **options)
    assert points[:2] == candidates
    assert closest(points) >= apart
    for candidate in candidates:
        around = [point for point in points if math.dist(point, candidate) < 5 * apart]
        assert [y for _, y, _ in around] == [candidate[1]] * 10


def test_a_spacing_of_zero_keeps_every_stack_on_a_candidate():
    first, second = (0, 0, 0), (0, 0, 2)
    assert places(3, candidates=[first, second], spacing=0) == [first, second, first]


def test_a_stretch_is_the_same_whatever_was_taken_before():
    assert Points(scatter((0, 0)), 5).take(4, 3) == Points(scatter((0, 0)), 5).take(0, 9)[4:7]


def test_extreme_numbers_still_give_legal_points():
    assert len(places(50, (0, 0), radius=1e9, spacing=5e-324)) == 50
    assert len(places(50, (0, 0), radius=0, spacing=5e-324)) == 50
    assert len(places(50, candidates=[(limits.COORDINATE, 0)], spacing=5e-324)) == 50
    assert max(x for x, _, _ in places(20, (limits.COORDINATE, 0), radius=1e9)) == limits.COORDINATE
