"""Fit the model to checked frames."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from fuselabel.fusion.association import vote_keys
from fuselabel.fusion.data import Bank, Correction, Frame
from fuselabel.fusion.evidence import match_tuples
from fuselabel.fusion.learned.answers import IGNORED, Answers, claim_objects, pool_answers
from fuselabel.fusion.learned.budget import risk_cut_offs
from fuselabel.fusion.learned.candidates import BksRows, find_candidates
from fuselabel.fusion.learned.features import PRIOR_WEIGHTS, Features, class_hypotheses, describe
from fuselabel.fusion.learned.forest import grow_forest, scaled
from fuselabel.fusion.learned.ledger import Ledger, observe
from fuselabel.fusion.learned.model import (
    LARGEST_SHIFT,
    Beliefs,
    Chance,
    Model,
    Predictor,
    Predictors,
    fitted_beliefs,
)
from fuselabel.fusion.learned.pool import Pool, line_up, pool_frames
from fuselabel.fusion.learned.reliability import assess
from fuselabel.fusion.settings import FusionSettings
from fuselabel.fusion.stack import stack_detections
from fuselabel.fusion.tallies import Key
from fuselabel.geometry import Floats, Ints, Mask
from fuselabel.geometry.offsets import box_offsets

Example: TypeAlias = tuple[Frame, Correction]

LEAST_FRAMES = 3
LEAST_OBJECTS = 10
MOST_BOXES = 400_000
HOLD_OUT_EVERY = 5
HOLD_OUT_RUN = 20
LOGISTIC_RIDGE = 10.0
CLASS_RIDGE = 30.0
BOX_RIDGE = 100.0
HALF_TRUSTED_SHARE = 0.1
ACCEPTED_WEIGHT = 0.15
"""An accepted box is fusion's own output: it says only that the truth was near."""
OPTIMISM_PER_TREE = 0.0005
NEWTON_STEPS = 10


class Record(NamedTuple):
    """The checked frames that a fit uses, and their counts."""

    frames: list[Frame]
    pool: Pool
    answers: Answers
    ledger: Ledger
    bks: BksRows
    held_out: Mask
    """By frame: kept from the trees, to tell when they stop helping."""


def take_record(examples: Sequence[Example], bank: Bank) -> Record | None:
    """None if there is too little to learn from."""
    examples = _latest_within_budget(examples)
    if len(examples) < LEAST_FRAMES or not bank.detectors:
        return None
    frames = [frame for frame, _ in examples]
    pool = pool_frames(frames, bank)
    answers = pool_answers([correction for _, correction in examples], bank)
    if not len(pool.labels):
        return None
    ledger = Ledger()
    for table, entries in observe(pool, answers, bank).items():
        ledger.add(table, entries)
    return Record(frames, pool, answers, ledger, _bks_rows(examples, bank), _held_out(frames))


