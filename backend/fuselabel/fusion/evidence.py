"""Turn a corrected frame into its share of the counts."""

from collections import Counter
from itertools import repeat

import numpy as np

from fuselabel.fusion.association import Tuples, associate, vote_keys
from fuselabel.fusion.data import ABSTAINED, MISSED, NOT_RUN, Bank, Correction, Frame
from fuselabel.fusion.learned.answers import pool_answers
from fuselabel.fusion.learned.ledger import observe
from fuselabel.fusion.learned.pool import pool_frames
from fuselabel.fusion.profiles import PROFILE_UNIT, decision_profiles, has_distribution
from fuselabel.fusion.stack import Stack, stack_detections
from fuselabel.fusion.tallies import BACKGROUND, Key, Table, Tally
from fuselabel.geometry import Floats, Ints, half_inside, match_boxes


def tally(frame: Frame, correction: Correction, bank: Bank) -> Tally:
    """What this frame adds to the counts. It depends on nothing learned and on no setting."""
    cells = _published_cells(frame, correction, bank)
    observed = observe(pool_frames([frame], bank), pool_answers([correction], bank), bank)
    for table, (places, amounts) in observed.items():
        keys = zip(repeat(table.value), *places.tolist(), strict=False)
        for key, amount in zip(keys, amounts.tolist(), strict=True):
            cells[key] = cells.get(key, 0) + amount
    return Tally(cells)


def match_tuples(stack: Stack, correction: Correction, bank: Bank) -> tuple[Tuples, Ints]:
    """The published association, and each tuple's object in the correction (or -1)."""
    tuples = associate(stack, bank)
    # A frame with no detections cannot tell which kind of box it has none of.
    tuples = tuples._replace(boxes=tuples.boxes.reshape(-1, correction.boxes.shape[1]))
    return tuples, match_boxes(tuples.boxes, correction.boxes)[0]


def _published_cells(frame: Frame, correction: Correction, bank: Bank) -> dict[Key, int]:
    stack = stack_detections(frame, bank)
    tuples, partner = match_tuples(stack, correction, bank)
    # An object of an archived class is neither an object to find nor background.
    active = bank.is_active(correction.labels)
    truth = np.append(correction.labels, BACKGROUND)[partner]
    counted = np.where(
        partner >= 0,
        np.append(active, False)[partner],
        ~half_inside(tuples.boxes, correction.ignored),
    )
    unseen = active.copy()
    unseen[partner[partner >= 0]] = False
    missed = correction.labels[unseen]
    silence = np.where(stack.ran, np.where(bank.knows[:, missed].T, MISSED, ABSTAINED), NOT_RUN)

    def rows(table: Table, labels: Ints, votes: Ints) -> Counter[Key]:
        pairs = zip(labels.tolist(), vote_keys(votes, bank), strict=True)
        return Counter((table.value, label, *key) for label, key in pairs)

    cells = dict(
        rows(
            Table.BKS,
            np.concatenate([truth[counted], missed]),
            np.concatenate([tuples.votes[counted], silence]),
        )
    )
    cells[Table.TOTAL.value, 0], cells[Table.TOTAL.value, 1] = 1, int(active.sum())
    soft = counted & (partner >= 0) & has_distribution(frame, bank, tuples.members)
    if soft.any():
        cells |= rows(Table.SOFT_BKS, truth[soft], tuples.votes[soft])
        profiles = decision_profiles(frame, bank, tuples.members[soft])
        cells |= _profile_cells(profiles, truth[soft], bank)
    return cells


def _profile_cells(profiles: Floats, truth: Ints, bank: Bank) -> dict[Key, int]:
    rounded = np.rint(profiles * PROFILE_UNIT)
    positions, classes = np.nonzero(rounded.any(axis=0))
    flat = rounded[:, positions, classes]
    names = [(bank.ids[p], c) for p, c in zip(positions.tolist(), classes.tolist(), strict=True)]
    cells: dict[Key, int] = {}
    for label in np.unique(truth).tolist():
        for name, total in zip(names, flat[truth == label].sum(axis=0).tolist(), strict=True):
            cells[Table.PROFILE.value, label, *name] = int(total)
    gram = flat.T @ flat
    for a, b in np.argwhere(gram).tolist():
        if names[a] <= names[b]:
            cells[Table.GRAM.value, *names[a], *names[b]] = int(gram[a, b])
    return cells
