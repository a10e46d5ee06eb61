"""Decide what to show, and what to flag."""

import numpy as np

from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import MAX_HIDDEN, NO_TRACK, Bank, Flag, Frame, Proposal
from fuselabel.fusion.learned.candidates import Candidates, find_candidates
from fuselabel.fusion.learned.features import class_hypotheses, describe
from fuselabel.fusion.learned.model import Beliefs, Model, fitted_beliefs, prior_beliefs
from fuselabel.fusion.learned.pool import pool_frames
from fuselabel.fusion.learned.reliability import assess
from fuselabel.fusion.settings import FusionSettings
from fuselabel.geometry import Floats, Ints, Mask

LEAST_OFFERED = 0.05
LEAST_FLAGGED_RISK = 0.05
UNFITTED_FLAGGED_RISK = 0.3


def propose_learned(
    frame: Frame, bank: Bank, counts: Counts, model: Model | None, settings: FusionSettings
) -> Proposal:
    pool = pool_frames([frame], bank)
    found = find_candidates(pool, assess(counts.ledger, pool, bank), counts.rows, bank)
    if model and (predictors := model.predictors_for(frame, bank)):
        features = describe(found, pool)
        hypotheses = class_hypotheses(found, pool, features.traits)
        beliefs = fitted_beliefs(found, features, hypotheses, predictors)
        cut_off = max(model.risk_cut_off(settings.flagged_share), LEAST_FLAGGED_RISK)
    else:
        beliefs, cut_off = prior_beliefs(found, pool), None
    shown, risk = beliefs.worth_showing(settings), beliefs.risk
    if cut_off is None:
        flagged = _flag_within_frame(risk * shown, settings.flagged_share)
    else:
        flagged = shown & (risk > cut_off)
    ranked = np.lexsort((-beliefs.real, ~shown))[: np.count_nonzero(shown) + MAX_HIDDEN]
    listed = ranked[(shown | (beliefs.real >= LEAST_OFFERED))[ranked]]
    return Proposal(
        boxes=beliefs.boxes[listed],
        labels=beliefs.classes[listed, 0],
        shown=shown[listed],
        confidence=1 - risk[listed],
        flags=(_reasons(beliefs, found) * flagged)[listed],
        members=np.where(found.present, pool.rows[found.members], -1)[listed],
        alternatives=beliefs.classes[listed, 1:],
        alternative_probabilities=beliefs.class_chances[listed, 1:],
        tracks=np.full(len(listed), NO_TRACK),
        carried=np.zeros(len(listed), np.bool_),
    )


def _flag_within_frame(risk: Floats, share: float) -> Mask:
    # With no record to set a cut-off by, the share holds within each frame. A box that is more
    # likely wrong than right may take the one flag of a frame too small to earn any.
    allowed = max(round(share * np.count_nonzero(risk)), int(share > 0 and (risk > 0.5).any()))
    flagged = np.zeros(len(risk), np.bool_)
    flagged[(-risk).argsort(kind="stable")[:allowed]] = True
    return flagged & (risk > UNFITTED_FLAGGED_RISK)


def _reasons(beliefs: Beliefs, found: Candidates) -> Ints:
    """The likeliest fault, and any that is at least half as likely."""
    false = 1 - beliefs.real
    loose = beliefs.real * (1 - beliefs.fits)
    misnamed = beliefs.real * (1 - beliefs.class_chances[:, 0])
    notable = np.maximum(false, np.maximum(loose, misnamed)) / 2
    alone = (found.present.sum(axis=1) == 1) & ((found.say > 0).sum(axis=1) > 1)
    return np.asarray(
        (false >= notable) * np.where(alone, Flag.LONE_VOTE.value, Flag.DOUBTFUL.value)
        + (loose >= notable) * Flag.POSITION.value
        + (misnamed >= notable) * Flag.CLASS.value
    )
