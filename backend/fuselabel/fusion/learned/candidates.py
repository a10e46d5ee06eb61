"""Group a pool's boxes into candidate objects, each with a merged box and likely classes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from fuselabel.fusion.association import vote_keys
from fuselabel.fusion.data import ABSTAINED, MISSED, NOT_RUN, Bank
from fuselabel.fusion.headings import dissent_from, follow_majority
from fuselabel.fusion.learned.grouping import (
    LEAST_CHANCE,
    group_boxes,
    measure_rivals,
    weigh_classes,
)
from fuselabel.fusion.learned.ledger import size_bands
from fuselabel.fusion.learned.pool import Pool, run_starts
from fuselabel.fusion.learned.reliability import Reliability
from fuselabel.fusion.learned.scores import logit
from fuselabel.fusion.tallies import Key
from fuselabel.fusion.uncertainty import rank_classes
from fuselabel.geometry import CUBOID, Floats, Ints, Mask
from fuselabel.geometry.offsets import box_offsets, shift_boxes

BksRows: TypeAlias = Mapping[Key, Mapping[int, int]]

NAMING_POWER = 1.5
CHANCE_POWER = 0.5
FIT_POWER = 0.4
WEIGHT_POWER = 0.6
PRECISION_POWER = 1.25
STRAY_PENALTY = 8.0
BEST_SHARE = 0.3
BKS_PRIOR_OBJECTS = 20
SETTLED_CLASS = 0.995


@dataclass(frozen=True, eq=False)
class Candidates:
    """By frame, surest first. A second axis is the position in the bank, unless it is said."""

    frames: Ints
    boxes: Floats
    labels: Ints
    """The class that the members name most."""
    members: Ints
    """Rows of the pool, or -1."""
    present: Mask
    real: Floats
    """The members' calibrated chances; 0 where there is no member."""
    fits: Floats
    nearby: Floats
    moments: Floats
    """See `group_boxes`. A box's mass is its chance and its repeats', by its detector's say."""
    say: Floats
    """Each detector's share of the say; none if it did not run or lacks the class."""
    blend: Floats
    """Each member's share of the box."""
    offsets: Floats
    """From the merged box to each member's."""
    strays: Floats
    """The root mean square of each member's offsets."""
    best: Floats
    """The logit of the surest member's chance."""
    consensus: Floats
    """The logit of the mean chance, weighted by `say`."""
    strength: Floats
    """A first guess at the chance of an object, by which the candidates are ordered."""
    rivals: Floats
    """See `measure_rivals`."""
    classes: Ints
    """The likeliest few classes, padded with -1."""
    class_chances: Floats
    class_votes: Floats
    """Those classes' shares of the members' own labels."""
    dissent: Floats
    """The members' share of the say that is against a cuboid's heading."""
    cues: Floats
    """The members' mean `CUES`, weighted by `blend`; NaN where unknown."""

    def head(self, count: int) -> "Candidates":
        return Candidates(*(getattr(self, column.name)[:count] for column in fields(self)))


def find_candidates(pool: Pool, reliability: Reliability, bks: BksRows, bank: Bank) -> Candidates:
    detectors, frame_count = np.arange(len(bank.ids)), len(pool.ran)
    chances = reliability.real[pool.sources, pool.bins]
    fit_chances = reliability.fits[pool.sources, pool.bins]
    order = np.lexsort((-chances * (1 + fit_chances), pool.frames))
    namings = pool.namings
    naming_chances = reliability.real[namings.sources, namings.bins]
    shares = reliability.weight[pool.sources] / (pool.ran @ reliability.weight)[pool.frames]
    masses = np.add.reduceat(naming_chances, namings.starts[:-1]) * shares
    seeds, members, nearby, moments = group_boxes(
        pool.boxes[order],
        pool.labels[order],
        pool.sources[order],
        chances[order],
        masses[order],
        run_starts(pool.frames, frame_count),
        len(detectors),
    )
    present = members >= 0
    seeds, members = order[seeds], np.where(present, order[members], -1)
    frames, real = pool.frames[seeds], chances[members] * present

    voices = naming_chances**NAMING_POWER + 1e-12
    voices *= np.sqrt(reliability.weight)[namings.sources]
    named, meant = weigh_classes(
        members, namings.starts, namings.labels, voices, reliability.confusion
    )
    labels = named.argmax(axis=1)
    say = ((bank.knows.T[labels] & pool.ran[frames]) | present) * reliability.weight
    say /= say.sum(axis=1, keepdims=True)
    best, consensus = logit(real.max(axis=1, initial=0)), logit((say * real).sum(axis=1))
    strength = expit(BEST_SHARE * best + (1 - BEST_SHARE) * consensus)

    kept = np.lexsort((-strength, frames))
    kept = kept[strength[kept] > LEAST_CHANCE]
    frames, labels, members, present = frames[kept], labels[kept], members[kept], present[kept]
    real, fits, strength = real[kept], fit_chances[members] * present, strength[kept]
    trust = (
        real**CHANCE_POWER * (fits / (1.02 - fits)) ** FIT_POWER * reliability.weight**WEIGHT_POWER
    )
    boxes, blend, offsets = _merge_boxes(pool, seeds[kept], members, trust, reliability)
    dissent = np.zeros(len(boxes))
    if boxes.shape[1] == CUBOID:
        opinions = pool.boxes[members, 6], say[kept] * real
        boxes[:, 6] = follow_majority(boxes[:, 6], *opinions)
        dissent = dissent_from(boxes[:, 6], *opinions)
    meant = meant[kept]
    _consult_bks(meant, _votes(pool, frames, labels, members, bank), bks, bank)
    classes, class_chances = rank_classes(meant)
    return Candidates(
        frames=frames,
        boxes=boxes,
        labels=labels,
        members=members,
        present=present,
        real=real,
        fits=fits,
        nearby=nearby[kept],
        moments=moments[kept],
        say=say[kept],
        blend=blend,
        offsets=offsets,
        strays=np.sqrt((offsets**2).sum(axis=2) / boxes.shape[1]),
        best=best[kept],
        consensus=consensus[kept],
        strength=strength,
        rivals=measure_rivals(boxes, labels, strength, run_starts(frames, frame_count)),
        classes=classes,
        class_chances=class_chances,
        class_votes=named[kept[:, None], classes] * (classes >= 0),
        dissent=dissent,
        cues=_mean_cues(pool.cues, members, blend),
    )


