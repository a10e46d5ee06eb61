import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from fuselabel.geometry import half_inside, iou

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def numbers(low, high):
    # Round values make edges coincide; the others are in general position.
    return st.integers(math.ceil(low), int(high)).map(float) | st.integers(
        int(low * 1000), int(high * 1000)
    ).map(lambda n: n / 1000)


yaws = st.integers(-4, 4).map(lambda n: n * math.pi / 4) | numbers(-7, 7)
cuboids = st.tuples(*[numbers(-3, 3)] * 3, *[numbers(0.1, 6)] * 3, yaws).map(np.array)


def shapely_iou(a, b):
    def footprint(box):
        upright = shapely.box(-box[3] / 2, -box[4] / 2, box[3] / 2, box[4] / 2)
        turned = affinity.rotate(upright, box[6], origin=(0, 0), use_radians=True)
        return affinity.translate(turned, box[0], box[1])

    # Without a grid, GEOS can lose the whole overlap of polygons whose edges nearly coincide.
    area = shapely.intersection(footprint(a), footprint(b), grid_size=1e-10).area
    height = min(a[2] + a[5] / 2, b[2] + b[5] / 2) - max(a[2] - a[5] / 2, b[2] - b[5] / 2)
    common = area * max(height, 0)
    return common / (a[3:6].prod() + b[3:6].prod() - common)


def one(a, b):
    return iou([a], [b])[0, 0]


@seeded
@given(cuboids, cuboids)
def test_cuboid_iou_equals_shapely(a, b):
    assert one(a, b) == pytest.approx(shapely_iou(a, b), abs=1e-7)
    assert one(b, a) == pytest.approx(one(a, b), abs=1e-12)


@seeded
@given(cuboids, st.integers(-2, 2))
def test_identical_and_flipped_cuboids_coincide(box, half_turns):
    flipped = box + np.array([0, 0, 0, 0, 0, 0, half_turns * math.pi])
    assert one(box, flipped) == pytest.approx(1, abs=1e-9)


@seeded
@given(cuboids)
def test_a_quarter_turn_with_swapped_sides_is_the_same_cuboid(box):
    turned = box[[0, 1, 2, 4, 3, 5, 6]]
    turned[6] += math.pi / 2
    assert one(box, turned) == pytest.approx(1, abs=1e-9)


@seeded
@given(cuboids, numbers(0.1, 1))
def test_nested_cuboids_overlap_by_their_volume_ratio(box, scale):
    inner = box * [1, 1, 1, scale, scale, scale, 1]
    assert one(box, inner) == pytest.approx(scale**3, abs=1e-9)
    assert one(inner, box) == pytest.approx(shapely_iou(box, inner), abs=1e-7)


@seeded
@given(cuboids, st.sampled_from(["front", "side", "top"]))
def test_touching_cuboids_do_not_overlap(box, face):
    cos, sin = math.cos(box[6]), math.sin(box[6])
    neighbour = box.copy()
    neighbour[:3] += {
        "front": [box[3] * cos, box[3] * sin, 0],
        "side": [-box[4] * sin, box[4] * cos, 0],
        "top": [0, 0, box[5]],
    }[face]
    assert one(box, neighbour) == pytest.approx(0, abs=1e-9)


@seeded
@given(cuboids, cuboids)
def test_distance_from_the_origin_changes_nothing(a, b):
    far = np.array([3e5, -4e6, 100, 0, 0, 0, 0])
    assert one(a + far, b + far) == pytest.approx(shapely_iou(a, b), abs=1e-6)
    assert one(a, b + far) == 0


def test_a_square_and_its_diagonal_twin_share_an_octagon():
    octagon = 8 * (math.sqrt(2) - 1)
    overlap = one([0, 0, 0, 2, 2, 1, 0], [0, 0, 0, 2, 2, 1, math.pi / 4])
    assert overlap == pytest.approx(octagon / (8 - octagon))


def test_rectangles():
    others = [[5, 0, 15, 10], [10, 0, 20, 10], [0, 0, 5, 5], [3, 3, 3, 3]]
    assert iou([[0, 0, 10, 10]], others)[0] == pytest.approx([1 / 3, 0, 0.25, 0])


def test_a_crowd_of_overlapping_boxes_loses_no_pair():
    assert (iou(np.tile([0, 0, 9, 9], (70, 1)), np.tile([0, 0, 9, 9], (50, 1))) == 1).all()


def test_empty_sets_are_ordinary():
    assert iou(np.empty((0, 7)), np.ones((2, 7))).shape == (0, 2)
    assert iou(np.ones((2, 4)), np.empty((0, 4))).shape == (2, 0)


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError, match="rectangles cannot be compared with cuboids"):
        iou(np.ones((1, 4)), np.ones((1, 7)))
    with pytest.raises(ValueError, match=r"not \(1, 5\)"):
        iou(np.ones((1, 5)), np.ones((1, 5)))


def test_half_inside_needs_half_in_one_region():
    regions = [[0, 0, 10, 10], [12, 0, 22, 10]]
    assert half_inside([[5, 0, 15, 10], [6, 0, 16, 10]], regions).tolist() == [True, False]
