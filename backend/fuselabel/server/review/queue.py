"""What a reviewer is given: the next frame, the list of those that wait, and their doubts."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from fuselabel.errors import ConflictError
from fuselabel.server.accounts.caller import Caller, Role
from fuselabel.server.fields import Page
from fuselabel.server.frames.models import Frame
from fuselabel.server.labelling.leases import IS_FREE, Lease, lock_frame, take_lease
from fuselabel.server.labelling.revisions import last_objects, latest_objects
from fuselabel.server.projects.setup import Setup, load_setup
from fuselabel.server.review.doubts import list_doubts
from fuselabel.server.review.opinions import load_opinions
from fuselabel.server.review.ranks import suspicion_of
from fuselabel.server.review.records import people, reviews_of
from fuselabel.server.review.schemas import ReviewState, WaitingFrame
from fuselabel.server.review.waiting import waiting_annotators, waiting_frames


def may_approve(caller: Caller, *, project_id: int, annotator_id: int | None) -> bool:
    """Only a lead may pass their own work, which is what lets one person run a project."""
    return annotator_id != caller.id or caller.has(Role.LEAD, project_id)


def check_submitted(frame: Frame) -> None:
    if not frame.revision:
        raise ConflictError(f"{frame.name} has not been submitted, so there is nothing to review.")


def lease_for_review(
    session: Session,
    *,
    setup: Setup,
    caller: Caller,
    seconds: float,
    after: int,
    annotator: int | None,
    resume: bool,
) -> tuple[Frame, Lease] | None:
    """Lock and lease the most suspect frame that nobody has open."""
    annotators = _open_to(session, setup.id, caller, annotator)
    held = select(Frame).where(Frame.leased_by == caller.id, Frame.project_id == setup.id)
    resumable = [
        frame
        for frame in (session.scalars(held.order_by(Frame.leased_until)) if resume else ())
        if (frame.review_rank or -1) > after and frame.annotator_id in annotators
    ]
    while True:
        resuming = bool(resumable)
        found = resumable or waiting_frames(
            session, project_id=setup.id, after=after, limit=1, annotators=annotators, where=IS_FREE
        )
        if not found:
            return None
        # A frame that is lost to someone else is unlocked again, or the next lock could deadlock.
        with session.begin_nested() as attempt:
            frame = lock_frame(session, frame_id=found.pop().id)
            if frame.review_rank is not None and frame.annotator_id in annotators:
                lease = take_lease(session, frame=frame, user_id=caller.id, seconds=seconds)
                if lease and (resuming or lease == Lease.NEW):
                    return frame, lease
            attempt.rollback()


def list_waiting(
    session: Session,
    *,
    project_id: int,
    caller: Caller,
    after: int,
    limit: int,
    annotator: int | None,
) -> Page[WaitingFrame]:
    setup = load_setup(session, project_id=project_id)
    annotators = _open_to(session, project_id, caller, annotator)
    frames = waiting_frames(
        session, project_id=project_id, after=after, limit=limit + 1, annotators=annotators
    )
    named = people(session, user_ids=annotators)
    suspects = [frame for frame in frames[:limit] if suspicion_of(frame.review_rank or 0)]
    opinions = load_opinions(session, setup=setup, frames=suspects)
    reasons = {
        frame_id: Counter(doubt["reason"] for doubt in list_doubts(objects, opinions[frame_id]))
        for frame_id, objects in latest_objects(session, frame_ids=opinions.keys()).items()
    }
    items: list[WaitingFrame] = [
        {
            "id": frame.id,
            "name": frame.name,
            "revision": frame.revision,
            "media": frame.media_id,
            "annotator": named.get(frame.annotator_id),
            "suspicion": suspicion_of(frame.review_rank or 0),
            "reasons": reasons.get(frame.id, {}),
        }
        for frame in frames[:limit]
    ]
    more = len(frames) > limit
    return Page(items=items, next_cursor=str(frames[limit - 1].review_rank) if more else None)


def review_state(session: Session, *, setup: Setup, frame: Frame, caller: Caller) -> ReviewState:
    check_submitted(frame)
    opinion = load_opinions(session, setup=setup, frames=[frame])[frame.id]
    return {
        "revision": frame.revision,
        "annotator": people(session, user_ids=[frame.annotator_id]).get(frame.annotator_id),
        "may_approve": may_approve(caller, project_id=setup.id, annotator_id=frame.annotator_id),
        "doubts": list_doubts(last_objects(session, frame=frame), opinion),
        "reviews": reviews_of(session, frame.id),
    }


def _open_to(
    session: Session, project_id: int, caller: Caller, only: int | None
) -> list[int | None]:
    return [
        annotator
        for annotator in waiting_annotators(session, project_id=project_id)
        if only in (None, annotator)
        and may_approve(caller, project_id=project_id, annotator_id=annotator)
    ]
