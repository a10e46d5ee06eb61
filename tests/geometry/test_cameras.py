import numpy as np
import pytest

from fuselabel.geometry.cameras import Calibration, cuboids_to_rectangles, move_cuboids, to_pixels
from tests.support.scans import INTRINSICS, LOOKING_AHEAD


def ahead(*distortion):
    return Calibration(np.array(INTRINSICS, float), np.array(LOOKING_AHEAD, float), distortion)


def test_a_cuboid_is_bounded_by_its_near_face_cut_at_the_lens_or_unseen():
    boxes = np.array([[x, y, 0, 4, 2, 1, 0] for x, y in ((12, 0), (0, 3), (-12, 0))], float)
    in_front, beside, behind = cuboids_to_rectangles(ahead(), boxes)
    assert in_front == pytest.approx([270, 215, 370, 265])
    assert beside[0] < beside[2] == pytest.approx(320 - 500)
    assert np.isnan(behind).all()


def test_distortion_is_opencvs():
    cv2 = pytest.importorskip("cv2")
    terms = (-0.3, 0.1, 0.002, -0.001, -0.01)
    points = np.random.default_rng(0).uniform((-3, -2, 5), (3, 2, 9), (50, 3))
    still = np.zeros(3)
    wanted, _ = cv2.projectPoints(points, still, still, ahead().intrinsics, np.array(terms))
    assert to_pixels(ahead(*terms), points) == pytest.approx(wanted[:, 0])


def test_a_point_far_to_the_side_does_not_fold_back_into_the_photo():
    assert to_pixels(ahead(-0.3, 0, 0, 0, 0), np.array([[1.8, 0, 1]]))[0, 0] > 640


def test_a_heading_turns_with_the_frame():
    quarter = np.array([[0, -1, 0, 5], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], float)
    [moved] = move_cuboids(quarter, np.array([[1, 0, 0, 4, 2, 1, 0.25]]))
    assert moved == pytest.approx([5, 1, 0, 4, 2, 1, 0.25 + np.pi / 2])
