"""Submitting a frame: the revision and all that it teaches, in one transaction."""

import hashlib

import msgspec
import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from fuselabel.server.detectors.evidence import load_evidence
from fuselabel.server.frames.models import FrameStatus
from fuselabel.server.frames.preview import pack_preview
from fuselabel.server.labelling.conflicts import stale_base
from fuselabel.server.labelling.drafts import remove_draft
from fuselabel.server.labelling.leases import lock_frame
from fuselabel.server.labelling.models import (
    EditedObject,
    Origin,
    Proposal,
    Revision,
    StoredObject,
)
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.schemas import ProposedObject, Submission
from fuselabel.server.learning.examples import to_correction
from fuselabel.server.learning.lessons import learn_submission
from fuselabel.server.projects.setup import load_setup

# Clients may round the numbers of a box that nobody touched.
UNMOVED_WITHIN = {4: 0.051, 7: 0.00051}


def submit(session: Session, *, frame_id: int, user_id: int, submission: Submission) -> int:
    frame = lock_frame(session, frame_id=frame_id)
    setup = load_setup(session, project_id=frame.project_id)
    objects = check_objects(setup, submission.objects)
    digest = hashlib.sha256(msgspec.msgpack.encode(objects, order="sorted")).digest()
    number = submission.base_revision + 1
    if submission.base_revision != frame.revision:
        same_request = select(Revision.id).where(
            Revision.frame_id == frame_id,
            Revision.number - 1 == submission.base_revision,
            Revision.request_digest == digest,
        )
        if session.scalar(same_request) is None:
            raise stale_base(frame, submission.base_revision)
        return number

    remove_draft(session, frame_id=frame_id, user_id=user_id, seen=submission)
    stored = _with_origins(objects, session.get(Proposal, frame_id))
    revision = {"project_id": setup.id, "frame_id": frame_id, "number": number, "user_id": user_id}
    session.execute(insert(Revision), {**revision, "request_digest": digest, "objects": stored})
    evidence = load_evidence(session, setup=setup, frames=[frame])[frame_id]
    correction = to_correction(stored, setup.box_length)
    frame.revision, frame.status = number, FrameStatus.DONE
    frame.leased_by = frame.leased_until = None
    frame.preview, frame.flagged_count = pack_preview(
        correction.boxes, correction.labels, np.zeros_like(correction.labels)
    )
    learn_submission(session, setup=setup, frame=frame, example=(evidence, correction))
    return number


def _with_origins(objects: list[EditedObject], proposal: Proposal | None) -> list[StoredObject]:
    shown = {entry["id"]: entry for entry in proposal.shown} if proposal else {}
    hidden = {entry["id"]: entry for entry in proposal.candidates} if proposal else {}
    return [
        {**entry, "origin": _origin(entry, shown.get(entry["id"]), hidden.get(entry["id"]))}
        for entry in objects
    ]


def _origin(
    entry: EditedObject, shown: ProposedObject | None, hidden: ProposedObject | None
) -> Origin:
    proposed = shown or hidden
    if proposed is None or entry["ignore"]:
        return Origin.DRAWN
    shift = max(abs(new - old) for new, old in zip(entry["box"], proposed["box"], strict=True))
    if shift > UNMOVED_WITHIN[len(entry["box"])]:
        return Origin.MOVED
    if entry["class_id"] != proposed["class_id"]:
        return Origin.RELABELLED
    return Origin.CONFIRMED if entry["confirmed"] or hidden else Origin.ACCEPTED
