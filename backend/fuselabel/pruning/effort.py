"""How correction time would change with a smaller bank, judged on frames that no fit has seen."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, stdtrit

from fuselabel import fusion
from fuselabel.fusion import Bank, FusionSettings
from fuselabel.fusion.learned.answers import FALSE_ALARM, Answers, claim_objects, pool_answers
from fuselabel.fusion.learned.candidates import find_candidates
from fuselabel.fusion.learned.features import class_hypotheses, describe
from fuselabel.fusion.learned.model import fitted_beliefs, prior_beliefs
from fuselabel.fusion.learned.pool import pool_frames
from fuselabel.fusion.learned.reliability import assess
from fuselabel.fusion.learned.training import Example, fit_model, take_record
from fuselabel.geometry import Floats, Ints
from fuselabel.pruning.limits import CONFIDENCE
from fuselabel.pruning.truths import plausible_truths

LEAST_EFFORT = 0.02
"""A bank that needs fewer corrections is measured against this share of the time to draw all."""
BLOCKS = 20
"""Neighbouring frames are alike, so runs of frames, not frames, count as independent."""


class Change(NamedTuple):
    """As shares of the whole bank's correction time."""

    estimate: float
    low: float
    high: float


class Shown(NamedTuple):
    """Proposed boxes, by frame and surest first."""

    boxes: Floats
    labels: Ints
    frames: Ints


def without(bank: Bank, detector_ids: Collection[int]) -> Bank:
    return replace(bank, detectors=tuple(d for d in bank.detectors if d.id not in detector_ids))


class Trial:
    """A sample in blocks. Fusion learns from the odd ones to propose the even ones, and back."""

    def __init__(self, examples: Sequence[Example], bank: Bank, settings: FusionSettings) -> None:
        """There must be at least `BLOCKS` examples, with a scene's frames next to each other."""
        self._bank, self._settings = bank, settings
        blocks = np.arange(len(examples)) * BLOCKS // len(examples)
        sides = [np.flatnonzero(blocks % 2 == side) for side in (0, 1)]
        self._blocks = blocks[np.concatenate(sides)]
        self._halves = [[examples[row] for row in side.tolist()] for side in sides]
        answers = [pool_answers([correction for _, correction in h], bank) for h in self._halves]
        proposed = self._propose(bank)
        self._truths = [
            plausible_truths(given, _loose_share(shown, given))
            for shown, given in zip(proposed, answers, strict=True)
        ]
        self._whole = self._block_seconds(proposed)
        objects = sum(np.count_nonzero(given.labels >= 0) for given in answers)
        least = LEAST_EFFORT * settings.missed_seconds * max(objects, 1)
        self._usual = max(float(self._whole.sum()), least)
        self._changes: dict[frozenset[int], Change] = {}

    def change_without(self, detector_ids: Collection[int]) -> Change:
        key = frozenset(detector_ids)
        if key not in self._changes:
            reduced = self._block_seconds(self._propose(without(self._bank, key)))
            self._changes[key] = self._interval(reduced - self._whole)
        return self._changes[key]

    def cost_of_missing(self, objects: int) -> float:
        """The most that objects as rare as these could add, by the bound on a Poisson count."""
        most = float(gammaincinv(objects + 1, CONFIDENCE))
        return most * self._settings.missed_seconds / self._usual

    def _interval(self, added: Floats) -> Change:
        """Student's, for a ratio of sums over paired blocks, by the delta method."""
        estimate = added.sum() / self._usual
        spread = (added - estimate * self._whole).std(ddof=1) * math.sqrt(BLOCKS)
        # Blocks that all agree have no spread, yet a few lost objects may have escaped the sample.
        reach = max(stdtrit(BLOCKS - 1, CONFIDENCE) * spread / self._usual, self.cost_of_missing(0))
        return Change(float(estimate), float(estimate - reach), float(estimate + reach))

    def _propose(self, bank: Bank) -> list[Shown | None]:
        propose = _propose_learned if self._settings.method == "learned" else _propose_by_vote
        return [
            propose(taught, [frame for frame, _ in tested], bank, self._settings)
            for tested, taught in (self._halves, self._halves[::-1])
        ]

    def _block_seconds(self, proposed: Sequence[Shown | None]) -> Floats:
        by_frame = [
            np.mean([_frame_seconds(shown, truth, self._settings) for truth in truths], axis=0)
            for shown, truths in zip(proposed, self._truths, strict=True)
        ]
        return np.bincount(self._blocks, np.concatenate(by_frame)).astype(np.float64)


def _propose_learned(
    taught: Sequence[Example], frames: Sequence[fusion.Frame], bank: Bank, settings: FusionSettings
) -> Shown | None:
    """As `fusion.propose`, on all frames at once, which is many times quicker."""
    record, pool = take_record(taught, bank), pool_frames(frames, bank)
    if record is None or not len(pool.labels):
        return None
    found = find_candidates(pool, assess(record.ledger, pool, bank), record.bks, bank)
    if (model := fit_model(record, bank, settings)) and model.predictors:
        features = describe(found, pool)
        hypotheses = class_hypotheses(found, pool, features.traits)
        beliefs = fitted_beliefs(found, features, hypotheses, model.predictors)
    else:
        beliefs = prior_beliefs(found, pool)
    order = np.lexsort((beliefs.risk, found.frames))
    order = order[beliefs.worth_showing(settings)[order]]
    return Shown(beliefs.boxes[order], beliefs.classes[order, 0], found.frames[order])


def _propose_by_vote(
    taught: Sequence[Example], frames: Sequence[fusion.Frame], bank: Bank, settings: FusionSettings
) -> Shown | None:
    counts = fusion.Counts()
    for example in taught:
        counts.add(fusion.tally(*example, bank))
    proposals = [fusion.propose(frame, bank, counts, None, settings) for frame in frames]
    if not (filled := [p for p in proposals if p.shown.any()]):
        return None
    return Shown(
        np.concatenate([p.boxes[p.shown] for p in filled]),
        np.concatenate([p.labels[p.shown] for p in filled]),
        np.arange(len(frames)).repeat([p.shown.sum() for p in proposals]),
    )


def _frame_seconds(shown: Shown | None, answers: Answers, costs: FusionSettings) -> Floats:
    count = len(answers.starts) - 1
    owners = np.arange(count).repeat(np.diff(answers.starts))
    by_object = np.where(answers.labels >= 0, costs.missed_seconds, 0.0)
    false = np.zeros(count)
    if shown is not None:
        objects, fits = claim_objects(*shown, 1, answers)
        real = objects >= 0
        misnamed = shown.labels[real] != answers.labels[objects[real]]
        by_object[objects[real]] = np.where(
            fits[real], costs.wrong_class_seconds * misnamed, costs.loose_seconds
        )
        false += np.bincount(shown.frames[objects == FALSE_ALARM], minlength=count)
    return np.bincount(owners, by_object, count) + costs.false_seconds * false


def _loose_share(shown: Shown | None, answers: Answers) -> float:
    if shown is None:
        return 0.0
    objects, fits = claim_objects(*shown, 1, answers)
    loose = ~fits[objects >= 0]
    return float(loose.mean()) if len(loose) else 0.0
