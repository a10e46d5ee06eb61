"""The calls that the server, the replay and the benchmarks share."""

from collections.abc import Sequence

import numpy as np

from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import Bank, Correction, Detections, Detector, Frame, Proposal
from fuselabel.fusion.evidence import tally
from fuselabel.fusion.learned.forest import evaluate, flatten
from fuselabel.fusion.learned.model import Model
from fuselabel.fusion.learned.proposer import propose_learned
from fuselabel.fusion.learned.training import fit_model
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.vote import propose_by_vote
from fuselabel.geometry import Ints, match_boxes

FIT_WINDOW = 2000
"""How many of the latest checked frames a fit uses."""


def refit_due(frames_learned: int, frames_at_last_fit: int) -> bool:
    """Often at first, then as the evidence grows by a quarter, and at least every 500 frames."""
    return frames_learned - frames_at_last_fit >= min(max(3, frames_at_last_fit // 4), 500)


def fit(
    examples: Sequence[tuple[Frame, Correction]], bank: Bank, settings: FusionSettings
) -> Model | None:
    """Fit to checked frames, oldest first. None if they are too few, or the method needs none."""
    return fit_model(examples, bank, settings) if settings.method == "learned" else None


def propose(
    frame: Frame, bank: Bank, counts: Counts, model: Model | None, settings: FusionSettings
) -> Proposal:
    """Fuse one frame. This changes nothing."""
    if settings.method == "learned" and bank.detectors:
        return propose_learned(frame, bank, counts, model, settings)
    return propose_by_vote(frame, bank, counts, settings)


def link_tracks(frame: Frame, correction: Correction) -> Ints:
    """The correction's tracks, where objects without one join a neighbour's unclaimed track."""
    tracks = correction.tracks.copy()
    for neighbour in sorted(frame.neighbours, key=lambda one: (abs(one.gap), one.gap)):
        if (other := neighbour.correction) is not None:
            free = np.flatnonzero((other.tracks >= 0) & ~np.isin(other.tracks, tracks))
            rows = np.flatnonzero(tracks < 0)
            partner = match_boxes(correction.boxes[rows], other.boxes[free])[0]
            tracks[rows[partner >= 0]] = other.tracks[free[partner[partner >= 0]]]
    return tracks


def warm_up() -> None:
    """Compile every kernel, or load it from the disk cache."""
    bank = Bank((Detector(0, (0,)),), (0,))
    boxes, labels = np.array([[0.0, 0.0, 1.0, 1.0]]), np.zeros(1, np.int64)
    frame = Frame({0: Detections(boxes, labels, np.ones(1))}, (1, 1))
    counts = Counts()
    counts.add(tally(frame, Correction(boxes, labels, np.ones(1, np.bool_), boxes[:0]), bank))
    propose(frame, bank, counts, None, FusionSettings(method="vote"))
    propose(frame, bank, counts, None, FusionSettings())
    evaluate(*flatten([]), boxes)
