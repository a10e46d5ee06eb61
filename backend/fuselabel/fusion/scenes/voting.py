"""The vote in a scene, and carrying with no detector at all. Nothing here is fitted."""

import numpy as np

from fuselabel.fusion.association import MAJORITY, associate
from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import Bank, Flag, Frame, Proposal
from fuselabel.fusion.learned.model import Beliefs
from fuselabel.fusion.learned.proposer import UNFITTED_FLAGGED_RISK, Sources, list_candidates
from fuselabel.fusion.scenes.features import Alone, of_candidates
from fuselabel.fusion.scenes.judging import judge, prepare
from fuselabel.fusion.scenes.sightings import Fused, Window
from fuselabel.fusion.scenes.threads import distinct_frames, follow_frames
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.stack import stack_detections
from fuselabel.fusion.vote import propose_by_vote
from fuselabel.geometry import Floats, Ints, Mask

# The vote has no chances of its own. These stand for its yes and its no.
PASSED, FAILED, FITS = 0.9, 0.2, 0.85


def carry_by_vote(
    frame: Frame, window: Window, bank: Bank, counts: Counts, settings: FusionSettings
) -> Proposal:
    """Corrected objects are carried. Others need a majority, and not to have been deleted."""
    voted, frames = (
        propose_by_vote(frame, bank, counts, settings),
        distinct_frames([frame], {0: window}),
    )
    own = _fused(voted.boxes, voted.labels, voted.shown)

    def fuse(position: int) -> Fused:
        if position == 0:
            return own
        tuples = associate(stack_detections(frames[position], bank), bank)
        tuples = tuples.take(np.argsort(-tuples.support, kind="stable"))
        return _fused(tuples.boxes, tuples.majority.argmax(axis=1), tuples.support > MAJORITY)

    others = voted.alternative_probabilities
    classes = np.column_stack([voted.labels, voted.alternatives])
    shares = np.column_stack([1 - others.sum(axis=1), others])
    dissent = ((voted.flags & Flag.HEADING) != 0) / 2
    alone = Alone(Beliefs(own.boxes, own.chances, own.fits, classes, shares, dissent))
    threads = follow_frames(frames, {0: window}, fuse, bank)
    if threads.unrelated.any():
        return voted
    case = prepare(threads, own.boxes, alone, np.array([frame.size or (1, 1)]))
    beliefs, rows, carried = judge(case, None), case.threads.candidates, case.threads.carried
    passed = of_candidates(voted.shown, rows, False) & ~case.threads.dismissed
    shown = passed | (carried & beliefs.worth_showing(settings))
    doubtful = (beliefs.risk > UNFITTED_FLAGGED_RISK) & ~passed
    flags = np.where(carried, doubtful * Flag.DOUBTFUL.value, of_candidates(voted.flags, rows, 0))
    members = of_candidates(voted.members, rows, -1)
    sources = Sources(members, np.zeros_like(carried), case.threads.tracks, carried)
    return list_candidates(beliefs, sources, shown, flags | beliefs.contested * Flag.HEADING.value)


def _fused(boxes: Floats, labels: Ints, passed: Mask) -> Fused:
    chances = np.where(passed, PASSED, FAILED)
    return Fused(boxes, labels, chances, np.full(len(boxes), FITS), np.arange(len(boxes)))
