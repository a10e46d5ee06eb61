"""F-SAL's label combiners. Each gives one normalised row per tuple, by class id.

Where a combiner has nothing to go on, the majority vote stands.
"""

import numpy as np

from fuselabel.fusion.association import Tuples, vote_keys
from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import MISSED, NOT_RUN, Bank, Frame
from fuselabel.fusion.profiles import PROFILE_UNIT, decision_profiles, has_distribution
from fuselabel.fusion.settings import Combiner
from fuselabel.geometry import Floats, Ints

RIDGE = 1e-3
"""Recursive least squares that starts from the covariance I / RIDGE gives the same weights."""


def combine(name: Combiner, tuples: Tuples, frame: Frame, bank: Bank, counts: Counts) -> Floats:
    if name == "majority" or not len(tuples.votes):
        return _majority(tuples, frame, bank)
    if name == "bks":
        return _behaviour_knowledge_space(tuples, _majority(tuples, frame, bank), bank, counts)
    if name == "naive_bayes":
        support = _naive_bayes(tuples.votes, bank, counts)
    else:
        profiles = decision_profiles(frame, bank, tuples.members)
        if name == "decision_templates":
            support = _decision_templates(profiles, tuples.votes, bank, counts)
        else:
            support = _weighted_average(profiles, bank, counts)
    total = support.sum(axis=1, keepdims=True)
    return np.asarray(
        np.divide(support, total, out=_majority(tuples, frame, bank).copy(), where=total > 0)
    )


def _majority(tuples: Tuples, frame: Frame, bank: Bank) -> Floats:
    """Shares of the votes, or the mean of the members' distributions where they give them."""
    if all(found.distributions is None for found in frame.detections.values()):
        return tuples.majority
    mean = decision_profiles(frame, bank, tuples.members).sum(axis=1)
    mean /= mean.sum(axis=1, keepdims=True)
    return np.where(has_distribution(frame, bank, tuples.members)[:, None], mean, tuples.majority)


def _by_class(totals: dict[int, int], bank: Bank) -> Floats:
    return np.array([totals.get(k, 0) for k in range(len(bank.active))], np.float64) * bank.active


def _naive_bayes(votes: Ints, bank: Bank, counts: Counts) -> Floats:
    totals = _by_class(counts.class_totals, bank)
    support = np.tile(totals, (len(votes), 1))
    for position, detector_id in enumerate(bank.ids):
        # The last column is "missed", which MISSED indexes.
        matrix = np.zeros((len(totals), len(totals) + 1))
        for (truth, vote), count in counts.confusion(detector_id).items():
            if truth is not None and max(truth, vote or 0) < len(totals):
                matrix[truth, MISSED if vote is None else vote] = count
        # A row's own sum stands for N_k, which differs once a detector joined late or abstained.
        likelihood = (matrix + 1 / len(bank.classes)) / (matrix.sum(axis=1, keepdims=True) + 1)
        voted = votes[:, position] >= MISSED
        support[voted] *= likelihood[:, votes[voted, position]].T
    return support


def _behaviour_knowledge_space(
    tuples: Tuples, majority: Floats, bank: Bank, counts: Counts
) -> Floats:
    distribution = majority.copy()
    groups_of: dict[tuple[int, ...], list[int]] = {}
    for group, key in enumerate(vote_keys(tuples.votes, bank)):
        groups_of.setdefault(key, []).append(group)
    for key, groups in groups_of.items():
        seen = {k: n for k, n in counts.rows.get(key, {}).items() if n > 0 and k in bank.classes}
        if not seen:
            continue
        row, most = np.zeros(len(bank.active)), max(seen.values())
        tied = [label for label, count in seen.items() if count == most]
        if len(tied) > 1:
            row[tied] = _naive_bayes(tuples.votes[groups[:1]], bank, counts)[0, tied]
        else:
            for label, count in seen.items():
                row[label] = count
        distribution[groups] = row / row.sum()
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
    totals = _by_class(counts.found_totals, bank)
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
