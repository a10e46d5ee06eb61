"""What each detector's word is worth, worked out from its record whenever a frame is fused."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fuselabel.fusion.data import Bank
from fuselabel.fusion.learned.ledger import OFFSET_UNIT, SIZE_EDGES, Ledger
from fuselabel.fusion.learned.pool import Pool
from fuselabel.fusion.learned.scores import BIN_CENTRES, face_value, logit
from fuselabel.fusion.tallies import Table
from fuselabel.geometry import Floats
from fuselabel.geometry.arrays import kernel

# Calibration is a logistic curve in (1, face value of the score, rank of the score). These are
# its weights before any correction, and how firmly it holds to them.
REAL_PRIOR = (0.0, 0.8, 0.0)
FIT_PRIOR = (1.5, 0.3, 0.0)
PRIOR_FIRMNESS = (2.0, 8.0, 8.0)
LOGIT_AT_MIN_SCORE = -1.0
NEWTON_STEPS = 20

# How many objects each prior counts as.
SKILL_OBJECTS = 10
LABEL_OBJECTS = 5
BIAS_OBJECTS = 100
VARIANCE_OBJECTS = 5
SIZE_OBJECTS = 30
PRIOR_VARIANCE = 0.1**2
SMALLEST_VARIANCE = 0.005**2
SKILL_POWER = 1.5


class Reliability(NamedTuple):
    """The first axis is the position in the bank."""

    real: Floats
    """By score bin: the chance that a box shows an object."""
    fits: Floats
    """By score bin: the chance that it then needs no moving."""
    weight: Floats
    """The detector's say on whether there is an object."""
    confusion: Floats
    """By label given: the distribution of the true class."""
    bias: Floats
    """By label given: the mean offset from the detector's box to the corrected one."""
    variance: Floats
    precision: Floats
    """By size band: how much better than usual the detector places such boxes."""


def assess(ledger: Ledger, pool: Pool, bank: Bank) -> Reliability:
    """The pool only adds to the range from which each detector's scale is guessed."""
    outcomes = ledger.read(Table.SCORES, bank.ids, len(BIN_CENTRES), 3)
    false, loose, fitting = outcomes.transpose(2, 0, 1)
    found = loose + fitting
    boxes = false + found
    seen = boxes > 0
    seen[pool.sources, pool.bins] = True
    used = seen.any(axis=0).nonzero()[0]
    # Repeats may score below every box kept.
    used = np.union1d(used, pool.namings.bins)
    values = np.zeros((len(bank.ids), len(used)))
    for position, detector in enumerate(bank.detectors):
        if len(shown := BIN_CENTRES[seen[position]]):
            scores = np.append(BIN_CENTRES[used], detector.min_score or 0.0)
            logits = face_value(scores, shown[0], shown[-1])
            shift = 0.0 if detector.min_score is None else LOGIT_AT_MIN_SCORE - logits[-1]
            values[position] = logits[:-1] + shift
    counted, hits, good = boxes.take(used, 1), found.take(used, 1), fitting.take(used, 1)
    below = counted.cumsum(axis=1) - counted / 2
    ranks = logit((below + 1) / (counted.sum(axis=1, keepdims=True) + 2), 0.01)
    real, fits = np.zeros(boxes.shape), np.zeros(boxes.shape)
    real[:, used] = expit(_calibrate(values, ranks, hits, counted, REAL_PRIOR))
    fits[:, used] = expit(_calibrate(values, ranks, good, hits, FIT_PRIOR))

    # Skill is high where a detector finds most objects, fits them, and knows when it is right.
    findable = np.maximum(ledger.read(Table.FINDABLE, bank.ids, 1)[:, 0], hits.sum(axis=1))
    earned = ((hits + good) / 2 * real[:, used]).sum(axis=1)
    skill = (earned + SKILL_OBJECTS / 2) / (findable + SKILL_OBJECTS)

    classes, columns = len(bank.active), pool.boxes.shape[1]
    confusion = ledger.read(Table.NAMED, bank.ids, classes, classes)
    matched = confusion.sum(axis=2, keepdims=True)
    confusion *= bank.active
    confusion.reshape(len(bank.ids), classes**2)[:, :: classes + 1] += LABEL_OBJECTS
    confusion /= confusion.sum(axis=2, keepdims=True)
    moments = ledger.read(Table.OFFSETS, bank.ids, classes, 2 * columns) / OFFSET_UNIT
    bias = _shrunk_mean(moments[..., :columns], matched, 0.0, BIAS_OBJECTS)
    square = _shrunk_mean(moments[..., columns:], matched, PRIOR_VARIANCE, VARIANCE_OBJECTS)
    variance = np.maximum(square - bias**2, SMALLEST_VARIANCE)
    placed, squares = ledger.read(Table.SPREADS, bank.ids, len(SIZE_EDGES) + 1, 2).T
    usual = (squares.sum(axis=0) + 1) / (placed.sum(axis=0) + 1)
    precision = (placed + SIZE_OBJECTS) / (squares / usual + SIZE_OBJECTS)
    weight = (skill / (1 - skill)) ** SKILL_POWER
    return Reliability(real, fits, weight, confusion, bias, variance, precision.T)


def _shrunk_mean(sums: Floats, counts: Floats, prior: float, prior_objects: int) -> Floats:
    """Each class's mean, drawn towards the detector's, which is drawn towards the prior."""
    overall = (sums.sum(axis=1, keepdims=True) + prior * prior_objects) / (
        counts.sum(axis=1, keepdims=True) + prior_objects
    )
    return np.asarray((sums + BIAS_OBJECTS * overall) / (counts + BIAS_OBJECTS))


@kernel
def _calibrate(
    values: Floats, ranks: Floats, hits: Floats, trials: Floats, prior: tuple[float, float, float]
) -> Floats:
    """Each detector's logits by bin, from a three-weight ridge logistic regression."""
    logits = np.empty((len(values), values.shape[1]))
    for detector in range(len(values)):
        a, b, c = prior
        for _ in range(NEWTON_STEPS):
            aa, bb, cc = PRIOR_FIRMNESS
            ab = ac = bc = 0.0
            ga, gb, gc = aa * (prior[0] - a), bb * (prior[1] - b), cc * (prior[2] - c)
            for column in range(values.shape[1]):
                if trials[detector, column] > 0:
                    x, y = values[detector, column], ranks[detector, column]
                    p = 1 / (1 + math.exp(-(a + b * x + c * y)))
                    error = hits[detector, column] - trials[detector, column] * p
                    h = trials[detector, column] * max(p * (1 - p), 1e-3)
                    ga, gb, gc = ga + error, gb + error * x, gc + error * y
                    aa, bb, cc = aa + h, bb + h * x * x, cc + h * y * y
                    ab, ac, bc = ab + h * x, ac + h * y, bc + h * x * y
            # Eliminate the intercept, then solve for the two slopes.
            bb, bc, cc = bb - ab * ab / aa, bc - ab * ac / aa, cc - ac * ac / aa
            gb, gc = gb - ab * ga / aa, gc - ac * ga / aa
            db = (gb * cc - gc * bc) / (bb * cc - bc * bc)
            dc = (gc - bc * db) / cc
            da = (ga - ab * db - ac * dc) / aa
            length = abs(da) + 3 * (abs(db) + abs(dc))
            damping = min(1.0, 2 / length)
            a, b, c = a + damping * da, b + damping * db, c + damping * dc
            if length < 0.01:
                break
        for column in range(values.shape[1]):
            logits[detector, column] = (
                a + b * values[detector, column] + c * ranks[detector, column]
            )
    return logits
