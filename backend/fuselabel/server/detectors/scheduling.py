"""Which frames the models run on, and in what order.

Where detection is limited to selected frames, the others keep the status `detecting` and have no
job. So the queue never serves them bare: each gets a job when labelling comes near it.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, case, delete, exists, or_, select, true, update
from sqlalchemy.orm import Session

from fuselabel.server.cues.models import CameraDetections
from fuselabel.server.database.dialects import plan_for_bulk, upsert
from fuselabel.server.detectors.models import Detector, DetectorStatus, RawDetections
from fuselabel.server.frames.models import IS_UNASSIGNED, QUEUE_ORDER, UNRANKED, Frame, FrameStatus
from fuselabel.server.jobs import queue
from fuselabel.server.jobs.models import (
    DETECTION_KINDS,
    EMBEDDING_KINDS,
    FIRST,
    NORMAL,
    SELECTED,
    URGENT,
    Job,
    JobKind,
    JobState,
)
from fuselabel.server.jobs.queue import enqueue, enqueue_detection
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import load_setup, lock_project
from fuselabel.server.rounds.models import DetectionLimit
from fuselabel.server.second_looks.models import SecondLook

FRAMES_AHEAD = 16

HAS_JOB = exists().where(Job.frame_id == Frame.id, Job.kind.in_(DETECTION_KINDS))
IS_LEFT_OUT = (Frame.status == FrameStatus.DETECTING) & ~HAS_JOB
# Labelled frames count as selected, since fusion learns from their detections.
IS_SELECTED = or_(
    Frame.queue_rank < UNRANKED,
    Frame.status.not_in([FrameStatus.DETECTING, FrameStatus.TODO]),
    Frame.leased_by.is_not(None),
    Frame.assigned_to.is_not(None),
)


def is_limited(session: Session, *, project_id: int) -> bool:
    return session.get(DetectionLimit, project_id) is not None


def set_limited(session: Session, *, project_id: int, limited: bool) -> None:
    lock_project(session, project_id=project_id)
    if limited:
        limit = upsert(session, DetectionLimit).values(project_id=project_id)
        session.execute(limit.on_conflict_do_nothing())
    else:
        session.execute(delete(DetectionLimit).where(DetectionLimit.project_id == project_id))
    follow_queue(session, project_id=project_id, moved=~IS_SELECTED)


def schedule_new(session: Session, *, project_id: int, frame_ids: Collection[int]) -> None:
    _schedule(session, project_id, Frame.id.in_(frame_ids))


def schedule_missing(session: Session, *, project_id: int) -> None:
    """Queue every frame, labelled ones too, on which some model has not run."""
    plan_for_bulk(session)
    _schedule(session, project_id, _lacks_results(project_id))


def follow_queue(session: Session, *, project_id: int, moved: ColumnElement[bool]) -> None:
    """Queue the `moved` frames' detection again, at their new places. Lock the project first."""
    if not load_setup(session, project_id=project_id).runs_models:
        _release_left_out(session, project_id)
        return
    plan_for_bulk(session)
    lacking = _lacks_results(project_id)
    wanted = IS_SELECTED if is_limited(session, project_id=project_id) else true()
    is_bare = ~exists().where(RawDetections.frame_id == Frame.id) & Frame.leased_by.is_(None)
    # A frame that has failed for good gets no new job, so it must not wait for one.
    must_wait = moved & lacking & (~wanted | is_bare) & Frame.error.is_(None)
    _set_status(session, project_id, must_wait, FrameStatus.DETECTING)
    frames = select(Frame.id).where(Frame.project_id == project_id, moved)
    is_waiting = Job.state.in_([JobState.QUEUED, JobState.PAUSED]) & (Job.kind == JobKind.DETECT)
    session.execute(delete(Job).where(is_waiting, Job.frame_id.in_(frames)))
    # A job that failed or runs may be for other models than those that the frame lacks.
    is_stranded = (lacking | (Frame.status == FrameStatus.DETECTING)) & ~HAS_JOB
    unfinished = _lacks_a_model(project_id) | is_stranded
    enqueue_detection(session, project_id=project_id, where=moved & wanted & unfinished)
    is_ranked = exists().where(Frame.id == Job.frame_id, Frame.queue_rank < UNRANKED)
    hurried = update(Job).where(is_waiting, Job.project_id == project_id, Job.priority == URGENT)
    session.execute(hurried.values(priority=case((is_ranked, SELECTED), else_=NORMAL)))
    _raise_priority(session, _soonest(session, project_id), URGENT)


def hurry_next_frames(session: Session, *, project_id: int) -> None:
    """Put the frames that will be labelled next ahead of back-fills and other projects' queues."""
    frame_ids = _soonest(session, project_id)
    if is_limited(session, project_id=project_id):
        ahead = select(Frame.id).where(Frame.id.in_(frame_ids)).order_by(*QUEUE_ORDER)
        _start_left_out(session, session.scalars(ahead.limit(FRAMES_AHEAD)).all())
    _raise_priority(session, frame_ids, URGENT)


def hurry_frames(session: Session, *, frame_ids: Collection[int]) -> None:
    """These frames of one project will be opened soon."""
    _start_left_out(session, frame_ids)
    _raise_priority(session, frame_ids, URGENT)


