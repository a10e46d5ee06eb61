"""What fusion is compared with. All but copying see the truth in advance, which flatters them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from fuselabel.formats.replay_set import ReplaySet, Truth
from fuselabel.fusion import Correction, Detections, Frame
from fuselabel.fusion.learned.answers import FALSE_ALARM, claim_objects, pool_answers
from fuselabel.fusion.stack import stack_detections
from fuselabel.geometry import Floats, Ints, Mask, iou
from fuselabel.geometry.boxes import iou_thresholds
from fuselabel.replay.annotator import COSTS, correct, count, judge
from fuselabel.replay.runner import Step


def _seconds_saved(fits: Mask, right_class: Mask) -> Floats:
    """By a box that shows an object."""
    fixing = np.where(fits, COSTS.wrong_class_seconds * ~right_class, COSTS.loose_seconds)
    return COSTS.missed_seconds - fixing


def best_thresholds(data: ReplaySet, order: Sequence[int], outputs: Sequence[Detections]) -> Floats:
    """By class, the lowest score to keep that leaves the least work on these frames."""
    truths = [data.truths[index] for index in order]
    corrections = [Correction(b, k, np.ones(len(b), np.bool_), r) for b, k, r, _ in truths]
    answers = pool_answers(corrections, data.bank)
    frames = np.arange(len(outputs)).repeat([len(found.labels) for found in outputs])
    scores = np.concatenate([found.scores for found in outputs])
    ranked = np.lexsort((-scores, frames))
    boxes = np.concatenate([found.boxes for found in outputs])[ranked]
    labels, scores = np.concatenate([found.labels for found in outputs])[ranked], scores[ranked]
    objects, fits = claim_objects(boxes, labels, frames, 1, answers)
    saved, real = -COSTS.false_seconds * (objects == FALSE_ALARM), objects >= 0
    saved[real] = _seconds_saved(fits[real], labels[real] == answers.labels[objects[real]])
    thresholds = np.full(len(data.class_names), np.inf)
    for label in np.unique(labels):
        levels, level_of = np.unique(-scores[labels == label], return_inverse=True)
        gains = np.bincount(level_of, saved[labels == label]).cumsum()
        if gains.max() > 0:
            thresholds[label] = -levels[gains.argmax()]
    return thresholds


def above(found: Detections, thresholds: Floats) -> Detections:
    kept = found.scores >= thresholds[found.labels]
    return Detections(found.boxes[kept], found.labels[kept], found.scores[kept])


def with_tuned_detectors(data: ReplaySet, order: Sequence[int]) -> ReplaySet:
    """The set with each detector cut at its best threshold for each class."""
    thresholds = {
        d: best_thresholds(data, order, [data.frames[index].detections[d] for index in order])
        for d in data.bank.ids
    }
    frames = [
        Frame({d: above(frame.detections[d], cuts) for d, cuts in thresholds.items()}, frame.size)
        for frame in data.frames
    ]
    return replace(data, frames=frames)


def show(index: int, boxes: Floats, labels: Ints, scores: Floats, truth: Truth) -> Step:
    judgement, unflagged = judge(boxes, labels, truth), np.zeros(len(boxes), np.bool_)
    return Step(
        index, boxes, labels, scores, unflagged, judgement.verdicts, count(judgement, truth)
    )


def one_detector(data: ReplaySet, order: Sequence[int], detector_id: int) -> Iterator[Step]:
    for index in order:
        found = data.frames[index].detections[detector_id]
        yield show(index, found.boxes, found.labels, found.scores, data.truths[index])


def copy_last(data: ReplaySet, order: Sequence[int]) -> Iterator[Step]:
    """The last corrected frame of the scene, unchanged."""
    last: dict[str, Correction] = {}
    for index in order:
        scene, truth = data.keys[index][0], data.truths[index]
        copied = last.get(scene)
        boxes, labels = (
            (copied.boxes, copied.labels) if copied else (truth.boxes[:0], truth.labels[:0])
        )
        yield show(index, boxes, labels, np.ones(len(boxes)), truth)
        last[scene] = correct(boxes, judge(boxes, labels, truth), truth)


def best_choice(data: ReplaySet, order: Sequence[int]) -> Iterator[Step]:
    """For each object, the raw box that saves most; no box is moved or renamed."""
    for index in order:
        stack, truth = stack_detections(data.frames[index], data.bank), data.truths[index]
        same_object, good_fit = iou_thresholds(truth.boxes)
        overlap = iou(stack.boxes, truth.boxes)
        saved = _seconds_saved(overlap >= good_fit, stack.labels[:, None] == truth.labels)
        gain = np.where(overlap >= same_object, saved + 1e-3 * overlap, 0)
        pairs = linear_sum_assignment(gain, maximize=True)
        rows = pairs[0][gain[pairs] > 0]
        yield show(index, stack.boxes[rows], stack.labels[rows], stack.scores[rows], truth)
