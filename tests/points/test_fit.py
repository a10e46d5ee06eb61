import numpy as np
import pytest

from fuselabel.geometry import iou
from fuselabel.points import sizes
from fuselabel.points.click import Choice, fit_click
from fuselabel.points.detect import CLASSES, detect
from fuselabel.points.ground import heights_above_ground
from fuselabel.points.patch import Cloud
from tests.support.lidar_simulator import CAR, PERSON, TRUCK, scan_of, standing


def clicks(boxes, choices, shift=(0, 0, 0), **sensor):
    """Click on five points of the first box; return the IoUs, and the choices made."""
    xyz, hit = scan_of(boxes, **sensor)
    cloud = Cloud(xyz + shift, heights_above_ground(xyz + shift))
    points = np.random.default_rng(0).choice(cloud.xyz[(hit == 0) & (cloud.heights > 0.3)], 5)
    fitted, chosen = zip(*(fit_click(cloud, point, choices) for point in points), strict=True)
    return iou(fitted, [np.add(boxes[0], [*shift, 0, 0, 0, 0])])[:, 0], set(chosen)


@pytest.mark.parametrize(
    ("x", "y", "yaw"),
    [(12, 0, 0), (15, 0, 1.57), (0, 6, 0), (10, 8, 0.6), (-20, 5, -1.0), (-9, -9, 2.4), (30, 4, 0)],
)
@pytest.mark.parametrize("beams", [32, 64])
def test_a_car_is_completed_from_any_side(x, y, yaw, beams):
    overlaps, _ = clicks([standing(x, y, yaw=yaw)], [Choice(sizes.CAR)], beams=beams)
    assert overlaps.min() > 0.72


@pytest.mark.parametrize(
    "neighbour",
    [
        standing(12, 4.3, (30, 0.2, 3)),
        standing(16.9, 3),
        standing(7, 3),
        standing(11, 1.3, PERSON),
        [12, 3, 2.3, 6, 6, 1.5, 0],
    ],
    ids=["wall", "car behind", "car in front", "person", "tree's crown"],
)
def test_a_neighbour_stays_outside(neighbour):
    overlaps, _ = clicks([standing(12, 3), neighbour], [Choice(CAR)])
    assert np.median(overlaps) > 0.72


def test_seen_sides_overrule_the_usual_size():
    overlaps, _ = clicks([standing(3, 7, (5.6, 1.8, 2.0))], [Choice(sizes.CAR)])
    assert overlaps.min() > 0.8


@pytest.mark.parametrize("shift", [(500_000, 5_400_000, 300), (60, -40, 2), (0, 0, 1.7)])
def test_the_sensor_is_found_when_it_is_not_at_the_origin(shift):
    overlaps, _ = clicks([standing(-14, 1)], [Choice(sizes.CAR)], shift)
    assert overlaps.min() > 0.72


@pytest.mark.parametrize(("size", "expected"), [(CAR, 0), (PERSON, 1), (TRUCK, 2)])
def test_the_class_is_guessed_from_the_size(size, expected):
    choices = [Choice(sizes.CAR), Choice(sizes.PEDESTRIAN), Choice(sizes.TRUCK)]
    assert clicks([standing(14, 6, size, 0.2)], choices)[1] == {expected}


def test_without_a_size_the_points_are_wrapped():
    overlaps, chosen = clicks([standing(5, 4, (2.0, 1.2, 1.0), -0.3)], [])
    assert overlaps.min() > 0.7
    assert chosen == {None}


def test_a_click_beside_a_car_finds_it_and_one_on_the_road_places_a_usual_one():
    xyz, _ = scan_of([standing(10, 3)])
    cloud, choices = Cloud(xyz, heights_above_ground(xyz)), [Choice(PERSON), Choice(CAR, 9)]
    beside, _ = fit_click(cloud, np.array([9, 1.6, -1.7]), choices)
    assert iou([beside], [standing(10, 3)]) > 0.8
    on_road, chosen = fit_click(cloud, np.array([-8.0, 0, 3]), choices)
    assert (on_road, chosen) == (pytest.approx(standing(-8, 0), abs=0.03), 1)


@pytest.mark.parametrize("size", [CAR, (1e-3, 1e-3, 1e-3), (1e7, 1e-3, 1e7), (1e7, 1e7, 1e7)])
@pytest.mark.parametrize("count", [1, 8])
def test_degenerate_scans_and_sizes_give_a_valid_box(size, count):
    cloud = Cloud(np.zeros((count, 3)), np.ones(count))
    for choices in ([Choice(size)], []):
        box, _ = fit_click(cloud, np.zeros(3), choices)
        assert np.isfinite(box).all()
        assert (box[3:6] > 0).all()


def test_the_detector_is_sure_of_objects_and_not_of_walls_and_posts():
    objects = [standing(10, 4, yaw=0.2), standing(-9, 8, yaw=1.2), standing(7, -3, PERSON)]
    scenery = [standing(0, -12, (40, 0.3, 4)), standing(-6, -2, (0.3, 0.3, 6))]
    found = detect(scan_of(objects + scenery)[0])
    sure = found.scores > 0.5
    overlaps = iou(objects, found.boxes[sure])
    assert sure.sum() == 3
    assert overlaps.max(axis=1).min() > 0.5
    names = [CLASSES[label] for label in found.labels[sure][overlaps.argmax(axis=1)]]
    assert names == ["car", "car", "pedestrian"]


@pytest.mark.parametrize("xyz", [np.empty((0, 3)), np.ones((8, 3)), scan_of([])[0]])
def test_the_detector_finds_nothing_where_nothing_stands(xyz):
    assert detect(xyz).boxes.shape == (0, 7)


@pytest.mark.parametrize(
    ("name", "like"),
    [
        ("Cars", "car"),
        ("vehicle.bus.rigid", "bus"),
        ("human.pedestrian.adult", "pedestrian"),
        ("TrafficCone", "cone"),
        ("movable_object.trafficcone", "cone"),
        ("construction_vehicle", "excavator"),
        ("TYPE_VEHICLE", "car"),
        ("Bicycle rider", "cyclist"),
    ],
)
def test_common_sizes_go_by_name(name, like):
    assert sizes.common_size(name) == sizes.common_size(like) is not None


@pytest.mark.parametrize("name", ["cart", "Misc", "", "车", "static_object.bicycle_rack"])
def test_other_names_have_no_common_size(name):
    assert sizes.common_size(name) is None