def _merge_boxes(
    pool: Pool, seeds: Ints, members: Ints, trust: Floats, reliability: Reliability
) -> tuple[Floats, Floats, Floats]:
    """Remove each member's bias, then average each coordinate by trust, precision and
    closeness to the other members."""
    (count, detectors), columns = members.shape, pool.boxes.shape[1]
    shape, present = (count, detectors, columns), members >= 0
    rows = np.where(present, members, seeds[:, None])
    habits = (np.arange(detectors), pool.labels[rows])
    raw, references = pool.boxes[rows.ravel()], pool.boxes[seeds]
    unbiased = shift_boxes(raw, reliability.bias[habits].reshape(-1, columns))
    offsets = box_offsets(unbiased, references.repeat(detectors, axis=0)).reshape(shape)
    trust = trust * reliability.precision.T[size_bands(references)] ** PRECISION_POWER
    weights = ((trust + 1e-12) * present)[..., None] / reliability.variance[habits]
    weights /= weights.sum(axis=1, keepdims=True)
    gaps = np.abs(offsets - (weights * offsets).sum(axis=1, keepdims=True))
    weights *= np.exp(-STRAY_PENALTY * np.minimum(gaps.sum(axis=2, keepdims=True) / columns, 1))
    weights /= weights.sum(axis=1, keepdims=True)
    boxes = shift_boxes(references, (weights * offsets).sum(axis=1))
    offsets = box_offsets(raw, boxes.repeat(detectors, axis=0)).reshape(shape)
    return boxes, weights.sum(axis=2) / columns, offsets * present[..., None]


def _mean_cues(cues: Floats, members: Ints, blend: Floats) -> Floats:
    known = np.isfinite(cues)
    if not known.any():
        return np.full((len(members), cues.shape[1]), np.nan)
    weights = known[members] * blend[..., None]
    totals = weights.sum(axis=1)
    sums = (weights * np.where(known, cues, 0)[members]).sum(axis=1)
    return np.asarray(sums / np.where(totals > 0, totals, np.nan))


def _votes(pool: Pool, frames: Ints, labels: Ints, members: Ints, bank: Bank) -> Ints:
    """The candidates as the published association would list them."""
    silence = np.where(pool.ran[frames], np.where(bank.knows.T[labels], MISSED, ABSTAINED), NOT_RUN)
    voting = (members >= 0) & (pool.scores[members] >= bank.min_scores)
    return np.where(voting, pool.labels[members], silence)


def _consult_bks(distribution: Floats, votes: Ints, bks: BksRows, bank: Bank) -> None:
    """Update each distribution, as a Dirichlet prior, by its tuple's row of the BKS table."""
    unsettled = distribution.max(axis=1) < SETTLED_CLASS
    rows = (unsettled & (votes >= 0).any(axis=1)).nonzero()[0]
    if not len(rows):
        return
    seen = [
        (row, label, count)
        for row, key in zip(rows.tolist(), vote_keys(votes[rows], bank), strict=True)
        if key in bks
        for label, count in bks[key].items()
        if label in bank.class_set and count > 0
    ]
    if seen:
        places, labels, counts = np.array(seen).T
        distribution[places, labels] += counts / BKS_PRIOR_OBJECTS
        distribution /= distribution.sum(axis=1, keepdims=True)
