"""F-SAL's association and vote, which nothing learned alters."""

import math
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fuselabel.fusion.data import ABSTAINED, MISSED, NOT_RUN, Bank
from fuselabel.fusion.stack import Stack
from fuselabel.fusion.tallies import Key
from fuselabel.geometry import CUBOID, Floats, Ints, Mask, match_boxes
from fuselabel.geometry.arrays import kernel
from fuselabel.geometry.boxes import heading_difference

MAJORITY = 0.5


class Tuples(NamedTuple):
    """One row per group of boxes, with at most one box from each detector."""

    members: Ints
    """Rows in each detector's own detections, or -1."""
    boxes: Floats
    votes: Ints
    """Each detector's class id, or the value of a `Vote`."""
    majority: Floats
    """The majority vote's distribution, by class id."""
    support: Floats
    """The share of detectors with a box here, among those that ran and know the class."""

    def take(self, rows: Ints) -> "Tuples":
        return Tuples._make(column.take(rows, axis=0) for column in self)


def associate(stack: Stack, bank: Bank) -> Tuples:
    return Tuples(*_associate(*stack, bank.min_scores, bank.active, bank.knows))


def vote_keys(votes: Ints, bank: Bank) -> list[Key]:
    """Each tuple as (detector id, vote, detector id, vote, ...), whatever the bank's order."""
    if not bank.ids:
        return [()] * len(votes)
    layout, ids = _key_layout(bank.ids), list(bank.ids)
    return [layout(ids + row) for row in votes.tolist()]


@lru_cache
def _key_layout(ids: tuple[int, ...]) -> Callable[[list[int]], Key]:
    order = sorted(range(len(ids)), key=ids.__getitem__)
    return itemgetter(*(place for position in order for place in (position, position + len(ids))))


@kernel
def _associate(
    boxes: Floats,
    labels: Ints,
    scores: Floats,
    starts: Ints,
    ran: Mask,
    min_scores: Floats,
    active: Mask,
    knows: Mask,
) -> tuple[Ints, Floats, Ints, Floats, Floats]:
    rows = np.empty(len(boxes), np.int64)
    kept_boxes = np.empty((len(boxes), boxes.shape[1]))
    kept_starts = np.zeros(len(starts), np.int64)
    count = 0
    for detector in range(len(ran)):
        for row in range(starts[detector], starts[detector + 1]):
            label = labels[row]
            if 0 <= label < len(active) and active[label] and scores[row] >= min_scores[detector]:
                rows[count] = row
                for column in range(boxes.shape[1]):
                    kept_boxes[count, column] = boxes[row, column]
                count += 1
        kept_starts[detector + 1] = count
    members = _merge_pairs(kept_boxes, kept_starts)
    merged = _mean_boxes(kept_boxes, members)
    votes = np.full(members.shape, MISSED, np.int64)
    for group in range(len(members)):
        for detector in range(len(ran)):
            if members[group, detector] >= 0:
                row = rows[members[group, detector]]
                votes[group, detector] = labels[row]
                members[group, detector] = row - starts[detector]
    majority, support = _count_votes(votes, ran, knows)
    return members, merged, votes, majority, support


@kernel
def _merge_pairs(boxes: Floats, starts: Ints) -> Ints:
    """Match each pair of detectors, then join the pairs from the highest IoU down.

    A pair is dropped if it would put two boxes of one detector into a tuple.
    """
    detectors, total = len(starts) - 1, starts[-1]
    pairs = np.empty((total * detectors // 2 + 1, 2), np.int64)
    distances = np.empty(len(pairs))
    members = np.full((total, detectors), -1, np.int64)
    group_of = np.empty(total, np.int64)
    count = 0
    for a in range(detectors):
        for row in range(starts[a], starts[a + 1]):
            members[row, a], group_of[row] = row, row
        for b in range(a + 1, detectors):
            partner, overlap = match_boxes(
                boxes[starts[a] : starts[a + 1]], boxes[starts[b] : starts[b + 1]]
            )
            for row in range(len(partner)):
                if partner[row] >= 0:
                    pairs[count, 0], pairs[count, 1] = starts[a] + row, starts[b] + partner[row]
                    distances[count] = -overlap[row]
                    count += 1
    for pair in np.argsort(distances[:count]):
        first, second = group_of[pairs[pair, 0]], group_of[pairs[pair, 1]]
        clash = False
        for detector in range(detectors):
            clash |= (members[first, detector] >= 0) & (members[second, detector] >= 0)
        if not clash:
            for detector in range(detectors):
                row = members[second, detector]
                if row >= 0:
                    members[first, detector], group_of[row] = row, first
    count = 0
    for row in range(total):
        if group_of[row] == row:
            for detector in range(detectors):
                members[count, detector] = members[row, detector]
            count += 1
    return members[:count]


@kernel
def _mean_boxes(boxes: Floats, members: Ints) -> Floats:
    """Plain means. Headings are aligned first, and point the way most members do."""
    merged = np.zeros((len(members), boxes.shape[1]))
    for group in range(len(members)):
        count, flipped, reference = 0, 0, 0.0
        for detector in range(members.shape[1]):
            row = members[group, detector]
            if row < 0:
                continue
            for column in range(min(boxes.shape[1], 6)):
                merged[group, column] += boxes[row, column]
            if boxes.shape[1] == CUBOID:
                reference = reference if count else boxes[row, 6]
                merged[group, 6] += reference + heading_difference(boxes[row, 6], reference)
                flipped += math.cos(boxes[row, 6] - reference) < 0
            count += 1
        for column in range(boxes.shape[1]):
            merged[group, column] /= count
        if 2 * flipped > count:
            merged[group, 6] -= math.copysign(math.pi, merged[group, 6])
    return merged


@kernel
def _count_votes(votes: Ints, ran: Mask, knows: Mask) -> tuple[Floats, Floats]:
    """Take the majority's class, and mark in `votes` who abstained or did not run.

    A class gets its share of the members that know it, so that detectors which lack a class
    cannot outvote one that has it. In a tie the class that fewer of them know wins.
    """
    majority = np.zeros((len(votes), knows.shape[1]))
    support = np.zeros(len(votes))
    for group in range(len(votes)):
        winner, total = -1, 0.0
        for detector in range(len(ran)):
            label = votes[group, detector]
            if label < 0 or majority[group, label] > 0:
                continue
            backers, able = 0, 0
            for other in range(len(ran)):
                vote = votes[group, other]
                backers += vote == label
                able += vote == label or (vote >= 0 and knows[other, label])
            share = backers / able - 1e-12 * (able + detector / len(ran))
            majority[group, label] = share
            total += share
            if winner < 0 or share > majority[group, winner]:
                winner = label
        for label in range(knows.shape[1]):
            majority[group, label] /= total
        present, voters = 0, 0
        for detector in range(len(ran)):
            vote = votes[group, detector]
            if not ran[detector]:
                votes[group, detector] = NOT_RUN
            elif knows[detector, winner] or vote == winner:
                voters += 1
                present += vote >= 0
            elif vote < 0:
                votes[group, detector] = ABSTAINED
        support[group] = present / voters
    return majority, support
