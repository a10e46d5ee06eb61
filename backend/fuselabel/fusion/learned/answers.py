"""The corrections of a pool's frames, and what they say of any box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import Bank, Correction
from fuselabel.fusion.learned.pool import run_starts
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import good_fit_iou, same_object_iou
from fuselabel.geometry.overlap import mostly_inside, overlapping_pairs

FALSE_ALARM = -1
IGNORED = -2
SAME_CLASS_BONUS = 0.2


class Answers(NamedTuple):
    boxes: Floats
    labels: Ints
    measured: Mask
    starts: Ints
    regions: Floats
    region_starts: Ints


def pool_answers(corrections: Sequence[Correction], bank: Bank) -> Answers:
    def starts(parts: Sequence[Floats]) -> Ints:
        return np.cumsum([0, *map(len, parts)])

    boxes = [correction.boxes for correction in corrections]
    regions = [correction.ignored for correction in corrections]
    labels = np.concatenate([correction.labels for correction in corrections])
    return Answers(
        boxes=np.concatenate(boxes),
        # An object of an archived class is neither an object to find nor background.
        labels=np.where(bank.is_active(labels), labels, IGNORED),
        measured=np.concatenate([correction.measured for correction in corrections]),
        starts=starts(boxes),
        regions=np.concatenate(regions),
        region_starts=starts(regions),
    )


def claim_objects(
    boxes: Floats, labels: Ints, groups: Ints, groups_per_frame: int, answers: Answers
) -> tuple[Ints, Mask]:
    """Each box's object (or FALSE_ALARM, or IGNORED), and whether it fits that object well.

    Within a group, boxes take objects in the order given. A box is thus judged by what it adds
    to the surer ones before it, which is what deciding to show it needs.
    """
    starts = run_starts(groups, (len(answers.starts) - 1) * groups_per_frame)
    boxes = boxes.reshape(-1, answers.boxes.shape[1])
    return _claim(boxes, labels, starts, groups_per_frame, answers)


@kernel
def _claim(
    boxes: Floats, labels: Ints, groups: Ints, groups_per_frame: int, answers: Answers
) -> tuple[Ints, Mask]:
    objects = np.full(len(boxes), FALSE_ALARM, np.int64)
    fits = np.zeros(len(boxes), np.bool_)
    taken_by = np.full(len(answers.boxes), -1, np.int64)
    for group in range(len(groups) - 1):
        frame, first = group // groups_per_frame, groups[group]
        truth = answers.boxes[answers.starts[frame] : answers.starts[frame + 1]]
        regions = answers.regions[answers.region_starts[frame] : answers.region_starts[frame + 1]]
        starts, columns, overlaps = overlapping_pairs(boxes[first : groups[group + 1]], truth)
        for row in range(first, groups[group + 1]):
            best = 0.0
            for slot in range(starts[row - first], starts[row - first + 1]):
                j, overlap = answers.starts[frame] + columns[slot], overlaps[slot]
                if taken_by[j] != group and overlap >= same_object_iou(answers.boxes, j):
                    merit = overlap + SAME_CLASS_BONUS * (labels[row] == answers.labels[j])
                    if merit > best:
                        best, objects[row] = merit, j
                        fits[row] = overlap >= good_fit_iou(answers.boxes, j)
            if objects[row] >= 0:
                taken_by[objects[row]] = group
                if answers.labels[objects[row]] == IGNORED:
                    objects[row] = IGNORED
            elif mostly_inside(boxes, row, regions):
                objects[row] = IGNORED
    return objects, fits
