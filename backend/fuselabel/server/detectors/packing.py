"""One detector's boxes on one frame, as stored: arrays, in the detector's own classes.

Classes are mapped when reading, so a changed class map needs no detector to run again.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from fuselabel.fusion import Detections

BOX_TYPE, LABEL_TYPE, SCORE_TYPE, PROBABILITY_TYPE = "<f8", "<u2", "<f8", "<f4"


def pack(
    boxes: ArrayLike, labels: ArrayLike, scores: ArrayLike, distributions: ArrayLike | None
) -> bytes:
    return msgspec.msgpack.encode(
        (
            np.asarray(boxes, BOX_TYPE).tobytes(),
            np.asarray(labels, LABEL_TYPE).tobytes(),
            np.asarray(scores, SCORE_TYPE).tobytes(),
            b"" if distributions is None else np.asarray(distributions, PROBABILITY_TYPE).tobytes(),
        )
    )


class ClassMapper:
    def __init__(self, class_map: Sequence[int | None]) -> None:
        self.targets = np.array([-1 if t is None else t for t in class_map], np.int64)
        self.known = tuple(sorted({target for target in class_map if target is not None}))
        self._mapped = np.flatnonzero(self.targets >= 0)
        self._columns = np.searchsorted(self.known, self.targets[self._mapped])

    def unpack(self, packed: bytes, box_length: int) -> Detections:
        """Leave out boxes of unmapped classes, and those that clipping has left with no size."""
        box_bytes, label_bytes, score_bytes, probability_bytes = msgspec.msgpack.decode(packed)
        boxes = np.frombuffer(box_bytes, BOX_TYPE).reshape(-1, box_length)
        labels = self.targets[np.frombuffer(label_bytes, LABEL_TYPE)]
        sides = boxes[:, 2:] - boxes[:, :2] if box_length == 4 else boxes[:, 3:6]
        keep = (labels >= 0) & (sides > 0).all(axis=1)
        distributions = None
        if probability_bytes:
            own = np.frombuffer(probability_bytes, PROBABILITY_TYPE).reshape(len(boxes), -1)[keep]
            distributions = np.zeros((len(own), len(self.known)))
            np.add.at(distributions.T, self._columns, own.T[self._mapped])
        scores = np.frombuffer(score_bytes, SCORE_TYPE)
        return Detections(boxes[keep], labels[keep], scores[keep], distributions)
