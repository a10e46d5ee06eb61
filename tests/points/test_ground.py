import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fuselabel.points.cells import number_cells
from fuselabel.points.ground import GROUND_METRES, heights_above_ground
from tests.support.lidar_simulator import CAR, TRUCK, scan_of, standing

UTM = np.array([500_000.0, 5_400_000.0, 300.0])


def street(beams=64, height=1.7, slope=0.0):
    places = [(8, 3, CAR), (-14, -4, TRUCK), (20, -3, CAR)]
    boxes = [standing(x, y, size, height=height - slope * x) for x, y, size in places]
    xyz, _ = scan_of(boxes, beams=beams, height=height, slope=slope)
    return xyz, xyz[:, 2] + height - slope * xyz[:, 0]


@pytest.mark.parametrize(
    ("beams", "height", "slope"),
    [(64, 1.7, 0), (32, 1.8, 0), (64, 0.5, 0), (32, 8, 0), (64, 1.7, 0.15), (32, 1.8, -0.1)],
)
def test_heights_follow_the_road(beams, height, slope):
    xyz, true = street(beams, height, slope)
    assert np.quantile(np.abs(heights_above_ground(xyz) - true), 0.99) < 0.1


def test_strays_under_the_road_and_far_outliers_change_nothing():
    xyz, true = street()
    reflections = xyz[::50] - np.random.default_rng(0).uniform([0, 0, 1], [0, 0, 4], (1, 3))
    puddle = xyz[np.hypot(xyz[:, 0] - 6, xyz[:, 1] + 4) < 1] - [0, 0, 2]
    outliers = [[1e9, -1e9, 0], [5, 5, -1e7], [3e38, 3e38, 3e38], [-7, 2, 1e6]]
    heights = heights_above_ground(np.vstack([xyz, reflections, puddle, outliers]))
    assert np.isfinite(heights).all()
    assert np.quantile(np.abs(heights[: len(xyz)] - true), 0.99) < 0.1


def test_map_coordinates_give_the_same_heights():
    xyz, _ = street()
    assert heights_above_ground(xyz + UTM) == pytest.approx(heights_above_ground(xyz), abs=0.05)


def test_an_aerial_survey_of_hills_with_trees_and_wide_roofs():
    random = np.random.default_rng(0)
    xy = random.uniform(-80, 80, (60_000, 2))
    trees = np.where(random.random(len(xy)) < 0.3, random.uniform(2, 15, len(xy)), 0)
    true = np.where((xy % 70 < 25).all(axis=1), 9, trees)
    z = 8 * np.sin(xy[:, 0] / 25) * np.cos(xy[:, 1] / 30) + true
    heights = heights_above_ground(np.column_stack([xy, z]) + UTM)
    assert np.mean(heights[true == 0] <= GROUND_METRES) > 0.98
    assert np.mean(heights[true > 0] > 1) > 0.98


@pytest.mark.parametrize("count", [0, 1, 8])
def test_identical_points_are_ground(count):
    assert heights_above_ground(np.ones((count, 3))) == pytest.approx(np.zeros(count))


def test_memory_does_not_grow_with_the_extent():
    xyz = np.random.default_rng(0).uniform(-1e6, 1e6, (1000, 3))
    heights_above_ground(xyz)
    tracemalloc.start()
    heights_above_ground(xyz)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@settings(derandomize=True, max_examples=40, deadline=None)
@given(arrays(float, (12, 3), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
def test_any_finite_points_have_finite_heights(xyz):
    assert np.isfinite(heights_above_ground(xyz)).all()


def test_cells_are_numbered_once_each_however_many_there_are():
    xyz = np.random.default_rng(0).uniform(-20, 20, (50_000, 3))
    cell_of_point, cells = number_cells(xyz, 0.25)
    assert (cells[cell_of_point] == np.floor(xyz[:, :2] / 0.25)).all()
    assert len(np.unique(cells, axis=0)) == len(cells) > 20_000
