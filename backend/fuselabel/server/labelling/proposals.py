"""Fusing a frame: in the background for the grid, and again, in full, when it is opened."""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import select, text
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.geometry import match_boxes
from fuselabel.server.cues.service import prepare_cues, renew_cues
from fuselabel.server.database.connection import Database
from fuselabel.server.database.dialects import replace_rows
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import LACKS_PREVIEW, Frame
from fuselabel.server.frames.preview import pack_preview, store_previews
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.blind import is_blind
from fuselabel.server.labelling.models import Origin, Proposal
from fuselabel.server.labelling.revisions import latest_objects
from fuselabel.server.labelling.schemas import ProposedObject, Source
from fuselabel.server.learning.knowledge import Knowledge, current_knowledge
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.scenes.interpolation import interpolated_boxes, overlay
from fuselabel.server.scenes.neighbours import window_of, with_neighbours
from fuselabel.server.scenes.tracks import tracks_of

PREVIEW_BATCH = 200


def preview_frames(database: Database, project_id: int) -> None:
    """Fuse a batch of waiting frames. Short batches let a refit in between."""
    with database.read() as session:
        setup = load_setup(session, project_id=project_id)
        waiting = select(Frame).where(Frame.project_id == project_id, text(LACKS_PREVIEW))
        frames = session.scalars(waiting.order_by(Frame.id).limit(PREVIEW_BATCH)).all()
    prepare_cues(database, setup=setup, frames=frames)
    with database.read() as session:
        evidence = load_evidence(session, setup=setup, frames=frames)
        with current_knowledge(session, project_id=project_id) as knowledge:
            previews = {i: _preview(_fuse(setup, knowledge, evidence[i])) for i in evidence}
    if previews:
        with database.write() as session:
            store_previews(session, previews=previews)
            if len(previews) == PREVIEW_BATCH:
                enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)


def propose_afresh(
    session: Session, *, setup: Setup, frame: Frame, kept: Proposal | None
) -> Proposal:
    """Fuse a locked frame with all that has been learned, and store the result.

    What a `kept` proposal holds stays as it is; anything new is only offered, as a candidate.
    """
    renew_cues(session, setup=setup, frames=[frame])
    evidence = load_evidence(session, setup=setup, frames=[frame])
    if window := window_of(session, frame=frame):
        evidence = with_neighbours(
            session, setup=setup, windows={frame.id: window}, evidence=evidence, corrections={}
        )
    with current_knowledge(session, project_id=setup.id) as knowledge:
        fused = _fuse(setup, knowledge, evidence[frame.id])
        model_is_outdated = knowledge.claim_refit()
    objects = _spell_out(setup, frame.id, evidence[frame.id], fused)
    shown = list(compress(objects, fused.shown))
    if window:
        overlay(frame.id, shown, interpolated_boxes(session, frame_ids=[frame.id])[frame.id])
        _carry_attributes(session, [*objects, *shown], frame, window)
    in_use = tracks_of(shown)
    candidates = [e for e in compress(objects, ~fused.shown) if e["track"] not in in_use]
    if kept is None:
        frame.preview, frame.flagged_count = _preview(fused)
        # What has been shown once cannot be hidden again.
        was_blind = select(Proposal.blind).where(Proposal.frame_id == frame.id)
        blind = is_blind(setup, frame) and session.scalar(was_blind) is not False
    else:
        new = unlike([*shown, *candidates], [*kept.shown, *kept.candidates], setup.box_length)
        shown, candidates, blind = kept.shown, [*new, *kept.candidates], kept.blind
    # What was kept is still out of date, should the draft that froze it be thrown away.
    values = {"shown": shown, "candidates": candidates, "lacks_detections": kept is not None}
    replace_rows(session, Proposal, [{"frame_id": frame.id, "blind": blind, **values}])
    if model_is_outdated:
        enqueue(session, project_id=setup.id, kind=JobKind.REFIT)
    return Proposal(**values, blind=blind)


