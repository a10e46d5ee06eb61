"""What the true boxes may be, given the corrected ones.

An accepted box is the whole bank's own output, and says only that the truth was near. Taken as
exact, it hides the cases in which a smaller bank's box would have been just too loose, so a
detector that mainly sharpens boxes looks useless.
"""

import numpy as np

from fuselabel.fusion.learned.answers import Answers
from fuselabel.geometry import Floats, Mask
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import good_fit_iou
from fuselabel.geometry.offsets import shift_boxes
from fuselabel.geometry.overlap import pair_iou

DRAWS = 8
BISECTIONS = 10
LARGEST_SPREAD = 0.3
LARGEST_OFFSET = 0.45
"""Any more, and a box could turn inside out."""


def plausible_truths(answers: Answers, loose_share: float) -> list[Answers]:
    """Scatter the accepted boxes, so widely that this share of them would have needed moving.

    None of them did need it, so a draw that strays so far is not used.
    """
    rows = np.flatnonzero(~answers.measured)
    if not len(rows) or not loose_share:
        return [answers]
    accepted, random = answers.boxes[rows], np.random.default_rng(0)

    def scatter(spread: float) -> tuple[Floats, Mask]:
        offsets = random.normal(0, spread, accepted.shape).clip(-LARGEST_OFFSET, LARGEST_OFFSET)
        boxes = shift_boxes(accepted, offsets)
        return boxes, _fit_well(accepted, boxes)

    low, high = 0.0, LARGEST_SPREAD
    for _ in range(BISECTIONS):
        spread = (low + high) / 2
        too_wide = 1 - scatter(spread)[1].mean() > loose_share
        low, high = (low, spread) if too_wide else (spread, high)
    truths = []
    for _ in range(DRAWS):
        (scattered, fit), boxes = scatter(low), answers.boxes.copy()
        boxes[rows[fit]] = scattered[fit]
        truths.append(answers._replace(boxes=boxes))
    return truths


@kernel
def _fit_well(boxes: Floats, truths: Floats) -> Mask:
    fit = np.empty(len(boxes), np.bool_)
    for row in range(len(boxes)):
        fit[row] = pair_iou(boxes, row, truths, row) >= good_fit_iou(truths, row)
    return fit
