"""The corrections that a detector would leave if it worked alone, at any threshold.

Scores fall into fixed ranks. Each frame is judged as the threshold is lowered rank by rank, and
the changes are counted, so their sum down to a rank gives the exact verdicts at that threshold.
"""

import numpy as np

from fuselabel.fusion import FusionSettings
from fuselabel.fusion.learned.answers import Answers
from fuselabel.fusion.learned.scores import BIN_CENTRES, score_bins
from fuselabel.geometry import Floats, Ints
from fuselabel.geometry.arrays import kernel
from fuselabel.metrics.corrections import IGNORED, Outcome, judge_first, weigh_pairs
from fuselabel.metrics.matches import Found

VERDICTS = IGNORED
"""Those that count."""
RANKS = len(BIN_CENTRES)
"""Rank 0 holds the highest scores."""


def changes_by_rank(found: Found, answers: Answers) -> tuple[Ints, Ints, Ints]:
    """For each rank met in a frame: that frame, the rank, and the change in each verdict."""
    found = found.take(np.lexsort((-found.scores, found.frames)))
    ranks = RANKS - 1 - score_bins(found.scores)
    last = np.flatnonzero(np.diff(found.frames * RANKS + ranks, append=-1))
    changes = _changes(found.frames, found.boxes, found.labels, last, answers)
    return found.frames[last], ranks[last], changes[:, :VERDICTS]


@kernel
def _changes(frames: Ints, boxes: Floats, labels: Ints, last: Ints, answers: Answers) -> Ints:
    changes, unknown = np.zeros((len(last), IGNORED + 1), np.int64), np.full(len(boxes), -1)
    step, start = 0, 0
    while start < len(boxes):
        frame, end = frames[start], start
        while end < len(boxes) and frames[end] == frame:
            end += 1
        own = slice(answers.starts[frame], answers.starts[frame + 1])
        objects, classes = answers.boxes[own], answers.labels[own]
        regions = answers.regions[answers.region_starts[frame] : answers.region_starts[frame + 1]]
        pairs = weigh_pairs(boxes[start:end], labels[start:end], unknown, objects, classes, regions)
        before = unknown[:0]
        while step < len(last) and last[step] < end:
            after = judge_first(pairs, last[step] + 1 - start, len(objects)).verdicts
            for verdict in before:
                changes[step, verdict] -= 1
            for verdict in after:
                changes[step, verdict] += 1
            before, step = after, step + 1
        start = end
    return changes


def best_cut(changes: Ints, costs: FusionSettings) -> int:
    """How many ranks to keep for the least work, given the summed changes by rank and verdict.

    Where a run of ranks does equally well, as when no score fell in them, this is its middle.
    """
    work = [Outcome(0, *row).seconds_at(costs) for row in np.eye(VERDICTS, dtype=int).tolist()]
    seconds = np.append(0, changes.cumsum(axis=0) @ work)
    first = int(seconds.argmin())
    run = int(np.append(seconds[first:] > seconds[first], True).argmax())
    return first + run // 2 if first else 0


def threshold_of(cut: int) -> float | None:
    """The score above which so many ranks lie. None if nothing is kept."""
    lowest_kept = RANKS - cut
    return float(BIN_CENTRES[max(lowest_kept - 1, 0) : lowest_kept + 1].mean()) if cut else None