def _held_out(frames: Sequence[Frame]) -> Mask:
    """Frames of a scene go in runs, as one alone is too like those beside it to be a test."""
    run = min(max(len(frames) // (2 * HOLD_OUT_EVERY), 1), HOLD_OUT_RUN)
    runs = np.array([run if frame.neighbours else 1 for frame in frames])
    return np.asarray(np.arange(len(frames)) // runs % HOLD_OUT_EVERY == 0)


def fit_model(record: Record, bank: Bank, settings: FusionSettings) -> Model | None:
    pool, answers = record.pool, record.answers
    found = find_candidates(pool, assess(record.ledger, pool, bank), record.bks, bank)
    objects, fits = claim_objects(found.boxes, found.labels, found.frames, 1, answers)
    real, judged = objects >= 0, objects != IGNORED
    if real.sum() < LEAST_OBJECTS:
        return None

    features = describe(found, pool)
    held_out = record.held_out[found.frames]
    shifts = _fit_shifts(found.boxes, features, objects, answers, held_out)
    hypotheses = class_hypotheses(found, pool, features.traits)
    known = real[hypotheses.candidates]
    rows = hypotheses.candidates[known]
    is_true = found.classes[rows, hypotheses.places[known]] == answers.labels[objects[rows]]
    label_forest = grow_forest(
        "binary",
        hypotheses.traits[known],
        is_true.astype(np.float64),
        hypotheses.logits[known],
        held_out[rows],
    )
    evidence = features.terms, features.traits, found.labels
    predictors = Predictors(
        real=fit_chance(*evidence, judged, real, PRIOR_WEIGHTS[:, 0], held_out),
        fits=fit_chance(*evidence, real, fits, PRIOR_WEIGHTS[:, 1], held_out),
        label=Predictor(np.ones(1), label_forest),
        shifts=shifts,
    )
    beliefs = fitted_beliefs(found, features, hypotheses, predictors)
    line_ups = Counter(line_up(frame, bank) for frame in record.frames)
    return Model(
        detectors=bank.ids,
        line_ups=tuple(ran for ran, frames in line_ups.items() if frames >= LEAST_FRAMES),
        predictors=predictors,
        cut_offs=fit_cut_offs(beliefs, judged, predictors.real, settings),
    )


def fit_cut_offs(beliefs: Beliefs, judged: Mask, real: Chance, settings: FusionSettings) -> Floats:
    optimism = OPTIMISM_PER_TREE * len(real.predictor.forest.roots)
    return risk_cut_offs(beliefs.urgency[judged & beliefs.worth_showing(settings)], optimism)


def _latest_within_budget(examples: Sequence[Example]) -> Sequence[Example]:
    """Crowded frames shorten the window, so that a fit's time and memory stay bounded."""
    sizes = [sum(len(d.labels) for d in frame.detections.values()) for frame, _ in examples]
    affordable = int(np.cumsum(sizes[::-1]).searchsorted(MOST_BOXES))
    return examples[-max(affordable, LEAST_FRAMES) :]


def _bks_rows(examples: Sequence[Example], bank: Bank) -> BksRows:
    votes, labels = [], []
    for frame, correction in examples:
        tuples, partner = match_tuples(stack_detections(frame, bank), correction, bank)
        votes.append(tuples.votes[partner >= 0])
        labels.append(correction.labels[partner[partner >= 0]])
    rows: dict[Key, Counter[int]] = defaultdict(Counter)
    keys = vote_keys(np.concatenate(votes), bank)
    for key, label in zip(keys, np.concatenate(labels).tolist(), strict=True):
        rows[key][label] += 1
    return rows


def fit_chance(
    terms: Floats,
    traits: Floats,
    labels: Ints,
    rows: Mask,
    outcomes: Mask,
    prior: Floats,
    held_out: Mask,
) -> Chance:
    terms, labels, targets = terms[rows], labels[rows], outcomes[rows].astype(np.float64)
    weights = fit_logistic(terms, targets, np.pad(prior, (0, terms.shape[1] - len(prior))))
    logits = terms @ weights
    chances = expit(logits)
    evidence = np.bincount(labels, chances * (1 - chances)) + CLASS_RIDGE
    offsets = np.append(np.bincount(labels, targets - chances) / evidence, 0.0)
    start = logits + offsets[labels]
    forest = grow_forest("binary", traits[rows], targets, start, held_out[rows])
    return Chance(Predictor(weights, forest), offsets)


def fit_logistic(terms: Floats, targets: Floats, prior: Floats) -> Floats:
    """Logistic regression whose ridge pulls towards `prior`, not towards zero."""
    weights, ridge = prior.copy(), LOGISTIC_RIDGE * np.eye(len(prior))
    for _ in range(NEWTON_STEPS):
        chances = expit(terms @ weights)
        scaled = terms * np.sqrt(np.maximum(chances * (1 - chances), 1e-3))[:, None]
        gradient = terms.T @ (targets - chances) - ridge @ (weights - prior)
        step = np.linalg.solve(scaled.T @ scaled + ridge, gradient)
        length = float(np.sqrt(np.mean((terms @ step) ** 2)))
        weights += step / max(1.0, length / 1.5)
        if length < 0.05:
            break
    return weights


def _fit_shifts(
    boxes: Floats, features: Features, objects: Ints, answers: Answers, held_out: Mask
) -> list[Predictor]:
    rows = objects >= 0
    offsets = box_offsets(answers.boxes[objects[rows]], boxes[rows])
    weights = np.where(answers.measured[objects[rows]], 1.0, ACCEPTED_WEIGHT)
    traits, tested, shifts = features.box_traits[rows], held_out[rows], []
    for column, targets in enumerate(offsets.clip(-LARGEST_SHIFT, LARGEST_SHIFT).T):
        terms = features.box_terms[column, rows]
        weighted = terms.T * weights
        ridge = BOX_RIDGE * np.eye(terms.shape[1])
        linear = np.linalg.solve(weighted @ terms + ridge, weighted @ targets)
        forest = grow_forest("l2", traits, targets, terms @ linear, tested, weights)
        errors = targets - Predictor(linear, forest).predict(terms, traits)
        trust = _trust(targets[tested], errors[tested], weights[tested])
        shifts.append(Predictor(trust * linear, scaled(forest, trust)))
    return shifts


def _trust(offsets: Floats, errors: Floats, weights: Floats) -> float:
    """A shift that explains little of the offsets spoils more good boxes than it mends."""
    before = float(weights @ offsets**2)
    explained = max(1 - float(weights @ errors**2) / before, 0) if before else 0
    return explained**4 / (explained**4 + HALF_TRUSTED_SHARE**4)
