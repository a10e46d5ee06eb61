"""What the fitted model sees of a candidate.

Each question has a few smooth *terms* for a linear model, which learns from little, and more
*traits* for boosted trees, which correct it where the evidence allows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fuselabel.fusion.learned.candidates import Candidates
from fuselabel.fusion.learned.pool import Pool, relative_sizes
from fuselabel.fusion.learned.scores import logit
from fuselabel.geometry import RECTANGLE, Floats, Ints

# The terms that mean the same for any bank, with their weights before anything is fitted:
# on the logit that there is an object, and on the logit that the box then fits it.
GENERAL_TERMS = {
    "one": (-1.2, -0.1),
    "best": (0.4, 0.2),
    "consensus": (0.7, 0.2),
    "turnout": (1.4, 1.0),
    "spread": (-0.1, -1.0),
    "blending": (-0.5, 1.1),
    "member_fit": (0.1, 0.9),
    "class_seen_elsewhere": (0.5, -0.3),
    "class_unity": (-0.4, -0.2),
    "echo": (0.7, -0.5),
    "mass_by_consensus": (0.0, 0.6),
    "tightness": (-0.5, 0.0),
    "border": (-0.4, 0.5),
    "scale": (-0.1, 0.1),
    "small": (0.2, 1.1),
    "small_by_consensus": (0.1, 0.5),
    "small_by_twin_overlap": (-1.3, -0.6),
    "twin_overlap_squared": (-0.7, -0.4),
    # Not fitted to any set. Each is 0 where its cue is unknown.
    "no_points": (-3.0, 0.0),
    "points": (0.0, 0.0),
    "in_camera": (0.0, 0.0),
    "camera_iou": (0.0, 0.0),
    "camera_agreement": (0.0, 0.0),
    "overlaps_surer_twin": (-0.8, -0.4),
    "overlaps_surer_other": (-1.3, -0.4),
    "inside_surer_twin": (-0.5, 0.5),
    "inside_surer_other": (0.0, 0.3),
    "holds_surer_twin": (-1.1, -0.5),
    "backing": (0.7, -1.2),
    "inside_weaker_twin": (-1.4, -0.8),
}
PRIOR_WEIGHTS = np.array(list(GENERAL_TERMS.values()))

USUAL_POINTS = 30
BORDER_MARGIN = 0.01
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


def general_terms(found: Candidates, pool: Pool) -> Floats:
    scale, (wide_mass, mass, tight_mass) = _scale(found), found.moments.T
    small, twin_overlap = (scale < 0) - 0.5, found.rivals[:, 0]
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
        "echo": np.sqrt(np.maximum(mass - (found.say * found.real).sum(axis=1) / 2, 0)),
        "mass_by_consensus": (np.log(mass + 0.01) + 1) * found.consensus / 4,
        "tightness": 3 * ((tight_mass + 0.005) / (wide_mass + 0.01) - 0.7),
        "border": sides_on_border(found.boxes, pool.sizes[found.frames]) / 2,
        "scale": scale,
        "small": small,
        "small_by_consensus": small * found.consensus / 2,
        "small_by_twin_overlap": small * twin_overlap,
        "twin_overlap_squared": 2 * twin_overlap**2,
    }
    return np.column_stack([*terms.values(), _cue_terms(found.cues), found.rivals])


def _cue_terms(cues: Floats) -> Floats:
    points, overlap, score = cues.T
    terms = [
        np.maximum(1 - points, 0),
        np.log((points + 1) / USUAL_POINTS) / 2,
        1 + 0 * overlap,
        3 * overlap - 1,
        3 * overlap * score.clip(0, 1) - 1,
    ]
    return np.asarray(np.nan_to_num(np.column_stack(terms)))


def _scale(found: Candidates) -> Floats:
    """The size on a bounded log scale, negative for a small object."""
    return np.log(np.minimum(np.maximum(relative_sizes(found.boxes), 0.02), 50)) / 2


def sides_on_border(boxes: Floats, sizes: Floats) -> Ints:
    if boxes.shape[1] != RECTANGLE:
        return np.zeros(len(boxes), np.int64)
    corners = boxes.reshape(-1, 2, 2) / sizes[:, None]
    return np.asarray((np.abs(corners - 0.5) > 0.5 - BORDER_MARGIN).sum(axis=(1, 2)))


def _company(found: Candidates, labels: Ints, rows: Ints | slice) -> Floats:
    """How many other objects of the class the candidate's frame seems to hold."""
    classes = 1 + max(found.labels.max(initial=0), labels.max(initial=0))
    slots = (found.frames.max(initial=0) + 1) * classes
    mass = np.bincount(found.frames * classes + found.labels, found.strength**2, slots)
    own = found.strength[rows] ** 2 * (labels == found.labels[rows])
    return np.asarray(mass[found.frames[rows] * classes + labels] - own)


def placement(boxes: Floats, sizes: Floats) -> Floats:
    """Position and shape."""
    if boxes.shape[1] == RECTANGLE:
        sides = boxes[:, 2:] - boxes[:, :2]
        aspect = sides[:, 0] / np.maximum(sides[:, 1], 1e-6)
        columns = [boxes[:, :2] / sizes, boxes[:, 2:] / sizes, sides / sizes, aspect]
        return np.column_stack(columns)
    bearing = np.arctan2(boxes[:, 1], boxes[:, 0])
    columns = [
        boxes[:, :6],
        np.hypot(boxes[:, 0], boxes[:, 1]),
        np.abs(bearing),
        boxes[:, 2] - boxes[:, 5] / 2,
        np.abs(np.cos(boxes[:, 6] - bearing)),
        np.abs(np.cos(boxes[:, 6])),
    ]
    return np.column_stack(columns)


def describe(found: Candidates, pool: Pool) -> Features:
    general, present, real = general_terms(found, pool), found.present, found.real
    scale = _scale(found)[:, None]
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
        np.abs(scale),
    ]
    place = placement(found.boxes, pool.sizes[found.frames])
    shared = [place, relative_sizes(found.boxes), scores, found.labels]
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
