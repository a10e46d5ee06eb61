"""Decide what to show, and what to flag."""

from typing import NamedTuple

import numpy as np

from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import MAX_HIDDEN, NO_TRACK, Bank, Flag, Frame, Proposal
from fuselabel.fusion.learned.budget import cut_off_for
from fuselabel.fusion.learned.candidates import Candidates, find_candidates
from fuselabel.fusion.learned.features import class_hypotheses, describe
from fuselabel.fusion.learned.model import Beliefs, Model, fitted_beliefs, prior_beliefs
from fuselabel.fusion.learned.pool import Pool, pool_frames
from fuselabel.fusion.learned.reliability import assess
from fuselabel.fusion.settings import FusionSettings
from fuselabel.geometry import Floats, Ints, Mask

LEAST_OFFERED = 0.05
LEAST_FLAGGED_RISK = 0.05
UNFITTED_FLAGGED_RISK = 0.3


class Sources(NamedTuple):
    """Where each candidate comes from. See `Proposal`."""

    members: Ints
    lone: Mask
    """Whether only one of several detectors that know the class speaks for it."""
    tracks: Ints
    carried: Mask


def propose_learned(
    frame: Frame, bank: Bank, counts: Counts, model: Model | None, settings: FusionSettings
) -> Proposal:
    pool = pool_frames([frame], bank)
    found = find_candidates(pool, assess(counts.ledger, pool, bank), counts.rows, bank)
    if model and (predictors := model.predictors_for(frame, bank)):
        features = describe(found, pool)
        hypotheses = class_hypotheses(found, pool, features.traits)
        beliefs = fitted_beliefs(found, features, hypotheses, predictors)
        cut_offs = model.cut_offs
    else:
        beliefs, cut_offs = prior_beliefs(found, pool), None
    count = len(found.labels)
    sources = Sources(*backing_of(found, pool), np.full(count, NO_TRACK), np.zeros(count, np.bool_))
    return decide(beliefs, sources, cut_offs, settings)


def backing_of(found: Candidates, pool: Pool) -> tuple[Ints, Mask]:
    """The first two columns of `Sources`."""
    lone = (found.present.sum(axis=1) == 1) & ((found.say > 0).sum(axis=1) > 1)
    return np.where(found.present, pool.rows[found.members], -1), lone


def decide(
    beliefs: Beliefs, sources: Sources, cut_offs: Floats | None, settings: FusionSettings
) -> Proposal:
    shown, urgency = beliefs.worth_showing(settings), beliefs.urgency
    if cut_offs is None:
        flagged = _flag_within_frame(urgency * shown, settings.flagged_share)
    else:
        cut_off = max(cut_off_for(cut_offs, settings.flagged_share), LEAST_FLAGGED_RISK)
        flagged = shown & (urgency > cut_off)
    return list_candidates(beliefs, sources, shown, _reasons(beliefs, sources.lone) * flagged)


def list_candidates(beliefs: Beliefs, sources: Sources, shown: Mask, flags: Ints) -> Proposal:
    ranked = np.lexsort((-beliefs.real, ~shown))[: np.count_nonzero(shown) + MAX_HIDDEN]
    listed = ranked[(shown | (beliefs.real >= LEAST_OFFERED))[ranked]]
    return Proposal(
        boxes=beliefs.boxes[listed],
        labels=beliefs.classes[listed, 0],
        shown=shown[listed],
        confidence=1 - beliefs.risk[listed],
        flags=flags[listed],
        members=sources.members[listed],
        alternatives=beliefs.classes[listed, 1:],
        alternative_probabilities=beliefs.class_chances[listed, 1:],
        tracks=sources.tracks[listed],
        carried=sources.carried[listed],
    )


def _flag_within_frame(risk: Floats, share: float) -> Mask:
    # With no record to set a cut-off by, the share holds within each frame. A box that is more
    # likely wrong than right may take the one flag of a frame too small to earn any.
    allowed = max(round(share * np.count_nonzero(risk)), int(share > 0 and (risk > 0.5).any()))
    flagged = np.zeros(len(risk), np.bool_)
    flagged[(-risk).argsort(kind="stable")[:allowed]] = True
    return flagged & (risk > UNFITTED_FLAGGED_RISK)


def _reasons(beliefs: Beliefs, lone: Mask) -> Ints:
    """The likeliest fault, and any that is at least half as likely."""
    false = 1 - beliefs.real
    loose = beliefs.real * (1 - beliefs.fits)
    misnamed = beliefs.real * (1 - beliefs.class_chances[:, 0])
    notable = np.max([false, loose, misnamed, beliefs.contested * beliefs.dissent], axis=0) / 2
    return np.asarray(
        (false >= notable) * np.where(lone, Flag.LONE_VOTE.value, Flag.DOUBTFUL.value)
        + (loose >= notable) * Flag.POSITION.value
        + (misnamed >= notable) * Flag.CLASS.value
        + beliefs.contested * Flag.HEADING.value
    )
