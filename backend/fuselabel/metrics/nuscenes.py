"""nuScenes' average precision, errors and detection score for cuboids, as its devkit gives them.

Two of its five errors are left out: labels have no velocity, and detections no attributes.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.learned.answers import Answers
from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.overlap import TINY, mostly_inside
from fuselabel.metrics.matches import (
    RECALL_LEVELS,
    RECORD_FIELDS,
    Found,
    Records,
    new_records,
    ranked_by_class,
)

RECORD = np.dtype([*RECORD_FIELDS, ("errors", "<f4", 3)])
DISTANCES = np.array([0.5, 1.0, 2.0, 4.0])
"""Between centres on the ground, in metres."""
ERRORS_AT = 2
TRANSLATION, SCALE, ORIENTATION = range(3)
MISSING_ERRORS = ("velocity", "attribute")
LEVELS_COUNTED = RECALL_LEVELS[11:]
LEAST_PRECISION = 0.1
MAP_WEIGHT = 5
# The benchmark's own rules for classes of these names.
SAME_BOTH_WAYS, ROUND = "barrier", "traffic_cone"


class ClassScore(NamedTuple):
    average_precisions: Floats
    """At each of `DISTANCES`."""
    errors: Floats
    """Translation in metres, 1 - IoU once aligned, and orientation in radians (NaN if round)."""


class Summary(NamedTuple):
    mean_average_precision: float
    errors: list[float | None]
    nds: float
    """The weighted mean of the terms that are known."""
    least_nds: float
    """The benchmark's formula, with no marks for the others."""


def match(found: Found, answers: Answers) -> Records:
    # Of equal scores, the devkit takes the later box first.
    order = np.lexsort((found.scores, -found.frames))[::-1]
    ranked, records = found.take(order), new_records(found, RECORD)
    hits, excused, partners = _match(ranked.frames, ranked.boxes, ranked.labels, answers)
    records["hits"][order], records["excused"][order] = hits, excused
    paired = partners >= 0
    errors = _errors(ranked.boxes[paired], answers.boxes[partners[paired]])
    records["errors"][order[paired]] = errors
    return records


@kernel
def _match(frames: Ints, boxes: Floats, labels: Ints, answers: Answers) -> tuple[Ints, Ints, Ints]:
    hits, excused = np.zeros(len(boxes), np.int64), np.zeros(len(boxes), np.int64)
    partners, taken = np.full(len(boxes), -1, np.int64), np.zeros(len(answers.boxes), np.int64)
    near, gaps = np.zeros(len(answers.boxes), np.int64), np.zeros(len(answers.boxes))
    for row in range(len(boxes)):
        frame, count = frames[row], 0
        for j in range(answers.starts[frame], answers.starts[frame + 1]):
            if answers.labels[j] == labels[row]:
                dx, dy = boxes[row, 0] - answers.boxes[j, 0], boxes[row, 1] - answers.boxes[j, 1]
                near[count], gaps[count] = j, math.sqrt(dx * dx + dy * dy)
                count += gaps[count] < DISTANCES[-1]
        regions = answers.regions[answers.region_starts[frame] : answers.region_starts[frame + 1]]
        inside = mostly_inside(boxes, row, regions)
        for step in range(len(DISTANCES)):
            bit, best, within = 1 << step, -1, DISTANCES[step]
            for slot in range(count):
                if gaps[slot] < within and not taken[near[slot]] & bit:
                    best, within = near[slot], gaps[slot]
            if best >= 0:
                taken[best] |= bit
                hits[row] |= bit
            elif inside:
                excused[row] |= bit
            if step == ERRORS_AT:
                partners[row] = best
    return hits, excused, partners


def _errors(boxes: Floats, objects: Floats) -> Floats:
    sizes, true_sizes = boxes[:, 3:6], objects[:, 3:6]
    common = np.minimum(sizes, true_sizes).prod(axis=1)
    union = sizes.prod(axis=1) + true_sizes.prod(axis=1) - common
    shift = np.linalg.norm(boxes[:, :2] - objects[:, :2], axis=1)
    turn = abs((objects[:, 6] - boxes[:, 6] + np.pi) % (2 * np.pi) - np.pi)
    return np.column_stack([shift, 1 - common / np.maximum(union, TINY), turn])


def score_classes(
    records: Records, objects: Mapping[int, int], names: Sequence[str]
) -> dict[int, ClassScore]:
    """For each class that has `objects`. List records by rising frame."""
    return {
        label: _score_class(own, objects[label], names[label])
        for label, own in ranked_by_class(records[::-1], objects)
    }


def _score_class(records: Records, objects: int, name: str) -> ClassScore:
    averages, errors = np.zeros(len(DISTANCES)), np.ones(3)
    for step in range(len(DISTANCES)):
        counted = np.flatnonzero(records["excused"] >> step & 1 == 0)
        hit = records["hits"][counted] >> step & 1 == 1
        if not hit.any():
            continue
        right = hit.cumsum()
        recall, precision = right / objects, right / np.arange(1, len(hit) + 1)
        above_least = np.interp(LEVELS_COUNTED, recall, precision, right=0) - LEAST_PRECISION
        averages[step] = above_least.clip(0).mean() / (1 - LEAST_PRECISION)
        reached = LEVELS_COUNTED[recall[-1] >= LEVELS_COUNTED]
        if step == ERRORS_AT and len(reached):
            cuts = np.interp(reached, recall, records["score"][counted])
            errors = _mean_errors(records.take(counted[hit]), cuts, name)
    if name == ROUND:
        errors[ORIENTATION] = np.nan
    return ClassScore(averages, errors)


def _mean_errors(hits: Records, cuts: Floats, name: str) -> Floats:
    """The mean error of the hits that score above a cut, averaged over the cuts."""
    errors = hits["errors"].astype(float)
    if name == SAME_BOTH_WAYS:
        errors[:, ORIENTATION] = np.minimum(errors[:, ORIENTATION], np.pi - errors[:, ORIENTATION])
    running = errors.cumsum(axis=0) / np.arange(1, len(errors) + 1)[:, None]
    rising = hits["score"][::-1]
    return np.array([np.interp(cuts, rising, column[::-1]).mean() for column in running.T])


def summarise(classes: Collection[ClassScore]) -> Summary:
    mean_ap = float(np.mean([one.average_precisions for one in classes]))
    columns = np.array([one.errors for one in classes]).T
    errors = [None if np.isnan(column).all() else float(np.nanmean(column)) for column in columns]
    marks = [max(0.0, 1 - error) for error in errors if error is not None]
    earned = MAP_WEIGHT * mean_ap + sum(marks)
    every_term = MAP_WEIGHT + len(errors) + len(MISSING_ERRORS)
    return Summary(mean_ap, errors, earned / (MAP_WEIGHT + len(marks)), earned / every_term)
