"""F-SAL's post-validation: which candidates deserve a second look, and what it adds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.association import associate
from fuselabel.fusion.data import MISSED, Bank, Detections, Detector, Frame
from fuselabel.fusion.stack import stack_detections
from fuselabel.geometry import Floats, half_inside

MAX_DOUBTS = 50


class Doubt(NamedTuple):
    """A candidate that is one vote short."""

    box: Floats
    label: int
    backers: dict[int, float]
    """Scores, by the id of each detector that found it."""
    silent: list[int]
    """The detectors that ran, know the class, and found nothing here."""


def find_doubts(frame: Frame, bank: Bank) -> list[Doubt]:
    tuples = associate(stack_detections(frame, bank), bank)
    labels = tuples.majority.argmax(axis=1)
    present, silent = tuples.votes >= 0, tuples.votes == MISSED
    lead = present.sum(axis=1) - silent.sum(axis=1)
    doubts = []
    # One detector changing sides adds two to the lead.
    for row in np.flatnonzero((lead <= 0) & (lead + 2 > 0)):
        accepted = tuples.boxes[(lead > 0) & (labels == labels[row])]
        # A piece of an accepted object would pass, since the crop does show that class.
        if half_inside(tuples.boxes[[row]], accepted)[0]:
            continue
        backers = {
            detector_id: float(frame.detections[detector_id].scores[member])
            for detector_id, member in zip(bank.ids, tuples.members[row], strict=True)
            if member >= 0
        }
        others = [bank.ids[position] for position in np.flatnonzero(silent[row])]
        doubts.append(Doubt(tuples.boxes[row], int(labels[row]), backers, others))
    return sorted(doubts, key=lambda doubt: -max(doubt.backers.values()))[:MAX_DOUBTS]


def with_votes(frame: Frame, bank: Bank, votes: Mapping[int, Detections]) -> Frame:
    """Add what each detector saw on a second look to its own boxes."""
    detections = dict(frame.detections)
    for detector in bank.detectors:
        if detector.id in votes and detector.id in detections:
            detections[detector.id] = _joined(detector, detections[detector.id], votes[detector.id])
    return replace(frame, detections=detections)


def _joined(detector: Detector, first: Detections, second: Detections) -> Detections:
    known = np.isin(second.labels, detector.classes)
    labels, scores = second.labels[known], second.scores[known]
    distributions = first.distributions
    if distributions is not None:
        certain = labels[:, None] == np.array(detector.classes)
        distributions = np.concatenate([distributions, certain * scores[:, None]])
    return Detections(
        np.concatenate([first.boxes, second.boxes[known]]),
        np.concatenate([first.labels, labels]),
        np.concatenate([first.scores, scores]),
        distributions,
    )
