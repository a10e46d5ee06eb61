"""COCO's average precision for rectangles, as pycocotools gives it for objects of all sizes."""

from collections.abc import Mapping

import numpy as np

from fuselabel.fusion.learned.answers import Answers
from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import box_size
from fuselabel.geometry.overlap import TINY, pair_intersection, pair_iou
from fuselabel.metrics.matches import (
    RECALL_LEVELS,
    RECORD_FIELDS,
    Found,
    Records,
    new_records,
    ranked_by_class,
)

RECORD = np.dtype(RECORD_FIELDS)
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AT_50, AT_75 = 0, 5
MOST_PER_CLASS = 100
"""Of one frame's boxes, the surest that count."""
EVERY_THRESHOLD = 2 ** len(IOU_THRESHOLDS) - 1
ANY_CLASS = -1


def match(found: Found, answers: Answers, region_labels: Ints | None = None) -> Records:
    """An ignore region is a crowd of every class, unless `region_labels` gives it one."""
    if region_labels is None:
        region_labels = np.full(len(answers.regions), ANY_CLASS)
    order = np.lexsort((-found.scores, found.labels, found.frames))
    ranked, records = found.take(order), new_records(found, RECORD)
    hits, excused = _match(ranked.frames, ranked.boxes, ranked.labels, answers, region_labels)
    records["hits"][order], records["excused"][order] = hits, excused
    return records


@kernel
def _match(
    frames: Ints, boxes: Floats, labels: Ints, answers: Answers, region_labels: Ints
) -> tuple[Ints, Ints]:
    hits, excused = np.zeros(len(boxes), np.int64), np.zeros(len(boxes), np.int64)
    taken = np.zeros(len(answers.boxes), np.int64)
    near, overlaps = np.zeros(len(answers.boxes), np.int64), np.zeros(len(answers.boxes))
    first = 0
    for row in range(len(boxes)):
        frame, label = frames[row], labels[row]
        if frame != frames[first] or label != labels[first]:
            first = row
        if row - first >= MOST_PER_CLASS:
            excused[row] = EVERY_THRESHOLD
            continue
        count, inside = 0, 0.0
        for j in range(answers.starts[frame], answers.starts[frame + 1]):
            if answers.labels[j] == label:
                near[count], overlaps[count] = j, pair_iou(boxes, row, answers.boxes, j)
                count += overlaps[count] >= IOU_THRESHOLDS[0]
        for j in range(answers.region_starts[frame], answers.region_starts[frame + 1]):
            if region_labels[j] == ANY_CLASS or region_labels[j] == label:
                common = pair_intersection(boxes, row, answers.regions, j)
                inside = max(inside, common / max(box_size(boxes, row), TINY))
        for step in range(len(IOU_THRESHOLDS)):
            bit, best, needed = 1 << step, -1, IOU_THRESHOLDS[step]
            for slot in range(count):
                if overlaps[slot] >= needed and not taken[near[slot]] & bit:
                    best, needed = near[slot], overlaps[slot]
            if best >= 0:
                taken[best] |= bit
                hits[row] |= bit
            elif inside >= needed:
                excused[row] |= bit
    return hits, excused


def average_precisions(records: Records, objects: Mapping[int, int]) -> dict[int, Floats]:
    """For each class that has `objects`, its AP at each threshold. List records by rising frame."""
    return {
        label: _average_precision(
            own["hits"].astype(np.int64), own["excused"].astype(np.int64), objects[label]
        )
        for label, own in ranked_by_class(records, objects)
    }


@kernel
def _average_precision(hits: Ints, excused: Ints, objects: int) -> Floats:
    averages, precisions = np.zeros(len(IOU_THRESHOLDS)), np.zeros(len(hits))
    for step in range(len(IOU_THRESHOLDS)):
        right, counted = 0, 0
        for row in range(len(hits)):
            hit = hits[row] >> step & 1
            counted += 1 - (excused[row] >> step & 1)
            if hit:
                precisions[right] = (right + 1) / counted
            right += hit
        # From full recall down, each level takes the best precision at or beyond it.
        best = 0.0
        for level in range(len(RECALL_LEVELS) - 1, -1, -1):
            while right and right / objects >= RECALL_LEVELS[level]:
                right -= 1
                best = max(best, precisions[right])
            averages[step] += best / len(RECALL_LEVELS)
    return averages
