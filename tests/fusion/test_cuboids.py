"""What only cuboids have: a heading, the points inside them, and their look in the cameras."""

from dataclasses import replace

import numpy as np
import pytest

from fuselabel.fusion import Bank, Counts, Flag, Frame, FusionSettings, fit, propose, tally
from fuselabel.geometry import iou
from fuselabel.replay.annotator import count, judge, total
from tests.fusion.builders import CAR, CLASSES, bank_of, detections, examples_of, street

DEFAULTS = FusionSettings()
PLACE = [20.0, 5.0, 0.0, 2.0, 2.0, 1.5]


def fuse(*opinions, settings=DEFAULTS):
    """One object, on which each detector gives a heading and a score."""
    found = [detections(([*PLACE, yaw], CAR, score)) for yaw, score in opinions]
    return propose(Frame(dict(enumerate(found))), bank_of(len(found)), Counts(), None, settings)


@pytest.mark.parametrize("method", ["learned", "vote"])
@pytest.mark.parametrize(("yaw", "flagged"), [(3.1, False), (-3.1, False), (1.5, True), (0, True)])
def test_disagreement_about_the_heading_is_flagged(method, yaw, flagged):
    fused = fuse((yaw, 0.99), (3.0, 0.9), (3.0, 0.9), settings=FusionSettings(method=method))
    assert bool(fused.flags[0] & Flag.HEADING) == flagged
    assert np.cos(fused.boxes[0, 6] - 3.0) > 0.7


def test_the_heading_follows_the_weight_of_opinion_not_the_number():
    assert np.cos(fuse((0, 0.99), (3.1, 0.1), (3.1, 0.1)).boxes[0, 6]) > 0.99


def test_a_box_without_points_is_doubted_before_any_fit():
    def fused(points):
        found = replace(
            detections(([*PLACE, 0], CAR, 0.7)), cues=np.array([[points, np.nan, np.nan]])
        )
        return propose(Frame({0: found}), bank_of(1), Counts(), None, DEFAULTS)

    assert fused(np.nan).confidence[0] == fused(50).confidence[0] > 2 * fused(0).confidence[0]


def with_cues(data, column):
    """Cues that mostly tell objects from false alarms, which these detectors' scores do not."""
    random, frames = np.random.default_rng(0), []
    for frame, truth in zip(data.frames, data.truths, strict=True):
        found = {}
        for detector_id, one in frame.detections.items():
            real = iou(one.boxes, truth.boxes).any(axis=1)
            cues, level = np.full((len(real), 3), np.nan), random.uniform(0.1, 0.5, len(real))
            cues[:, column] = np.where(real, 0.4 + level, level)[:, None] * (
                100 if column == [0] else 1
            )
            found[detector_id] = replace(one, cues=cues)
        frames.append(Frame(found))
    return replace(data, frames=frames)


@pytest.mark.parametrize("column", [[0], [1, 2]], ids=["points", "cameras"])
def test_cues_are_learned_from_and_frames_without_them_do_not_suffer(column):
    taught, unseen = street(frames=60, cuboids=True), street(frames=30, cuboids=True, seed=1)
    bank, counts = Bank(taught.bank.detectors[1:], CLASSES), Counts()
    for example in examples_of(taught):
        counts.add(tally(*example, bank))

    def outcome(data, model):
        fused = [propose(frame, bank, counts, model, DEFAULTS) for frame in data.frames]
        return total(
            count(judge(one.boxes[one.shown], one.labels[one.shown], truth), truth)
            for one, truth in zip(fused, data.truths, strict=True)
        )

    plain, cued = (fit(examples_of(d), bank, DEFAULTS) for d in (taught, with_cues(taught, column)))
    assert outcome(with_cues(unseen, column), cued).false < 0.6 * outcome(unseen, plain).false
    assert outcome(unseen, cued) == outcome(unseen, None)


def test_cues_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match="cues must hold one row for each box"):
        replace(detections(([*PLACE, 0], CAR)), cues=np.ones((2, 3)))
