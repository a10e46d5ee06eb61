"""The simulated annotator: judges proposed boxes against the truth, and corrects them."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from fuselabel.formats.replay_set import Truth
from fuselabel.fusion import NO_TRACK, Correction, FusionSettings
from fuselabel.geometry import Floats, Ints, Mask, half_inside, iou
from fuselabel.geometry.boxes import iou_thresholds

COSTS = FusionSettings()
"""Effort is always scored at the default costs, so that figures can be compared."""


class Verdict(IntEnum):
    CORRECT = 0
    LOOSE = 1
    WRONG_CLASS = 2
    FALSE = 3
    IGNORED = 4


class Judgement(NamedTuple):
    verdicts: Ints
    objects: Ints
    """Each box's row in the truth, or -1."""


class Outcome(NamedTuple):
    """The corrections that one frame needs, or many."""

    objects: int = 0
    correct: int = 0
    loose: int = 0
    wrong_class: int = 0
    false: int = 0
    flagged: int = 0
    wrong_flagged: int = 0

    @property
    def missed(self) -> int:
        return self.objects - self.correct - self.loose - self.wrong_class

    @property
    def wrong(self) -> int:
        return self.loose + self.wrong_class + self.false

    @property
    def seconds(self) -> float:
        return (
            COSTS.missed_seconds * self.missed
            + COSTS.loose_seconds * self.loose
            + COSTS.wrong_class_seconds * self.wrong_class
            + COSTS.false_seconds * self.false
        )

    @property
    def effort(self) -> float:
        """Correction time as a share of the time to draw every object."""
        return self.seconds / (COSTS.missed_seconds * max(self.objects, 1))

    @property
    def flagged_share(self) -> float:
        return self.flagged / max(self.correct + self.wrong, 1)

    @property
    def errors_flagged(self) -> float:
        return self.wrong_flagged / self.wrong if self.wrong else 1.0


def total(outcomes: Iterable[Outcome]) -> Outcome:
    return Outcome(*map(sum, zip(*outcomes, strict=True)))


def judge(boxes: Floats, labels: Ints, truth: Truth) -> Judgement:
    """Match one to one: most objects first, then by overlap, with a bonus for the right class."""
    same_object, good_fit = iou_thresholds(truth.boxes)
    overlap = iou(boxes, truth.boxes)
    right_class = labels[:, None] == truth.labels
    gain = np.where(overlap >= same_object, 1 + overlap + 0.2 * right_class, 0)
    pairs = linear_sum_assignment(gain, maximize=True)
    rows, objects = (side[gain[pairs] > 0] for side in pairs)
    verdicts = np.where(half_inside(boxes, truth.ignored), Verdict.IGNORED, Verdict.FALSE)
    fitting = np.where(right_class[rows, objects], Verdict.CORRECT, Verdict.WRONG_CLASS)
    verdicts[rows] = np.where(overlap[rows, objects] < good_fit[objects], Verdict.LOOSE, fitting)
    matches = np.full(len(boxes), -1)
    matches[rows] = objects
    return Judgement(verdicts, matches)


def count(judgement: Judgement, truth: Truth, flagged: Mask | None = None) -> Outcome:
    verdicts = judgement.verdicts
    right, loose, misnamed, false, _ = np.bincount(verdicts, minlength=len(Verdict)).tolist()
    marked = verdicts[:0] if flagged is None else verdicts[flagged & (verdicts != Verdict.IGNORED)]
    wrong_marked = int((marked != Verdict.CORRECT).sum())
    return Outcome(len(truth.boxes), right, loose, misnamed, false, len(marked), wrong_marked)


def correct(
    boxes: Floats, judgement: Judgement, truth: Truth, tracks: Ints | None = None
) -> Correction:
    """Leave boxes that fit as proposed; relabel, move, delete and draw the rest.

    A proposed box that stays, moved or not, keeps its track.
    """
    fitting = (judgement.objects >= 0) & (judgement.verdicts != Verdict.LOOSE)
    result, measured = truth.boxes.copy(), np.ones(len(truth.boxes), np.bool_)
    result[judgement.objects[fitting]] = boxes[fitting]
    measured[judgement.objects[fitting]] = False
    kept, matched = np.full(len(result), NO_TRACK), judgement.objects >= 0
    if tracks is not None:
        kept[judgement.objects[matched]] = tracks[matched]
    return Correction(result, truth.labels, measured, truth.ignored, kept)
