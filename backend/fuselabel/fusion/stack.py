"""All of a frame's detections in one set of arrays, in the bank's order."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import Bank, Detections, Frame
from fuselabel.geometry import Floats, Ints, Mask


class Stack(NamedTuple):
    boxes: Floats
    labels: Ints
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
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.array(starts, np.int64),
        np.array(ran, np.bool_),
    )
