"""One detector's boxes on many frames, and what is kept of each once it has been matched.

Matching looks at one frame at a time, so its records can be stored with the frame, and any set
of frames can be scored later without a box being read again.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fuselabel.fusion import Detections
from fuselabel.geometry import Floats, Ints

Records: TypeAlias = NDArray[Any]
"""One a box. Bit t of `hits` says that it found an object at threshold t, and bit t of `excused`
that it found none, but lies in an ignore region."""

RECORD_FIELDS = [("label", "<u4"), ("hits", "<u2"), ("excused", "<u2"), ("score", "<f8")]
RECALL_LEVELS = np.linspace(0, 1, 101)


class Found(NamedTuple):
    """By rising frame, and within a frame as the detector listed them."""

    frames: Ints
    boxes: Floats
    labels: Ints
    scores: Floats

    def take(self, rows: Ints) -> "Found":
        return Found(self.frames[rows], self.boxes[rows], self.labels[rows], self.scores[rows])


def pool_found(outputs: Mapping[int, Detections]) -> Found:
    """`outputs` is by each frame's place among the answers, in rising order, and is not empty."""
    found: Sequence[Detections] = list(outputs.values())
    return Found(
        np.repeat(list(outputs), [len(one.labels) for one in found]),
        np.concatenate([one.boxes for one in found]),
        np.concatenate([one.labels for one in found]),
        np.concatenate([one.scores for one in found]),
    )


def new_records(found: Found, dtype: np.dtype[Any]) -> Records:
    records = np.zeros(len(found.labels), dtype)
    records["label"], records["score"] = found.labels, found.scores
    return records


def ranked_by_class(records: Records, objects: Mapping[int, int]) -> Iterator[tuple[int, Records]]:
    """The records of each class that has objects, surest first. Equal scores keep their order."""
    order = np.argsort(records["label"], kind="stable")
    labels, scores = records["label"][order], -records["score"][order]
    classes = sorted(label for label in objects if objects[label])
    starts, ends = (labels.searchsorted(classes, side) for side in ("left", "right"))
    for label, start, end in zip(classes, starts, ends, strict=True):
        yield label, records.take(order[start:end][scores[start:end].argsort(kind="stable")])
