"""All of a frame's detections in one set of arrays, in the bank's order."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import Bank, Detections, Frame
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.boxes import ground_bounds

# What fusion reads of one detector on one frame, as its work grows with the overlapping pairs.
MOST_BOXES = 1000
DEEPEST_PILE = 200
MOST_PAIRS = DEEPEST_PILE * (DEEPEST_PILE - 1) // 2
LEFT_OUT = -1


class Stack(NamedTuple):
    boxes: Floats
    labels: Ints
    """LEFT_OUT, which is no active class, for a box past the limits."""
    scores: Floats
    starts: Ints
    """The detector at position d owns rows `starts[d]:starts[d + 1]`."""
    ran: Mask


@cache
def no_detections(box_columns: int) -> Detections:
    return Detections(np.empty((0, box_columns)), np.empty(0, np.int64), np.empty(0))


def stack_detections(frame: Frame, bank: Bank) -> Stack:
    parts, starts, ran = [], [0], []
    for detector_id in bank.ids:
        found = frame.detections.get(detector_id)
        ran.append(found is not None)
        if found is None or not len(found.labels):
            starts.append(starts[-1])
        else:
            parts.append(found)
            starts.append(starts[-1] + len(found.labels))
    parts = parts or [no_detections(frame.box_columns)]
    return Stack(
        np.concatenate([part.boxes for part in parts]),
        np.concatenate([_labels_within_limits(part, bank) for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.array(starts, np.int64),
        np.array(ran, np.bool_),
    )


def _labels_within_limits(found: Detections, bank: Bank) -> Ints:
    """Keep a detector's best boxes, until they are too many or too many pairs of them meet."""
    if len(found.labels) <= DEEPEST_PILE:
        return found.labels
    usable = np.flatnonzero(bank.is_active(found.labels) & np.isfinite(found.scores))
    best = usable[np.argsort(-found.scores[usable], kind="stable")[:MOST_BOXES]]
    left, top, right, bottom = ground_bounds(found.boxes[best]).T.copy()
    starts_before = (left[:, None] < right) & (top[:, None] < bottom)
    pairs = np.tril(starts_before & starts_before.T, -1).sum(axis=1).cumsum()
    kept = best[pairs <= MOST_PAIRS]
    labels = np.full_like(found.labels, LEFT_OUT)
    labels[kept] = found.labels[kept]
    return labels
