"""Learned fusion in a scene, the fit that learns what neighbours are worth, and new links."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from fuselabel.fusion.counts import Counts
from fuselabel.fusion.data import NO_TRACK, Bank, Correction, Frame, Proposal
from fuselabel.fusion.learned.answers import IGNORED, claim_objects
from fuselabel.fusion.learned.budget import SHARES
from fuselabel.fusion.learned.candidates import BksRows, Candidates, find_candidates
from fuselabel.fusion.learned.features import class_hypotheses, describe
from fuselabel.fusion.learned.ledger import Ledger
from fuselabel.fusion.learned.model import (
    Beliefs,
    Model,
    Predictors,
    ScenePredictors,
    fitted_beliefs,
    prior_beliefs,
)
from fuselabel.fusion.learned.pool import Pool, pool_frames, run_starts
from fuselabel.fusion.learned.proposer import Sources, backing_of, decide, propose_learned
from fuselabel.fusion.learned.reliability import assess
from fuselabel.fusion.learned.scores import logit
from fuselabel.fusion.learned.training import (
    LEAST_FRAMES,
    LEAST_OBJECTS,
    Record,
    fit_chance,
    fit_cut_offs,
)
from fuselabel.fusion.scenes.features import PRIOR_WEIGHTS, Alone, of_candidates
from fuselabel.fusion.scenes.judging import Case, judge, prepare
from fuselabel.fusion.scenes.linking import link
from fuselabel.fusion.scenes.sightings import (
    NOW,
    Fused,
    Window,
    gather,
    lay_out,
    nothing_fused,
    sight,
)
from fuselabel.fusion.scenes.threads import distinct_frames, follow_frames
from fuselabel.fusion.settings import FusionSettings
from fuselabel.geometry import Ints

SPENT_SHARE = 0.75
"""Of the flags. The rest is a reserve, as the next scene may be harder than all before it."""


def carry_learned(
    frame: Frame,
    window: Window,
    bank: Bank,
    counts: Counts,
    model: Model | None,
    settings: FusionSettings,
) -> Proposal:
    model = model if model and model.predictors_for(frame, bank) else Model()
    case, found, pool = _study(
        [frame], {0: window}, bank, counts.ledger, counts.rows, model.predictors
    )
    if case.threads.unrelated.any():
        return propose_learned(frame, bank, counts, model, settings)
    members, lone = backing_of(found, pool)
    threads = case.threads
    sources = Sources(
        of_candidates(members, threads.candidates, -1),
        of_candidates(lone, threads.candidates, False) & ~threads.carried,
        threads.tracks,
        threads.carried,
    )
    return decide(judge(case, model.scene_predictors), sources, model.scene_cut_offs, settings)


def fit_scenes(model: Model, record: Record, bank: Bank, settings: FusionSettings) -> Model:
    """Add what the model needs for frames with checked neighbours, if there are enough of them."""
    windows = {
        position: window
        for position, frame in enumerate(record.frames)
        if frame.neighbours and (window := lay_out(_as_first_met(frame))).checked
    }
    if len(windows) < LEAST_FRAMES:
        return model
    case = _study(record.frames, windows, bank, record.ledger, record.bks, model.predictors)[0]
    frames, labels = case.threads.frames, case.classes[:, 0]
    objects, fits = claim_objects(case.boxes, labels, frames, 1, record.answers)
    objects[case.threads.unrelated] = IGNORED
    real, judged, held_out = objects >= 0, objects != IGNORED, record.held_out[frames]
    if real.sum() < LEAST_OBJECTS:
        return model
    evidence = case.terms, case.traits, labels
    predictors = ScenePredictors(
        real=fit_chance(*evidence, judged, real, PRIOR_WEIGHTS[:, 0], held_out),
        fits=fit_chance(*evidence, real, fits, PRIOR_WEIGHTS[:, 1], held_out),
    )
    cut_offs = fit_cut_offs(judge(case, predictors), judged, predictors.real, settings)
    cut_offs = np.interp(SPENT_SHARE * SHARES, SHARES, cut_offs)
    return msgspec.structs.replace(model, scene_predictors=predictors, scene_cut_offs=cut_offs)


def _as_first_met(frame: Frame) -> Frame:
    """Later frames were corrected from this one, so their corrections would give it away."""
    unchecked = (one if one.gap < 0 else replace(one, correction=None) for one in frame.neighbours)
    return replace(frame, neighbours=tuple(unchecked))


def _study(
    frames: Sequence[Frame],
    windows: Mapping[int, Window],
    bank: Bank,
    ledger: Ledger,
    bks: BksRows,
    predictors: Predictors | None,
) -> tuple[Case, Candidates, Pool]:
    """Neighbours are judged by the counts alone: trees have seen them, and would flatter them."""
    every_frame = distinct_frames(frames, windows)
    pool = pool_frames(every_frame, bank)
    everything = find_candidates(pool, assess(ledger, pool, bank), bks, bank)
    prior, starts = prior_beliefs(everything, pool), run_starts(everything.frames, len(every_frame))

    def fuse(position: int) -> Fused:
        rows = np.arange(starts[position], starts[position + 1])
        labels = prior.classes[rows, 0]
        return Fused(prior.boxes[rows], labels, prior.real[rows], prior.fits[rows], rows)

    count = starts[len(frames)]
    found, own = everything.head(count), Beliefs._make(column[:count] for column in prior)
    alone = Alone(own)
    if predictors:
        features = describe(found, pool)
        hypotheses = class_hypotheses(found, pool, features.traits)
        lift = features.terms @ predictors.real.predictor.weights - logit(own.real, 1e-9)
        beliefs = fitted_beliefs(found, features, hypotheses, predictors)
        alone = Alone(beliefs._replace(fits=own.fits), np.column_stack([lift, features.traits]))
    threads = follow_frames(every_frame, windows, fuse, bank)
    return prepare(threads, found.boxes, alone, pool.sizes), found, pool


def link_tracks(frame: Frame, correction: Correction) -> Ints:
    """The correction's tracks, where objects without one join a neighbour's unclaimed track."""
    window, tracks = lay_out(frame, correction), correction.tracks.copy()
    if window.checked and (tracks == NO_TRACK).any():
        nothing = nothing_fused(correction.boxes.shape[1])
        parts = [sight(nothing, one.correction) if one else None for one in window.slots]
        sightings, starts = gather(window, parts)
        links = link(sightings, starts, window.times)
        here = links.rows[:, NOW] >= 0
        rows = links.rows[here, NOW] - starts[NOW]
        tracks[rows] = np.where(tracks[rows] == NO_TRACK, links.tracks[here], tracks[rows])
    return tracks
