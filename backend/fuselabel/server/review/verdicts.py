"""Accepting, fixing and rejecting a revision, each with all that follows, in one transaction."""

import hashlib
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError, ForbiddenError, InputError
from fuselabel.server.accounts.caller import Caller
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import JobKind
from fuselabel.server.jobs.queue import enqueue
from fuselabel.server.labelling.conflicts import stale_base
from fuselabel.server.labelling.drafts import remove_draft
from fuselabel.server.labelling.leases import find_frame, lock_with_scene
from fuselabel.server.labelling.models import RevisionKind, StoredObject
from fuselabel.server.labelling.objects import check_objects
from fuselabel.server.labelling.revisions import last_objects
from fuselabel.server.labelling.submit import Signature, outdate_proposals, store_edited
from fuselabel.server.learning.lessons import relearn
from fuselabel.server.projects.setup import Setup, load_setup, lock_project
from fuselabel.server.review.models import Comment, Review, Verdict
from fuselabel.server.review.queue import check_submitted, may_approve
from fuselabel.server.review.schemas import Judged, VerdictIn
from fuselabel.server.scenes.interpolation import drop_interpolated_from
from fuselabel.server.scenes.models import Scene
from fuselabel.server.scenes.neighbours import frames_around
from fuselabel.server.team.members import role_of
from fuselabel.server.webhooks.events import Event, announce

# Lets one refit serve a run of verdicts.
REFIT_DELAY_SECONDS = 2


def judge(session: Session, *, frame_id: int, caller: Caller, key: UUID, body: VerdictIn) -> Judged:
    if body.verdict == Verdict.REJECTED:
        # Removing a member takes this lock too, so the frame cannot go to someone who has left.
        lock_project(session, project_id=find_frame(session, frame_id=frame_id).project_id)
    frame, scene = lock_with_scene(session, frame_id=frame_id)
    asked = body.model_dump_json(include={"verdict", "revision", "comments", "objects"})
    digest = hashlib.sha256(f"{caller.id} {asked}".encode()).digest()
    answer = Judged(verdict=body.verdict, revision=body.revision + (body.verdict == Verdict.FIXED))
    same_key = (Review.frame_id == frame_id, Review.key == str(key))
    if earlier := session.scalar(select(Review.request_digest).where(*same_key)):
        if earlier != digest:
            raise ConflictError(f"The id {key} has been used for a different verdict.")
        return answer

    _check_allowed(frame, caller, body)
    setup = load_setup(session, project_id=frame.project_id)
    objects = last_objects(session, frame=frame)
    review = Review(
        project_id=setup.id,
        frame_id=frame_id,
        key=str(key),
        request_digest=digest,
        revision=body.revision,
        verdict=body.verdict,
        reviewer_id=caller.id,
        annotator_id=frame.annotator_id,
        comments=_check_comments(setup, body, objects),
        active_seconds=body.active_seconds,
    )
    session.add(review)
    news = body.verdict == Verdict.FIXED or not frame.approved
    if body.objects is not None:
        edited = check_objects(setup, body.objects)
        remove_draft(session, frame_id=frame_id, user_id=caller.id, seen=body)
        signature = Signature(caller.id, digest, RevisionKind.FIXED, body.active_seconds)
        store_edited(
            session, setup=setup, scene=scene, frame=frame, objects=edited, signature=signature
        )
        enqueue(session, project_id=setup.id, kind=JobKind.REFIT, delay=REFIT_DELAY_SECONDS)
    else:
        _settle(session, setup, scene, frame, objects, approved=body.verdict == Verdict.ACCEPTED)
    if news and frame.approved:
        data = {"frame_id": frame_id, "name": frame.name, "revision": frame.revision}
        data["reviewer"] = caller.name
        announce(session, project_id=setup.id, event=Event.FRAME_APPROVED, data=data)
    return answer


def _check_allowed(frame: Frame, caller: Caller, body: VerdictIn) -> None:
    check_submitted(frame)
    if body.revision != frame.revision:
        raise stale_base(frame, body.revision)
    if body.verdict == Verdict.REJECTED:
        standing = "approved" if frame.approved else None
    elif may_approve(caller, project_id=frame.project_id, annotator_id=frame.annotator_id):
        standing = None if frame.is_checked else "rejected"
    else:
        raise ForbiddenError(f"You labelled {frame.name}, so someone else must approve it.")
    if standing and not body.overrule:
        raise ConflictError(f"{frame.name} has been {standing}. Send `overrule` to change that.")


def _check_comments(setup: Setup, body: VerdictIn, objects: list[StoredObject]) -> list[Comment]:
    known = {entry["id"] for entry in objects} | {str(entry.id) for entry in body.objects or ()}
    layout = ["x", "y", "z"][: setup.box_length // 2]
    comments: list[Comment] = []
    for index, comment in enumerate(body.comments):
        object_id = str(comment.object_id) if comment.object_id else None
        if object_id and object_id not in known:
            raise InputError(
                f"comments.{index}.object_id: revision {body.revision} has no such object; "
                "point at a missing one with `spot`"
            )
        if comment.spot is not None and len(comment.spot) != len(layout):
            raise InputError(f"comments.{index}.spot: expected [{', '.join(layout)}]")
        comments.append({"text": comment.text, "object_id": object_id, "spot": comment.spot})
    return comments


def _settle(
    session: Session,
    setup: Setup,
    scene: Scene | None,
    frame: Frame,
    objects: list[StoredObject],
    *,
    approved: bool,
) -> None:
    """Approve or reject the frame as it is."""
    frame.approved, frame.review_rank = approved, None
    if frame.is_checked or approved:
        frame.leased_by = frame.leased_until = None
    if approved == frame.is_checked:
        return
    if not approved:
        frame.assigned_to, frame.skipped_at = _who_corrects(session, frame), None
    frame.status = FrameStatus.DONE if approved else FrameStatus.REJECTED
    relearn(session, setup=setup, frames=[frame])
    if scene:
        affected = frames_around(session, frame=frame)
        if not approved:
            affected += drop_interpolated_from(session, scene=scene, frame=frame, objects=objects)
        outdate_proposals(session, affected)
    enqueue(session, project_id=setup.id, kind=JobKind.REFIT, delay=REFIT_DELAY_SECONDS)


def _who_corrects(session: Session, frame: Frame) -> int | None:
    """Its annotator; for imported labels, its assignee. Anyone, if that person has left."""
    user_id = frame.annotator_id or frame.assigned_to
    is_here = user_id and role_of(session, project_id=frame.project_id, user_id=user_id)
    return user_id if is_here else None
