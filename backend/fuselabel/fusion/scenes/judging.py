"""From threads to beliefs: the box, the class, and the chance that each is right."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fuselabel.fusion.learned.model import Beliefs, ScenePredictors
from fuselabel.fusion.scenes.features import (
    PRIOR_WEIGHTS,
    Alone,
    describe_threads,
    first_guess,
    of_candidates,
)
from fuselabel.fusion.scenes.threads import Threads
from fuselabel.geometry import RECTANGLE, Floats, Ints
from fuselabel.geometry.offsets import box_offsets, shift_boxes

CARRIED_CLASS_CHANCE = 0.98
DISMISSED_CHANCE = 0.15
"""The most that is believed of what a person has just turned down: it is only offered."""
SMALLEST_PIXELS = 1.0


class Case(NamedTuple):
    """Threads by frame, surest first, with all that is needed to judge them."""

    threads: Threads
    boxes: Floats
    classes: Ints
    class_chances: Floats
    dissent: Floats
    terms: Floats
    traits: Floats


def prepare(threads: Threads, detected: Floats, alone: Alone, sizes: Floats) -> Case:
    """`detected` holds the candidates' boxes before the fit shifted them."""
    boxes, own = threads.boxes.copy(), alone.beliefs
    # Nobody has placed a new object yet, so it takes the shift learned for all.
    new = (~threads.carried & (threads.candidates >= 0)).nonzero()[0]
    if len(new):
        rows = threads.candidates[new]
        boxes[new] = shift_boxes(boxes[new], box_offsets(own.boxes[rows], detected[rows]))
    order = np.lexsort((-first_guess(threads), threads.frames))
    if boxes.shape[1] == RECTANGLE:
        boxes = boxes.clip(threads.limits[:, [0, 1, 0, 1]], threads.limits[:, [2, 3, 2, 3]])
        order = order[(boxes[order, 2:] - boxes[order, :2]).min(axis=1) >= SMALLEST_PIXELS]
    threads, boxes = Threads._make(column[order] for column in threads), boxes[order]
    classes, class_chances = _classes(threads, own)
    terms, traits = describe_threads(threads, boxes, classes[:, 0], alone, sizes)
    among_members = of_candidates(own.dissent, threads.candidates, 0) * ~threads.carried
    dissent = np.maximum(threads.dissent, among_members)
    return Case(threads, boxes, classes, class_chances, dissent, terms, traits)


def judge(case: Case, predictors: ScenePredictors | None) -> Beliefs:
    if predictors is None:
        real, fits = expit(case.terms @ PRIOR_WEIGHTS).T
    else:
        real, fits = (
            one.predict(case.terms, case.traits, case.classes[:, 0]) for one in predictors
        )
    real = np.where(case.threads.dismissed, np.minimum(real, DISMISSED_CHANCE), real)
    return Beliefs(case.boxes, real, fits, case.classes, case.class_chances, case.dissent)


def _classes(threads: Threads, own: Beliefs) -> tuple[Ints, Floats]:
    """A corrected class stands. What the detectors say instead is kept as the alternative."""
    classes = of_candidates(own.classes, threads.candidates, -1)
    chances = of_candidates(own.class_chances, threads.candidates, 0)
    settled = (threads.carried | (threads.candidates < 0)).nonzero()[0]
    labels = threads.labels[settled, None]
    others = (1 - CARRIED_CLASS_CHANCE) * chances[settled] * (classes[settled] != labels)
    ranking = np.arange(len(settled))[:, None], (-others).argsort(axis=1, kind="stable")[:, :-1]
    runners_up = np.where(others > 0, classes[settled], -1)[ranking]
    classes[settled] = np.hstack([labels, runners_up])
    chances[settled] = np.column_stack([1 - others.sum(axis=1), others[ranking]])
    return classes, chances
