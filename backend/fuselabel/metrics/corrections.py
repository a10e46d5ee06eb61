"""The corrections that turn proposed boxes into the true ones, and the time that they take."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from fuselabel.fusion import FusionSettings
from fuselabel.fusion.learned.answers import SAME_CLASS_BONUS
from fuselabel.geometry import Floats, Ints, Mask, as_boxes
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import good_fit_iou, same_object_iou
from fuselabel.geometry.matching import best_assignment
from fuselabel.geometry.overlap import mostly_inside, overlapping_pairs

COSTS = FusionSettings()
"""Replays are always scored at the default costs, so that figures can be compared."""
# More than the two other pairs could gain that parting a box from its own object makes room for.
SAME_ID_BONUS = 5.0


class Verdict(IntEnum):
    CORRECT = 0
    LOOSE = 1
    WRONG_CLASS = 2
    FALSE = 3
    IGNORED = 4


CORRECT, LOOSE, WRONG_CLASS, FALSE, IGNORED = (verdict.value for verdict in Verdict)


class Labelled(Protocol):
    @property
    def boxes(self) -> Floats: ...

    @property
    def labels(self) -> Ints: ...

    @property
    def ignored(self) -> Floats: ...


class Judgement(NamedTuple):
    verdicts: Ints
    objects: Ints
    """Each box's row in the truth, or -1."""


class Outcome(NamedTuple):
    """The corrections that one frame needs, or many."""

    objects: int = 0
    correct: int = 0
    loose: int = 0
    wrong_class: int = 0
    false: int = 0
    flagged: int = 0
    wrong_flagged: int = 0

    @property
    def missed(self) -> int:
        return self.objects - self.correct - self.loose - self.wrong_class

    @property
    def wrong(self) -> int:
        return self.loose + self.wrong_class + self.false

    def seconds_at(self, costs: FusionSettings) -> float:
        return (
            costs.missed_seconds * self.missed
            + costs.loose_seconds * self.loose
            + costs.wrong_class_seconds * self.wrong_class
            + costs.false_seconds * self.false
        )

    def effort_at(self, costs: FusionSettings) -> float:
        """Correction time as a share of the time to draw every object."""
        return self.seconds_at(costs) / (costs.missed_seconds * max(self.objects, 1))

    @property
    def seconds(self) -> float:
        return self.seconds_at(COSTS)

    @property
    def effort(self) -> float:
        return self.effort_at(COSTS)

    @property
    def flagged_share(self) -> float:
        return self.flagged / max(self.correct + self.wrong, 1)

    @property
    def errors_flagged(self) -> float:
        return self.wrong_flagged / self.wrong if self.wrong else 1.0


def total(outcomes: Iterable[Outcome]) -> Outcome:
    return Outcome(*map(sum, zip(*outcomes, strict=True)))


def judge(boxes: Floats, labels: Ints, truth: Labelled, became: Ints | None = None) -> Judgement:
    """Match one to one: most objects first, then by overlap, with a bonus for the right class.

    `became` is the row that each box is known to have become, or -1. Such a pair comes before
    all others, unless the box was moved off its object.
    """
    became = np.full(len(boxes), -1) if became is None else became
    own, true = np.array(labels, np.int64), np.array(truth.labels, np.int64)
    objects, regions = as_boxes(truth.boxes), as_boxes(truth.ignored)
    pairs = weigh_pairs(as_boxes(boxes), own, became, objects, true, regions)
    return judge_first(pairs, len(boxes), len(objects))


class Pairs(NamedTuple):
    """Box i may show the objects `columns[starts[i]:starts[i + 1]]`."""

    starts: Ints
    columns: Ints
    gains: Floats
    verdicts: Ints
    """What the box is if it is matched with that object."""
    unmatched: Ints
    """What each box is otherwise."""


@kernel
def weigh_pairs(
    boxes: Floats, labels: Ints, became: Ints, objects: Floats, classes: Ints, regions: Floats
) -> Pairs:
    starts, columns, overlaps = overlapping_pairs(boxes, objects)
    gains, verdicts = np.zeros(len(columns)), np.zeros(len(columns), np.int64)
    unmatched = np.zeros(len(boxes), np.int64)
    for row in range(len(boxes)):
        unmatched[row] = IGNORED if mostly_inside(boxes, row, regions) else FALSE
        for slot in range(starts[row], starts[row + 1]):
            j, overlap = columns[slot], overlaps[slot]
            if overlap >= same_object_iou(objects, j):
                same_class = labels[row] == classes[j]
                bonus = SAME_CLASS_BONUS * same_class + SAME_ID_BONUS * (became[row] == j)
                gains[slot] = 1 + overlap + bonus
                named = CORRECT if same_class else WRONG_CLASS
                verdicts[slot] = named if overlap >= good_fit_iou(objects, j) else LOOSE
    return Pairs(starts, columns, gains, verdicts, unmatched)


@kernel
def judge_first(pairs: Pairs, boxes: int, objects: int) -> Judgement:
    """As if there were only so many boxes."""
    matches = best_assignment(pairs.starts[: boxes + 1], pairs.columns, pairs.gains, objects)
    verdicts = pairs.unmatched[:boxes].copy()
    for row in range(boxes):
        for slot in range(pairs.starts[row], pairs.starts[row + 1]):
            if pairs.columns[slot] == matches[row]:
                verdicts[row] = pairs.verdicts[slot]
    return Judgement(verdicts, matches)


def count(judgement: Judgement, truth: Labelled, flagged: Mask | None = None) -> Outcome:
    verdicts = judgement.verdicts
    right, loose, misnamed, false, _ = np.bincount(verdicts, minlength=len(Verdict)).tolist()
    marked = [] if flagged is None else verdicts[flagged & (verdicts != IGNORED)].tolist()
    wrong_marked = len(marked) - marked.count(CORRECT)
    return Outcome(len(truth.boxes), right, loose, misnamed, false, len(marked), wrong_marked)
