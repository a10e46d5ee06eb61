"""The detections of one frame or of many, in one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import CUES, Bank, Frame
from fuselabel.fusion.learned.scores import score_bins
from fuselabel.fusion.stack import stack_detections
from fuselabel.geometry import RECTANGLE, Floats, Ints, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import SMALL_AREA, SMALL_VOLUME
from fuselabel.geometry.overlap import overlapping_pairs

REPEAT_IOU = 0.8


class Namings(NamedTuple):
    """The labels that a detector gave each box: its own, and those of its repeats."""

    starts: Ints
    labels: Ints
    sources: Ints
    bins: Ints


@dataclass(frozen=True, eq=False)
class Pool:
    """Boxes by frame, then detector, then falling score, without a detector's own repeats."""

    boxes: Floats
    labels: Ints
    scores: Floats
    bins: Ints
    frames: Ints
    sources: Ints
    """Positions in the bank."""
    rows: Ints
    """Rows in the detector's own detections."""
    cues: Floats
    """One column for each of `CUES`; NaN where unknown."""
    namings: Namings
    ran: Mask
    """By frame and source."""
    sizes: Floats
    """Each frame's width and height, or ones."""


def run_starts(owners: Ints, count: int) -> Ints:
    """Where the run of each owner starts in a sorted array, and where the last one ends."""
    return owners.searchsorted(np.arange(count + 1))


def relative_sizes(boxes: Floats) -> Floats:
    """As multiples of the size under which an object is small."""
    if boxes.shape[1] == RECTANGLE:
        return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) / SMALL_AREA
    return boxes[:, 3] * boxes[:, 4] * boxes[:, 5] / SMALL_VOLUME


def pool_frames(frames: Sequence[Frame], bank: Bank) -> Pool:
    stacks = [stack_detections(frame, bank) for frame in frames]
    filled = [stack for stack in stacks if len(stack.labels)] or stacks[:1]
    boxes = np.concatenate([stack.boxes for stack in filled])
    labels = np.concatenate([stack.labels for stack in filled])
    scores = np.concatenate([stack.scores for stack in filled])
    starts = np.array([stack.starts for stack in stacks])
    lengths = (starts[:, 1:] - starts[:, :-1]).ravel()
    groups = np.arange(len(lengths)).repeat(lengths)
    order = np.lexsort((-scores, groups))
    order = order[(bank.is_active(labels) & np.isfinite(scores))[order]]
    originals = _find_originals(boxes[order], run_starts(groups[order], len(lengths)))
    is_original = originals == np.arange(len(order))
    kept, named = order[is_original], order[originals.argsort(kind="stable")]
    owners, sources = np.divmod(groups, max(len(bank.ids), 1))
    bins = score_bins(scores)
    naming_starts = np.append(0, np.bincount(originals)[is_original.nonzero()[0]].cumsum())
    return Pool(
        boxes=boxes[kept],
        labels=labels[kept],
        scores=scores[kept],
        bins=bins[kept],
        frames=owners[kept],
        sources=sources[kept],
        rows=kept - (lengths.cumsum() - lengths)[groups[kept]],
        cues=_cues(frames, bank, lengths)[kept],
        namings=Namings(naming_starts, labels[named], sources[named], bins[named]),
        ran=np.array([stack.ran for stack in stacks]),
        sizes=np.array([frame.size or (1, 1) for frame in frames], np.float64),
    )


def _cues(frames: Sequence[Frame], bank: Bank, lengths: Ints) -> Floats:
    cues = np.full((lengths.sum(), len(CUES)), np.nan)
    outputs = (frame.detections.get(detector_id) for frame in frames for detector_id in bank.ids)
    for found, end in zip(outputs, lengths.cumsum().tolist(), strict=True):
        if found and found.cues is not None:
            cues[end - len(found.cues) : end] = found.cues
    return cues


def line_up(frame: Frame, bank: Bank) -> tuple[bool, ...]:
    """Which detectors ran, and then which cues are known for any box."""
    known = np.zeros(len(CUES), np.bool_)
    for found in frame.detections.values():
        if found.cues is not None:
            known |= np.isfinite(found.cues).any(axis=0)
    return (*(detector_id in frame.detections for detector_id in bank.ids), *known.tolist())


@kernel
def _find_originals(boxes: Floats, groups: Ints) -> Ints:
    """Many detectors list one box under several classes. Point each at the surest of them."""
    originals = np.empty(len(boxes), np.int64)
    for group in range(len(groups) - 1):
        first, own = groups[group], boxes[groups[group] : groups[group + 1]]
        starts, columns, overlaps = overlapping_pairs(own, own)
        for i in range(len(own)):
            originals[first + i], best = first + i, REPEAT_IOU
            for slot in range(starts[i], starts[i + 1]):
                j = columns[slot]
                if j < i and originals[first + j] == first + j and overlaps[slot] > best:
                    originals[first + i], best = first + j, overlaps[slot]
    return originals
