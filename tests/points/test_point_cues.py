import numpy as np
import pytest
from scipy.spatial import Delaunay

from fuselabel.fusion import Detections
from fuselabel.geometry.cameras import Calibration, cuboid_corners
from fuselabel.points.cues import View, camera_agreement, count_points
from tests.support.scans import INTRINSICS, LOOKING_AHEAD

AHEAD, AHEAD_IN_PIXELS = [11, 0, 0, 2, 2, 2, 0], [270, 190, 370, 290]


def agreement(box, rectangles, scores, label=0):
    found = Detections(np.reshape(rectangles, (-1, 4)), np.zeros(len(scores)), scores)
    calibration = Calibration(np.array(INTRINSICS, float), np.array(LOOKING_AHEAD, float))
    views = [View(calibration, (640, 480), found, [0])]
    return camera_agreement(np.array([box], float), np.array([label]), views)[0]


def test_counts_agree_with_the_convex_hull_and_leave_out_the_ground():
    random = np.random.default_rng(0)
    xyz, heights = random.uniform(-5, 5, (3000, 3)), random.uniform(0, 1, 3000)
    boxes = random.uniform([-4, -4, -1, 1, 1, 1, -4], [4, 4, 1, 6, 3, 3, 4], (20, 7))
    raised = xyz[heights > 0.2]
    expected = [(Delaunay(one).find_simplex(raised) >= 0).sum() for one in cuboid_corners(boxes)]
    assert count_points(xyz, heights, boxes).tolist() == expected


def test_a_match_gives_its_overlap_and_the_best_score_among_its_repeats():
    repeats = [AHEAD_IN_PIXELS, [272, 190, 372, 290], [0, 0, 50, 50]]
    assert agreement(AHEAD, repeats, [0.1, 0.8, 0.99]) == pytest.approx([1, 0.8])


def test_a_camera_that_looked_and_found_nothing_contradicts():
    assert agreement(AHEAD, [], []).tolist() == [0, 0]


@pytest.mark.parametrize(("x", "y"), [(-11, 0), (5, 20), (11, 7.8)])
def test_a_cuboid_out_of_view_or_mostly_so_is_unknown(x, y):
    assert np.isnan(agreement([x, y, *AHEAD[2:]], [AHEAD_IN_PIXELS], [0.9])).all()


def test_a_detector_that_lacks_the_class_may_support_but_not_contradict():
    assert np.isnan(agreement(AHEAD, [], [], label=1)).all()
    assert agreement(AHEAD, [AHEAD_IN_PIXELS], [0.7], label=1) == pytest.approx([1, 0.7])
