"""The simulated annotator: judges proposed boxes against the truth, and corrects them."""

import numpy as np

from fuselabel.formats.replay_set import Truth
from fuselabel.fusion import NO_TRACK, Correction
from fuselabel.geometry import Floats, Ints
from fuselabel.metrics.corrections import COSTS, Judgement, Outcome, Verdict, count, judge, total

__all__ = ["COSTS", "Judgement", "Outcome", "Verdict", "correct", "count", "judge", "total"]


def correct(
    boxes: Floats, judgement: Judgement, truth: Truth, tracks: Ints | None = None
) -> Correction:
    """Leave boxes that fit as proposed; relabel, move, delete and draw the rest.

    A proposed box that stays, moved or not, keeps its track.
    """
    fitting = (judgement.objects >= 0) & (judgement.verdicts != Verdict.LOOSE)
    result, measured = truth.boxes.copy(), np.ones(len(truth.boxes), np.bool_)
    result[judgement.objects[fitting]] = boxes[fitting]
    measured[judgement.objects[fitting]] = False
    kept, matched = np.full(len(result), NO_TRACK), judgement.objects >= 0
    if tracks is not None:
        kept[judgement.objects[matched]] = tracks[matched]
    return Correction(result, truth.labels, measured, truth.ignored, kept)
