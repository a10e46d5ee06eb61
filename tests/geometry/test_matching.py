import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from fuselabel.geometry import match_boxes
from fuselabel.geometry.matching import best_assignment
from fuselabel.geometry.offsets import box_offsets, shift_boxes


@pytest.mark.parametrize("ties", [False, True])
def test_the_assignment_gains_as_much_as_scipys(ties):
    random = np.random.default_rng(0)
    for _ in range(300):
        shape = random.integers(0, 12, 2)
        gains = random.random(shape) * (random.random(shape) < random.random())
        gains = np.round(gains * 3) if ties else gains
        rows, columns = np.nonzero(gains)
        starts = rows.searchsorted(np.arange(shape[0] + 1))
        chosen = best_assignment(starts, columns.copy(), gains[rows, columns], shape[1])
        matched = np.flatnonzero(chosen >= 0)
        assert len(set(chosen[matched])) == len(matched)
        assert (gains[matched, chosen[matched]] > 0).all()
        best = gains[linear_sum_assignment(gains, maximize=True)].sum()
        assert gains[matched, chosen[matched]].sum() == pytest.approx(best)


def test_two_fair_pairs_beat_one_good_pair():
    a = np.array([[0.0, 0, 100, 100], [30, 0, 130, 100]])
    b = np.array([[5.0, 0, 105, 100], [-25, 0, 75, 100]])
    partner, overlap = match_boxes(a, b)
    assert partner.tolist() == [1, 0]
    assert overlap == pytest.approx([0.6, 0.6])


@pytest.mark.parametrize(("side", "matched"), [(49.0, True), (50.0, False)])
def test_small_objects_need_less_overlap(side, matched):
    box = np.array([[0, 0, side, side]])
    assert (match_boxes(box, box + np.array([side / 2, 0, side / 2, 0]))[0][0] == 0) == matched


@pytest.mark.parametrize("columns", [4, 7])
def test_shifting_by_the_offsets_restores_a_box(columns):
    random = np.random.default_rng(0)
    references = random.uniform(-20, 20, (50, columns))
    if columns == 4:
        references[:, 2:] = references[:, :2] + random.uniform(1, 9, (50, 2))
    else:
        references[:, 3:6] = random.uniform(1, 9, (50, 3))
    boxes = references + random.uniform(-0.4, 0.4, references.shape)
    assert shift_boxes(references, box_offsets(boxes, references)) == pytest.approx(boxes)


def test_offsets_ignore_which_way_a_cuboid_is_flipped():
    further = np.array([[11.0, 5, 0, 4, 2, 2, 0]])
    for yaw in (0, np.pi):
        offsets = box_offsets(further, np.array([[10.0, 5, 0, 4, 2, 2, yaw]]))
        assert offsets[0] == pytest.approx([0.25, 0, 0, 0, 0, 0, 0])
