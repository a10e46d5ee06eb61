import math

import numpy as np
import pytest

from fuselabel.fusion import Bank, Counts, Detector, Frame, FusionSettings, propose
from tests.fusion.builders import BOX, CAR, CLASSES, SIZE, TRUCK, VAN, bank_of, detections, voting


def vote(frame, bank):
    return propose(frame, bank, Counts(), None, FusionSettings(method="vote"))


def at(x):
    return [x, 0, x + 100, 100]


@pytest.mark.parametrize(("needed", "detectors"), [(1, 1), (2, 2), (2, 3), (3, 4), (3, 5), (4, 7)])
def test_a_majority_keeps_a_tuple(needed, detectors):
    for backers in range(1, detectors + 1):
        frame = voting(*[CAR] * backers, *[None] * (detectors - backers))
        assert vote(frame, bank_of(detectors)).shown.tolist() == [backers >= needed]


def test_boxes_are_matched_whatever_their_labels_and_then_averaged():
    found = [detections((at(0), CAR)), detections((at(500), CAR), (at(10), VAN)), detections()]
    proposal = vote(Frame(dict(enumerate(found)), SIZE), bank_of(3))
    assert proposal.members[proposal.shown].tolist() == [[0, 1, -1]]
    assert proposal.boxes[proposal.shown].tolist() == [at(5)]
    assert proposal.members[~proposal.shown].tolist() == [[-1, 0, -1]]


def test_contradicting_pairs_use_no_box_twice():
    # Detector 1's box pairs with the first box of detector 0, detector 2's with the second,
    # and the two pair with each other, more weakly.
    found = [
        detections((at(0), CAR), (at(30), CAR)),
        detections((at(5), CAR)),
        detections((at(25), CAR)),
    ]
    proposal = vote(Frame(dict(enumerate(found)), SIZE), bank_of(3))
    assert proposal.members.tolist() == [[0, 0, -1], [1, -1, 0]]


def test_detectors_that_did_not_run_are_not_counted():
    assert vote(voting(CAR), bank_of(3)).shown.tolist() == [True]
    assert vote(voting(CAR, None), bank_of(3)).shown.tolist() == [False]


@pytest.mark.parametrize("generalists", [None, CAR])
def test_detectors_that_lack_a_class_cannot_outvote_it(generalists):
    bank = Bank((Detector(0, (CAR,)), Detector(1, (CAR,)), Detector(2, (TRUCK,))), CLASSES)
    proposal = vote(voting(generalists, generalists, TRUCK), bank)
    assert (proposal.labels.tolist(), proposal.shown.tolist()) == ([TRUCK], [True])


def test_boxes_below_the_operating_point_or_of_an_archived_class_take_no_part():
    bank = Bank((Detector(4, CLASSES, min_score=0.5),), (CAR, VAN))
    found = detections((at(0), CAR, 0.49), (at(200), TRUCK, 0.9), (at(400), VAN, 0.5))
    assert vote(Frame({4: found}, SIZE), bank).members.tolist() == [[2]]


def test_flipped_headings_are_aligned_and_follow_the_majority():
    yaws = [0.1, math.pi - 0.1, -math.pi + 0.3]
    found = {i: detections(([9, 0, 0, 4, 2, 2, yaw], CAR)) for i, yaw in enumerate(yaws)}
    assert vote(Frame(found), bank_of(3)).boxes[0] == pytest.approx(
        [9, 0, 0, 4, 2, 2, 0.1 - math.pi]
    )


def test_only_a_few_dozen_losers_are_offered():
    crowd = detections((BOX, CAR), *[(at(1000 + 200 * i), CAR) for i in range(100)])
    proposal = vote(Frame({0: crowd, 1: detections((BOX, CAR))}, SIZE), bank_of(2))
    assert np.bincount(proposal.shown).tolist() == [30, 1]
