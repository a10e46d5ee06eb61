"""Submitting a frame: the revision and all that it teaches, in one transaction."""

import hashlib
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from fuselabel import fusion
from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.frames.preview import pack_preview
from fuselabel.server.labelling.conflicts import stale_base
from fuselabel.server.labelling.drafts import remove_draft
from fuselabel.server.labelling.leases import lock_with_scene
from fuselabel.server.labelling.models import Proposal, Revision, StoredObject
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.origins import with_origins
from fuselabel.server.labelling.revisions import last_objects
from fuselabel.server.labelling.schemas import Submission
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.learning.lessons import learn_submission
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.scenes import tracks
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.neighbours import frames_beside, with_neighbours


def submit(session: Session, *, frame_id: int, user_id: int, submission: Submission) -> int:
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    setup = load_setup(session, project_id=frame.project_id)
    objects = check_objects(setup, submission.objects)
    digest = hashlib.sha256(msgspec.msgpack.encode(objects, order="sorted")).digest()
    if submission.base_revision != frame.revision:
        same_request = select(Revision.id).where(
            Revision.frame_id == frame_id,
            Revision.number - 1 == submission.base_revision,
            Revision.request_digest == digest,
        )
        if session.scalar(same_request) is None:
            raise stale_base(frame, submission.base_revision)
        return submission.base_revision + 1

    remove_draft(session, frame_id=frame_id, user_id=user_id, seen=submission)
    proposal = session.get(Proposal, frame_id)
    last = last_objects(session, frame=frame)
    tracks.check_once_each(objects)
    if scene:
        tracks.reserve_given(scene, objects)
        tracks.follow_merges(session, scene=scene, objects=objects)
    tracks.inherit_tracks(objects, proposal, last)
    stored = with_origins(objects, proposal, last)
    evidence = load_evidence(session, setup=setup, frames=[frame])[frame_id]
    if scene:
        window = _window(session, frame)
        _link(session, setup, scene, stored, {frame_id: window}, {frame_id: evidence})
    frame.status = FrameStatus.DONE
    frame.leased_by = frame.leased_until = None
    [correction] = append_revisions(
        session, setup=setup, scene=scene, user_id=user_id, digest=digest, objects={frame: stored}
    )
    learn_submission(session, setup=setup, frame=frame, example=(evidence, correction))
    if scene:
        # After learning, which is the order in which arriving detections take these locks.
        _outdate_proposals(session, window)
    return frame.revision


def append_revisions(
    session: Session,
    *,
    setup: Setup,
    scene: Scene | None,
    user_id: int,
    digest: bytes,
    objects: Mapping[Frame, list[StoredObject]],
) -> list[fusion.Correction]:
    """Give locked frames their next revisions. The caller sees to it that they are learned."""
    common = {"project_id": setup.id, "user_id": user_id, "request_digest": digest}
    rows, corrections = [], []
    for frame, stored in objects.items():
        frame.revision += 1
        rows.append({**common, "frame_id": frame.id, "number": frame.revision, "objects": stored})
        corrections.append(correction := to_correction(stored, setup.box_length))
        frame.preview, frame.flagged_count = pack_preview(
            correction.boxes, correction.labels, np.zeros_like(correction.labels)
        )
    session.execute(insert(Revision), rows)
    if scene:
        by_id = {frame.id: stored for frame, stored in objects.items()}
        tracks.record_sightings(session, scene=scene, objects=by_id)
    return corrections


def _window(session: Session, frame: Frame) -> list[Frame]:
    """The frames that this one is a neighbour of, and those that are its own."""
    reach = max(fusion.FRAMES_BEFORE, fusion.FRAMES_AFTER)
    before = frames_beside(session, frame=frame, count=-reach)
    return [*before, frame, *frames_beside(session, frame=frame, count=reach)]


def _outdate_proposals(session: Session, frames: Sequence[Frame]) -> None:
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
