"""One detector's boxes on one frame, as stored: arrays, in the detector's own classes.

Classes are mapped when reading, so a changed class map needs no detector to run again.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuselabel.fusion import Detections
from fuselabel.geometry import RECTANGLE

BOX_TYPE, LABEL_TYPE, SCORE_TYPE, PROBABILITY_TYPE = "<f8", "<u2", "<f8", "<f4"
# The lowest score that detectors' boxes are kept with, too.
MIN_ANSWER_SHARE = 0.05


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


def unpack_raw(packed: bytes, box_length: int) -> tuple[NDArray[np.float64], NDArray[np.uint16]]:
    """Every stored box, with its label among the detector's own classes."""
    box_bytes, label_bytes, _, _ = msgspec.msgpack.decode(packed)
    boxes = np.frombuffer(box_bytes, BOX_TYPE).reshape(-1, box_length)
    return boxes, np.frombuffer(label_bytes, LABEL_TYPE)


class ClassMapper:
    def __init__(self, class_map: Sequence[int | None]) -> None:
        self.targets = np.array([-1 if t is None else t for t in class_map], np.int64)
        self.known = tuple(sorted({target for target in class_map if target is not None}))
        self._mapped = np.flatnonzero(self.targets >= 0)
        self._columns = np.searchsorted(self.known, self.targets[self._mapped])

    def unpack(
        self, packed: bytes, box_length: int, cues: NDArray[np.float64] | None = None
    ) -> Detections:
        """Leave out boxes of unmapped classes, and those that clipping has left with no size.

        `cues` has a row for each stored box.
        """
        box_bytes, label_bytes, score_bytes, probability_bytes = msgspec.msgpack.decode(packed)
        boxes = np.frombuffer(box_bytes, BOX_TYPE).reshape(-1, box_length)
        labels = self.targets[np.frombuffer(label_bytes, LABEL_TYPE)]
        sides = boxes[:, 2:] - boxes[:, :2] if box_length == 4 else boxes[:, 3:6]
        keep = (labels >= 0) & (sides > 0).all(axis=1)
        distributions = None
        if probability_bytes:
            own = np.frombuffer(probability_bytes, PROBABILITY_TYPE).reshape(len(boxes), -1)
            distributions = self._by_known_class(own[keep])
        scores = np.frombuffer(score_bytes, SCORE_TYPE)
        kept_cues = None if cues is None else cues[keep]
        return Detections(boxes[keep], labels[keep], scores[keep], distributions, cues=kept_cues)

    def unpack_answer(self, packed: bytes) -> Detections:
        """A classifier's one row. It names the project's class that its own classes add up to."""
        box_bytes, _, _, probability_bytes = msgspec.msgpack.decode(packed)
        if not (probability_bytes and self.known):
            return self.unpack(packed, RECTANGLE)
        shares = self._by_known_class(np.frombuffer(probability_bytes, PROBABILITY_TYPE)[None])
        shares = shares[shares.max(axis=1) >= MIN_ANSWER_SHARE]
        boxes = np.frombuffer(box_bytes, BOX_TYPE)[None][: len(shares)]
        labels = np.array(self.known)[shares.argmax(axis=1)]
        return Detections(boxes, labels, shares.max(axis=1), shares)

    def _by_known_class(self, own: NDArray[np.float32]) -> NDArray[np.float64]:
        summed = np.zeros((len(own), len(self.known)))
        # The detector may have gained classes since this row was stored.
        stored = self._mapped < own.shape[1]
        np.add.at(summed.T, self._columns[stored], own.T[self._mapped[stored]])
        return summed