def fuse_unstored(
    session: Session, *, setup: Setup, frames: Sequence[Frame]
) -> dict[int, tuple[list[ProposedObject], list[ProposedObject]]]:
    """By frame id, what would be shown and what offered, were each frame in no scene."""
    found = {}
    for frame_id, evidence in load_evidence(session, setup=setup, frames=frames).items():
        with current_knowledge(session, project_id=setup.id) as knowledge:
            fused = _fuse(setup, knowledge, evidence)
        objects = _spell_out(setup, frame_id, evidence, fused)
        found[frame_id] = [*compress(objects, fused.shown)], [*compress(objects, ~fused.shown)]
    return found


def _carry_attributes(
    session: Session, objects: list[ProposedObject], frame: Frame, window: list[Frame]
) -> None:
    """From the track's nearest checked box; an earlier one comes before any later one."""
    step = window.index(frame)
    nearest_last = [one.id for one in (*window[:step:-1], *window[:step]) if one.is_checked]
    stored = latest_objects(session, frame_ids=nearest_last)
    # Imported numbers, such as KITTI's truncation, hold for one frame and cannot be edited.
    known = {
        (entry.get("track"), entry["class_id"]): {
            name: value
            for name, value in entry["attributes"].items()
            if isinstance(value, bool | str)
        }
        for frame_id in nearest_last
        for entry in stored[frame_id]
    }
    for entry in objects:
        if entry["track"] is not None and (found := known.get((entry["track"], entry["class_id"]))):
            entry["attributes"] = {**found}


def unlike(
    new: list[ProposedObject], old: Sequence[Mapping[str, Any]], box_length: int
) -> list[ProposedObject]:
    new_boxes, old_boxes = (
        np.array([entry["box"] for entry in entries], float).reshape(-1, box_length)
        for entries in (new, old)
    )
    unmatched, old_ids = match_boxes(new_boxes, old_boxes)[0] < 0, {entry["id"] for entry in old}
    return [entry for entry in compress(new, unmatched) if entry["id"] not in old_ids]


def _fuse(setup: Setup, knowledge: Knowledge, evidence: fusion.Frame) -> fusion.Proposal:
    return fusion.propose(
        evidence, setup.bank, knowledge.counts, knowledge.model, setup.project.fusion
    )


def _preview(fused: fusion.Proposal) -> tuple[bytes, int]:
    shown = fused.shown
    return pack_preview(fused.boxes[shown], fused.labels[shown], fused.flags[shown] != 0)


def _spell_out(
    setup: Setup, frame_id: int, evidence: fusion.Frame, fused: fusion.Proposal
) -> list[ProposedObject]:
    columns = (fused.boxes, fused.labels, fused.flags, fused.confidence, fused.members)
    others = (fused.alternatives, fused.alternative_probabilities, fused.tracks)
    rows = zip(*(column.tolist() for column in (*columns, *others)), strict=True)
    objects: list[ProposedObject] = [
        {
            "id": _object_id(frame_id, members, label, track, box),
            "track": None if track == fusion.NO_TRACK else track,
            "class_id": label,
            "box": box,
            "flags": [str(flag.name).lower() for flag in fusion.Flag(flags)],
            "confidence": round(confidence, 4),
            "alternatives": [
                {"class_id": class_id, "probability": round(probability, 4)}
                for class_id, probability in zip(classes, probabilities, strict=True)
                if class_id >= 0
            ],
            "sources": [
                _source(detector_id, evidence.detections[detector_id], row)
                for detector_id, row in zip(setup.bank.ids, members, strict=True)
                if row >= 0
            ],
        }
        for box, label, flags, confidence, members, classes, probabilities, track in rows
    ]
    for entry in compress(objects, fused.carried):
        entry["origin"] = Origin.CARRIED
    return objects


def _source(detector_id: int, detections: fusion.Detections, row: int) -> Source:
    return {
        "detector_id": detector_id,
        "class_id": detections.labels.item(row),
        "score": detections.scores.item(row),
        "box": detections.boxes[row].tolist(),
    }


def _object_id(frame_id: int, members: list[int], label: int, track: int, box: list[float]) -> str:
    """The same raw boxes give the same id, so edits made offline still match after a new fusing."""
    key = f"{frame_id}{members}{label}"
    if track != fusion.NO_TRACK:
        key += f" {track}"
    elif max(members, default=-1) < 0:
        key += str(box)
    digest = hashlib.blake2b(key.encode(), digest_size=16).digest()
    return str(uuid.UUID(bytes=digest, version=4))
