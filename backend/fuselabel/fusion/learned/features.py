"""What the fitted model sees of a candidate.

Each question has a few smooth *terms* for a linear model, which learns from little, and more
*traits* for boosted trees, which correct it where the evidence allows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuselabel.fusion.learned.candidates import Candidates
from fuselabel.fusion.learned.pool import Pool
from fuselabel.fusion.learned.scores import logit
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.boxes import SMALL_AREA, SMALL_VOLUME

# The terms that mean the same for any bank, with their weights before anything is fitted:
# on the logit that there is an object, and on the logit that the box then fits it.
GENERAL_TERMS = {
    "one": (-1.3, -0.2),
    "best": (0.4, 0.0),
    "consensus": (0.7, 0.1),
    "turnout": (1.1, 0.5),
    "spread": (0.1, -0.6),
    "blending": (0.1, 0.8),
    "member_fit": (0.0, 0.9),
    "class_seen_elsewhere": (0.6, 0.0),
    "class_unity": (-0.3, -0.8),
    "overlaps_surer_twin": (-0.9, -1.6),
    "overlaps_surer_other": (-0.9, -1.6),
    "inside_surer_twin": (-0.2, 0.3),
    "inside_surer_other": (0.1, 0.3),
    "holds_surer_twin": (-0.6, -0.3),
    "backing": (0.9, -1.8),
}
PRIOR_WEIGHTS = np.array(list(GENERAL_TERMS.values()))

NO_BOX = -1e30
LEAST_CLASS_CHANCE = 0.01
LARGEST_OFFSET = 0.3


class Features(NamedTuple):
    terms: Floats
    traits: Floats
    box_terms: Floats
    """By box column, candidate and term."""
    box_traits: Floats


class Hypotheses(NamedTuple):
    """One row for each plausible class of each candidate that has several."""

    candidates: Ints
    places: Ints
    """Columns of `Candidates.classes`."""
    logits: Floats
    traits: Floats


def general_terms(found: Candidates) -> Floats:
    terms = {
        "one": np.ones(len(found.labels)),
        "best": found.best,
        "consensus": found.consensus,
        "turnout": (found.say * found.present).sum(axis=1),
        "spread": np.minimum(10 * np.sqrt((found.blend * found.strays**2).sum(axis=1)), 3),
        "blending": 1 - (found.blend**2).sum(axis=1),
        "member_fit": logit((found.fits * found.blend).sum(axis=1)),
        "class_seen_elsewhere": 1 - np.exp(-_company(found, found.labels, slice(None))),
        "class_unity": found.class_votes.max(axis=1) - 1,
    }
    return np.column_stack([*terms.values(), found.rivals])


def _company(found: Candidates, labels: Ints, rows: Ints | slice) -> Floats:
    """How many other objects of the class the candidate's frame seems to hold."""
    classes = 1 + max(found.labels.max(initial=0), labels.max(initial=0))
    slots = (found.frames.max(initial=0) + 1) * classes
    mass = np.bincount(found.frames * classes + found.labels, found.strength**2, slots)
    own = found.strength[rows] ** 2 * (labels == found.labels[rows])
    return np.asarray(mass[found.frames[rows] * classes + labels] - own)


def _placement(found: Candidates, pool: Pool) -> tuple[Floats, Floats]:
    """Position and shape, and the size as a multiple of a small object's."""
    boxes = found.boxes
    if boxes.shape[1] == RECTANGLE:
        sides, frame = boxes[:, 2:] - boxes[:, :2], pool.sizes[found.frames]
        aspect = sides[:, 0] / np.maximum(sides[:, 1], 1e-6)
        columns = [boxes[:, :2] / frame, boxes[:, 2:] / frame, sides / frame, aspect]
        return np.column_stack(columns), sides[:, 0] * sides[:, 1] / SMALL_AREA
    bearing = np.arctan2(boxes[:, 1], boxes[:, 0])
    columns = [
        boxes[:, :6],
        np.hypot(boxes[:, 0], boxes[:, 1]),
        np.abs(bearing),
        boxes[:, 2] - boxes[:, 5] / 2,
        np.abs(np.cos(boxes[:, 6] - bearing)),
        np.abs(np.cos(boxes[:, 6])),
    ]
    return np.column_stack(columns), boxes[:, 3:6].prod(axis=1) / SMALL_VOLUME


def describe(found: Candidates, pool: Pool) -> Features:
    general, present, real = general_terms(found), found.present, found.real
    placement, size = _placement(found, pool)
    scale = np.log(np.minimum(np.maximum(size, 0.02), 50))[:, None] / 2
    small = (scale < 0) - 0.5
    ran = pool.ran[found.frames]
    scores = np.where(present, pool.scores[found.members], np.where(ran, NO_BOX, 2 * NO_BOX))
    terms = [
        general,
        (present - 0.5) * ran,
        (real - 0.3) * ran,
        (found.nearby - 0.3) * ran,
        (logit(real) + 3) / 2 * present,
        np.minimum(10 * found.strays, 2),
        scale * real,
        scale * present,
        scale,
        np.abs(scale),
        small,
        small * found.rivals[:, :1],
        small * found.consensus[:, None] / 2,
    ]
    shared = [placement, size, scores, found.labels]
    traits = [
        *shared,
        general[:, 1:],
        general @ PRIOR_WEIGHTS[:, 0],
        np.where(present, found.strays, 1),
        found.nearby,
        found.class_chances[:, 0],
        np.bincount(found.frames, found.strength)[found.frames],
    ]

    count, detectors, columns = found.offsets.shape
    offsets = 10 * np.minimum(np.maximum(found.offsets, -LARGEST_OFFSET), LARGEST_OFFSET)
    box_terms = np.ones((columns, count, 2 * detectors + columns + 1))
    box_terms[..., :detectors] = offsets.transpose(2, 0, 1)
    box_terms[..., detectors : 2 * detectors] = box_terms[..., :detectors] * (2 * real - 1.4)
    box_terms[..., 2 * detectors : -1] = offsets.sum(axis=1) / present.sum(axis=1)[:, None]
    box_traits = [
        *shared,
        offsets.reshape(count, detectors * columns),
        found.strength,
        found.rivals,
    ]
    return Features(np.concatenate(terms, axis=1), _table(traits), box_terms, _table(box_traits))


def _table(columns: Sequence[ArrayLike]) -> Floats:
    return np.ascontiguousarray(np.column_stack(columns))


def class_hypotheses(found: Candidates, pool: Pool, traits: Floats) -> Hypotheses:
    plausible = found.class_chances >= LEAST_CLASS_CHANCE
    rows, places = (plausible & plausible[:, 1:2]).nonzero()
    labels = found.classes[rows, places]
    logits = logit(found.class_chances[rows, places])
    agrees = pool.labels[found.members[rows]] == labels[:, None]
    columns = [
        logits,
        labels,
        labels == found.labels[rows],
        found.class_votes[rows, places],
        _company(found, labels, rows),
        found.real[rows] * (2 * agrees - 1),
        traits[rows],
    ]
    return Hypotheses(rows, places, logits, _table(columns))
