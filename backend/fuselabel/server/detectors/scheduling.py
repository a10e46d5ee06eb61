"""Which frames the models run on, and in what order."""

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from fuselabel.server.detectors.models import Detector, DetectorStatus, RawDetections
from fuselabel.server.frames.models import Frame, FrameStatus
from fuselabel.server.jobs.models import DETECTION_KINDS, FIRST, URGENT, Job, JobKind, JobState
from fuselabel.server.jobs.queue import enqueue, enqueue_detection
from fuselabel.server.projects.models import Project
from fuselabel.server.projects.setup import lock_project
from fuselabel.server.second_looks.models import SecondLook

FRAMES_AHEAD = 16


def schedule_missing(session: Session, *, project_id: int) -> None:
    """Queue every frame, labelled ones too, on which some model has not run."""
    has_run = (
        exists()
        .where(RawDetections.frame_id == Frame.id, RawDetections.detector_id == Detector.id)
        .correlate(Frame, Detector)
    )
    lacks_a_model = exists().where(
        Detector.project_id == project_id,
        Detector.status == DetectorStatus.ACTIVE,
        Detector.kind == "model",
        ~has_run,
    )
    lacks_a_second_look = exists().where(Project.id == project_id, Project.post_validation) & (
        ~exists().where(SecondLook.frame_id == Frame.id) & (Frame.status != FrameStatus.DONE)
    )
    enqueue_detection(session, project_id=project_id, where=lacks_a_model | lacks_a_second_look)
    hurry_next_frames(session, project_id=project_id)


def hurry_next_frames(session: Session, *, project_id: int) -> None:
    """Put the frames that will be labelled next ahead of back-fills and other projects' queues."""
    soonest = [
        select(Frame.id)
        .where(Frame.project_id == project_id, Frame.status == status)
        .order_by(Frame.id)
        .limit(FRAMES_AHEAD)
        for status in (FrameStatus.TODO, FrameStatus.DETECTING)
    ]
    frame_ids = [frame_id for query in soonest for frame_id in session.scalars(query)]
    _raise_priority(session, frame_ids, URGENT)


def hurry_open_frame(session: Session, *, frame: Frame) -> None:
    """Someone is looking at this frame and waiting for its boxes."""
    if frame.status == FrameStatus.DETECTING:
        _raise_priority(session, [frame.id], FIRST)


def set_paused(session: Session, *, project_id: int, paused: bool) -> None:
    lock_project(session, project_id=project_id).detection_paused = paused
    old, new = (JobState.QUEUED, JobState.PAUSED) if paused else (JobState.PAUSED, JobState.QUEUED)
    detecting = (Job.project_id == project_id, Job.kind.in_(DETECTION_KINDS))
    session.execute(update(Job).where(Job.state == old, *detecting).values(state=new))
    session.info["jobs_added"] = True


def cancel_detection(session: Session, *, project_id: int) -> None:
    """Drop the queue. Its frames can be labelled with whatever detections they have."""
    lock_project(session, project_id=project_id).detection_paused = False
    _clear_errors(session, project_id)
    session.execute(
        update(Frame)
        .where(Frame.project_id == project_id, Frame.status == FrameStatus.DETECTING)
        .values(status=FrameStatus.TODO)
    )
    session.execute(delete(Job).where(Job.project_id == project_id, Job.kind.in_(DETECTION_KINDS)))
    enqueue(session, project_id=project_id, kind=JobKind.PREVIEW)


def retry_detection(session: Session, *, project_id: int) -> None:
    """Queue again whatever failed or was cancelled."""
    lock_project(session, project_id=project_id)
    _clear_errors(session, project_id)
    failed = delete(Job).where(Job.project_id == project_id, Job.state == JobState.FAILED)
    kinds = set(session.scalars(failed.returning(Job.kind)))
    for kind in kinds - set(DETECTION_KINDS):
        enqueue(session, project_id=project_id, kind=JobKind(kind))
    schedule_missing(session, project_id=project_id)


def _raise_priority(session: Session, frame_ids: list[int], priority: int) -> None:
    waiting = select(Job.id).where(Job.frame_id.in_(frame_ids), Job.priority > priority)
    waiting = waiting.with_for_update(skip_locked=True)
    session.execute(update(Job).where(Job.id.in_(waiting)).values(priority=priority))


def _clear_errors(session: Session, project_id: int) -> None:
    failed = (Frame.project_id == project_id, Frame.error.is_not(None))
    session.execute(update(Frame).where(*failed).values(error=None))
