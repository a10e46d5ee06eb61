"""The calls that the server, the replay and the benchmarks share."""

from collections.abc import Sequence

import numpy as np

from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import Bank, Correction, Detections, Detector, Frame, Neighbour, Proposal
from fuselabel.fusion.evidence import tally
from fuselabel.fusion.learned.forest import evaluate, flatten
from fuselabel.fusion.learned.model import Model
from fuselabel.fusion.learned.proposer import propose_learned
from fuselabel.fusion.learned.training import fit_model, take_record
from fuselabel.fusion.scenes.carrying import carry_learned, fit_scenes
from fuselabel.fusion.scenes.sightings import lay_out
from fuselabel.fusion.scenes.voting import carry_by_vote
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.vote import propose_by_vote

FIT_WINDOW = 2000
"""How many of the latest checked frames a fit uses."""


def refit_due(frames_learned: int, frames_at_last_fit: int) -> bool:
    """Often at first, then as the evidence grows by a quarter, and at least every 500 frames."""
    return frames_learned - frames_at_last_fit >= min(max(3, frames_at_last_fit // 4), 500)


def fit(
    examples: Sequence[tuple[Frame, Correction]], bank: Bank, settings: FusionSettings
) -> Model | None:
    """Fit to checked frames, oldest first. None if they are too few, or the method needs none."""
    record = take_record(examples, bank) if settings.method == "learned" else None
    model = record and fit_model(record, bank, settings)
    return fit_scenes(model, record, bank, settings) if record and model else None


def propose(
    frame: Frame, bank: Bank, counts: Counts, model: Model | None, settings: FusionSettings
) -> Proposal:
    """Fuse one frame. This changes nothing."""
    learned = settings.method == "learned" and bank.detectors
    if frame.neighbours and (window := lay_out(frame)).checked:
        if learned:
            return carry_learned(frame, window, bank, counts, model, settings)
        return carry_by_vote(frame, window, bank, counts, settings)
    if learned:
        return propose_learned(frame, bank, counts, model, settings)
    return propose_by_vote(frame, bank, counts, settings)


def warm_up() -> None:
    """Compile every kernel, or load it from the disk cache."""
    bank = Bank((Detector(0, (0,)),), (0,))
    boxes, labels = np.array([[0.0, 0.0, 1.0, 1.0]]), np.zeros(1, np.int64)
    frame = Frame({0: Detections(boxes, labels, np.ones(1))}, (1, 1))
    counts = Counts()
    correction = Correction(boxes, labels, np.ones(1, np.bool_), boxes[:0])
    counts.add(tally(frame, correction, bank))
    propose(frame, bank, counts, None, FusionSettings(method="vote"))
    in_scene = Frame(frame.detections, frame.size, (Neighbour(frame.detections, correction, -1),))
    propose(in_scene, bank, counts, None, FusionSettings())
    evaluate(*flatten([]), boxes)
