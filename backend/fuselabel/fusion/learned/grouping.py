"""The compiled loops that group boxes into candidates and describe their surroundings."""

import math

import numpy as np

from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import box_size, same_object_iou
from fuselabel.geometry.overlap import TINY, overlapping_pairs

LEAST_CHANCE = 0.01
OTHER_CLASS_IOU = 0.1
SAME_CLASS_MERIT = 0.3


@kernel
def group_boxes(
    boxes: Floats,
    labels: Ints,
    sources: Ints,
    chances: Floats,
    masses: Floats,
    frames: Ints,
    detectors: int,
) -> tuple[Ints, Ints, Floats, Floats]:
    """From the surest box down, each free box takes the best free box of every other detector.

    Returns each group's first box, its members by detector, how strongly each detector has any
    box there, member or not, and the sums of all boxes' masses times their IoU to the power of
    1, 2 and 3.
    """
    seeds = np.empty(len(boxes), np.int64)
    members = np.full((len(boxes), detectors), -1, np.int64)
    nearby, merits = np.zeros((len(boxes), detectors)), np.zeros((len(boxes), detectors))
    moments = np.zeros((len(boxes), 3))
    taken = np.zeros(len(boxes), np.bool_)
    count = 0
    for frame in range(len(frames) - 1):
        first, own = frames[frame], boxes[frames[frame] : frames[frame + 1]]
        starts, columns, overlaps = overlapping_pairs(own, own)
        for seed in range(first, frames[frame + 1]):
            if taken[seed] or chances[seed] < LEAST_CHANCE:
                continue
            needed = same_object_iou(boxes, seed)
            for slot in range(starts[seed - first], starts[seed - first + 1]):
                row, overlap = first + columns[slot], overlaps[slot]
                source, agrees = sources[row], labels[row] == labels[seed]
                nearby[count, source] = max(nearby[count, source], chances[row] * overlap)
                moments[count, 0] += masses[row] * overlap
                moments[count, 1] += masses[row] * overlap**2
                moments[count, 2] += masses[row] * overlap**3
                if not taken[row] and overlap >= needed + OTHER_CLASS_IOU * (not agrees):
                    merit = overlap + chances[row] + SAME_CLASS_MERIT * agrees
                    if merit > merits[count, source]:
                        merits[count, source], members[count, source] = merit, row
            seeds[count], members[count, sources[seed]] = seed, seed
            for source in range(detectors):
                if members[count, source] >= 0:
                    taken[members[count, source]] = True
            count += 1
    return seeds[:count], members[:count], nearby[:count], moments[:count]


@kernel
def weigh_classes(
    members: Ints, starts: Ints, labels: Ints, weights: Floats, confusion: Floats
) -> tuple[Floats, Floats]:
    """Two class distributions for each group: as named, and through the confusion matrices."""
    named = np.zeros((len(members), confusion.shape[2]))
    meant = np.zeros((len(members), confusion.shape[2]))
    for group in range(len(members)):
        total = 0.0
        for source in range(members.shape[1]):
            row = members[group, source]
            if row >= 0:
                for naming in range(starts[row], starts[row + 1]):
                    label = labels[naming]
                    named[group, label] += weights[naming]
                    total += weights[naming]
                    for true in range(confusion.shape[2]):
                        meant[group, true] += weights[naming] * confusion[source, label, true]
        for label in range(confusion.shape[2]):
            named[group, label] /= total
            meant[group, label] /= total
    return named, meant


@kernel
def measure_rivals(boxes: Floats, labels: Ints, chances: Floats, frames: Ints) -> Floats:
    """How each candidate lies among the others of its frame, which come surest first.

    Columns: IoU with a surer one of its class, and of another class; its share inside a surer
    one of its class, and of another class; the share of a surer one of its class inside it; the
    backing it has from less sure ones of its class; its share inside one of those.
    """
    rivals = np.zeros((len(boxes), 7))
    for frame in range(len(frames) - 1):
        first, own = frames[frame], boxes[frames[frame] : frames[frame + 1]]
        starts, columns, overlaps = overlapping_pairs(own, own)
        for row in range(first, frames[frame + 1]):
            size = max(box_size(boxes, row), TINY)
            for slot in range(starts[row - first], starts[row - first + 1]):
                rival, overlap = first + columns[slot], overlaps[slot]
                other = int(labels[rival] != labels[row])
                rival_size = max(box_size(boxes, rival), TINY)
                weight = math.sqrt(chances[rival])
                common = weight * overlap * (size + rival_size) / (1 + overlap)
                if rival < row:
                    rivals[row, other] = max(rivals[row, other], weight * overlap)
                    rivals[row, 2 + other] = max(rivals[row, 2 + other], common / size)
                    rivals[row, 4] = max(rivals[row, 4], (1 - other) * common / rival_size)
                elif rival > row and not other:
                    rivals[row, 5] = min(rivals[row, 5] + chances[rival] * overlap, 1.0)
                    rivals[row, 6] = max(rivals[row, 6], (common / size) ** 2)
    return rivals