def hurry_open_frame(session: Session, *, frame: Frame) -> None:
    """Someone is looking at this frame and waiting for its boxes."""
    if frame.status == FrameStatus.DETECTING:
        _start_left_out(session, [frame.id])
        _raise_priority(session, [frame.id], FIRST)


def set_paused(session: Session, *, project_id: int, paused: bool) -> None:
    lock_project(session, project_id=project_id).detection_paused = paused
    queue.set_paused(session, project_id=project_id, kinds=DETECTION_KINDS, paused=paused)


def cancel_detection(session: Session, *, project_id: int) -> None:
    """Drop the queue. Its frames can be labelled with whatever detections they have."""
    lock_project(session, project_id=project_id).detection_paused = False
    plan_for_bulk(session)
    _clear_errors(session, project_id)
    _set_status(session, project_id, HAS_JOB, FrameStatus.TODO)
    session.execute(delete(Job).where(Job.project_id == project_id, Job.kind.in_(DETECTION_KINDS)))
    enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)


def retry_detection(session: Session, *, project_id: int) -> None:
    """Queue again whatever failed or was cancelled."""
    lock_project(session, project_id=project_id)
    _clear_errors(session, project_id)
    failed = delete(Job).where(Job.project_id == project_id, Job.state == JobState.FAILED)
    failed = failed.where(Job.kind.not_in(EMBEDDING_KINDS))
    kinds = set(session.scalars(failed.returning(Job.kind)))
    for kind in kinds - set(DETECTION_KINDS):
        enqueue(session, project_id=project_id, kind=JobKind(kind))
    schedule_missing(session, project_id=project_id)


def _schedule(session: Session, project_id: int, where: ColumnElement[bool]) -> None:
    if is_limited(session, project_id=project_id):
        _set_status(session, project_id, where & ~IS_SELECTED & ~HAS_JOB, FrameStatus.DETECTING)
        where &= IS_SELECTED
    enqueue_detection(session, project_id=project_id, where=where)
    _raise_priority(session, _soonest(session, project_id), URGENT)


def _lacks_a_model(project_id: int) -> ColumnElement[bool]:
    has_not_run = (
        ~exists()
        .where(results.frame_id == Frame.id, results.detector_id == Detector.id)
        .correlate(Frame, Detector)
        for results in (RawDetections, CameraDetections)
    )
    return exists().where(
        Detector.project_id == project_id,
        Detector.status == DetectorStatus.ACTIVE,
        Detector.kind == "model",
        *has_not_run,
    )


def _lacks_results(project_id: int) -> ColumnElement[bool]:
    lacks_a_second_look = exists().where(Project.id == project_id, Project.post_validation) & (
        ~exists().where(SecondLook.frame_id == Frame.id) & (Frame.status != FrameStatus.DONE)
    )
    return _lacks_a_model(project_id) | lacks_a_second_look


def _soonest(session: Session, project_id: int) -> list[int]:
    queries = [
        select(Frame.id)
        .where(Frame.project_id == project_id, Frame.status == status, IS_UNASSIGNED)
        .order_by(*QUEUE_ORDER)
        .limit(FRAMES_AHEAD)
        for status in (FrameStatus.TODO, FrameStatus.DETECTING)
    ]
    return [frame_id for query in queries for frame_id in session.scalars(query)]


def _start_left_out(session: Session, frame_ids: Collection[int]) -> None:
    query = select(Frame.id, Frame.project_id).where(Frame.id.in_(frame_ids), IS_LEFT_OUT)
    left_out = dict(session.execute(query).all())
    if not left_out:
        return
    project_id = next(iter(left_out.values()))
    if load_setup(session, project_id=project_id).runs_models:
        enqueue_detection(session, project_id=project_id, where=Frame.id.in_(left_out))
    else:
        _release_left_out(session, project_id)


def _release_left_out(session: Session, project_id: int) -> None:
    """With no model in the bank, there is nothing to wait for."""
    plan_for_bulk(session)
    _set_status(session, project_id, ~HAS_JOB, FrameStatus.TODO)
    enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)


def _set_status(
    session: Session, project_id: int, where: ColumnElement[bool], status: FrameStatus
) -> None:
    """Move matching frames from `todo` to `detecting`, or back."""
    old = FrameStatus.TODO if status == FrameStatus.DETECTING else FrameStatus.DETECTING
    matching = select(Frame.id).where(Frame.project_id == project_id, Frame.status == old, where)
    # Locked in the order of their ids, as workers lock theirs.
    locked = matching.order_by(Frame.id).with_for_update(key_share=True, of=Frame).correlate(None)
    moving = update(Frame).where(Frame.id.in_(locked))
    session.execute(moving.values(status=status).execution_options(synchronize_session=False))


def _raise_priority(session: Session, frame_ids: Collection[int], priority: int) -> None:
    waiting = select(Job.id).where(
        Job.frame_id.in_(frame_ids), Job.kind.in_(DETECTION_KINDS), Job.priority > priority
    )
    waiting = waiting.with_for_update(skip_locked=True)
    session.execute(update(Job).where(Job.id.in_(waiting)).values(priority=priority))


def _clear_errors(session: Session, project_id: int) -> None:
    failed = (Frame.project_id == project_id, Frame.error.is_not(None))
    session.execute(update(Frame).where(*failed).values(error=None))
