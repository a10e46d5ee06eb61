"""Submitting a frame: the revision and all that it teaches, in one transaction."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

import msgspec
import numpy as np
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.database.preparing import prepared
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.preview import pack_preview
from fuselabel.server.imports.teaching import as_taught
from fuselabel.server.labelling.conflicts import stale_base
from fuselabel.server.labelling.drafts import remove_draft
from fuselabel.server.labelling.leases import lock_with_scene
from fuselabel.server.labelling.models import (
    EditedObject,
    Proposal,
    Revision,
    RevisionKind,
    StoredObject,
)
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.origins import note_looks, with_origins
from fuselabel.server.labelling.revisions import last_objects
from fuselabel.server.labelling.schemas import Submission
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.learning.lessons import learn_submission
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.review.doubts import Opinion, suspicion
from fuselabel.server.review.opinions import stored_opinion
from fuselabel.server.review.ranks import queue_for_review
from fuselabel.server.scenes import tracks
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.neighbours import frames_around, with_neighbours

_APPEND = prepared(insert(Revision))
_PROPOSAL = prepared(select(Proposal).where(Proposal.frame_id == bindparam("frame_id")))


class Signature(NamedTuple):
    """Who makes a revision, and how."""

    user_id: int
    request_digest: bytes
    kind: RevisionKind
    active_seconds: float | None = None
    restored_from: int | None = None


def submit(session: Session, *, frame_id: int, user_id: int, submission: Submission) -> int:
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    setup = load_setup(session, project_id=frame.project_id)
    objects = check_objects(setup, submission.objects)
    digest = hashlib.sha256(msgspec.msgpack.encode(objects, order="sorted")).digest()
    if is_retry(session, frame=frame, base_revision=submission.base_revision, digest=digest):
        return submission.base_revision + 1
    remove_draft(session, frame_id=frame_id, user_id=user_id, seen=submission)
    store_edited(
        session,
        setup=setup,
        scene=scene,
        frame=frame,
        objects=objects,
        signature=Signature(user_id, digest, RevisionKind.SUBMITTED, submission.active_seconds),
        looked_at=submission.looked_at,
    )
    return frame.revision


def is_retry(session: Session, *, frame: Frame, base_revision: int, digest: bytes) -> bool:
    """Whether this very request has made the next revision. Any other stale one is refused."""
    if base_revision == frame.revision:
        return False
    same_request = select(Revision.id).where(
        Revision.frame_id == frame.id,
        Revision.number - 1 == base_revision,
        Revision.request_digest == digest,
    )
    if session.scalar(same_request) is None:
        raise stale_base(frame, base_revision)
    return True


def store_edited(
    session: Session,
    *,
    setup: Setup,
    scene: Scene | None,
    frame: Frame,
    objects: list[EditedObject],
    signature: Signature,
    looked_at: Collection[UUID] | None = None,
) -> None:
    """Make a locked frame's next revision of what a client sent."""
    proposal = session.scalar(_PROPOSAL, {"frame_id": frame.id})
    last = last_objects(session, frame=frame)
    tracks.check_once_each(objects)
    if scene:
        tracks.reserve_given(scene, objects)
        tracks.follow_merges(session, scene=scene, objects=objects)
    tracks.inherit_tracks(objects, proposal, last)
    stored = with_origins(objects, proposal, last)
    note_looks(stored, last, looked_at)
    _store(session, setup, scene, frame, stored, signature, stored_opinion(proposal))


def store_restored(
    session: Session,
    *,
    setup: Setup,
    scene: Scene | None,
    frame: Frame,
    objects: list[StoredObject],
    signature: Signature,
) -> None:
    """Make a locked frame's next revision of an earlier one's objects, which keep their origins."""
    if scene:
        tracks.follow_merges(session, scene=scene, objects=objects)
    opinion = stored_opinion(session.get(Proposal, frame.id))
    _store(session, setup, scene, frame, objects, signature, opinion)


def _store(
    session: Session,
    setup: Setup,
    scene: Scene | None,
    frame: Frame,
    stored: list[StoredObject],
    signature: Signature,
    opinion: Opinion | None,
) -> None:
    evidence = load_evidence(session, setup=setup, frames=[frame])[frame.id]
    if scene:
        window = frames_around(session, frame=frame)
        _link(session, setup, scene, stored, {frame.id: window}, {frame.id: evidence})
    frame.status = FrameStatus.DONE
    frame.leased_by = frame.leased_until = None
    [correction] = append_revisions(
        session,
        setup=setup,
        scene=scene,
        signature=signature,
        objects={frame: stored},
        suspicions={frame: suspicion(stored, opinion)} if opinion else None,
    )
    example = evidence, correction
    if frame.revision > 1:
        [example] = as_taught(session, frames=[frame], examples=[example])
    learn_submission(session, setup=setup, frame=frame, example=example)
    if scene:
        # After learning, which is the order in which arriving detections take these locks.
        outdate_proposals(session, window)


def append_revisions(
    session: Session,
    *,
    setup: Setup,
    scene: Scene | None,
    signature: Signature,
    objects: Mapping[Frame, list[StoredObject]],
    suspicions: Mapping[Frame, float] | None = None,
) -> list[fusion.Correction]:
    """Give locked frames their next revisions, which await review unless they are fixes.

    The caller sees to it that they are learned, which also has those with no suspicion assessed.
    """
    common = {"project_id": setup.id, **signature._asdict()}
    rows, corrections = [], []
    for frame, stored in objects.items():
        frame.revision += 1
        frame.approved = signature.kind == RevisionKind.FIXED
        if signature.kind == RevisionKind.SUBMITTED:
            frame.annotator_id = signature.user_id
        elif signature.kind == RevisionKind.IMPORTED:
            frame.annotator_id = None
        queue_for_review(frame, suspicions[frame] if suspicions else None)
        rows.append({**common, "frame_id": frame.id, "number": frame.revision, "objects": stored})
        corrections.append(correction := to_correction(stored, setup.box_length))
        frame.preview, frame.flagged_count = pack_preview(
            correction.boxes, correction.labels, np.zeros_like(correction.labels)
        )
    session.flush()
    session.connection().execute(_APPEND, rows)
    if scene:
        by_id = {frame.id: stored for frame, stored in objects.items()}
        tracks.record_sightings(session, scene=scene, objects=by_id)
    return corrections


def outdate_proposals(session: Session, frames: Sequence[Frame]) -> None:
    unchecked = Proposal.frame_id.in_([frame.id for frame in frames if not frame.revision])
    outdate = update(Proposal).where(unchecked).values(lacks_detections=True)
    session.execute(outdate, execution_options={"synchronize_session": False})


def _link(
    session: Session,
    setup: Setup,
    scene: Scene,
    stored: list[StoredObject],
    windows: Mapping[int, list[Frame]],
    evidence: Mapping[int, fusion.Frame],
) -> None:
    """Join each object without a track to a neighbour's, or begin a new one."""
    real = [entry for entry in stored if not entry["ignore"]]
    if all(entry.get("track") is not None for entry in real):
        return
    [frame] = with_neighbours(
        session, setup=setup, windows=windows, evidence=evidence, corrections={}
    ).values()
    linked = fusion.link_tracks(frame, to_correction(real, setup.box_length))
    for entry, track in zip(real, linked.tolist(), strict=True):
        entry["track"] = tracks.new_track(scene) if track == fusion.NO_TRACK else track
