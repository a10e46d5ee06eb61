"""A class for a box that a person drew, from the label combiners."""

from dataclasses import replace

import numpy as np

from fuselabel.fusion.association import associate
from fuselabel.fusion.combiners import combine
from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import Bank, Detections, Frame
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.stack import stack_detections
from fuselabel.geometry import Floats, iou
from fuselabel.geometry.boxes import same_object_iou

CLASSES_OFFERED = 4


def voices_under(frame: Frame, box: Floats) -> dict[int, Detections]:
    """Each detector's best box on this object, however low it scores, laid exactly on `box`."""
    drawn = box[None]
    voices = {}
    for detector_id, found in frame.detections.items():
        near = np.flatnonzero(iou(found.boxes, drawn)[:, 0] >= same_object_iou(drawn, 0))
        best = near[np.argsort(-found.scores[near], kind="stable")[:1]]
        distributions = None if found.distributions is None else found.distributions[best]
        voices[detector_id] = Detections(
            drawn[: len(best)], found.labels[best], found.scores[best], distributions
        )
    return voices


def without_floors(bank: Bank) -> Bank:
    """That there is an object is no longer in doubt, so every score counts."""
    return replace(bank, detectors=tuple(replace(d, min_score=None) for d in bank.detectors))


def name_object(
    voices: Frame, bank: Bank, counts: Counts, settings: FusionSettings
) -> list[tuple[int, float]]:
    """Return classes with their probabilities, likeliest first; none if every voice is silent."""
    bank = without_floors(bank)
    tuples = associate(stack_detections(voices, bank), bank)
    if not len(tuples.votes):
        return []
    # The person has settled the vote on whether there is an object.
    tuples = tuples._replace(support=np.ones_like(tuples.support))
    shares = combine(settings.combiner, tuples, voices, bank, counts)[0]
    likeliest = np.argsort(-shares, kind="stable")[:CLASSES_OFFERED]
    return [(int(label), float(shares[label])) for label in likeliest if shares[label] > 0]
