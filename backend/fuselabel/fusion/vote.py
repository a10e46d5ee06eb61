"""F-SAL as published: keep what a majority found, combine the labels, flag doubt."""

import numpy as np

from fuselabel.fusion.association import MAJORITY, associate
from fuselabel.fusion.combiners import combine
from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import MAX_HIDDEN, NO_TRACK, Bank, Flag, Frame, Proposal
from fuselabel.fusion.headings import CONTESTED_SHARE, dissent_from
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.stack import stack_detections
from fuselabel.fusion.uncertainty import is_doubtful, rank_classes
from fuselabel.geometry import CUBOID


def propose_by_vote(frame: Frame, bank: Bank, counts: Counts, settings: FusionSettings) -> Proposal:
    stack = stack_detections(frame, bank)
    tuples = associate(stack, bank)
    shown = tuples.support > MAJORITY
    if len(shown) > MAX_HIDDEN:
        listed = np.argsort(-tuples.support, kind="stable")[: np.count_nonzero(shown) + MAX_HIDDEN]
        tuples, shown = tuples.take(listed), shown[listed]
    distribution = combine(settings.combiner, tuples, frame, bank, counts)
    classes, shares = rank_classes(distribution)
    flags = is_doubtful(distribution, shares, settings) * Flag.CLASS.value
    if stack.boxes.shape[1] == CUBOID:
        opinions = stack.boxes[:, 6].take(stack.starts[:-1] + tuples.members, mode="clip")
        dissent = dissent_from(
            tuples.boxes[:, 6], opinions, (tuples.members >= 0).astype(np.float64)
        )
        flags |= (dissent >= CONTESTED_SHARE) * Flag.HEADING.value
    return Proposal(
        boxes=tuples.boxes,
        labels=classes[:, 0],
        shown=shown,
        confidence=shares[:, 0] * tuples.support,
        flags=flags,
        members=tuples.members,
        alternatives=classes[:, 1:],
        alternative_probabilities=shares[:, 1:],
        tracks=np.full(len(shown), NO_TRACK),
        carried=np.zeros(len(shown), np.bool_),
    )
