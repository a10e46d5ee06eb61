"""F-SAL's label combiners. Each gives one normalised row per tuple, by class id.

Where a combiner has nothing to go on, and for tuples that lost the vote, the majority vote stands.
"""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from fuselabel.fusion.association import MAJORITY, Tuples, vote_keys
from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import MISSED, NOT_RUN, Bank, Frame
from fuselabel.fusion.profiles import PROFILE_UNIT, decision_profiles, has_distribution
from fuselabel.fusion.settings import Combiner
from fuselabel.fusion.tallies import Key
from fuselabel.geometry import Floats, Ints

RIDGE = 1e-3
"""Recursive least squares that starts from the covariance I / RIDGE gives the same weights."""


def combine(name: Combiner, tuples: Tuples, frame: Frame, bank: Bank, counts: Counts) -> Floats:
    majority = _majority(tuples, frame, bank)
    if name == "majority" or not len(majority):
        return majority
    if name == "bks":
        return _look_up(lambda key: _bks_row(key, bank, counts), tuples, majority, bank)
    if name == "naive_bayes":
        return _look_up(
            lambda key: _naive_bayes(key, bank.classes, bank, counts), tuples, majority, bank
        )
    profiles = decision_profiles(frame, bank, tuples.members)
    if name == "decision_templates":
        scores = _decision_templates(profiles, tuples.votes, bank, counts)
    else:
        scores = _weighted_average(profiles, bank, counts)
    total = scores.sum(axis=1, keepdims=True)
    relabelled = (total > 0) & (tuples.support[:, None] > MAJORITY)
    return np.asarray(np.divide(scores, total, out=majority.copy(), where=relabelled))


def _majority(tuples: Tuples, frame: Frame, bank: Bank) -> Floats:
    """Shares of the votes, or the mean of the members' distributions where they give them."""
    if all(found.distributions is None for found in frame.detections.values()):
        return tuples.majority
    mean = decision_profiles(frame, bank, tuples.members).sum(axis=1)
    mean /= mean.sum(axis=1, keepdims=True)
    return np.where(has_distribution(frame, bank, tuples.members)[:, None], mean, tuples.majority)


def _naive_bayes(key: Key, classes: Iterable[int], bank: Bank, counts: Counts) -> dict[int, float]:
    """A confusion row's own sum stands for N_k: they differ once a detector has abstained."""
    scores = {label: float(counts.class_totals.get(label, 0)) for label in classes}
    for detector_id, vote in zip(key[::2], key[1::2], strict=True):
        if vote >= MISSED:
            for label in scores:
                alike, answered = counts.confusion_cell(detector_id, label, vote)
                scores[label] *= (alike + 1 / len(bank.classes)) / (answered + 1)
    return scores


def _bks_row(key: Key, bank: Bank, counts: Counts) -> Mapping[int, float]:
    seen = {k: n for k, n in counts.rows.get(key, {}).items() if k in bank.class_set}
    if len(seen) < 2:
        return seen
    most = max(seen.values())
    tied = [label for label, count in seen.items() if count == most]
    return _naive_bayes(key, tied, bank, counts) if len(tied) > 1 else seen


def _look_up(
    scores_of: Callable[[Key], Mapping[int, float]], tuples: Tuples, majority: Floats, bank: Bank
) -> Floats:
    """Relabel the tuples that won the vote, working each distinct one out once."""
    distribution, first_with = majority.copy(), dict[Key, int]()
    (kept,) = (tuples.support > MAJORITY).nonzero()
    for group, key in zip(kept.tolist(), vote_keys(tuples.votes.take(kept, 0), bank), strict=True):
        if key in first_with:
            distribution[group] = distribution[first_with[key]]
        elif total := sum((scores := scores_of(key)).values()):
            first_with[key], distribution[group] = group, 0
            for label, score in scores.items():
                distribution[group, label] = score / total
    return distribution


def _profile_sums(bank: Bank, counts: Counts) -> Floats:
    """By true class, detector position and class."""
    classes = len(bank.active)
    sums = np.zeros((classes, len(bank.ids), classes))
    for (truth, detector_id, label), total in counts.profile_sums.items():
        if detector_id in bank.ids and max(truth, label) < classes:
            sums[truth, bank.ids.index(detector_id), label] = total / PROFILE_UNIT
    return sums * bank.active[:, None, None]


def _decision_templates(profiles: Floats, votes: Ints, bank: Bank, counts: Counts) -> Floats:
    """A softmax of minus the squared distance, over the detectors that ran."""
    totals = bank.active * [counts.found_totals.get(k, 0) for k in range(len(bank.active))]
    templates = _profile_sums(bank, counts) / np.maximum(totals, 1)[:, None, None]
    distances = (
        (profiles**2).sum(axis=(1, 2))[:, None]
        - 2 * np.tensordot(profiles, templates, ([1, 2], [1, 2]))
        + (votes != NOT_RUN) @ (templates**2).sum(axis=2).T
    )
    return np.asarray(np.exp(-distances) * (totals > 0))


def _weighted_average(profiles: Floats, bank: Bank, counts: Counts) -> Floats:
    """Least squares from running sums, which unlike the recursive form can also unlearn."""
    sums = _profile_sums(bank, counts)
    positions, labels = np.nonzero(sums.any(axis=0))
    names = zip(positions.tolist(), labels.tolist(), strict=True)
    column_of = {(bank.ids[position], label): i for i, (position, label) in enumerate(names)}
    gram = np.zeros((len(column_of), len(column_of)))
    for key, total in counts.profile_products.items():
        a, b = column_of.get((key[0], key[1])), column_of.get((key[2], key[3]))
        if a is not None and b is not None:
            gram[a, b] = gram[b, a] = total / PROFILE_UNIT**2
    weights = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), sums[:, positions, labels].T)
    return np.asarray((profiles[:, positions, labels] @ weights).clip(0))
