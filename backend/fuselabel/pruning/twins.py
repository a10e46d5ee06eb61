"""Detectors that give the very same boxes, which takes no fit to see."""

from collections.abc import Sequence
from itertools import combinations, count

import numpy as np

from fuselabel.fusion import Bank, Detections, Frame
from fuselabel.pruning.limits import is_negligible

TWIN_FRAMES = next(frames for frames in count(1) if is_negligible(0, frames))
"""So many frames without a difference show that differences are negligibly rare."""


def identical_pairs(frames: Sequence[Frame], bank: Bank) -> list[tuple[int, int]]:
    """The `agreeing_pairs`, if the frames are enough. Two that found nothing show no likeness."""
    if len(frames) < TWIN_FRAMES:
        return []
    pairs = agreeing_pairs(frames, bank)
    return [(a, b) for a, b in pairs if any(len(frame.detections[a].labels) for frame in frames)]


def agreeing_pairs(frames: Sequence[Frame], bank: Bank) -> list[tuple[int, int]]:
    """Pairs that ran on all these frames, and gave the same boxes and labels in the same ranking.

    Fusion calibrates each detector's scores, so their scale makes no difference.
    """
    pairs = list(combinations(bank.ids, 2))
    for frame in frames:
        ids = {i for pair in pairs for i in pair} & frame.detections.keys()
        outputs = {i: _fingerprint(frame.detections[i]) for i in ids}
        pairs = [(a, b) for a, b in pairs if a in outputs and outputs[a] == outputs.get(b)]
    return pairs


def _fingerprint(found: Detections) -> bytes:
    order = np.lexsort((*found.boxes.T, found.labels, -found.scores))
    return found.boxes[order].tobytes() + found.labels[order].tobytes()
